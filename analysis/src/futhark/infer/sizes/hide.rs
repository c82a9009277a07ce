//! Takes names out of a type as they go out of scope. A size that mentions one becomes unknown,
//! but sizes stay related where a value shows how: `([m]t, [m + 1]t)` becomes `([k]t, [k + 1]t)`.

use crate::futhark::ty::{Arrow, Fold, Size, Ty, Var};

pub(super) struct Hidden {
    pub(super) ty: Ty,
    /// The new variables that `ty` doesn't bind itself, and what each stands for.
    pub(super) unknowns: Vec<(Var, Size)>,
    pub(super) first_replaced: Option<Size>,
    /// A hidden size that only a function's parameter has, so that no argument can be made for it.
    pub(super) stranded: Option<Size>,
}

pub(super) fn hide(
    ty: &Ty,
    leaves: impl Fn(&Var) -> bool,
    fresh: impl FnMut(&Size) -> Var,
) -> Hidden {
    let mut hider = Hider {
        leaves,
        fresh,
        unknowns: Vec::new(),
        first_replaced: None,
        stranded: None,
        in_param: false,
    };
    let ty = hider.value(ty);
    Hidden {
        ty,
        unknowns: hider.unknowns,
        first_replaced: hider.first_replaced,
        stranded: hider.stranded,
    }
}

struct Hider<L, F> {
    leaves: L,
    fresh: F,
    unknowns: Vec<(Var, Size)>,
    first_replaced: Option<Size>,
    stranded: Option<Size>,
    in_param: bool,
}

impl<L: Fn(&Var) -> bool, F: FnMut(&Size) -> Var> Hider<L, F> {
    /// The sizes that a value shows go first, smallest first, so that others can be built on them.
    fn value(&mut self, ty: &Ty) -> Ty {
        let mut witnessed = ty.witnessed_sizes();
        witnessed.sort_by_key(|size| size.weight());
        witnessed.into_iter().for_each(|size| drop(self.size(size)));
        self.ty(ty)
    }
}

impl<L: Fn(&Var) -> bool, F: FnMut(&Size) -> Var> Fold for Hider<L, F> {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        if size.find_var(&self.leaves).is_none() {
            return Some(size.clone());
        }
        let mut known = |part: &Size| {
            let (var, _) = self.unknowns.iter().find(|(_, hidden)| hidden == part)?;
            Some(Size::var(var.clone()).with_origin(part.origin()))
        };
        let rebuilt = known.size(size);
        if rebuilt.find_var(&self.leaves).is_none() {
            return Some(rebuilt);
        }
        let var = (self.fresh)(size);
        self.unknowns.push((var.clone(), size.clone()));
        self.first_replaced.get_or_insert_with(|| size.clone());
        if self.in_param {
            self.stranded.get_or_insert_with(|| size.clone());
        }
        Some(Size::var(var).with_origin(size.origin()))
    }

    fn arrow(&mut self, arrow: &Arrow, _: &mut Vec<Var>) -> Arrow {
        let outer = std::mem::replace(&mut self.in_param, true);
        let param = self.ty(&arrow.param);
        self.in_param = outer;
        let before = self.unknowns.len();
        let result = self.value(&arrow.result);
        let mut exists = arrow.exists.clone();
        if !matches!(result, Ty::Function(_)) {
            exists.extend(self.unknowns.drain(before..).map(|(var, _)| var));
        }
        Arrow { param, exists, result, ..arrow.clone() }
    }
}
