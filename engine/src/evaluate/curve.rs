//! A scalar function and its derivative, sampled along one input.

use analysis::{Db, Diagnostic, OpenNumbers};
use compiler::ir::{Atom, Op, Prim, Program, Scalar, Type, Value, Zeros};

use super::gradient::retrying_nans;
use super::{Engine, Error, Layout, Lowered, LoweredInput, Request};
use crate::languages::lower;

pub struct Curve {
    /// Which of the arguments varies.
    pub input: usize,
    /// The value and the slope at each point. Both are NaN where a check fails.
    pub samples: Vec<(f64, f64)>,
}

impl Engine {
    /// Varies the argument `input`, or else the first that is a float. It fails if every point does.
    pub fn curve(
        &mut self,
        db: &dyn Db,
        request: &Request,
        input: Option<usize>,
        points: &[f64],
    ) -> Result<Curve, Error> {
        retrying_nans(
            |zeros| self.curve_with(db, request, input, points, zeros),
            |curve| curve.samples.iter().any(|(value, slope)| slope.is_nan() && !value.is_nan()),
        )
    }

    fn curve_with(
        &mut self,
        db: &dyn Db,
        request: &Request,
        input: Option<usize>,
        points: &[f64],
        zeros: Zeros,
    ) -> Result<Curve, Error> {
        let (lowered, span) = (lower(db, request, OpenNumbers::Floats)?, request.subject.span(db));
        let float = |at: usize| Some((at, float_type(&lowered.inputs.get(at)?.layout)?));
        let varied = input.map_or_else(|| (0..lowered.inputs.len()).find_map(float), float);
        let (Some((input, prim)), Some(_)) = (varied, float_type(&lowered.result)) else {
            let message = "only a function from a float to a float can be plotted";
            return Err(Diagnostic::error("not-differentiable", span, message).into());
        };
        let executable = self.compile_for(db, request, with_slope(lowered, input, prim, zeros))?;
        let sample = |&x: &f64| {
            let results = executable.run(db, &[Value::Scalar(Scalar::from_f64(prim, x))])?;
            Ok((results[0].get(0).to_f64(), results[1].get(0).to_f64()))
        };
        let samples: Vec<Result<_, Error>> = points.iter().map(sample).collect();
        if let Some(Err(error)) = samples.first().filter(|_| samples.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let samples = samples.into_iter().map(|it| it.unwrap_or((f64::NAN, f64::NAN)));
        Ok(Curve { input, samples: samples.collect() })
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
    let body = builder.end(vec![x], results);
    let main = builder.declare("main");
    builder.define(main, body);
    builder.finish(main)
}
