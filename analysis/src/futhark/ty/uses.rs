//! Where in a type each size stands. Only a size that some array really has can be read from a
//! value, and many rules turn on that.

use rustc_hash::FxHashSet;

use super::{Arg, Size, Ty, Var, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    /// In the value itself, outside any function.
    Value,
    Param,
    Result,
}

impl Ty {
    /// Calls `visit` on each whole size, with the variables that the type binds around it.
    pub(crate) fn each_size<'a>(&'a self, visit: &mut impl FnMut(&'a Size, Position, &[VarId])) {
        self.walk(Position::Value, &mut Vec::new(), visit);
    }

    fn walk<'a>(
        &'a self,
        at: Position,
        bound: &mut Vec<VarId>,
        visit: &mut impl FnMut(&'a Size, Position, &[VarId]),
    ) {
        match self {
            Self::Array(size, element) => {
                visit(size, at, bound);
                element.walk(at, bound, visit);
            }
            Self::Function(arrow) => {
                arrow.param.walk(Position::Param, bound, visit);
                let outer = bound.len();
                bound.extend(arrow.name.iter().chain(&arrow.exists).map(|var| var.id));
                arrow.result.walk(Position::Result, bound, visit);
                bound.truncate(outer);
            }
            Self::Abstract(_, _, args) => {
                for arg in args.iter() {
                    match arg {
                        Arg::Size(size) => visit(size, at, bound),
                        // The type may ignore its argument, so no value need have these sizes.
                        Arg::Type(ty) => ty.walk(
                            if at == Position::Value { Position::Result } else { at },
                            bound,
                            visit,
                        ),
                    }
                }
            }
            Self::Record(_) if self.is_scalars() => {}
            _ => self.children().into_iter().for_each(|child| child.walk(at, bound, visit)),
        }
    }

    /// The variables that its sizes mention and that it doesn't bind, in order of appearance.
    pub fn free_sizes(&self) -> Vec<Var> {
        self.free_sizes_at(|_| true)
    }

    pub(crate) fn free_sizes_at(&self, wanted: impl Fn(Position) -> bool) -> Vec<Var> {
        let (mut seen, mut free) = (FxHashSet::default(), Vec::new());
        self.each_size(&mut |size, at, bound| {
            if wanted(at) {
                free.extend(
                    size.vars()
                        .into_iter()
                        .filter(|var| !bound.contains(&var.id) && seen.insert(var.id)),
                );
            }
        });
        free
    }

    /// The sizes that can be read from a value of this type.
    pub fn witnessed_sizes(&self) -> Vec<&Size> {
        let mut witnessed = Vec::new();
        self.each_size(&mut |size, at, _| {
            witnessed.extend((at == Position::Value).then_some(size))
        });
        witnessed
    }

    pub fn witnesses(&self, var: &Var) -> bool {
        self.witnessed_sizes()
            .iter()
            .any(|size| size.as_var().is_some_and(|found| found.id == var.id))
    }
}
