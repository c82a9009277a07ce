//! The operations, and what must hold of each.
//!
//! Every extent and index is an `i64`. Lowering guards with an `assert` each precondition that a
//! program could break: extents are never negative, reads stay in bounds, and shapes agree.

use smol_str::SmolStr;

use super::{Array, Atom, BinaryOp, Body, FailureKind, FunctionId, Prim, Type, UnaryOp};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Its operand. With `after`, it's how a check guards a value that exists already.
    Copy(Atom),
    /// Its operand, which no rule may see through.
    Opaque(Atom),
    Unary(UnaryOp, Atom),
    Binary(BinaryOp, Atom, Atom),
    /// `a * b + c` on floats, rounded once.
    Fma(Atom, Atom, Atom),
    /// See [`Scalar::convert`](super::Scalar::convert).
    Convert(Prim, Atom),
    /// The same bits as another number type of the same width.
    Bitcast(Prim, Atom),
    /// A condition and two scalars.
    Select(Atom, Atom, Atom),
    /// Gives a proof, or fails. Of several failures in one array operation, the one with the lowest
    /// index is reported.
    Assert {
        kind: FailureKind,
        condition: Atom,
        message: Vec<MessagePart>,
    },

    /// The length of one axis of an array or accumulator.
    Extent {
        array: Atom,
        axis: u8,
    },
    /// An element or, with fewer indices than axes, a view of a part.
    Index {
        array: Atom,
        indices: Vec<Atom>,
    },
    View {
        array: Atom,
        view: View,
    },
    /// Merges the first two axes of an array. It copies only if their strides don't allow a view.
    Flatten(Atom),
    Constant(Array),
    /// An array of one or more items of one shape.
    Literal(Vec<Atom>),
    /// Joins one or more arrays along their first axis.
    Concat(Vec<Atom>),
    /// A new array with the element or part at `indices` replaced. It's written in place when
    /// nothing else refers to the buffer.
    Update {
        array: Atom,
        indices: Vec<Atom>,
        value: Atom,
    },
    /// Likewise for the elements that a view reaches, none of them twice.
    UpdateView {
        array: Atom,
        view: View,
        value: Atom,
    },
    /// The matrix product of two `f32` or `f64` arrays of rank 2.
    Contract {
        left: Atom,
        right: Atom,
    },

    /// An array for each result of `element(i)`, whose own extents are the matching entry of `shapes`.
    Build {
        extent: Atom,
        shapes: Vec<Vec<Atom>>,
        element: Body,
    },
    /// Folds `element(i)` into `start` with `combine(state.., element..)`. The start value enters
    /// once, leftmost. States and elements have the same types unless the order is sequential.
    /// With no state, it runs `element` for its accumulations.
    Reduce {
        extent: Atom,
        element: Body,
        start: Vec<Atom>,
        combine: Body,
        order: Order,
    },
    /// Like `Reduce`, but gives arrays of the state after each element. A state keeps its shape.
    Scan {
        extent: Atom,
        element: Body,
        start: Vec<Atom>,
        combine: Body,
        order: Order,
    },
    /// New `targets`, where `element(i)` gives indices and then a value for each target. Indices out
    /// of range are skipped. A value replaces the old one; or, in a histogram, the two are merged by
    /// `combine(old.., new..)`, which is commutative and associative.
    Scatter {
        targets: Vec<Atom>,
        extent: Atom,
        element: Body,
        combine: Option<Body>,
    },

    Branch {
        condition: Atom,
        then: Body,
        otherwise: Body,
    },
    /// `body` takes the state, and then the index of a `for` loop. The state's extents may change.
    Loop {
        start: Vec<Atom>,
        form: LoopForm,
        body: Body,
    },
    Call {
        function: FunctionId,
        args: Vec<Atom>,
    },

    /// Opens the scope of an accumulator that starts as this array.
    Open(Atom),
    /// Adds a value to an element, a part or (with no indices) the whole; for booleans, by `or`.
    /// It's never merged, hoisted or repeated, and never dropped while the sum is wanted.
    Accumulate {
        accumulator: Atom,
        indices: Vec<Atom>,
        value: Atom,
    },
    /// Ends the scope, once, in the body that opened it, and gives the array.
    Close(Atom),

    /// A box of scalars, arrays and boxes. Its `extent` is how many it holds.
    Pack(Vec<Atom>),
    /// What a box holds, which must have these types.
    Unpack {
        packed: Atom,
        types: Vec<Type>,
    },
    /// Shows scalars and arrays to the run's [`Observer`](super::Observer). It's never dropped,
    /// merged, hoisted or repeated, and a program that has one in an array operation runs on one thread.
    Probe {
        key: u32,
        values: Vec<Atom>,
    },

    /// The results of `function(at)`, and then their tangents.
    Jvp {
        function: Body,
        at: Vec<Atom>,
        tangents: Vec<Atom>,
        zeros: Zeros,
    },
    /// The results of `function(at)`, and then the adjoint of each of `at`.
    Vjp {
        function: Body,
        at: Vec<Atom>,
        adjoints: Vec<Atom>,
        zeros: Zeros,
    },
    /// `function(at)` gives some saved values and then this operation's results. Reverse mode takes
    /// `backward(saved.., results' adjoints..)` as the adjoints of `at`. No rule opens it before that.
    Custom {
        function: Body,
        at: Vec<Atom>,
        saved: usize,
        backward: Body,
    },
    /// Its operand, a loop's count or condition. Reverse mode splits that loop into this many nested
    /// ones, and tapes only the innermost.
    Stripmine {
        control: Atom,
        levels: u8,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MessagePart {
    Text(SmolStr),
    /// A scalar, printed without a suffix.
    Value(Atom),
}

/// Element `[j₀, j₁, …]` of a view is its source's at `origin + j₀·axes[0].steps + j₁·axes[1].steps + …`.
///
/// That covers slices, reversal, transposition, diagonals, windows, splitting an axis and, with no
/// steps, repetition. The origin of an empty view may be out of bounds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// An index for each axis of the source.
    pub origin: Vec<Atom>,
    /// One or more.
    pub axes: Vec<Axis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub extent: Atom,
    /// The axes of the source that this one moves along, and by how much.
    pub steps: Vec<(u8, Atom)>,
}

/// What a derivative makes of a tangent or an adjoint that is zero because nothing flows there, as
/// for the operand that a `max` discards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Zeros {
    /// It's a number like any other, so an infinite slope turns it into a NaN.
    Numeric,
    /// It stays zero. Telling it from a computed zero about doubles the work.
    Structural,
}

/// The liberties that may be taken with a `combine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Order {
    /// As `Sequential`, but the steps may also run at once. The state is arrays, of which each step only
    /// replaces scalars that no other step touches.
    Disjoint,
    Sequential,
    /// Contiguous chunks.
    Associative,
    /// Chunks and lanes.
    Commutative,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoopForm {
    /// This many times; not at all if it's negative.
    For(Atom),
    /// While this function of the state holds.
    While(Body),
}

impl Axis {
    /// An axis that walks forward along one axis of the source.
    pub fn along(source: usize, extent: Atom) -> Axis {
        Axis { extent, steps: vec![(source as u8, Atom::i64(1))] }
    }

    /// An axis along which the source repeats.
    pub fn repeat(extent: Atom) -> Axis {
        Axis { extent, steps: Vec::new() }
    }
}

impl View {
    /// A view that starts at the first element of a source of this rank.
    pub fn from_start(source_rank: usize, axes: Vec<Axis>) -> View {
        View { origin: vec![Atom::i64(0); source_rank], axes }
    }
}
