//! Conditionals. The IR's branches give only data, so a choice between functions is put off until
//! they are applied, and one between tuples that hold functions is made field by field.

use std::rc::Rc;

use analysis::apple::hir::ExprId;
use analysis::apple::ty::Ty;
use compiler::ir::Atom;

use super::{Lazy, Lowerer, Result, Value};

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub expr: ExprId,
    pub condition: Lazy,
    /// For when the condition holds, and for when it doesn't.
    pub arms: [Lazy; 2],
}

impl Lowerer<'_> {
    /// `ty` is the type of both arms.
    pub(super) fn choose(&mut self, choice: Choice, ty: &Ty) -> Result<Value> {
        match ty {
            Ty::Function(_, result) => Ok(Value::Choice(choice, Rc::new(Ty::clone(result)))),
            Ty::Tuple(fields) if holds_function(ty) => {
                let field = |(index, ty)| {
                    let arms = choice.arms.map(|arm| self.suspend_field(arm, index));
                    self.choose(Choice { arms, ..choice }, ty)
                };
                fields.iter().enumerate().map(field).collect::<Result<_>>().map(Value::Tuple)
            }
            _ => self.choose_data(choice),
        }
    }

    /// Applies a choice between functions that give a `result`.
    pub(super) fn apply_choice(&mut self, choice: Choice, result: &Ty, arg: Lazy) -> Result<Value> {
        self.step()?;
        let arms = choice.arms.map(|arm| self.suspend_call(arm, arg));
        self.choose(Choice { arms, ..choice }, result)
    }

    fn choose_data(&mut self, Choice { expr, condition, arms }: Choice) -> Result<Value> {
        let condition = self.force_data(condition)?.atom();
        let arm = |holds: bool| arms[usize::from(!holds)];
        if let Atom::Const(known) = condition {
            return self.force(arm(known.to_bool()));
        }
        self.blame(expr);
        let data = self.branch(condition, |this, holds| {
            this.rebind_arm(arm(holds), expr);
            this.force_data(arm(holds))
        });
        data.map(Value::Data)
    }
}

fn holds_function(ty: &Ty) -> bool {
    matches!(ty, Ty::Function(..)) || ty.parts().any(holds_function)
}
