//! Values as lowering sees them. An array of tuples is one IR array for each field.

use std::rc::Rc;

use analysis::apple::hir::ExprId;
use analysis::apple::ty::Ty;
use compiler::ir::{Atom, Axis, BinaryOp, FailureKind, Op, Var, View};

use super::choice::Choice;
use super::{Env, Lazy, Lowerer, Result};
use crate::request::Layout;

#[derive(Clone)]
pub(super) enum Value {
    Data(Data),
    Function(Closure),
    /// One of two functions, and the type of their result.
    Choice(Choice, Rc<Ty>),
    /// One that holds a function.
    Tuple(Rc<[Value]>),
}

/// A lambda or a builtin, and the arguments that it has so far.
#[derive(Clone)]
pub(super) struct Closure {
    pub code: ExprId,
    pub env: Env,
    pub arity: usize,
    pub args: Vec<Lazy>,
    /// Booleans that are true once the `⟜` values around it have been computed.
    pub after: Vec<Atom>,
}

/// A value that exists at run time. Every leaf starts with the axes of the outer arrays.
#[derive(Clone)]
pub(super) struct Data {
    pub layout: Layout,
    pub leaves: Vec<Leaf>,
}

/// Its extents are kept at hand, so that equal ones need no check and an empty result has a shape.
#[derive(Clone)]
pub(super) struct Leaf {
    pub atom: Atom,
    pub shape: Vec<Atom>,
}

impl Data {
    pub fn rank(&self) -> usize {
        self.layout.element().1
    }

    pub fn shape(&self) -> &[Atom] {
        &self.leaves[0].shape[..self.rank()]
    }

    /// The length of the first axis.
    pub fn length(&self) -> Atom {
        self.leaves[0].shape[0]
    }

    /// Its only leaf.
    pub fn atom(&self) -> Atom {
        self.leaves[0].atom
    }

    pub fn atoms(&self) -> Vec<Atom> {
        self.leaves.iter().map(|leaf| leaf.atom).collect()
    }

    /// The same layout and extents, in other variables.
    pub fn with_atoms(&self, atoms: impl IntoIterator<Item = Atom>) -> Data {
        let leaves = self
            .leaves
            .iter()
            .zip(atoms)
            .map(|(leaf, atom)| Leaf { atom, shape: leaf.shape.clone() });
        Data { layout: self.layout.clone(), leaves: leaves.collect() }
    }

    /// The array in `atoms` whose axes are `axes`, and then this one's after the first `dropped`.
    pub fn reshaped(
        &self,
        dropped: usize,
        axes: &[Atom],
        atoms: impl IntoIterator<Item = Atom>,
    ) -> Data {
        let leaf = |(leaf, atom): (&Leaf, Atom)| Leaf {
            atom,
            shape: [axes, &leaf.shape[dropped..]].concat(),
        };
        let layout = self.layout.element().0.clone().array(self.rank() - dropped + axes.len());
        Data { layout, leaves: self.leaves.iter().zip(atoms).map(leaf).collect() }
    }

    pub fn tuple(fields: Vec<Data>) -> Data {
        let (layouts, leaves): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|field| (field.layout, field.leaves)).unzip();
        Data { layout: Layout::Tuple(layouts), leaves: leaves.concat() }
    }

    /// A field, counted from 0, of a tuple or of each tuple in an array.
    pub fn field(&self, index: usize) -> Option<Data> {
        let (Layout::Tuple(fields), rank) = self.layout.element() else { return None };
        let layout = fields.get(index)?;
        let before: usize = fields[..index].iter().map(Layout::leaf_count).sum();
        Some(Data {
            layout: layout.clone().array(rank),
            leaves: self.leaves[before..][..layout.leaf_count()].to_vec(),
        })
    }
}

impl From<Leaf> for Data {
    fn from(leaf: Leaf) -> Data {
        Data {
            layout: Layout::Scalar(leaf.atom.ty().prim()).array(leaf.shape.len()),
            leaves: vec![leaf],
        }
    }
}

/// A scalar.
impl From<Atom> for Data {
    fn from(atom: Atom) -> Data {
        Leaf { atom, shape: Vec::new() }.into()
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Value {
        Value::Data(data)
    }
}

impl Lowerer<'_> {
    pub(super) fn data(&self, value: Value) -> Result<Data> {
        match value {
            Value::Data(data) => Ok(data),
            _ => {
                Err(self.refusal("a function can't be kept in an array, or carried through a loop"))
            }
        }
    }

    /// Adds parameters for a value of the same layout and extents.
    pub(super) fn parameter_like(&mut self, data: &Data, params: &mut Vec<Var>) -> Data {
        let vars = self.b.fresh_all(data.leaves.iter().map(|leaf| leaf.atom.ty()));
        params.extend(&vars);
        data.with_atoms(vars.into_iter().map(Atom::Var))
    }

