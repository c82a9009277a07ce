//! Short renderings of the user's own code, for messages and for the names of unknown sizes.

use itertools::Itertools;

use super::Definition;
use crate::futhark::hir::{
    BindingId, Expr, ExprId, Literal, Pat, PatId, RangeKind, Step, Subscript, TypeExpr, TypeExprId,
    TypeName,
};

/// The most characters that a phrase may have before its inner parts give way to `...`.
const WIDTH: usize = 32;
const ELIDED: &str = "...";

impl Definition<'_> {
    /// As much of the expression as fits in a few words.
    pub(super) fn phrase(self, expr: ExprId) -> String {
        let mut attempts = [3, 2].into_iter().map(|depth| self.sketch(expr, depth));
        attempts.find(|text| text.len() <= WIDTH).unwrap_or_else(|| self.sketch(expr, 1))
    }

    /// The name that an expression is, if it's one.
    pub(super) fn name_of(self, expr: ExprId) -> Option<String> {
        match &self.body[expr] {
            Expr::Local(binding) => Some(self.body[*binding].name.to_string()),
            Expr::Global(global) => Some(global.qualified_name(self.db)),
            Expr::Builtin(operator) => Some(operator.name().to_owned()),
            _ => None,
        }
    }

    /// The name of the prelude's function that an expression is, if it's one.
    pub(super) fn prelude_name(self, expr: ExprId) -> Option<String> {
        let Expr::Global(global) = self.body[expr] else { return None };
        global.def(self.db).file(self.db).embedded(self.db).then(|| global.qualified_name(self.db))
    }

    /// The name at the head of a call, quoted, or else "this function".
    pub(super) fn callee(self, mut expr: ExprId) -> String {
        while let Expr::Apply { function: inner, .. } | Expr::Section { operator: inner, .. } =
            &self.body[expr]
        {
            expr = *inner;
        }
        self.name_of(expr).map_or_else(|| "this function".to_owned(), |name| format!("`{name}`"))
    }

    /// A name in backticks, or a few words that point at the expression.
    pub(super) fn subject(self, expr: ExprId) -> String {
        let words = match &self.body[expr] {
            Expr::Hole if self.body.given.contains_key(&expr) => "this data",
            Expr::Hole => "this hole",
            Expr::Array(_) => "this array",
            Expr::String(_) => "this string",
            Expr::Range { .. } => "this range",
            Expr::Constructor { .. } => "this constructor",
            Expr::Lambda(_) | Expr::Section { .. } | Expr::PathSection(_) => "this function",
            Expr::Index { indices, .. }
                if indices.iter().any(|it| !matches!(it, Subscript::At(_))) =>
            {
                "this slice"
            }
            _ => "this",
        };
        self.name_of(expr).map_or_else(|| words.to_owned(), |name| format!("`{name}`"))
    }

    /// The name that a pattern is, under any annotations.
    pub(super) fn pattern_name(self, mut pat: PatId) -> Option<BindingId> {
        loop {
            match self.body[pat] {
                Pat::Ascribe { pat: inner, .. } => pat = inner,
                Pat::Bind(binding) => return Some(binding),
                _ => return None,
            }
        }
    }

    /// The outermost name of a written type, or an outline of it.
    pub(super) fn written(self, ty: TypeExprId) -> String {
        match &self.body[ty] {
            TypeExpr::Named { name: TypeName::Global(global), .. } => {
                global.qualified_name(self.db)
            }
            TypeExpr::Named { name: TypeName::Param(binding), .. } => {
                self.body[*binding].name.to_string()
            }
            TypeExpr::Named { name: TypeName::Prim(prim), .. } => prim.name().to_owned(),
            TypeExpr::Function { param, result, .. } => {
                format!("{} -> {}", self.written(*param), self.written(*result))
            }
            TypeExpr::Tuple(parts) => {
                format!("({})", parts.iter().map(|part| self.written(*part)).join(", "))
            }
            _ => ELIDED.to_owned(),
        }
    }

    /// Whether the expression can stand as an argument without parentheses.
    pub(super) fn is_atom(self, expr: ExprId) -> bool {
        use Expr::{
            Array, Builtin, Field, Global, Hole, Index, Local, PathSection, Record, Section, Tuple,
        };
        let node = &self.body[expr];
        matches!(
            node,
            Hole | Expr::Literal(_)
                | Expr::String(_)
                | Local(_)
                | Global(_)
                | Builtin(_)
                | Tuple(_)
        ) || matches!(
            node,
            Record(_) | Array(_) | Section { .. } | PathSection(_) | Field { .. } | Index { .. }
        )
    }

    /// The expression whose value this one has: an error about a `let` belongs at its body.
    pub(super) fn tail(self, mut expr: ExprId) -> ExprId {
        while let Expr::Let { body, .. }
        | Expr::Assert { body, .. }
        | Expr::Attributed { expr: body, .. } = self.body[expr]
        {
            expr = body;
        }
        expr
    }

    fn sketch(self, expr: ExprId, depth: usize) -> String {
        if let Some(name) = self.name_of(expr) {
            return if name.ends_with(|c: char| c.is_alphanumeric() || "_'".contains(c)) {
                name
            } else {
                format!("({name})")
            };
        }
        let Some(deeper) = depth.checked_sub(1) else { return self.leaf(expr) };
        let part = |expr: &ExprId| self.sketch(*expr, deeper);
        let atom = |expr: &ExprId| match part(expr) {
            text if self.is_atom(*expr) || text == ELIDED => text,
            text => format!("({text})"),
        };
        let operator = |expr: &ExprId| self.name_of(*expr).unwrap_or_default();
        match &self.body[expr] {
            Expr::Apply { function, args } => std::iter::once(function)
                .chain(args.iter().take(8))
                .map(atom)
                .dedup_by(|a, b| a == ELIDED && b == ELIDED)
                .join(" "),
            Expr::Binary { operator: op, left, right } => {
                let side = |side| {
                    if matches!(self.body[side], Expr::Apply { .. }) {
                        part(&side)
                    } else {
                        atom(&side)
                    }
                };
                format!("{} {} {}", side(*left), operator(op), side(*right))
            }
            Expr::Section { operator: op, left: Some(left), .. } => {
                format!("({} {})", atom(left), operator(op))
            }
            Expr::Section { operator: op, right: Some(right), .. } => {
                format!("({} {})", operator(op), atom(right))
            }
            Expr::Negate(operand) => format!("-{}", atom(operand)),
            Expr::Field { record, name } => format!("{}.{name}", atom(record)),
            Expr::Index { array, indices } => {
                format!("{}{}", atom(array), subscripts(indices, part))
            }
            Expr::PathSection(path) => {
                let step = |step: &Step| match step {
                    Step::Field(name) => format!(".{name}"),
                    Step::Index(indices) => format!(".{}", subscripts(indices, part)),
                };
                format!("({})", path.iter().map(step).join(""))
            }
            Expr::Range { start, second, end, kind } => {
                let second = second.iter().map(|second| format!("..{}", atom(second))).join("");
                let dots = match kind {
                    RangeKind::Inclusive => "...",
                    RangeKind::UpTo => "..<",
                    RangeKind::DownTo => "..>",
                };
                format!("{}{second}{dots}{}", atom(start), atom(end))
            }
            Expr::If { condition, .. } => format!("if {} {ELIDED}", part(condition)),
            Expr::Match { scrutinee, .. } => format!("match {} {ELIDED}", part(scrutinee)),
            Expr::Ascribe { expr, .. } | Expr::Attributed { expr, .. } => part(expr),
            Expr::Tuple(parts) if parts.len() < 4 => {
                format!("({})", parts.iter().map(part).join(", "))
            }
            Expr::Array(parts) if parts.len() < 4 => {
                format!("[{}]", parts.iter().map(part).join(", "))
            }
            Expr::Let { .. } => format!("let {ELIDED}"),
            Expr::Loop { .. } => format!("loop {ELIDED}"),
            _ => self.leaf(expr),
        }
    }

    fn leaf(self, expr: ExprId) -> String {
        match &self.body[expr] {
            Expr::Literal(Literal::Int { value, .. }) => value.to_string(),
            Expr::Literal(Literal::Float { bits, .. }) => format!("{:?}", f64::from_bits(*bits)),
            Expr::Literal(Literal::Bool(value)) => value.to_string(),
            _ => ELIDED.to_owned(),
        }
    }
}

fn subscripts(indices: &[Subscript], part: impl Fn(&ExprId) -> String) -> String {
    let bound = |bound: &Option<ExprId>| bound.as_ref().map(&part).unwrap_or_default();
    let mut shown = indices.iter().map(|index| match index {
        Subscript::At(at) => part(at),
        Subscript::Slice { start, end, stride: None } => format!("{}:{}", bound(start), bound(end)),
        Subscript::Slice { start, end, stride } => {
            format!("{}:{}:{}", bound(start), bound(end), bound(stride))
        }
    });
    format!("[{}]", shown.join(", "))
}

pub(super) fn count(number: usize, noun: &str) -> String {
    match number {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}

pub(super) fn ordinal(index: usize) -> String {
    const WORDS: [&str; 8] =
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];
    WORDS.get(index).map_or_else(|| "later".to_owned(), |word| (*word).to_owned())
}
