//! The built-in operators between two operands, and the two usual mistakes with them: an array as an
//! operand, and a negative argument without its parentheses.

use super::Checker;
use crate::futhark::hir::{self, Expr, ExprId, Operator};
use crate::futhark::infer::naming::Namer;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Piece, Repair};
use crate::futhark::ty::Ty;
use crate::with_stack;

/// An operation that is written as if operators applied to each element.
pub(super) struct Elementwise {
    rank: usize,
    /// The same with `map`s, if they can say it.
    mapped: Option<Vec<Piece>>,
}

/// A longer formula is better rewritten as one `map` over a function.
const MOST_PIECES: usize = 40;

impl Checker<'_> {
    pub(super) fn operation(
        &mut self,
        call: ExprId,
        function: ExprId,
        [left, right]: [ExprId; 2],
    ) -> Ty {
        let mut result = self.infer(function);
        let first = self.infer(left);
        if self.at.body[function] == Expr::Builtin(Operator::Subtract)
            && self.negative_argument(left, function, right)
        {
            return Ty::Error;
        }
        let operands = [(left, first), (right, self.infer(right))];
        let compares =
            matches!(self.at.body[function], Expr::Builtin(Operator::Equal | Operator::NotEqual));
        if !compares && self.on_arrays(call, function, &[left, right]) {
            return Ty::Error;
        }
        for (index, (operand, found)) in operands.into_iter().enumerate() {
            let Ty::Function(arrow) = result else { return Ty::Error };
            if !self.conform(
                operand,
                &arrow.param,
                &found,
                Reason::Argument { call, function, index },
            ) {
                return Ty::Error;
            }
            result = arrow.result.clone();
        }
        result
    }

    /// Reports `f x -1`, which subtracts.
    fn negative_argument(&mut self, left: ExprId, sign: ExprId, right: ExprId) -> bool {
        let mut call = left;
        while let Expr::Binary { right: last, .. } | Expr::Negate(last) = self.at.body[call] {
            call = last;
        }
        if !matches!(self.solver.head(&self.out.exprs[call]), Ty::Function(_)) {
            return false;
        }
        let (_, spans) = hir::detached(self.at.db, self.at.def);
        let minus = spans.expr(sign).range;
        if spans.outer(call).end() != spans.outer(left).end()
            || minus.end() != spans.outer(right).start()
        {
            return false;
        }
        let mut operand = right;
        while let Expr::Binary { left: first, .. } | Expr::Apply { function: first, .. } =
            self.at.body[operand]
            && spans.outer(operand) == spans.expr(operand).range
        {
            operand = first;
        }
        // What was said of the function as an operand, and of the number as a function, follows from this.
        self.out.problems.retain(|problem| problem.place != Place::Expr(call));
        let reported = self.out.problems.len();
        self.infer(right);
        self.out.problems.truncate(reported);
        let (callee, number) = (self.at.callee(call), self.at.phrase(operand));
        let message =
            format!("this minus sign subtracts, so `-{number}` is no argument of {callee}");
        let problem = Problem::error("type-mismatch", Place::Expr(sign), message)
            .related(Place::Expr(call), "this still needs an argument")
            .hint("a negative argument goes in parentheses");
        let change = Change::Negative { after: left, operand };
        self.report(problem.repair(Some(Repair::untried(format!("Write `(-{number})`"), change))));
        true
    }

    /// Reports an operator that has an array as an operand. A formula gets one error, at its last operator.
    pub(super) fn on_arrays(
        &mut self,
        call: ExprId,
        operator: ExprId,
        operands: &[ExprId],
    ) -> bool {
        let parts: Vec<Elementwise> =
            operands.iter().map(|&it| self.elementwise_part(it)).collect();
        let Some(rank) = parts.iter().map(|part| part.rank).max().filter(|&rank| rank > 0) else {
            return false;
        };
        let name = self.at.name_of(operator).unwrap_or_else(|| "-".into());
        let message = format!("`{name}` works on single values, not on each element of an array");
        let mut problem = Problem::error("type-mismatch", Place::Expr(operator), message);
        for &operand in operands {
            let ty = &self.out.exprs[operand];
            if *ty != Ty::Error {
                problem =
                    problem.related(Place::Expr(operand), format!("this is {}", self.describe(ty)));
            }
        }
        let is_pairwise = parts.iter().filter(|part| part.rank > 0).count() == 2;
        problem = problem.hint(match is_pairwise {
            true => {
                format!("to combine two arrays element by element, write `map2 ({name}) xs ys`")
            }
            false => "to apply it to each element, use `map`".to_owned(),
        });
        let mapped =
            self.mapped(&name, parts).filter(|it| it.len() <= MOST_PIECES && self.at.has_prelude());
        let title =
            format!("Apply it to each element with `{}`", if is_pairwise { "map2" } else { "map" });
        let repair =
            mapped.clone().map(|pieces| Repair::untried(title, Change::Replace(call, pieces)));
        self.report(problem.repair(repair));
        self.elementwise.insert(call, (operator, Elementwise { rank, mapped }));
        true
    }

    /// Takes back the error of an operand that is itself such an operation.
    fn elementwise_part(&mut self, operand: ExprId) -> Elementwise {
        let Some((operator, inner)) = self.elementwise.remove(&operand) else {
            let rank = self.rank(&self.out.exprs[operand]);
            return Elementwise { rank, mapped: Some(vec![Piece::Argument(operand)]) };
        };
        if let Some(index) =
            self.out.problems.iter().rposition(|it| it.place == Place::Expr(operator))
        {
            self.out.problems.remove(index);
        }
        Elementwise { mapped: inner.mapped.map(|it| [text("("), it, text(")")].concat()), ..inner }
    }

    fn rank(&self, ty: &Ty) -> usize {
        match self.solver.head(ty) {
            Ty::Array(_, element) => 1 + with_stack(|| self.rank(&element)),
            _ => 0,
        }
    }

    fn mapped(&self, operator: &str, parts: Vec<Elementwise>) -> Option<Vec<Piece>> {
        let ranks: Vec<usize> = parts.iter().map(|part| part.rank).collect();
        let parts: Vec<Vec<Piece>> =
            parts.into_iter().map(|it| it.mapped).collect::<Option<_>>()?;
        let x = Namer::new(self.at).suggest(&["x", "y", "v"], &[]);
        let around = |before: String, part: &[Piece], after: String| {
            [text(before), part.to_vec(), text(after)].concat()
        };
        let (map, function, arrays) = match (&ranks[..], &parts[..]) {
            ([_], _) => ("map", text(format!("(\\{x} -> -{x})")), &parts[..]),
            ([0, _], [left, _]) => {
                ("map", around("(".into(), left, format!(" {operator})")), &parts[1..])
            }
            // `(- 1)` is a number.
            ([_, 0], [_, right]) if operator == "-" => {
                ("map", around(format!("(\\{x} -> {x} - "), right, ")".into()), &parts[..1])
            }
            ([_, 0], [_, right]) => {
                ("map", around(format!("({operator} "), right, ")".into()), &parts[..1])
            }
            ([a, b], _) if a == b => ("map2", text(format!("({operator})")), &parts[..]),
            _ => return None,
        };
        let inner = ranks.iter().max()? - 1;
        let call = around(
            format!("{map} {}", format!("({map} ").repeat(inner)),
            &function,
            ")".repeat(inner),
        );
        Some(arrays.iter().fold(call, |call, array| [call, text(" "), array.clone()].concat()))
    }
}

fn text(text: impl Into<String>) -> Vec<Piece> {
    vec![Piece::Text(text.into())]
}
