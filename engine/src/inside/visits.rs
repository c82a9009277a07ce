//! The times that a run evaluates a selection: one of them, or all together.

use compiler::replay::{Collected, Found, Visits, Watch};
use itertools::Itertools;

use super::{Moment, Result, Run};
use crate::request::{Data, Error, MarkKind, Marking, Variable, diagnose};

pub enum Visit {
    At(Moment),
    /// There are only so many that count.
    Only(u64),
}

pub struct AllVisits {
    pub values: VisitValues,
    pub count: u64,
    /// What ended the run after them.
    pub failure: Option<Error>,
}

pub enum VisitValues {
    /// For each of the visits' own axes, `strides` has the distance from one that is kept to the next.
    Stacked { data: Data, strides: Vec<i64> },
    /// The first few, as their shapes differ.
    Ragged(Vec<Data>),
}

impl Run<'_> {
    /// Of those that count, from 0, or from the end if the number is negative.
    pub fn visit(&mut self, number: i64) -> Result<Visit> {
        let watch = self.selection()?;
        match self.replaying(|replay| replay.visit(&watch, number))? {
            Found::At(path) => self.moment(&path).map(Visit::At),
            Found::Only(count) => Ok(Visit::Only(count)),
        }
    }

    /// Whether the selection is no function.
    pub fn selects_data(&self) -> bool {
        self.marks
            .iter()
            .any(|it| matches!(&it.kind, MarkKind::Visit { value, .. } if !value.leaves.is_empty()))
    }

    pub fn value(&mut self, visit: &Moment) -> Result<Data> {
        let (value, _) = self.shown_at(visit)?;
        Ok(self.read(&visit.path, &[&value])?.remove(0))
    }

    /// For each input of the selection, its value, if that is data.
    pub fn inputs(&mut self, visit: &Moment) -> Result<Vec<Option<Data>>> {
        let (_, inputs) = self.shown_at(visit)?;
        let mut values =
            self.read(&visit.path, &inputs.iter().flatten().collect_vec())?.into_iter();
        Ok(inputs.iter().map(|input| input.as_ref().and_then(|_| values.next())).collect())
    }

    /// Takes the first visit.
    pub fn all_visits(&mut self, first: &Moment) -> Result<AllVisits> {
        let (watch, (value, _)) = (self.selection()?, self.shown_at(first)?);
        let differs = |kind: &MarkKind| matches!(kind, MarkKind::Visit { value: it, .. } if it.layout != value.layout);
        if self.marks.iter().any(|mark| differs(&mark.kind)) {
            return Err(
                self.refusal("this run uses the selection at several types: pick one visit")
            );
        }
        if value.leaves.is_empty() {
            return Err(self.refusal("the selection is a function, so its visits make no array"));
        }
        let Collected { visits, count, failure } =
            self.replaying(|replay| replay.collect(&watch, &first.path, value.leaves.len()))?;
        let values = match visits {
            Visits::Stacked { leaves, strides } => {
                let data = Data { layout: value.layout.array(strides.len()), leaves };
                VisitValues::Stacked { data, strides }
            }
            Visits::Ragged(first) => VisitValues::Ragged(
                first
                    .into_iter()
                    .map(|leaves| Data { layout: value.layout.clone(), leaves })
                    .collect(),
            ),
        };
        let failure = failure.map(|failure| diagnose(self.db, &failure, self.whole));
        Ok(AllVisits { values, count, failure })
    }

    fn selection(&mut self) -> Result<Watch> {
        let (db, mut watch) = (self.db, Watch::default());
        let text = match self.marking {
            Marking::Selection { condition, .. } => condition.map(|it| it.text(db)),
            Marking::Steps | Marking::Folds => None,
        };
        for key in self.keyed_marks().map(|(key, _)| key).collect_vec() {
            watch.probes.insert(key, text.map(|text| self.condition(key, text)).transpose()?);
        }
        Ok(watch)
    }

    fn shown_at(&self, visit: &Moment) -> Result<(Variable, Vec<Option<Variable>>)> {
        match self.key_at(&visit.path).and_then(|key| self.mark(key)).map(|mark| &mark.kind) {
            Some(MarkKind::Visit { value, inputs }) => Ok((value.clone(), inputs.clone())),
            _ => Err(Error::Internal("a visit has no value".into())),
        }
    }
}
