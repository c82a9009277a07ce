//! The call that is being written, and what its function takes.

use itertools::Itertools;
use syntax::TextSize;
use syntax::heh::SyntaxKind::*;
use syntax::heh::{SyntaxNode, ast};
use syntax::parser::Kind as _;

use super::completion::previous;
use super::{hover, token_before};
use crate::assist::{Call, active_argument};
use crate::heh::hir::Expr;
use crate::heh::infer::Printer;
use crate::heh::{Builtin, resolve, shapes};
use crate::{Db, File};

pub(super) fn at(db: &dyn Db, file: File, offset: TextSize) -> Option<Call> {
    let token = token_before(db, file, offset).filter(|it| it.kind() != COMMENT)?;
    let last = std::iter::successors(Some(token), previous).find(|it| !it.kind().is_trivia())?;
    let is_closed = |node: &SyntaxNode| {
        matches!(last.kind(), R_PAREN | R_BRACKET)
            && last.parent().is_some_and(|it| it.text_range().contains_range(node.text_range()))
    };
    last.parent_ancestors().filter(|node| !is_closed(node)).find_map(|node| {
        let is_argument =
            node.parent().is_some_and(|it| matches!(it.kind(), APPLICATION | SELECTION));
        let items = match node.kind() {
            APPLICATION => ast::exprs(&node).collect_vec(),
            // A function that has no argument yet.
            NAME_REF if !is_argument => vec![node],
            _ => return None,
        };
        let (head, arguments) =
            items.split_first().filter(|(head, _)| head.text_range().end() < offset)?;
        let active = active_argument(arguments.iter().map(SyntaxNode::text_range), offset);
        call(db, file, head, &arguments[..active]).filter(|call| active < call.parameters.len())
    })
}

/// A parameter that has its argument shows what is known of that.
fn call(db: &dyn Db, file: File, head: &SyntaxNode, given: &[SyntaxNode]) -> Option<Call> {
    let (resolved, shapes) = (resolve(db, file), shapes(db, file));
    let (hir, text) = (&resolved.hir, head.to_string());
    let value = |node: &SyntaxNode| Some(&shapes.exprs[resolved.expr_around(node.text_range())?]);
    let given = given.iter().map(value).collect::<Option<Vec<_>>>()?;
    let mut printer = Printer::new(hir, shapes);
    let (parameters, tail, documentation) = match Builtin::named(&text) {
        Some(builtin) => {
            let types = given.iter().map(|it| Some(printer.ty(it))).chain(std::iter::repeat(None));
            let parameters =
                builtin.parameters().iter().zip(types).map(|(name, ty)| parameter(name, ty));
            (parameters.collect(), String::new(), Some(builtin.documentation()))
        }
        None => {
            let (parameters, result) = printer.arrow(value(head)?.closure()?, &given);
            let parameters =
                parameters.into_iter().map(|(it, ty)| parameter(&hir[it].name, Some(ty)));
            let documentation = match hir[resolved.expr_around(head.text_range())?] {
                Expr::Name(binding) => hover::documentation(db, file, binding),
                _ => None,
            };
            (parameters.collect(), format!(" : {result}"), documentation)
        }
    };
    let head = if head.kind() == NAME_REF { text + " " } else { "λ ".into() };
    Some(Call { head, parameters, separator: " ", tail, active: given.len(), documentation })
}

fn parameter(name: &str, ty: Option<String>) -> String {
    ty.map_or(name.into(), |ty| format!("({name}: {ty})"))
}
