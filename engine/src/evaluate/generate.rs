//! Values for the inputs that nobody gave. A language finds their types and shapes, and they
//! are filled in here.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::Db;
use analysis::focus::Focus;
use compiler::ir::{Scalar, Value};

use super::{
    Argument, Data, Distribution, Engine, Error, GENERATED_LENGTH, Layout, Mention, RandomValues,
};
use crate::languages;

/// About how many elements the largest of realistic inputs has.
const REALISTIC_ELEMENTS: f64 = (1 << 18) as f64;

/// How large generated arrays are.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// For a value that someone will read.
    Small,
    /// For code that should be compiled as it would be for real data.
    Realistic,
}

impl Engine {
    /// Fills the gaps in `given`, which has a place for each of the selection's inputs, with values
    /// whose sizes agree with the rest. The gap of a function stays.
    pub fn generate(
        &mut self,
        db: &dyn Db,
        focus: Focus,
        given: &[Option<Argument>],
        mentions: &[Mention],
        seed: u64,
        scale: Scale,
    ) -> Result<Vec<Option<Argument>>, Error> {
        let language = focus.span.file.language(db);
        if let Some(evaluator) = languages::evaluator(language) {
            return Ok(evaluator.generate(db, focus, given, seed));
        }
        let mut at_length = |length| languages::templates(self, db, focus, given, mentions, length);
        let mut templates = at_length(GENERATED_LENGTH)?;
        if scale == Scale::Realistic {
            templates = enlarged(&templates, at_length).unwrap_or(templates);
        }
        let inputs =
            analysis::support(language).unit_in(db, focus).map_err(Error::Internal)?.inputs;
        let argument =
            |((given, template), input): ((&Option<_>, Option<Data>), analysis::Input)| {
                given.clone().or_else(|| Some(template?.drawn(seed, &input.name).into()))
            };
        Ok(given.iter().zip(templates).zip(inputs).map(argument).collect())
    }
}

/// Sizes are any expressions, so one doubling shows how many more each array can take.
fn enlarged(
    small: &[Option<Data>],
    mut at_length: impl FnMut(usize) -> Result<Vec<Option<Data>>, Error>,
) -> Option<Vec<Option<Data>>> {
    let counts = |templates: &[Option<Data>]| -> Vec<f64> {
        let leaves = templates.iter().flatten().flat_map(|data| &data.leaves);
        leaves.map(|leaf| leaf.scalars().len() as f64).collect()
    };
    let before = counts(small);
    before.iter().all(|count| count * count <= REALISTIC_ELEMENTS).then_some(())?;
    let after = counts(&at_length(2 * GENERATED_LENGTH).ok()?);
    let growing = before.into_iter().zip(after).filter(|(before, after)| after > before);
    let doublings =
        growing.map(|(before, after)| (REALISTIC_ELEMENTS / before).log(after / before));
    let doublings = doublings.reduce(f64::min)?.min(REALISTIC_ELEMENTS.log2()).round();
    at_length(GENERATED_LENGTH << doublings as u32).ok()
}

impl Data {
    /// A template holds zeros, but for the leaves that sizes depend on, which stay.
    pub(crate) fn drawn(mut self, seed: u64, input: &str) -> Data {
        // By name, so that every selection in a function sees the same values.
        let mut hasher = DefaultHasher::new();
        (seed, input).hash(&mut hasher);
        let mut random = RandomValues::new(hasher.finish(), Distribution::Tame);
        fill(&self.layout, &mut self.leaves, &mut random);
        self
    }
}

fn fill(layout: &Layout, leaves: &mut [Value], random: &mut RandomValues) {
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
            let (prim, shape) = (leaves[0].ty().prim(), leaves[0].shape().to_vec());
            let tags = std::iter::repeat(Scalar::from_bits(prim, fullest as u64));
            leaves[0] = Value::from_scalars(prim, shape, tags);
            let start = 1 + (0..fullest).map(width).sum::<usize>();
            fill_each(constructors[fullest].1.iter().collect(), &mut leaves[start..]);
        }
        Layout::Scalar(_) if leaves[0].scalars().next().is_some_and(Scalar::to_bool) => {}
        Layout::Scalar(_) => {
            leaves[0] = random.value(leaves[0].ty().prim(), leaves[0].shape().to_vec())
        }
        Layout::Function { .. } => {}
    }
}
