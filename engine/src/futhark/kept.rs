//! Kept values. In the source each is a hole with a type, and in the program it's a parameter.

use analysis::Db;
use analysis::futhark::hir::{self, ExprId};
use analysis::futhark::infer;
use analysis::futhark::ty::{Head, Size, Ty, tuple_field};
use itertools::Itertools;

use super::arguments::type_of;
use super::context::{Lowerer, Result};
use super::selection::start;
use super::types::Type;
use super::value::Value;
use crate::request::{Data, Mention, Subject};

impl Lowerer<'_> {
    pub fn receive(&mut self, kept: &[Mention]) {
        for Mention { span, data } in kept {
            let value = self.data_input(&data.layout, &mut data.leaves.iter());
            self.kept.insert(*span, value);
        }
    }

    /// What a hole stands for, if it's the body of a kept value. Generated code trusts the sizes in
    /// types, and those may name code that has changed, so they are checked.
    pub fn kept_value(&mut self, hole: ExprId) -> Result<Option<Value>> {
        let def = self.code().def;
        let kept = (!self.kept.is_empty()).then(|| self.kept.get(&def.name_span(self.db)));
        let Some(value) = kept.flatten().cloned() else { return Ok(None) };
        let (value, ty, name) = (self.measure_all(&value), self.type_of(hole), def.name(self.db));
        if !ty.agrees_with(&Type::of(&value)) {
            let message = format!("the type of `{name}` has changed since its value was made");
            return Err(self.error("bad-input", message));
        }
        let message =
            format!("`{name}` has the shape {{found}}, but its type calls for {{wanted}}");
        let mut proofs = Vec::new();
        let value = self.coerce(&value, &ty, &message, &mut proofs)?;
        Ok(Some(self.guard(&value, &proofs)))
    }
}

/// With the sizes that the checker has names for; with numbers for all; and with no abstract types.
pub fn written_types(
    db: &dyn Db,
    subject: Subject,
    field: Option<usize>,
    value: &Data,
) -> Vec<String> {
    let whole = match subject.focus() {
        Some(focus) if focus.typed.is_none() => start(db, focus).map_or(&Ty::Error, |it| it.result),
        Some(_) => &Ty::Error,
        None => &infer::infer(db, hir::expression(db, subject.file(), subject.scope())).scheme.ty,
    };
    let checked = field.and_then(|at| whole.field(&tuple_field(at))).unwrap_or(whole);
    let actual = type_of(value.part());
    let types = [merged(checked, &actual, is_lasting), merged(checked, &actual, |_| false), actual];
    types.iter().map(|ty| ty.display(db)).dedup().collect()
}

/// The checker's type, with what the value shows in place of whatever means nothing in a later entry.
fn merged(checked: &Ty, actual: &Ty, keeps: fn(&Size) -> bool) -> Ty {
    match (checked, actual) {
        (Ty::Abstract(..), _) => checked.clone(),
        (Ty::Array(size, element), Ty::Array(length, found)) => Ty::array(
            if keeps(size) { size } else { length }.clone(),
            merged(element, found, keeps),
        ),
        (Ty::Record(_), Ty::Record(fields)) => Ty::record(fields.iter().map(|(name, found)| {
            (name.clone(), merged(checked.field(name).unwrap_or(found), found, keeps))
        })),
        (Ty::Sum(ours), Ty::Sum(found)) => {
            Ty::sum(ours.iter().zip(found.iter()).map(|((name, payload), (_, found))| {
                let parts = payload.iter().zip(found);
                (name.clone(), parts.map(|(part, found)| merged(part, found, keeps)).collect())
            }))
        }
        _ => actual.clone(),
    }
}

/// Whether it's only arithmetic on numbers and top-level names.
fn is_lasting(size: &Size) -> bool {
    matches!(size.head(), Head::Int(..) | Head::Global(_) | Head::Binary(_))
        && size.args().is_empty()
        && size.operands().iter().all(is_lasting)
}
