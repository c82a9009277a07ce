//! Values for the inputs that nobody gave. A language finds their types and shapes, and they
//! are filled in here.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::focus::Focus;
use analysis::{Db, Language};
use compiler::ir::{Prim, Scalar, Value};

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
    /// Each axis that can be has this length. If none can, each `i64` has this value instead.
    Length(usize),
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
        let small = at_length(GENERATED_LENGTH)?;
        let templates = match scale {
            Scale::Small => small,
            Scale::Realistic => enlarged(&small, at_length).unwrap_or(small),
            Scale::Length(length) if small.iter().flatten().any(Data::has_arrays) => {
                at_length(length)?
            }
            Scale::Length(length) => {
                small.into_iter().map(|it| it.map(|it| it.counting(length))).collect()
            }
        };
        let inputs =
            analysis::support(language).unit_in(db, focus).map_err(Error::Internal)?.inputs;
        let argument =
            |((given, template), input): ((&Option<_>, Option<Data>), analysis::Input)| {
                given.clone().or_else(|| Some(template?.drawn(seed, &input.name).into()))
            };
        Ok(given.iter().zip(templates).zip(inputs).map(argument).collect())
    }
}

/// Whether a [`Scale::Length`] may change an input that was generated so.
pub fn is_sizable(language: Language, generated: &Argument) -> bool {
    let could_change = |it: Data| it.has_arrays() || matches!(it.layout, Layout::Scalar(Prim::I64));
    languages::evaluator(language).is_none() && generated.data().is_some_and(could_change)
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
    fn has_arrays(&self) -> bool {
        self.leaves.iter().any(|leaf| !leaf.shape().is_empty())
    }

    fn counting(self, count: usize) -> Data {
        match self.layout {
            Layout::Scalar(Prim::I64) => {
                Value::Scalar(Scalar::from_bits(Prim::I64, count as u64)).into()
            }
            _ => self,
        }
    }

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
