//! Seeded random numbers for inputs that nobody wrote out.

use compiler::ir::{Prim, Scalar, Value};

use super::GENERATED_LENGTH;

/// Which numbers are drawn.
#[derive(Clone, Copy)]
pub enum Distribution {
    /// For a value that someone will read. An integer is a valid index and divisor, and a float has
    /// two digits and is in the domain of `log` and `asin`.
    Tame,
    /// Floats from 0 to 1, and integers from their whole range.
    Uniform,
}

pub struct RandomValues {
    rng: fastrand::Rng,
    distribution: Distribution,
}

impl RandomValues {
    pub fn new(seed: u64, distribution: Distribution) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), distribution }
    }

    pub fn value(&mut self, prim: Prim, shape: Vec<usize>) -> Value {
        Value::from_scalars(prim, shape, std::iter::repeat_with(|| self.scalar(prim)))
    }

    fn scalar(&mut self, prim: Prim) -> Scalar {
        let rng = &mut self.rng;
        match self.distribution {
            Distribution::Uniform if prim.is_float() => Scalar::from_f64(prim, rng.f64()),
            Distribution::Uniform => Scalar::from_bits(prim, rng.u64(..)),
            Distribution::Tame if prim.is_float() => {
                Scalar::from_f64(prim, f64::from(rng.u8(5..=95)) / 100.0)
            }
            Distribution::Tame if prim == Prim::Bool => Scalar::from_bool(rng.bool()),
            Distribution::Tame => Scalar::from_i64(prim, rng.i64(1..GENERATED_LENGTH as i64)),
        }
    }
}
