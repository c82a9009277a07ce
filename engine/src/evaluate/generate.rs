//! Small values for the inputs that nobody gave. A language finds their types and shapes, and the
//! numbers are drawn here.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::Db;
use analysis::focus::Focus;

use super::{Argument, Data, Engine, Error, Layout};
use crate::ir::{Prim, Scalar, Value};
use crate::lower;

/// Every length that the types leave open. One length for all suits most code whose signature says
/// less than it needs.
pub(crate) const GENERATED_LENGTH: usize = 4;

impl Engine {
    /// Fills the gaps in `given`, which has a place for each of the selection's inputs, with values
    /// whose sizes agree with the rest. The gap of a function stays.
    pub fn generate(
        &mut self,
        db: &dyn Db,
        focus: Focus,
        given: &[Option<Argument>],
        seed: u64,
    ) -> Result<Vec<Option<Argument>>, Error> {
        let language = focus.span.file.language(db);
        if let Some(evaluator) = lower::evaluator(language) {
            return Ok(evaluator.generate(db, focus, given, seed));
        }
        let templates = lower::templates(self, db, focus, given)?;
        let inputs =
            analysis::support(language).unit_in(db, focus).map_err(Error::Internal)?.inputs;
        let argument =
            |((given, template), input): ((&Option<_>, Option<Data>), analysis::Input)| {
                given.clone().or_else(|| Some(template?.drawn(seed, &input.name).into()))
            };
        Ok(given.iter().zip(templates).zip(inputs).map(argument).collect())
    }
}

impl Data {
    /// A template holds zeros, but for the leaves that sizes depend on, which stay.
    pub(crate) fn drawn(mut self, seed: u64, input: &str) -> Data {
        // By name, so that every selection in a function sees the same values.
        let mut hasher = DefaultHasher::new();
        (seed, input).hash(&mut hasher);
        fill(&self.layout, &mut self.leaves, &mut fastrand::Rng::with_seed(hasher.finish()));
        self
    }
}

fn fill(layout: &Layout, leaves: &mut [Value], random: &mut fastrand::Rng) {
    let mut fill_each = |layouts: Vec<&Layout>, mut leaves: &mut [Value]| {
        for layout in layouts {
            let own = leaves.split_off_mut(..layout.leaf_count());
            fill(layout, own.expect("a layout counts its leaves"), random);
        }
    };
    match layout {
        Layout::Array(element) => fill_each(vec![element], leaves),
        Layout::Tuple(fields) => fill_each(fields.iter().collect(), leaves),
        Layout::Record(fields) => fill_each(fields.iter().map(|it| &it.1).collect(), leaves),
        Layout::Sum(constructors) => {
            let width =
                |at: usize| constructors[at].1.iter().map(Layout::leaf_count).sum::<usize>();
            let fullest = (0..constructors.len()).rev().max_by_key(|&at| width(at)).unwrap_or(0);
            replace(&mut leaves[0], |prim| Scalar::from_bits(prim, fullest as u64));
            let start = 1 + (0..fullest).map(width).sum::<usize>();
            fill_each(constructors[fullest].1.iter().collect(), &mut leaves[start..]);
        }
        Layout::Scalar(_) if leaves[0].scalars().next().is_some_and(Scalar::to_bool) => {}
        Layout::Scalar(_) => replace(&mut leaves[0], |prim| draw(prim, random)),
        Layout::Function { .. } => {}
    }
}

fn replace(leaf: &mut Value, mut element: impl FnMut(Prim) -> Scalar) {
    let prim = leaf.ty().prim();
    *leaf =
        Value::from_scalars(prim, leaf.shape().to_vec(), std::iter::repeat_with(|| element(prim)));
}

/// An integer is a valid index and divisor, and a float is in the domain of `log` and `asin`.
fn draw(prim: Prim, random: &mut fastrand::Rng) -> Scalar {
    match prim {
        Prim::Bool => Scalar::from_bool(random.bool()),
        _ if prim.is_float() => Scalar::from_f64(prim, f64::from(random.u8(5..=95)) / 100.0),
        _ => Scalar::from_i64(prim, random.i64(1..GENERATED_LENGTH as i64)),
    }
}
