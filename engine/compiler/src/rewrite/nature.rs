//! The questions that several passes ask of a statement: what it costs, repeats, risks and consumes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Atom, BinaryOp, Body, Builder, FunctionId, LoopForm, Op, Order, Program, Stmt, Type, Var,
};

pub use crate::ir::COSTLY;

/// The most elements of an array that is worth holding as scalars.
pub const FEW_ELEMENTS: usize = 32;

/// A source of statements and names, for a program with this many variables.
pub fn builder_from(var_count: u32) -> Builder {
    Builder::extending(Program { functions: Vec::new(), main: FunctionId(0), var_count })
}

/// Visits each body after those inside it, and tells whether any visit returned true.
pub fn inside_out(body: &mut Body, visit: &mut impl FnMut(&mut Body) -> bool) -> bool {
    let nested = body.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut());
    nested.fold(false, |changed, nested| inside_out(nested, visit) | changed) | visit(body)
}

/// A statement with the place and guards of `like`, that names a value.
pub fn copy(like: &Stmt, var: Var, value: Atom) -> Stmt {
    Stmt {
        results: vec![var],
        op: Op::Copy(value),
        after: like.after.clone(),
        site: like.site.clone(),
    }
}

/// A `reduce` with no state, which runs `element` for its accumulations.
pub fn for_each(extent: Atom, element: Body) -> Op {
    Op::Reduce {
        extent,
        element,
        start: Vec::new(),
        combine: Body::default(),
        order: Order::Commutative,
    }
}

pub fn size(body: &Body) -> usize {
    let mut size = 0;
    body.for_each_stmt(&mut |_| size += 1);
    size
}

pub fn contains(body: &Body, test: impl Fn(&Op) -> bool + Copy) -> bool {
    body.stmts.iter().any(|stmt| is_or_contains(&stmt.op, test))
}

fn is_or_contains(op: &Op, test: impl Fn(&Op) -> bool + Copy) -> bool {
    test(op) || op.bodies().any(|body| contains(body, test))
}

pub fn can_fail(op: &Op) -> bool {
    is_or_contains(op, |op| match op {
        Op::Assert { condition, .. } => *condition != Atom::bool(true),
        _ => matches!(op, Op::Call { .. }),
    })
}

pub fn has_probe(op: &Op) -> bool {
    is_or_contains(op, |op| matches!(op, Op::Probe { .. }))
}

/// Roughly in additions, for one iteration of any loop.
pub fn cost(op: &Op) -> usize {
    use Op::*;
    match op {
        Copy(_) | Extent { .. } | Index { .. } | View { .. } | Assert { .. } | Opaque(_) => {
            op.cost()
        }
        _ if op.is_arithmetic() => op.cost(),
        Branch { .. } => 1 + op.bodies().map(body_cost).sum::<usize>(),
        _ => COSTLY + op.bodies().map(body_cost).sum::<usize>(),
    }
}

pub fn body_cost(body: &Body) -> usize {
    body.stmts.iter().map(|stmt| cost(&stmt.op)).sum()
}

/// What computing one scalar of the result costs. For zeros, that's no more than copying them.
pub fn element_cost(op: &Op) -> usize {
    match op {
        Op::Build { element, .. } => element.stmts.iter().map(|stmt| element_cost(&stmt.op)).sum(),
        Op::Constant(_) => 0,
        Op::Literal(_) => 1,
        _ => cost(op),
    }
}

/// What a step costs, for a reduction of scalars with nothing costly in it, whose operator is more than one
/// operation on each field.
pub fn light_reduction(stmt: &Stmt) -> Option<usize> {
    let Op::Reduce { combine, .. } = &stmt.op else { return None };
    let is_light = |body: &Body| {
        body.results.iter().all(|result| result.ty().rank() == 0)
            && !contains(body, |op| {
                cost(op) >= COSTLY && !matches!(op, Op::Branch { .. }) && !op.is_arithmetic()
            })
    };
    let is_fieldwise = combine.stmts.len() <= combine.results.len();
    (!is_fieldwise && stmt.op.bodies().all(is_light)).then(|| stmt.op.bodies().map(body_cost).sum())
}

/// The count, if it's a constant and small.
pub fn few(count: Atom) -> Option<usize> {
    usize::try_from(count.as_const()?.to_i64()).ok().filter(|it| (1..=FEW_ELEMENTS).contains(it))
}

/// The extents of one result of a build, if it has only a few elements.
pub fn small_build(op: &Op, field: usize) -> Option<Vec<Atom>> {
    let Op::Build { extent, shapes, .. } = op else { return None };
    let shape = [&[*extent], &shapes[field][..]].concat();
    let times = |count: usize, &extent| Some(count * few(extent)?).filter(|&it| it <= FEW_ELEMENTS);
    shape.iter().try_fold(1, times).map(|_| shape)
}

/// Whether it may run one of its bodies more than once.
pub fn repeats(op: &Op) -> bool {
    matches!(op, Op::Loop { .. }) || elementwise(op).is_some()
}

/// The extent and the element body of an array operation.
pub fn elementwise(op: &Op) -> Option<(Atom, &Body)> {
    match op {
        Op::Build { extent, element, .. }
        | Op::Reduce { extent, element, .. }
        | Op::Scan { extent, element, .. }
        | Op::Scatter { extent, element, .. } => Some((*extent, element)),
        _ => None,
    }
}

