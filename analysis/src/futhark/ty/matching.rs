//! Lays a scheme over a finished type, to read off what its parameters stand for. Nothing in the
//! type changes, so this isn't unification.

use rustc_hash::FxHashMap;

use super::{Arg, Head, Param, Size, Ty, Var, VarId};

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    None,
    /// But for sizes.
    Form,
    Exact,
}

#[derive(Clone)]
pub struct Matcher {
    /// Each parameter, with the first thing that it met.
    args: FxHashMap<VarId, Option<Arg>>,
}

impl Matcher {
    pub fn new<'a>(params: impl IntoIterator<Item = &'a Var>) -> Self {
        Self { args: params.into_iter().map(|var| (var.id, None)).collect() }
    }

    pub fn of(params: &[Param]) -> Self {
        Self::new(params.iter().map(Param::var))
    }

    pub fn arg(&self, param: &Var) -> Option<&Arg> {
        self.args.get(&param.id)?.as_ref()
    }

    /// An error, in either, agrees with anything and decides nothing.
    pub fn ty(&mut self, pattern: &Ty, ty: &Ty) -> Agreement {
        let own = match (pattern, ty) {
            (Ty::Error, _) | (_, Ty::Error) => return Agreement::Exact,
            (Ty::Param(var, _), _) if let Some(slot) = self.args.get_mut(&var.id) => {
                let earlier = slot.get_or_insert_with(|| Arg::Type(ty.clone())).as_type();
                return earlier.map_or(Agreement::None, |earlier| Self::new([]).ty(earlier, ty));
            }
            (Ty::Array(a, _), Ty::Array(b, _)) => self.size(a, b),
            (Ty::Abstract(a, _, left), Ty::Abstract(b, _, right)) if a == b => {
                let sizes = left.iter().zip(right.iter()).filter_map(|pair| match pair {
                    (Arg::Size(a), Arg::Size(b)) => Some(self.size(a, b)),
                    _ => None,
                });
                sizes.min().unwrap_or(Agreement::Exact)
            }
            _ if has_form(pattern, ty) => Agreement::Exact,
            _ => return Agreement::None,
        };
        let parts = pattern.children().into_iter().zip(ty.children());
        parts.fold(own, |so_far, (pattern, ty)| so_far.min(self.ty(pattern, ty)))
    }

    fn size(&mut self, pattern: &Size, size: &Size) -> Agreement {
        let is_exact = match pattern.as_var().and_then(|var| self.args.get_mut(&var.id)) {
            Some(slot) => {
                let met = Arg::Size(size.clone());
                let is_blank = *slot == Some(Arg::Size(Size::any()));
                if slot.is_none() || is_blank {
                    *slot = Some(met.clone());
                }
                *slot == Some(met)
            }
            None => {
                let (left, right) = (pattern.operands(), size.operands());
                pattern.head() == size.head()
                    && *size.head() != Head::Any
                    && left.len() == right.len()
                    && left.iter().zip(right).all(|(a, b)| self.size(a, b) == Agreement::Exact)
            }
        };
        if is_exact { Agreement::Exact } else { Agreement::Form }
    }
}

/// Whether two types are alike at the top.
fn has_form(a: &Ty, b: &Ty) -> bool {
    match (a, b) {
        (Ty::Record(a), Ty::Record(b)) => a.iter().map(|it| &it.0).eq(b.iter().map(|it| &it.0)),
        (Ty::Sum(a), Ty::Sum(b)) => {
            a.iter().map(|it| (&it.0, it.1.len())).eq(b.iter().map(|it| (&it.0, it.1.len())))
        }
        (Ty::Function(_), Ty::Function(_)) => true,
        _ => a == b,
    }
}