    /// Reads from the arrays each extent that isn't `known`, which is asked by leaf and axis.
    pub(super) fn with_extents_read(
        &mut self,
        mut data: Data,
        known: impl Fn(usize, usize, Atom) -> bool,
    ) -> Data {
        for (position, leaf) in data.leaves.iter_mut().enumerate() {
            for (axis, extent) in leaf.shape.iter_mut().enumerate() {
                if !known(position, axis, *extent) {
                    *extent = self.b.extent(leaf.atom, axis);
                }
            }
        }
        data
    }

    /// An unchecked read along the leading axes.
    pub(super) fn at(&mut self, array: &Data, indices: &[Atom]) -> Data {
        let atoms: Vec<_> =
            array.leaves.iter().map(|leaf| self.b.index(leaf.atom, indices)).collect();
        array.reshaped(indices.len(), &[], atoms)
    }

    /// A view of as many leading axes as `origin` has. The others stay as they are.
    pub(super) fn view(&mut self, array: &Data, origin: &[Atom], axes: &[Axis]) -> Data {
        let mut view = |Leaf { atom, shape }: &Leaf| {
            let rest = shape
                .iter()
                .enumerate()
                .skip(origin.len())
                .map(|(axis, &extent)| Axis::along(axis, extent));
            let mut view =
                View { origin: origin.to_vec(), axes: axes.iter().cloned().chain(rest).collect() };
            view.origin.resize(shape.len(), Atom::i64(0));
            self.b.value(Op::View { array: *atom, view })
        };
        let extents: Vec<Atom> = axes.iter().map(|axis| axis.extent).collect();
        array.reshaped(origin.len(), &extents, array.leaves.iter().map(&mut view))
    }

    pub(super) fn slice(&mut self, array: &Data, from: Atom, length: Atom) -> Data {
        self.view(array, &[from], &[Axis::along(0, length)])
    }

    /// The array whose axis `k` is the source's axis `order[k]`.
    pub(super) fn permuted(&mut self, array: &Data, order: &[usize]) -> Data {
        if order.is_sorted() {
            return array.clone();
        }
        let axes: Vec<Axis> =
            order.iter().map(|&axis| Axis::along(axis, array.shape()[axis])).collect();
        self.view(array, &vec![Atom::i64(0); order.len()], &axes)
    }

    pub(super) fn guarded(&mut self, data: &Data, proofs: &[Var]) -> Data {
        let atoms: Vec<_> =
            data.leaves.iter().map(|leaf| self.b.guarded(leaf.atom, proofs)).collect();
        data.with_atoms(atoms)
    }

    /// A check, unless it is known to pass. The message has a `{}` for each value.
    pub(super) fn check(
        &mut self,
        kind: FailureKind,
        condition: Atom,
        message: &str,
        values: &[Atom],
    ) -> Vec<Var> {
        if condition == Atom::bool(true) {
            return Vec::new();
        }
        self.scopes.top().effects.can_fail = true;
        vec![self.b.check(kind, condition, message, values)]
    }

    /// Types can claim that lengths agree where they don't, so each such claim is checked.
    pub(super) fn same_extents(&mut self, a: &[Atom], b: &[Atom]) -> Vec<Var> {
        let check = |(&a, &b): (&Atom, &Atom)| {
            let equal = self.b.binary(BinaryOp::Eq, a, b);
            self.check(FailureKind::SizeMismatch, equal, "lengths {} and {} must be equal", &[a, b])
        };
        a.iter().zip(b).filter(|(a, b)| a != b).flat_map(check).collect()
    }

    /// `value` as an array of the same extents as `model`, once that has been checked.
    pub(super) fn conformed(&mut self, value: &Data, model: &Data) -> Result<Data> {
        if value.layout != model.layout {
            return Err(self.ill_typed());
        }
        let pairs = model.leaves.iter().zip(&value.leaves);
        let proofs: Vec<Var> =
            pairs.flat_map(|(a, b)| self.same_extents(&a.shape, &b.shape)).collect();
        Ok(model.with_atoms(self.guarded(value, &proofs).atoms()))
    }

    /// `max(extent + change, 0)`.
    pub(super) fn adjusted(&mut self, extent: Atom, change: i64) -> Atom {
        let sum = self.b.add(extent, Atom::i64(change));
        self.natural(sum)
    }

    pub(super) fn natural(&mut self, count: Atom) -> Atom {
        self.b.binary(BinaryOp::Max, count, Atom::i64(0))
    }

    pub(super) fn is_positive(&mut self, count: Atom) -> Atom {
        self.b.binary(BinaryOp::Lt, Atom::i64(0), count)
    }
}
