//! A scalar function and its derivative, sampled along one input.

use analysis::{Db, Diagnostic, OpenNumbers};
use compiler::ir::{Atom, Op, Prim, Program, Scalar, Type, Value, Zeros};

use super::gradient::retrying_nans;
use super::{Engine, Error, Layout, Lowered, LoweredInput, Request};
use crate::languages::lower;

pub const NO_CURVE: &str = "only a function from a float to a float can be plotted";

pub struct Curve {
    /// The value and the slope at each point. The value is NaN where a check fails, and the slope
    /// wherever the value isn't finite.
    pub samples: Vec<(f64, f64)>,
    /// That of the first point at which a check fails.
    pub failure: Option<Error>,
}

impl Engine {
    /// Varies the input at this position among the arguments and the picks.
    pub fn curve(
        &mut self,
        db: &dyn Db,
        request: &Request,
        input: usize,
        points: &[f64],
    ) -> Result<Curve, Error> {
        retrying_nans(
            |zeros| self.curve_with(db, request, input, points, zeros),
            |curve| curve.samples.iter().any(|(value, slope)| slope.is_nan() && value.is_finite()),
        )
    }

    /// The value that such an input has, if it's a float.
    pub fn own_value(
        &mut self,
        db: &dyn Db,
        request: &Request,
        input: usize,
    ) -> Result<Option<f64>, Error> {
        let Lowered { builder, inputs, .. } = lower(db, request, OpenNumbers::Floats)?;
        let Some(input) = inputs.get(input).filter(|it| float_type(&it.layout).is_some()) else {
            return Ok(None);
        };
        let program = builder.into_program(Vec::new(), input.atoms.clone());
        let results = self.compile_for(db, request, program)?.run(db, &[])?;
        Ok(Some(results[0].get(0).to_f64()))
    }

    fn curve_with(
        &mut self,
        db: &dyn Db,
        request: &Request,
        input: usize,
        points: &[f64],
        zeros: Zeros,
    ) -> Result<Curve, Error> {
        let (lowered, span) = (lower(db, request, OpenNumbers::Floats)?, request.subject.span(db));
        let varied = lowered.inputs.get(input).and_then(|it| float_type(&it.layout));
        let (Some(prim), Some(_)) = (varied, float_type(&lowered.result)) else {
            return Err(Diagnostic::error("not-differentiable", span, NO_CURVE).into());
        };
        let executable = self.compile_for(db, request, with_slope(lowered, input, prim, zeros))?;
        let mut failure = None;
        let sample =
            |&x: &f64| match executable.run(db, &[Value::Scalar(Scalar::from_f64(prim, x))]) {
                Ok(results) => {
                    let [value, slope] = [0, 1].map(|at| results[at].get(0).to_f64());
                    (value, if value.is_finite() { slope } else { f64::NAN })
                }
                Err(error) => {
                    failure.get_or_insert(error);
                    (f64::NAN, f64::NAN)
                }
            };
        Ok(Curve { samples: points.iter().map(sample).collect(), failure })
    }
}

fn float_type(layout: &Layout) -> Option<Prim> {
    match *layout {
        Layout::Scalar(prim) if prim.is_float() => Some(prim),
        _ => None,
    }
}

/// The program from one input to the result and its slope.
fn with_slope(lowered: Lowered, varied: usize, prim: Prim, zeros: Zeros) -> Program {
    let Lowered { mut builder, inputs, function, .. } = lowered;
    let function = builder.body([Type::Scalar(prim)], |builder, x| {
        let atoms = |(at, input): (usize, &LoweredInput)| {
            if at == varied { x.to_vec() } else { input.atoms.clone() }
        };
        builder.inline(&function, &inputs.iter().enumerate().flat_map(atoms).collect::<Vec<_>>())
    });
    let x = builder.fresh(Type::Scalar(prim));
    let tangents = vec![Atom::number(prim, 1.0)];
    let results = builder.emit(Op::Jvp { function, at: vec![x.into()], tangents, zeros });
    builder.into_program(vec![x], results)
}
