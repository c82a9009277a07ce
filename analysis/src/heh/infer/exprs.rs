//! Each form of expression, and the rules for operators, conditionals and `letrec`.

use super::number::Number;
use super::value::{Scalar, Value};
use super::{Failure, Interpreter, Outcome, Printer, Scope};
use crate::heh::hir::{BindingId, Expr, ExprId, Operator};

impl Interpreter<'_> {
    pub(super) fn form(&mut self, id: ExprId, scope: &mut Scope) -> Outcome {
        let hir = self.hir;
        match hir[id] {
            Expr::Broken(ref parts) => {
                parts.iter().for_each(|&part| self.unreached(part, scope));
                Ok(Value::unknown())
            }
            Expr::Ordinal(ref ordinal) => {
                Ok(Scalar::ordinal(Number::exactly(ordinal.clone())).into())
            }
            Expr::Boolean(truth) => Ok(Scalar::boolean(Some(truth)).into()),
            Expr::Name(binding) => Ok(scope.get(&binding).cloned().unwrap_or_else(Value::unknown)),
            Expr::Array(ref items) => self.all(items, scope).and_then(|items| self.literal(&items)),
            Expr::Shape(array) => self.expr(array, scope).map(|array| self.shape_of(&array)),
            Expr::IsLimit(operand) => {
                let operand = self.expr(operand, scope)?;
                let number = self.ordinal(&operand, "the operand of `islim`")?;
                let truth =
                    number.exact().map(|it| it.is_limit()).or(number.is_finite().then_some(false));
                Ok(Scalar::boolean(truth).into())
            }
            Expr::Binary { operator, left, right } => {
                let (left, right) = (self.expr(left, scope)?, self.expr(right, scope)?);
                self.binary(operator, &left, &right)
            }
            Expr::Select { array, index } => {
                let (array, index) = (self.expr(array, scope)?, self.expr(index, scope)?);
                self.select(&array, &index)
            }
            Expr::If { condition, then, otherwise } => {
                self.conditional(condition, [then, otherwise], scope)
            }
            Expr::Letrec { binding, value, body } => {
                self.define(binding, value, scope)?;
                self.expr(body, scope)
            }
            Expr::Lambda(_) => Ok(self.lambda(id, None, &[], scope)),
            Expr::Apply { function, ref arguments } => self.application(function, arguments, scope),
            Expr::Imap(ref imap) => self.imap(id, imap, scope),
            Expr::Reduce { function, start, array } => {
                let operands = self.all(&[function, start, array], scope)?;
                self.trial(|this| this.reduce(&operands[0], &operands[1], &operands[2]))
            }
            Expr::Filter { predicate, vector } => {
                let (predicate, vector) = (self.expr(predicate, scope)?, self.expr(vector, scope)?);
                self.trial(|this| this.filter(&predicate, &vector))
            }
        }
    }

    pub(super) fn all(&mut self, ids: &[ExprId], scope: &mut Scope) -> Outcome<Vec<Value>> {
        ids.iter().map(|&id| self.expr(id, scope)).collect()
    }

    fn binary(&mut self, operator: Operator, left: &Value, right: &Value) -> Outcome {
        let left = self.ordinal(left, "an operand")?;
        let right = self.ordinal(right, "an operand")?;
        if operator.is_comparison() {
            return Ok(Scalar::boolean(left.compare(operator, &right)).into());
        }
        left.apply(operator, &right).map(|result| Scalar::ordinal(result).into()).or_else(
            |undefined| {
                let printer = Printer::new(self.hir, &self.found);
                let message =
                    undefined.message(printer.operand(&left), operator, printer.operand(&right));
                self.fail("undefined-arithmetic", message)
            },
        )
    }

    fn conditional(
        &mut self,
        condition: ExprId,
        branches: [ExprId; 2],
        scope: &mut Scope,
    ) -> Outcome {
        let value = self.expr(condition, scope)?;
        let whole = std::mem::replace(&mut self.at, condition);
        let truth = match self.boolean(&value, "a condition") {
            failed @ Err(_) if !self.is_trial => self.reported(failed, condition).flatten(),
            outcome => outcome?,
        };
        self.at = whole;
        if let Some(truth) = truth {
            self.unreached(branches[usize::from(truth)], scope);
            return self.expr(branches[usize::from(!truth)], scope);
        }
        match self.doubting(|this| branches.map(|branch| this.expr(branch, scope))) {
            [Ok(a), Ok(b)] => Ok(a.join(&b, false)),
            [Ok(only), _] | [_, Ok(only)] => Ok(only),
            [Err(Failure::Silent), failure] | [failure, _] => failure,
        }
    }

    fn define(&mut self, binding: BindingId, value: ExprId, scope: &mut Scope) -> Outcome<()> {
        // An earlier pass over this body may have left its own value.
        scope.remove(&binding);
        if !self.is_trial {
            self.check_early_uses(binding, value);
        }
        let defined = match self.hir[value] {
            Expr::Lambda(_) => self.lambda(value, Some(binding), &[], scope),
            _ if self.is_trial => self.expr(value, scope)?,
            _ => self.expr(value, scope)?.called(binding),
        };
        self.bind(scope, binding, defined);
        Ok(())
    }

    /// Warns where a definition needs its own value, outside anything delayed.
    fn check_early_uses(&mut self, binding: BindingId, value: ExprId) {
        let hir = self.hir;
        let mut pending = Vec::from_iter(hir.mentions(value, binding).then_some((value, true)));
        while let Some((id, is_needed)) = pending.pop() {
            match &hir[id] {
                &Expr::Name(name) if name == binding && is_needed => {
                    let (span, message) = (hir.span(id), hir[binding].unfinished());
                    self.warn(
                        &super::Fault { code: "unfinished-definition", message, span, expr: id },
                        id,
                    );
                }
                Expr::Lambda(_) | Expr::Broken(_) => {}
                Expr::Imap(imap) => pending.extend(imap.header().map(|it| (it, true))),
                Expr::Apply { function, arguments } => {
                    pending.push((*function, true));
                    pending.extend(arguments.iter().map(|&it| (it, false)));
                }
                &Expr::Reduce { function, start, array } => {
                    pending.extend([(function, true), (start, false), (array, true)]);
                }
                &Expr::If { condition, then, otherwise } => {
                    pending.extend([(condition, true), (then, is_needed), (otherwise, is_needed)]);
                }
                &Expr::Letrec { value, body, .. } => {
                    pending.extend([(value, true), (body, is_needed)])
                }
                _ => pending.extend(hir.children(id).into_iter().map(|it| (it, true))),
            }
        }
    }
}
