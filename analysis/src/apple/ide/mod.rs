//! Apple's side of the language interface.

mod assist;
mod call;
mod navigate;

use syntax::apple::{SyntaxKind, ast};
use syntax::{TextRange, TextSize};

use super::hir::{BindingId, ExprId};
use super::ty::{Class, Printer, Table, Ty};
use super::{Checked, check};
use crate::focus::{Enclosing, Example, Focus};
use crate::{Db, Definition, Diagnostic, File, LanguageSupport, Span, Unit};

pub(crate) struct Apple;

/// What stands at an offset.
enum Target {
    Binding(BindingId),
    Expr(ExprId),
}

impl LanguageSupport for Apple {
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        let checked = check(db, file);
        [&checked.hir.diagnostics[..], &checked.diagnostics].concat()
    }

    fn imports(&self, _: &dyn Db, _: File) -> Vec<File> {
        Vec::new()
    }

    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition> {
        let checked @ Checked { hir, root, .. } = check(db, file);
        let whole = hir.nodes[*root].outer;
        let bindings = hir.top_level(*root).into_iter().filter_map(|id| {
            let binding = &hir.bindings[id];
            Some(checked.definition(&binding.name, binding.span.range, binding.definition?.1))
        });
        let program =
            checked.definition(super::selection::PROGRAM, TextRange::empty(whole.start()), *root);
        (!whole.is_empty()).then_some(program).into_iter().chain(bindings).collect()
    }

    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String> {
        self.unit_in(db, Span { file, range }.into())
    }

    fn unit_in(&self, db: &dyn Db, focus: Focus) -> Result<Unit, String> {
        let checked = check(db, focus.span.file);
        let focused = checked.focused(focus.span.file.text(db), focus);
        match checked.hir.nodes[focused.selected].outer {
            range if range.is_empty() => Err("there is no expression here".into()),
            range => Ok(Unit { range, inputs: checked.inputs(focused.subject) }),
        }
    }

    fn enclosing(&self, db: &dyn Db, focus: Focus) -> Option<Enclosing> {
        Some(call::enclosing(db, focus))
    }

    fn example(&self, db: &dyn Db, span: Span, source: File) -> Option<Example> {
        call::example(db, span, source)
    }
}

impl Checked {
    fn target(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Target> {
        let root = ast::root(file.parse(db));
        let token = root.token_at_offset(offset.min(root.text_range().end())).right_biased()?;
        let range = token.text_range();
        match token.parent()?.kind() {
            _ if token.kind() == SyntaxKind::COMMENT => None,
            SyntaxKind::NAME => {
                let mut bindings = self.hir.bindings.iter();
                bindings
                    .find(|(_, binding)| binding.span.range == range)
                    .map(|(id, _)| Target::Binding(id))
            }
            _ => {
                let around =
                    self.hir.nodes.iter().filter(|(_, node)| node.outer.contains_range(range));
                around.min_by_key(|(_, node)| node.outer.len()).map(|(id, _)| Target::Expr(id))
            }
        }
    }

    fn definition(&self, name: &str, name_range: TextRange, value: ExprId) -> Definition {
        let (table, ty) = (&self.types.table, self.types.of_expr(value));
        let (params, result) = ty.uncurried();
        Definition {
            name: name.into(),
            name_range,
            range: name_range.cover(self.hir.nodes[value].outer),
            ty: Printer::new(table).qualified(&ty),
            has_inputs: !params.is_empty(),
            differentiable: may_hold_floats(table, result)
                && params.iter().any(|param| may_hold_floats(table, param)),
        }
    }
}

fn may_hold_floats(table: &Table, ty: &Ty) -> bool {
    match ty {
        Ty::Float => true,
        Ty::Var(var) => !table[*var].classes.contains(&Class::Bits),
        Ty::Function(..) => false,
        _ => ty.parts().any(|part| may_hold_floats(table, part)),
    }
}
