//! Fixes: what each does to the text, and how the checker tries one without any text.

use super::Definition;
use super::problem::Place;
use crate::futhark::hir::{self, DefId, Expr, ExprId, Name, Prim, Root, TypeExprId};
use crate::futhark::older_prelude;
use crate::futhark::ty::{Var, VarId};
use crate::{Db, Edit, TextRange, TextSize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repair {
    pub(super) title: String,
    pub(super) change: Change,
    /// With one, the fix is offered only if the definition then has fewer errors.
    pub(super) trial: Option<Trial>,
}

/// Checks a definition as if a fix had been made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Trial {
    Convert(ExprId, Prim),
    /// The call is mapped over its last argument.
    Map(ExprId),
    Transpose(ExprId),
    /// The expression takes whatever sizes are wanted of it.
    Coerce(ExprId),
    /// The expression takes whatever length is wanted of it.
    Slice(ExprId),
    /// A field in the expression is spelt otherwise.
    Rename(ExprId, Name, Name),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// Puts text that mentions `names` around something. If `grouped`, the whole is in parentheses.
    Wrap { place: Place, before: String, after: String, grouped: bool, names: Vec<Var> },
    /// Turns `f a xs` into `map (f a) xs`. The parentheses are there if it's `partial`.
    Map { call: ExprId, array: ExprId, partial: bool },
    /// Declares a size parameter and writes it in the `[]` of an array type, so that `then` can use it.
    Declare { name: Name, blank: TypeExprId, then: Box<Change> },
    /// Replaces the last occurrence of a word in an expression.
    Rename { expr: ExprId, old: Name, new: Name },
    /// Puts this text in place of what parts two expressions, each with its parentheses.
    Between(ExprId, &'static str, ExprId),
    /// Writes some of the definition's own expressions, with their parentheses, among new text.
    Replace(ExprId, Vec<Piece>),
    /// Puts parentheses around the `-` after one expression, and the other, which follows it.
    Negative { after: ExprId, operand: ExprId },
    /// Rewrites a call of this function of an [older prelude](older_prelude).
    Modernise(ExprId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Text(String),
    /// In parentheses, unless it can stand as an argument without.
    Argument(ExprId),
}

impl Repair {
    pub(super) fn untried(title: impl Into<String>, change: Change) -> Self {
        Self { title: title.into(), change, trial: None }
    }

    /// Whether it could pass for a fix even where the fault lies elsewhere.
    pub(super) fn is_guess(&self) -> bool {
        matches!(self.trial, None | Some(Trial::Coerce(_) | Trial::Slice(_)))
    }
}

impl Definition<'_> {
    /// Whether the prelude's functions are there to be suggested.
    pub(super) fn has_prelude(self) -> bool {
        !self.def.file(self.db).embedded(self.db)
    }

    pub(super) fn applying(self, function: &str, expr: ExprId) -> Change {
        let (open, close) = if self.is_atom(expr) { ("", "") } else { ("(", ")") };
        let is_operand = |node: &Expr| match node {
            Expr::Apply { args: parts, .. } | Expr::Constructor { payload: parts, .. } => {
                parts.contains(&expr)
            }
            Expr::Field { record: inner, .. } | Expr::Index { array: inner, .. } => *inner == expr,
            _ => false,
        };
        let (before, after) = (format!("{function} {open}"), close.to_owned());
        let grouped = self.body.exprs.values().any(is_operand);
        Change::Wrap { place: Place::Expr(expr), before, after, grouped, names: Vec::new() }
    }

    pub(super) fn coercing(self, expr: ExprId, ty: &str, names: Vec<Var>) -> Change {
        let is_tight = self.is_atom(expr)
            || matches!(
                self.body[expr],
                Expr::Apply { .. } | Expr::Binary { .. } | Expr::Range { .. }
            );
        let (open, close) = if is_tight { ("", "") } else { ("(", ")") };
        let is_result = matches!(&self.body.root, Root::Value { function, .. } if self.tail(function.body) == expr);
        let (before, after) = (open.to_owned(), format!("{close} :> {ty}"));
        Change::Wrap { place: Place::Expr(expr), before, after, grouped: !is_result, names }
    }
}

impl Change {
    /// There are none if the new text would mention a name that means something else there.
    pub(super) fn edits(&self, db: &dyn Db, def: DefId) -> Option<Vec<Edit>> {
        let text = def.file(db).text(db);
        let before = |offset: TextSize| text[..offset.into()].trim_end();
        let insert = |offset, text: &str| Edit::insertion(offset, text);
        let outer = |expr: &ExprId| hir::spans(db, def).outer(*expr);
        let range_of = |expr: &ExprId| Place::Expr(*expr).span(db, def).range;
        match self {
            Self::Wrap { place, before: prefix, after, grouped, names } => {
                let range = place.span(db, def).range;
                let is_grouped = before(range.start()).ends_with('(')
                    && text[range.end().into()..].trim_start().starts_with(')');
                let (open, close) = if *grouped && !is_grouped { ("(", ")") } else { ("", "") };
                let edit =
                    Edit { range, text: format!("{open}{prefix}{}{after}{close}", &text[range]) };
                names
                    .iter()
                    .all(|name| is_visible(db, def, name, range.start()))
                    .then(|| vec![edit])
            }
            Self::Map { call, partial: false, .. } => {
                Some(vec![insert(range_of(call).start(), "map ")])
            }
            Self::Map { call, array, .. } => {
                let function = before(range_of(array).start())
                    .trim_end_matches(|c: char| c == '(' || c.is_whitespace());
                Some(vec![
                    insert(range_of(call).start(), "map ("),
                    insert(TextSize::of(function), ")"),
                ])
            }
            Self::Declare { name, blank, then } => {
                let mut edits = then.edits(db, def)?;
                edits.push(insert(Place::Name.span(db, def).range.end(), &format!(" [{name}]")));
                edits.push(insert(
                    Place::Type(*blank).span(db, def).range.start() + TextSize::of('['),
                    name,
                ));
                Some(edits)
            }
            Self::Between(left, text, right) => {
                let range = TextRange::empty(outer(left).end()).cover_offset(outer(right).start());
                Some(vec![Edit { range, text: (*text).to_owned() }])
            }
            Self::Replace(expr, pieces) => {
                let at = Definition::new(db, def);
                let written = pieces.iter().map(|piece| match piece {
                    Piece::Text(text) => text.clone(),
                    Piece::Argument(it) if at.is_atom(*it) || outer(it) != range_of(it) => {
                        text[outer(it)].to_owned()
                    }
                    Piece::Argument(it) => format!("({})", &text[range_of(it)]),
                });
                let range = if matches!(pieces[..], [Piece::Argument(_)]) {
                    outer(expr)
                } else {
                    range_of(expr)
                };
                Some(vec![Edit { range, text: written.collect() }])
            }
            Self::Negative { after, operand } => {
                let gap = TextRange::empty(outer(after).end()).cover_offset(outer(operand).start());
                let sign = gap.start() + TextSize::try_from(text[gap].rfind('-')?).ok()?;
                Some(vec![insert(sign, "("), insert(outer(operand).end(), ")")])
            }
            Self::Modernise(function) => {
                Some(vec![older_prelude::rewrite(db, Place::Expr(*function).span(db, def))?])
            }
            Self::Rename { expr, old, new } => {
                let range = range_of(expr);
                let start =
                    range.start() + TextSize::try_from(text[range].rfind(old.as_str())?).ok()?;
                Some(vec![Edit {
                    range: TextRange::at(start, TextSize::of(old.as_str())),
                    text: new.to_string(),
                }])
            }
        }
    }
}

fn is_visible(db: &dyn Db, def: DefId, var: &Var, offset: TextSize) -> bool {
    let body = hir::body(db, def);
    let innermost = hir::spans(db, def)
        .bindings_at(offset)
        .filter(|binding| body[*binding].name == var.name)
        .max();
    innermost.map(VarId::Local) == Some(var.id)
}
