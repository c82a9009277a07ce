//! Apple's side of the language interface.

use itertools::Itertools;
use syntax::apple::{Builtin, SyntaxKind, ast};
use syntax::{TextRange, TextSize};

use super::hir::{BindingId, Expr, ExprId, Primitive};
use super::ty::{Class, Printer, Table, Ty};
use super::{Checked, check, infer};
use crate::{
    Completion, Db, Definition, Description, Diagnostic, File, LanguageSupport, Shape, Span, Unit,
};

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

    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        let checked @ Checked { hir, types, .. } = check(db, file);
        let (range, ty, expr) = match checked.target(db, file, offset)? {
            Target::Binding(id) => (hir.bindings[id].span.range, types.of_binding(id), None),
            Target::Expr(id) => (hir.span(id).range, types.of_expr(id), Some(id)),
        };
        if ty == Ty::Error {
            return None;
        }
        let mut printer = Printer::new(&types.table);
        let text = &file.text(db)[range];
        let signature = match (expr.map(|id| hir.expr(id)), printer.qualified(&ty)) {
            (None | Some(Expr::Local(_)), ty) => format!("{text}: {ty}"),
            (Some(Expr::Primitive(_)), ty) => format!("{text} : {ty}"),
            (_, ty) => ty,
        };
        let documentation =
            expr.and_then(|id| hir.builtin(id)).map(|builtin| documentation(builtin, text));
        Some(Description { range, signature, shape: shape(&mut printer, &ty), documentation })
    }

    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
        let checked = check(db, file);
        let binding_at = |offset| match checked.target(db, file, offset)? {
            Target::Binding(binding) => Some(binding),
            Target::Expr(id) if let Expr::Local(binding) = checked.hir.expr(id) => Some(*binding),
            Target::Expr(_) => None,
        };
        // A cursor just after a name is still on it.
        let binding = binding_at(offset).or_else(|| binding_at(offset.checked_sub(1.into())?))?;
        Some(checked.hir.bindings[binding].span)
    }

    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition> {
        let checked @ Checked { hir, root, .. } = check(db, file);
        let whole = hir.nodes[*root].outer;
        let bindings = hir.top_level(*root).into_iter().filter_map(|id| {
            let binding = &hir.bindings[id];
            Some(checked.definition(&binding.name, binding.span.range, binding.definition?.1))
        });
        let program = checked.definition("program", TextRange::empty(whole.start()), *root);
        (!whole.is_empty()).then_some(program).into_iter().chain(bindings).collect()
    }

    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String> {
        let checked = check(db, file);
        let expr = checked.selected(file.text(db), range);
        match checked.hir.nodes[expr].outer {
            range if range.is_empty() => Err("there is no expression here".into()),
            range => Ok(Unit { range, inputs: checked.inputs(expr) }),
        }
    }

    fn completions(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Completion> {
        let Checked { hir, types, .. } = check(db, file);
        let range = match ast::root(file.parse(db)).token_at_offset(offset).left_biased() {
            Some(token) if token.kind() == SyntaxKind::COMMENT => return Vec::new(),
            Some(token) if token.kind() == SyntaxKind::IDENT => token.text_range(),
            _ => TextRange::empty(offset),
        };
        let in_scope = hir.bindings.iter().filter(|(_, binding)| {
            !binding.scope.is_empty()
                && binding.scope.contains_inclusive(offset)
                && binding.span.range != range
        });
        let names = in_scope.rev().unique_by(|(_, binding)| &binding.name).map(|(id, binding)| {
            Completion {
                label: binding.name.to_string(),
                text: binding.name.to_string(),
                range,
                ty: Printer::new(&types.table).qualified(&types.of_binding(id)),
                documentation: None,
            }
        });
        let builtins =
            Builtin::ALL.iter().map(|&builtin| complete_builtin(builtin, Span { file, range }));
        let symbols = SYMBOLS.iter().map(|&(label, text, documentation)| Completion {
            label: label.into(),
            text: text.into(),
            range,
            ty: String::new(),
            documentation: Some(documentation.into()),
        });
        names.chain(builtins).chain(symbols).collect()
    }
}

/// The symbols other than builtins that keyboards lack.
const SYMBOLS: &[(&str, &str, &str)] = &[
    ("lambda", "λ", "`λa. e` is a function of `a`."),
    ("bind", "←", "`a ← e` names `e`, which is evaluated only if it is needed."),
    ("bind strictly", "⟜", "`a ⟜ e` evaluates `e` once, on the spot."),
    ("bind polymorphically", "⇐", "`a ⇐ e` lets each use of `a` have a type of its own."),
    ("open block", "⸎", "`⸎ a ← e; body` is a block that needs no closing brace."),
    ("array", "⟨⟩", "`⟨1,2,3⟩` is an array of its items."),
    ("pi", "𝜋", "The ratio of a circle's circumference to its diameter."),
    ("times", "×", "`Arr (2 × 3) float` has two axes."),
];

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

fn shape(printer: &mut Printer<'_>, ty: &Ty) -> Option<Shape> {
    let Ty::Array(axes, _) = ty else { return None };
    let extents: Vec<String> =
        axes.iter().map_while(|axes| Some(printer.length(axes.length()?))).collect();
    let rest = &axes[extents.len()..];
    Some(Shape { extents, rest: (!rest.is_empty()).then(|| printer.shape(rest)) })
}

fn documentation(builtin: Builtin, written: &str) -> String {
    let others = builtin.spellings().iter().filter(|&&spelling| !written.starts_with(spelling));
    let also: String = others.map(|spelling| format!(", also written `` {spelling} ``")).collect();
    format!("**{}**{also}\n\n`` {} ``: {}", builtin.name(), builtin.usage(), builtin.description())
}

fn complete_builtin(builtin: Builtin, span: Span) -> Completion {
    // Those that carry numbers are offered, and typed, with some in place.
    let (suffix, numbers, cells) = match builtin {
        Builtin::Field => ("1", vec![1], vec![]),
        Builtin::Windows => ("3", vec![3], vec![]),
        Builtin::Convolve => ("{3,3}", vec![3, 3], vec![]),
        Builtin::Rank => ("0}", vec![], vec![vec![]]),
        _ => ("", vec![], vec![]),
    };
    let mut table = Table::default();
    let ty = infer::signature::of(&mut table, &Primitive { builtin, numbers, cells }, span);
    Completion {
        label: builtin.name().into(),
        text: format!("{}{suffix}", builtin.glyph()),
        range: span.range,
        ty: Printer::new(&table).qualified(&ty),
        documentation: Some(documentation(builtin, builtin.glyph())),
    }
}