/// The count and the index of an array operation or a `for` loop. They belong to its first body.
pub fn counted(op: &Op) -> Option<(Atom, Var)> {
    let (count, body) = match op {
        Op::Loop { form: LoopForm::For(count), body, .. } => (*count, body),
        _ => elementwise(op)?,
    };
    Some((count, *body.params.last()?))
}

pub fn first_body(op: &mut Op) -> &mut Body {
    op.bodies_mut().next().expect("the operation has a body")
}

/// Whether the operands' order matters: on a tie, the sign of a zero and the slope are the first's.
pub fn favours_first(op: BinaryOp, ty: Type) -> bool {
    matches!(op, BinaryOp::Min | BinaryOp::Max) && ty.prim().is_float()
}

/// For a `combine` that joins each state with its own element by one commutative and associative
/// operation, those operations.
pub fn field_operations(combine: &Body) -> Option<Vec<BinaryOp>> {
    let (states, elements) = combine.params.split_at(combine.results.len());
    if states.len() != elements.len() || !combine.stmts.iter().all(|stmt| stmt.op.is_arithmetic()) {
        return None;
    }
    let definitions = combine.stmts.iter().filter_map(|stmt| Some((*stmt.results.first()?, stmt)));
    let definitions: FxHashMap<Var, &Stmt> = definitions.collect();
    let fields =
        itertools::izip!(states, elements, &combine.results).map(|(&state, &element, result)| {
            let Op::Binary(op, a, b) = definitions.get(&result.as_var()?)?.op else { return None };
            let operands = [a.as_var()?, b.as_var()?];
            op.identity(state.ty.prim())?;
            let is_swapped = operands == [element, state] && !favours_first(op, state.ty);
            (operands == [state, element] || is_swapped).then_some(op)
        });
    fields.collect()
}

/// The start from which such a `combine` can fold a part of the elements by itself.
pub fn identities(combine: &Body) -> Option<Vec<Atom>> {
    let fields = field_operations(combine)?.into_iter().zip(&combine.results);
    fields.map(|(op, result)| op.identity(result.ty().prim()).map(Atom::Const)).collect()
}

/// Visits the arrays that it may update in place, or hand on to be, and an accumulator that it ends.
pub fn for_each_consumed(op: &Op, visit: &mut impl FnMut(Var)) {
    let mut visit = |atoms: &[Atom]| {
        atoms
            .iter()
            .filter_map(|atom| atom.as_var())
            .filter(|var| var.ty.rank() > 0)
            .for_each(&mut *visit);
    };
    match op {
        Op::Update { array, .. } | Op::UpdateView { array, .. } => visit(&[*array]),
        Op::Open(array)
        | Op::Close(array)
        | Op::Opaque(array)
        | Op::Unpack { packed: array, .. } => visit(&[*array]),
        Op::Scatter { targets: arrays, .. }
        | Op::Reduce { start: arrays, .. }
        | Op::Scan { start: arrays, .. }
        | Op::Loop { start: arrays, .. }
        | Op::Call { args: arrays, .. }
        | Op::Pack(arrays)
        | Op::Jvp { at: arrays, .. }
        | Op::Vjp { at: arrays, .. }
        | Op::Custom { at: arrays, .. } => visit(arrays),
        _ => {}
    }
    if matches!(op, Op::Branch { .. } | Op::Loop { .. }) {
        op.bodies().for_each(|body| visit(&body.results));
    }
}

/// The array or accumulator whose buffer the statement's result may share.
pub fn viewed(stmt: &Stmt) -> Option<Var> {
    match stmt.op {
        Op::Copy(array) | Op::Flatten(array) | Op::Index { array, .. } | Op::View { array, .. } => {
            array.as_var().filter(|_| stmt.results[0].ty.rank() > 0)
        }
        _ => None,
    }
}

/// For each view in a function, the variable that owns its buffer.
pub struct Roots {
    owners: FxHashMap<Var, Var>,
    /// The views whose rows may not adjoin.
    strided: FxHashSet<Var>,
}

impl Roots {
    pub fn new(body: &Body) -> Roots {
        let mut roots = Roots { owners: FxHashMap::default(), strided: FxHashSet::default() };
        body.for_each_stmt(&mut |stmt| {
            if let Some(source) = viewed(stmt) {
                roots.owners.insert(stmt.results[0], roots.of(source));
                if matches!(stmt.op, Op::View { .. }) || roots.strided.contains(&source) {
                    roots.strided.insert(stmt.results[0]);
                }
            }
        });
        roots
    }

    /// Those whose buffers these statements may update in place, or hand on to be.
    pub fn consumed(&self, stmts: &[Stmt]) -> FxHashSet<Var> {
        let mut consumed = FxHashSet::default();
        for stmt in stmts {
            stmt.for_each_stmt(&mut |inner| {
                for_each_consumed(&inner.op, &mut |var| _ = consumed.insert(self.of(var)))
            });
        }
        consumed
    }

    pub fn of(&self, var: Var) -> Var {
        self.owners.get(&var).copied().unwrap_or(var)
    }

    /// Whether it's a flattening that may have to copy.
    pub fn may_copy(&self, op: &Op) -> bool {
        matches!(op, Op::Flatten(Atom::Var(source)) if self.strided.contains(source))
    }
}
