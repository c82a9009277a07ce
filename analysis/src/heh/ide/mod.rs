//! Heh's side of the language interface.

mod assist;
mod navigate;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;
use syntax::TextRange;

use super::hir::{BindingId, Expr, ExprId, Hir};
use super::infer::Printer;
use super::{Resolved, resolve, shapes};
use crate::focus::{Enclosing, Example, Focus, Parameter, Reach};
use crate::{Db, Definition, Diagnostic, File, Input, LanguageSupport, Span, Unit};

/// What the whole file's expression is called.
const PROGRAM: &str = "program";

pub(crate) struct Heh;

impl LanguageSupport for Heh {
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        [&resolve(db, file).hir.diagnostics[..], &shapes(db, file).warnings].concat()
    }

    fn imports(&self, _: &dyn Db, _: File) -> Vec<File> {
        Vec::new()
    }

    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition> {
        let resolved @ Resolved { hir, root, definitions, body } = resolve(db, file);
        let shapes = shapes(db, file);
        let definition = |name: &str, name_range: TextRange, range, value: ExprId| Definition {
            name: name.into(),
            name_range,
            range,
            ty: Printer::new(hir, shapes).ty(&shapes.exprs[value]),
            has_inputs: !hir.leading_parameters(value).is_empty(),
            differentiable: false,
        };
        let named = definitions.iter().filter(|&&id| !hir[id].name.is_empty()).filter_map(|&id| {
            Some(definition(
                &hir[id].name,
                hir[id].span.range,
                resolved.extent(id),
                hir[id].value()?,
            ))
        });
        // Its lens stands above the expression that the definitions lead up to.
        let last = hir.nodes[*body].outer;
        let program = definition(PROGRAM, TextRange::empty(last.start()), last, *root);
        named.chain((!last.is_empty()).then_some(program)).collect()
    }

    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String> {
        self.unit_in(db, Focus::new(Span { file, range }, Reach::Alone))
    }

    fn unit_in(&self, db: &dyn Db, focus: Focus) -> Result<Unit, String> {
        let (resolved, shapes) = (resolve(db, focus.span.file), shapes(db, focus.span.file));
        let (hir, focused) = (&resolved.hir, resolved.focused(db, focus));
        let mut taken = FxHashSet::default();
        let input = |binding: BindingId| {
            let mut name = hir[binding].name.to_string();
            while !taken.insert(name.clone()) {
                name.push('′');
            }
            Input { name, ty: Printer::new(hir, shapes).binding(binding) }
        };
        match hir.nodes[focused.selected].outer {
            range if range.is_empty() => Err("there is no expression here".into()),
            range => Ok(Unit { range, inputs: focused.inputs().map(input).collect() }),
        }
    }

    fn enclosing(&self, db: &dyn Db, focus: Focus) -> Option<Enclosing> {
        let resolved @ Resolved { hir, body, .. } = resolve(db, focus.span.file);
        let focused = resolved.focused(db, focus);
        let (binding, value) = resolved.definition_around(focused.selected);
        let leading = hir.leading_parameters(value);
        let parameter = |input| {
            let position = leading.iter().position(|&it| it == input)?;
            Some(Parameter { position, projection: None })
        };
        Some(Enclosing {
            name: binding.map_or(PROGRAM, |it| &hir[it].name).into(),
            range: binding.map_or(hir.nodes[*body].outer, |it| resolved.extent(it)),
            parameters: focused.inputs().map(parameter).collect(),
        })
    }

    fn example(&self, db: &dyn Db, span: Span, source: File) -> Option<Example> {
        let resolved = resolve(db, span.file);
        let (binding, _) = resolved.definition_around(resolved.selected(db, span));
        let name = binding.map_or(PROGRAM, |it| &resolved.hir[it].name);
        let mut hir = Hir::default();
        hir.add_file(db, source, &[]);
        let text = |id: ExprId| &source.text(db)[hir.nodes[id].outer];
        hir.nodes.values().rev().find_map(|node| match &node.expr {
            Expr::Apply { function, arguments }
                if text(*function) == name && hir.needs(arguments).is_empty() =>
            {
                Some(Example {
                    arguments: arguments.iter().map(|&it| text(it).into()).collect(),
                    instance: None,
                })
            }
            _ => None,
        })
    }

    fn comment_marker(&self) -> &'static str {
        ";"
    }
}
