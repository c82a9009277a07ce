//! Folds whose own elements show that the operator isn't associative, or that the start isn't neutral.
//!
//! The operator is tried after the run, on a few neighbours from the first visits to each fold.

use std::time::Duration;

use analysis::{Db, Span};
use compiler::ir::{Array, Prim, Scalar, Value};
use compiler::replay::{Found, Watch};
use itertools::Itertools;

use super::{Result, Run};
use crate::request::{Data, Engine, Layout, MarkKind, Marking, Request, Trial};

/// Getting to a fold may take as long as the run did, so a longer run is left alone.
const LONGEST_RUN: Duration = Duration::from_millis(500);
const MOST_FOLDS: usize = 16;
const MOST_VISITS: i64 = 3;
/// A difference must be this many times what moving the elements by a few units in their last place makes.
const MARGIN: f64 = 4.0;

pub struct BrokenLaw {
    pub span: Span,
    /// Of the fold, such as `reduce`.
    pub name: String,
    pub law: Law,
}

pub enum Law {
    /// `(a op b) op c` and `a op (b op c)` differ.
    Associativity { elements: [Data; 3], groupings: [Data; 2] },
    /// The operator, given the start and an element in this order, doesn't give that element.
    Neutrality { operands: [Data; 2], element: Data, result: Data },
}

impl BrokenLaw {
    /// Of its warning.
    pub const CODE: &str = "unlawful-fold";
}

impl Engine {
    /// Takes a request that has just run, and how long that took.
    pub fn broken_laws(
        &mut self,
        db: &dyn Db,
        request: &Request,
        taken: Duration,
    ) -> Vec<BrokenLaw> {
        let run = (taken <= LONGEST_RUN).then(|| self.inside(db, request, Marking::Folds));
        let Some(Ok(Some(mut run))) = run else { return Vec::new() };
        let folds = run.keyed_marks().filter_map(|(key, mark)| match &mark.kind {
            MarkKind::Fold { span, name, element } => {
                Some((key, *span, name.clone(), element.clone()))
            }
            _ => None,
        });
        let mut broken = Vec::<BrokenLaw>::new();
        for (key, span, name, element) in folds.take(MOST_FOLDS).collect_vec() {
            // An operator may fail on a grouping that the run never made. That proves nothing.
            if broken.iter().all(|it| it.span != span)
                && let Ok(Some(law)) = run.broken_law(key, &element)
            {
                broken.push(BrokenLaw { span, name, law });
            }
        }
        broken
    }
}

impl Run<'_> {
    fn broken_law(&mut self, key: u32, element: &Layout) -> Result<Option<Law>> {
        let watch = Watch { probes: [(key, None)].into(), ..Watch::default() };
        for visit in 0..MOST_VISITS {
            let Found::At(path) = self.replaying(|replay| replay.visit(&watch, visit))? else {
                break;
            };
            let values = self.replaying(|replay| replay.values(&path, &replay.shown(&path)))?;
            let (length, columns) = (values[0].get(0).to_i64(), &values[1..]);
            let row = |index: usize| {
                let data = |leaves: &[Value]| Data {
                    layout: element.clone(),
                    leaves: leaves.iter().map(|it| row_of(it, index)).collect(),
                };
                Trial::from_parts(columns.chunks(element.leaf_count()).map(data))
            };
            let rows =
                (0..Trial::<Data>::PLACES * Trial::<Data>::NUDGES).filter_map(row).collect_vec();
            let mut places = rows.chunks(Trial::<Data>::NUDGES);
            let law = places
                .clone()
                .filter(|_| length >= 3)
                .find_map(associativity)
                .or_else(|| places.find_map(neutrality));
            if law.is_some() {
                return Ok(law);
            }
        }
        Ok(None)
    }
}

fn associativity(nudged: &[Trial<Data>]) -> Option<Law> {
    let Trial { elements, groupings, .. } = &nudged[0];
    differ(nudged, |it| it.groupings.each_ref())
        .then(|| Law::Associativity { elements: elements.clone(), groupings: groupings.clone() })
}

fn neutrality(nudged: &[Trial<Data>]) -> Option<Law> {
    let Trial { start, elements: [a, _, c], with_start, .. } = &nudged[0];
    let (operands, element, result) = if differ(nudged, |it| [&it.with_start[0], &it.elements[0]]) {
        ([start, a], a, &with_start[0])
    } else {
        differ(nudged, |it| [&it.with_start[1], &it.elements[2]]).then_some((
            [c, start],
            c,
            &with_start[1],
        ))?
    };
    Some(Law::Neutrality {
        operands: operands.map(Data::clone),
        element: element.clone(),
        result: result.clone(),
    })
}

/// Whether two values differ by more than rounding can explain. A difference of floats must show beside
/// the largest number involved, which rules out cancellation. And any difference must outlast each
/// nudge, which rules out an operator that magnifies rounding, or that decides a near tie by it.
fn differ(nudged: &[Trial<Data>], sides: impl Fn(&Trial<Data>) -> [&Data; 2]) -> bool {
    let scalars = |data: &Data| data.leaves.iter().flat_map(Value::scalars).collect_vec();
    let tried = nudged.iter().map(|it| sides(it).map(scalars)).collect_vec();
    let involved = nudged[0].elements.iter().chain(&nudged[0].pairs).flat_map(scalars);
    let floats = involved.chain(tried[0].concat()).filter(|it| it.prim().is_float()).collect_vec();
    if floats.iter().any(|it| !it.to_f64().is_finite()) {
        return false;
    }
    let share = if floats.iter().any(|it| it.prim() == Prim::F16) { 0.1 } else { 1e-3 };
    let tolerance = share * floats.iter().map(|it| it.to_f64().abs()).fold(0.0, f64::max);
    (0..tried[0][0].len()).any(|index| {
        let pairs: Vec<[Scalar; 2]> = tried.iter().map(|it| [it[0][index], it[1][index]]).collect();
        let [left, right] = pairs[0];
        if !left.prim().is_float() {
            return left != right && pairs.iter().all_equal();
        }
        let distance = |a: Scalar, b: Scalar| (a.to_f64() - b.to_f64()).abs();
        let gap = distance(left, right);
        gap > tolerance
            && pairs.iter().all(|&[a, b]| MARGIN * (distance(a, left) + distance(b, right)) < gap)
    })
}

fn row_of(rows: &Value, index: usize) -> Value {
    let shape = &rows.shape()[1..];
    let size = shape.iter().product::<usize>();
    match shape {
        [] => Value::Scalar(rows.get(index)),
        _ => Value::Array(Array::from_scalars(
            rows.ty().prim(),
            shape.to_vec(),
            (0..size).map(|at| rows.get(index * size + at)),
        )),
    }
}
