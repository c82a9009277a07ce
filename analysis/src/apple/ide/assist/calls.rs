//! The application that is being written, whether its function comes first, between or after.

use itertools::Itertools;
use syntax::apple::{SyntaxKind, ast};
use syntax::{TextRange, TextSize};

use super::hover::documentation;
use crate::apple::hir::{Expr, ExprId};
use crate::apple::ty::{Printer, Table, Ty};
use crate::apple::{Checked, check};
use crate::assist::{Call, active_argument};
use crate::{Db, File};

pub struct Application<'db> {
    checked: &'db Checked,
    function: ExprId,
    /// The others, by parameter.
    arguments: Vec<(usize, ExprId)>,
    active: usize,
}

impl<'db> Application<'db> {
    /// Those that take an argument at an offset, innermost first.
    pub fn around(db: &'db dyn Db, file: File, offset: TextSize) -> impl Iterator<Item = Self> {
        let checked = check(db, file);
        let token = ast::root(file.parse(db)).token_at_offset(offset).left_biased();
        let is_comment = token.is_some_and(|token| token.kind() == SyntaxKind::COMMENT);
        let anchor = TextSize::of(file.text(db)[..offset.into()].trim_end());
        let holds = |range: TextRange| range.start() < anchor && anchor <= range.end();
        let nodes = checked.hir.nodes.iter().filter(|(_, it)| !is_comment && holds(it.span.range));
        let nodes =
            nodes.sorted_by_key(|(_, node)| node.span.range.len()).map(|(id, _)| id).collect_vec();
        let within_reach =
            nodes.into_iter().take_while(|&id| !matches!(checked.hir.expr(id), Expr::Block { .. }));
        within_reach.filter_map(move |id| Self::new(checked, id, offset))
    }

    fn new(checked: &'db Checked, id: ExprId, offset: TextSize) -> Option<Self> {
        let hir = &checked.hir;
        let is_part = || {
            hir.nodes.iter().any(|(parent, node)| {
                matches!(node.expr, Expr::Apply { .. } | Expr::Broken(_))
                    && hir.children(parent).contains(&id)
                    && !is_infix(checked, parent)
            })
        };
        let (function, args) = match hir.expr(id) {
            Expr::Apply { function, args } => (*function, &args[..]),
            Expr::Broken(parts) => parts.split_first().map(|(function, args)| (*function, args))?,
            Expr::Local(_) | Expr::Primitive(_) if !is_part() && !is_operator(checked, id) => {
                (id, &[][..])
            }
            _ => return None,
        };
        let place = |id: ExprId| hir.nodes[id].outer;
        let is_glyph = hir.builtin(function).is_some();
        if offset < place(function).end() || offset == place(function).end() && !is_glyph {
            return None;
        }
        let written = args.iter().copied().enumerate().filter(|(_, arg)| !place(*arg).is_empty());
        let active = active_argument(written.clone().map(|(_, arg)| place(arg)), offset);
        let arguments = written.filter(|(index, _)| *index != active).collect();
        let takes_it = active < checked.types.of_expr(function).uncurried().0.len();
        takes_it.then_some(Self { checked, function, arguments, active })
    }

    /// A table that knows of every other argument, even if inference gave up on the call.
    fn table(&self) -> Table {
        let types = &self.checked.types;
        let (mut table, ty) = (types.table.clone(), types.of_expr(self.function));
        for &(index, arg) in &self.arguments {
            if let Some(param) = ty.uncurried().0.get(index) {
                // An argument that doesn't fit has been reported, and says nothing here.
                let _ = table.unify(param, &types.of_expr(arg));
            }
        }
        table
    }

    /// The type of the argument that is being written, and the table that it lives in.
    pub fn expected(&self) -> Option<(Table, Ty)> {
        let table = self.table();
        let ty = table
            .resolve(self.checked.types.of_expr(self.function).uncurried().0.get(self.active)?);
        Some((table, ty))
    }

    pub fn display(&self, text: &str) -> Call {
        let (hir, table) = (&self.checked.hir, self.table());
        let (mut printer, ty) = (Printer::new(&table), self.checked.types.of_expr(self.function));
        let written = &text[hir.span(self.function).range];
        let (params, result) = ty.uncurried();
        let parameters = params.into_iter().map(|param| match table.resolve(param) {
            Ty::Function(..) => format!("({})", printer.ty(param)),
            _ => printer.ty(param),
        });
        Call {
            head: match hir.expr(self.function) {
                Expr::Local(_) | Expr::Primitive(_) => format!("{written} : "),
                _ => String::new(),
            },
            parameters: parameters.collect(),
            separator: " → ",
            tail: format!(" → {}", printer.ty(result)),
            active: self.active,
            documentation: hir
                .builtin(self.function)
                .map(|builtin| documentation(builtin, written)),
        }
    }
}

/// Whether an application has its function between two operands.
pub fn is_infix(checked: &Checked, id: ExprId) -> bool {
    let Expr::Apply { function, args } = checked.hir.expr(id) else { return false };
    let start = |id| checked.hir.span(id).range.start();
    args.len() == 2 && start(args[0]) <= start(*function) && is_operator(checked, *function)
}

fn is_operator(checked: &Checked, id: ExprId) -> bool {
    let is_bare = checked.hir.nodes[id].outer == checked.hir.span(id).range;
    is_bare
        && checked
            .hir
            .builtin(id)
            .is_some_and(|it| matches!(it.form(), syntax::apple::Form::Infix(_)))
}
