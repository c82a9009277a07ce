//! The sizes of fields, elements and slices, as they're read, updated or made into sections.

use super::Checker;
use super::solver::is_plain;
use super::terms::{MAX_WEIGHT, operands};
use crate::futhark::hir::{ExprId, Name, Operator, Step, Subscript};
use crate::futhark::infer::reason::Reason;
use crate::futhark::ty::{Arrow, Fold, Origin, Size, Ty, Unique};

impl Checker<'_> {
    pub(super) fn field(&mut self, record: &Ty, name: &Name) -> Ty {
        self.solver.form(record).field(name).cloned().unwrap_or(Ty::Error)
    }

    pub(super) fn index(&mut self, expr: ExprId, array: ExprId, indices: &[Subscript]) -> Ty {
        let ty = self.infer(array);
        self.select(&ty, indices, &mut |this, slice, whole| {
            let size = this.slice_size(slice, whole).filter(|size| size.weight() <= MAX_WEIGHT);
            let size = size.unwrap_or_else(|| this.unknown_shape(expr));
            if size == *whole { whole.clone() } else { size.with_origin(Some(Origin::Made(expr))) }
        })
    }

    /// What is left of an array after some subscripts. `sliced` gives the size of each slice.
    fn select(
        &mut self,
        array: &Ty,
        indices: &[Subscript],
        sliced: &mut impl FnMut(&mut Self, Subscript, &Size) -> Size,
    ) -> Ty {
        operands(indices).for_each(|operand| drop(self.infer(operand)));
        let (mut ty, mut kept) = (array.clone(), Vec::new());
        for &index in indices {
            let Ty::Array(size, element) = self.solver.form(&ty) else { return Ty::Error };
            if !matches!(index, Subscript::At(_)) {
                kept.push(sliced(self, index, &size));
            }
            ty = Ty::clone(&element);
        }
        kept.into_iter().rfold(ty, |ty, size| Ty::array(size, ty))
    }

    /// The size of a slice, in the few cases where the language spells it out.
    fn slice_size(&mut self, slice: Subscript, whole: &Size) -> Option<Size> {
        let Subscript::Slice { start, end, stride } = slice else { return None };
        let stride = stride.map_or(Some(1), |stride| self.term(stride)?.as_int())?;
        let mut bound =
            |bound: Option<ExprId>| bound.map_or(Some(None), |bound| self.bound(bound).map(Some));
        match (bound(start)?, bound(end)?, stride) {
            (Some(start), end, 1) if start.as_int() != Some(0) => {
                Some(Size::binary(Operator::Subtract, end.unwrap_or_else(|| whole.clone()), start))
            }
            (_, end, 1) | (None, end @ None, -1) => Some(end.unwrap_or_else(|| whole.clone())),
            (Some(start), Some(end), -1) => Some(Size::binary(Operator::Subtract, start, end)),
            _ => None,
        }
    }

    fn path(&mut self, start: &Ty, path: &[Step], mut sliced: impl FnMut(&mut Self) -> Size) -> Ty {
        path.iter().fold(start.clone(), |ty, step| match step {
            Step::Field(name) => self.field(&ty, name),
            Step::Index(indices) => self.select(&ty, indices, &mut |this, _, _| sliced(this)),
        })
    }

    /// Unlike the lambda that it's short for, a section hides the size of every slice.
    pub(super) fn path_section(&mut self, expr: ExprId, path: &[Step]) -> Ty {
        let Ty::Function(skeleton) = self.skeleton(expr) else { return Ty::Error };
        let param = self.solver.open_type(&skeleton.param, false);
        let mut exists = Vec::new();
        let result = self.path(&param, path, |this| {
            let var = this.existential(&exists);
            exists.push(var.clone());
            Size::var(var).with_origin(Some(Origin::Made(expr)))
        });
        let free = result.free_sizes();
        exists.retain(|var| free.contains(var));
        Arrow { name: None, param, consumes: false, exists, result, unique: Unique::No }.into()
    }

    /// A new field may have other sizes than the old. Within an array it may not, though whether a
    /// slice is as long as its new value is checked only at run time.
    pub(super) fn update(&mut self, target: ExprId, path: &[Step], value: ExprId) -> Ty {
        let ty = self.infer(target);
        let found = self.infer(value);
        if path.iter().all(|step| matches!(step, Step::Field(_))) {
            return self.with_field(&ty, path, found);
        }
        let part = self.path(&ty, path, |this| this.solver.open_size());
        self.conform(value, &part, &found, Reason::Update(target));
        ty
    }

    fn with_field(&mut self, record: &Ty, path: &[Step], value: Ty) -> Ty {
        if is_plain(record) {
            return record.clone();
        }
        let Some((Step::Field(name), rest)) = path.split_first() else { return value };
        let Ty::Record(fields) = self.solver.form(record) else { return Ty::Error };
        let Some(old) = Ty::Record(fields.clone()).field(name).cloned() else {
            return Ty::Record(fields);
        };
        let new = self.with_field(&old, rest, value);
        // A record that keeps its sizes stays shared, however wide it is.
        if self.solver.ty(&new) == self.solver.ty(&old) {
            return Ty::Record(fields);
        }
        let field = |(other, ty): &(Name, Ty)| {
            (other.clone(), if other == name { new.clone() } else { ty.clone() })
        };
        Ty::Record(fields.iter().map(field).collect())
    }
}
