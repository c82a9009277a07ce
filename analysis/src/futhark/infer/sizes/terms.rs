//! Turns an expression into a size, where a size can hold it: it may bind and consume nothing.

use super::Checker;
use crate::futhark::hir::{Expr, ExprId, Literal, Prim, Step, Subscript};
use crate::futhark::infer::tables::Bound;
use crate::futhark::ty::{
    Arg, Head, Origin, PathStep, Selector, Size, Ty, Var, field_order, tuple_field,
};

/// A larger expression gives an unknown size, which keeps chains of `let`s from doubling a size at
/// every step.
pub(super) const MAX_WEIGHT: u32 = 128;

impl Checker<'_> {
    /// The size that an already checked expression stands for.
    pub(super) fn term(&mut self, expr: ExprId) -> Option<Size> {
        self.term_within(expr, &mut { MAX_WEIGHT })
    }

    /// Like `term`, and notes that the expression's value is that size, or else an unknown one.
    pub(super) fn size_given_by(&mut self, expr: ExprId) -> Size {
        let term = self.term(expr);
        if term.as_ref().is_none_or(|term| !term.operands().is_empty()) {
            let size = term.unwrap_or_else(|| Size::var(self.unknown(expr)));
            self.record(expr, Bound::Value(size.clone()));
            return size.with_origin(Some(Origin::Given(expr)));
        }
        term.unwrap_or_else(Size::any).with_origin(Some(Origin::Given(expr)))
    }

    fn term_within(&mut self, expr: ExprId, budget: &mut u32) -> Option<Size> {
        *budget = budget.checked_sub(1)?;
        let body = self.at.body;
        let name = |this: &Self, head| Some(Size::instance(head, this.out.args(expr).to_vec()));
        let (head, operands) = match &body[expr] {
            _ if self.skeleton(expr) == Ty::Error => return Some(Size::any()),
            Expr::Literal(literal) => (self.literal_head(expr, *literal), Vec::new()),
            Expr::Local(binding) => return name(self, Head::Var(Var::local(body, *binding))),
            Expr::Global(global) => return name(self, Head::Global(global.canonical(self.at.db))),
            Expr::Builtin(operator) => (Head::Builtin(*operator), Vec::new()),
            Expr::Ascribe { expr, .. }
            | Expr::Coerce { expr, .. }
            | Expr::Attributed { expr, .. }
            | Expr::Assert { body: expr, .. } => {
                return self.term_within(*expr, budget);
            }
            Expr::Binary { operator, left, right } => match body[*operator] {
                Expr::Builtin(operator) => (Head::Binary(operator), vec![*left, *right]),
                _ => self.application(*operator, &[*left, *right])?,
            },
            Expr::Apply { function, args } => self.application(*function, args)?,
            Expr::Section { operator, right: Some(right), .. } => {
                (Head::RightSection, vec![*operator, *right])
            }
            Expr::Section { operator, left, .. } => self.application(*operator, left.as_slice())?,
            Expr::PathSection(path) => path_section(path),
            Expr::Update { target, path, value } => {
                let field = |step: &Step| {
                    if let Step::Field(name) = step { Some(name.clone()) } else { None }
                };
                let fields = path.iter().map(field).collect::<Option<_>>()?;
                (Head::Update(fields), vec![*target, *value])
            }
            Expr::Negate(operand) => (Head::Negate, vec![*operand]),
            Expr::Not(operand) => (Head::Not, vec![*operand]),
            Expr::Tuple(parts) => {
                (Head::Record((0..parts.len()).map(tuple_field).collect()), parts.clone())
            }
            Expr::Record(fields) => {
                let mut fields = fields.clone();
                fields.sort_by(|a, b| field_order(&a.0, &b.0));
                let (names, values) = fields.into_iter().unzip();
                (Head::Record(names), values)
            }
            Expr::Field { record, name } => (Head::Field(name.clone()), vec![*record]),
            Expr::Array(elements) if !elements.is_empty() => (Head::Array, elements.clone()),
            Expr::String(bytes) if !bytes.is_empty() => {
                *budget = budget.checked_sub(bytes.len().try_into().ok()?)?;
                let byte = |byte: &u8| Size::new(Head::Int((*byte).into(), Prim::U8), Vec::new());
                return Some(Size::new(Head::Array, bytes.iter().map(byte).collect()));
            }
            Expr::Array(_) | Expr::String(_) => return Some(self.typed(expr, Head::Array, vec![])),
            Expr::Index { array, indices } => (
                Head::Index(selectors(indices)),
                std::iter::once(*array).chain(operands(indices)).collect(),
            ),
            Expr::If { condition, then, otherwise } => {
                (Head::If, vec![*condition, *then, *otherwise])
            }
            Expr::Range { start, second, end, kind } => {
                (Head::Range(*kind), [&[*start], second.as_slice(), &[*end]].concat())
            }
            Expr::Constructor { name, payload } => {
                let parts = self.terms(payload, budget)?;
                return Some(self.typed(expr, Head::Constructor(name.clone()), parts));
            }
            _ => return None,
        };
        Some(Size::new(head, self.terms(&operands, budget)?))
    }

    fn terms(&mut self, exprs: &[ExprId], budget: &mut u32) -> Option<Vec<Size>> {
        exprs.iter().map(|&expr| self.term_within(expr, budget)).collect()
    }

    /// A node whose operands don't show its type.
    fn typed(&self, expr: ExprId, head: Head, operands: Vec<Size>) -> Size {
        Size::with_args(head, operands, vec![Arg::Type(self.out.expr(expr).clone())])
    }

    fn literal_head(&self, expr: ExprId, literal: Literal) -> Head {
        match (literal, self.skeleton(expr)) {
            (Literal::Bool(value), _) => Head::Bool(value),
            (Literal::Int { value, .. }, Ty::Prim(prim @ (Prim::F16 | Prim::F32 | Prim::F64))) => {
                Head::Float((value as f64).to_bits(), prim)
            }
            (Literal::Int { value, .. }, Ty::Prim(prim)) => Head::Int(value, prim),
            (Literal::Float { bits, .. }, Ty::Prim(prim)) => Head::Float(bits, prim),
            _ => Head::Any,
        }
    }

    fn application(&mut self, function: ExprId, args: &[ExprId]) -> Option<(Head, Vec<ExprId>)> {
        let mut ty = self.out.expr(function).clone();
        for _ in args {
            let Ty::Function(arrow) = self.solver.head(&ty) else { break };
            if arrow.consumes {
                return None;
            }
            ty = arrow.result.clone();
        }
        Some((Head::Apply, std::iter::once(function).chain(args.iter().copied()).collect()))
    }
}

fn path_section(path: &[Step]) -> (Head, Vec<ExprId>) {
    let mut exprs = Vec::new();
    let steps = path.iter().map(|step| match step {
        Step::Field(name) => PathStep::Field(name.clone()),
        Step::Index(indices) => {
            exprs.extend(operands(indices));
            PathStep::Index(selectors(indices))
        }
    });
    (Head::PathSection(steps.collect()), exprs)
}

fn selectors(indices: &[Subscript]) -> Vec<Selector> {
    let selector = |index: &Subscript| match index {
        Subscript::At(_) => Selector::At,
        Subscript::Slice { start, end, stride } => {
            Selector::Slice { start: start.is_some(), end: end.is_some(), stride: stride.is_some() }
        }
    };
    indices.iter().map(selector).collect()
}

/// The expressions in some subscripts, left to right.
pub(super) fn operands(indices: &[Subscript]) -> impl Iterator<Item = ExprId> {
    let parts = |index: &Subscript| match *index {
        Subscript::At(at) => [Some(at), None, None],
        Subscript::Slice { start, end, stride } => [start, end, stride],
    };
    indices.iter().flat_map(parts).flatten()
}
