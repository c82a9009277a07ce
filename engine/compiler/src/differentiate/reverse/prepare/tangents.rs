//! A tape keeps a map out of lanes. So a loop of scalars inside one, if it depends on few inputs, gets
//! its slopes from forward mode, which needs none.

use itertools::{Itertools, izip};

use super::folds::renamed;
use super::normalise::{Normaliser, are_scalars, is_light};
use crate::differentiate::forward::jvp;
use crate::differentiate::{atoms, chosen, slopes, types};
use crate::ir::{Atom, BinaryOp, Body, Op, Stmt, Type, UnaryOp, Var, Zeros};

/// Each costs a run of the loop with tangents.
const MOST_INPUTS: usize = 4;

impl Normaliser<'_> {
    pub fn by_tangents(&mut self, stmt: &Stmt) -> Option<Vec<Atom>> {
        let is_simple =
            self.maps > 0 && are_scalars(&atoms(&stmt.results)) && stmt.op.bodies().all(is_light);
        // Forward mode's own zeros would meet the slopes as numbers.
        if !is_simple || self.pass.zeros == Zeros::Structural || self.may_be_steep(stmt) {
            return None;
        }
        let varying = self.varying.mask(&stmt.results);
        let inputs =
            stmt.free_vars().into_iter().filter(|&var| self.varying.has(var)).collect_vec();
        let (outputs, ty) = (chosen(&stmt.results, &varying), inputs.first()?.ty);
        let is_float = matches!(ty, Type::Scalar(prim) if prim.is_float());
        if inputs.len() > MOST_INPUTS
            || !is_float
            || inputs.iter().chain(&outputs).any(|var| var.ty != ty)
        {
            return None;
        }

        let whole =
            Body { params: Vec::new(), stmts: vec![stmt.clone()], results: atoms(&stmt.results) };
        let results = self.builder().inline(&whole, &[]);
        let values = chosen(&results, &varying);
        let backward = self.nest(types(&values), |this, seeds| {
            let function =
                |input| Body { params: vec![input], results: atoms(&outputs), ..whole.clone() };
            inputs
                .iter()
                .map(|&input| this.weighted_slopes(&function(input), input, seeds))
                .collect()
        });
        Some(self.steer_some(results, &varying, &atoms(&inputs), backward))
    }

    /// The sum of each seed times its result's slope in the function's one input.
    fn weighted_slopes(&mut self, function: &Body, input: Var, seeds: &[Atom]) -> Atom {
        let function = renamed(self.builder(), function);
        let [zero, one] = [0.0, 1.0].map(|number| Atom::number(input.ty.prim(), number));
        let results = jvp(self.pass, &function, &[input.into()], &[one]).unwrap_or_default();
        let builder = self.builder();
        izip!(seeds, results.into_iter().skip(seeds.len())).fold(zero, |sum, (&seed, slope)| {
            let term = builder.mul(seed, slope);
            slopes::sum(builder, sum, term)
        })
    }

    /// Whether a slope may be infinite at a finite value. Forward mode would multiply that by the
    /// zero tangent of a constant start, which reverse mode never looks at.
    fn may_be_steep(&self, stmt: &Stmt) -> bool {
        use BinaryOp as B;
        use UnaryOp as U;
        let mut found = false;
        stmt.for_each_stmt(&mut |inner| {
            let is_steep = match inner.op {
                Op::Binary(B::Pow, _, Atom::Const(power)) => power.to_f64() < 1.0,
                Op::Binary(op, ..) => matches!(op, B::Pow | B::Hypot | B::Atan2),
                Op::Unary(op, _) => matches!(op, U::Sqrt | U::Cbrt | U::Asin | U::Acos | U::Acosh),
                _ => false,
            };
            found |= is_steep && self.varying.involves(inner);
        });
        found
    }
}
