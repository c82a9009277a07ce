//! The adjoint of a loop: each iteration tapes what its backward part needs, and a second loop runs
//! those parts from last to first.
//!
//! Scalars go in an array each, and so do an element's own arrays of one shape, so that its map keeps
//! its lanes. With anything else, all go in a list of boxes, which holds arrays of any size without
//! copying them.

use itertools::{Itertools, izip};

use super::rewind::rewind;
use super::tape::{Costs, Parts, Tape};
use super::{Forward, Reverse};
use crate::differentiate::{atoms, chosen, emit_as, restated, slopes, types};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Type, Var};

/// The room that a `while` loop's tape starts with. It doubles when it's full.
const FIRST_CAPACITY: i64 = 32;

/// The backward part of one iteration.
pub struct Step {
    /// Takes the adjoints of the next state. Gives those of this state, and then a share for each of
    /// `sums`.
    pub body: Body,
    /// The adjoints of the last state.
    pub start: Vec<Atom>,
    /// The scalars from outside that it adds to.
    pub sums: Vec<Var>,
}

impl Reverse<'_> {
    pub(super) fn repetition(
        &mut self,
        stmt: &Stmt,
        start: &[Atom],
        form: &LoopForm,
        body: &Body,
        seeds: &[Option<Atom>],
    ) -> Forward {
        let active = self.activity.mask(&stmt.results);
        let (mut forward, mut step) = self.step(stmt, body, &active, seeds);
        let index = *body.params.last().expect("every loop counts its iterations");
        let parts = Parts { forward: &forward, backward: &step.body, index: Some(index) };
        let is_checkpointed = self.facts.marks.checkpoints.contains(&index);
        let buffers = &self.facts.buffers;
        let rewound = body.params.iter().positions(|&it| buffers.is_rewound(it)).collect_vec();
        let stored = rewound.iter().map(|&field| body.params[field].into()).collect_vec();
        let mut tape = match is_checkpointed {
            true => parts.checkpoint(),
            false => parts.tape(&Costs { stored: &stored, ..Costs::in_sequence(buffers) }),
        };
        for field in rewound {
            let field = (field, stmt.results[field]);
            rewind(self.builder(), &mut forward, field, &mut tape, &mut step);
        }
        let body = if is_checkpointed || tape.saved.is_empty() { body.clone() } else { forward };
        let op = Op::Loop { start: start.to_vec(), form: form.clone(), body };
        let (forward, shares) =
            self.there_and_back(restated(stmt, stmt.results.clone(), op), &tape, step);
        for (target, share) in chosen(start, &active).into_iter().zip(shares) {
            self.add(target, share, &stmt.after);
        }
        Some(forward)
    }

    fn step(
        &mut self,
        stmt: &Stmt,
        body: &Body,
        active: &[bool],
        seeds: &[Option<Atom>],
    ) -> (Body, Step) {
        let carried = chosen(&body.params, active);
        let captured = self.captured([body]);
        let mirrors = self.mirrors_for(captured.iter().copied());
        let start = self.filled(&chosen(&stmt.results, active), &chosen(seeds, active));
        let later = self.builder().fresh_all(types(&start));
        let mut next = atoms(&later).into_iter();
        let seeds =
            active.iter().map(|&active| active.then(|| next.next()).flatten()).collect_vec();

        self.builder().begin();
        let (forward, results, sums) = self.within(&mirrors, |this| {
            let forward = this.sweep(body, &seeds);
            let mut results = carried.iter().map(|&var| this.take_or_zero(var)).collect_vec();
            let (sums, shares) = this.take_scalars(captured);
            results.extend(shares);
            (forward, results, sums)
        });
        (forward, Step { body: self.builder().end(later, results), start, sums })
    }

    /// The scalars among these that have an adjoint, and those adjoints.
    pub(super) fn take_scalars(
        &mut self,
        vars: impl IntoIterator<Item = Var>,
    ) -> (Vec<Var>, Vec<Atom>) {
        let scalars = vars.into_iter().filter(|var| var.ty.rank() == 0);
        scalars.filter_map(|var| Some((var, self.take(var)?))).unzip()
    }

    /// Emits the backward loop. Gives the forward one, with its tape, and the adjoints of its start.
    pub(super) fn there_and_back(
        &mut self,
        mut stmt: Stmt,
        tape: &Tape,
        step: Step,
    ) -> (Vec<Stmt>, Vec<Atom>) {
        let Op::Loop { form, body, .. } = &stmt.op else {
            unreachable!("the caller matched a loop")
        };
        let index = *body.params.last().expect("every loop counts its iterations");
        let (count, is_counted) = match form {
            LoopForm::For(count) => (*count, true),
            LoopForm::While(_) => (stmt.results[stmt.results.len() - 1].into(), false),
        };
        let after = stmt.after.clone();
        let shapes: Option<Vec<_>> =
            tape.saved.iter().map(|&var| self.shape_in_each_step(&stmt, var)).collect();
        let (mut forward, stores) =
            self.forward_part(|this| record(this.builder(), &mut stmt, tape, shapes.as_deref()));
        forward.push(stmt);
        self.facts.marks.tapes.extend(&stores);
        for (&store, shape) in izip!(&stores, shapes.iter().flatten()).filter(|_| is_counted) {
            self.facts.shapes.note(store, [&[count], &shape[..]].concat());
        }

        let (width, sums) = (step.start.len(), step.sums.clone());
        let backward = backward_loop(self.builder(), count, index, &atoms(&stores), tape, step);
        let results = self.builder().emit_after(backward, &after);
        izip!(sums, &results[width..]).for_each(|(var, &share)| self.add(var.into(), share, &[]));
        (forward, results[..width].to_vec())
    }

    /// Unless it belongs in a box. Copying an array costs no more than the step that made it.
    fn shape_in_each_step(&self, stmt: &Stmt, var: Var) -> Option<Vec<Atom>> {
        let (shapes, marks) = (&self.facts.shapes, &self.facts.marks);
        let (start, body) = match &stmt.op {
            _ if var.ty.rank() == 0 => return Some(Vec::new()),
            Op::Loop { start, form: LoopForm::For(_), body } if self.position.is_in_map => {
                (start, body)
            }
            _ => return None,
        };
        let maker = |var: Var| body.stmts.iter().find(|stmt| stmt.results.contains(&var));
        let (mut made, shape) = match body.params.iter().position(|&param| param == var) {
            Some(field) => {
                let shape = shapes.known(start[field].as_var()?)?;
                (shapes.known(stmt.results[field])? == shape).then_some(())?;
                (body.results[field].as_var()?, shape)
            }
            None => (var, shapes.known(var)?),
        };
        while let Op::Copy(source) = maker(made)?.op {
            made = source.as_var()?;
        }
        let is_new = matches!(maker(made)?.op, Op::Build { .. } | Op::Scan { .. } | Op::Literal(_))
            || marks.tapes.contains(&made);
        let is_outer = |var: Var| !body.params.contains(&var) && maker(var).is_none();
        (is_new && shape.iter().all(|extent| extent.as_var().is_none_or(is_outer))).then_some(shape)
    }
}

/// Puts the tape at the front of a loop's state, and gives its new results. Without the shapes of
/// what it keeps, it's a list.
fn record(
    builder: &mut Builder,
    stmt: &mut Stmt,
    tape: &Tape,
    shapes: Option<&[Vec<Atom>]>,
) -> Vec<Var> {
    let Op::Loop { start, form, body } = &mut stmt.op else {
        unreachable!("the caller matched a loop")
    };
    let is_list = shapes.is_none();
    let blanks = match (shapes, &*form) {
        (None, _) => vec![builder.placeholder(Type::Box)],
        (Some(shapes), LoopForm::While(_)) => {
            columns(builder, tape, Atom::i64(FIRST_CAPACITY), shapes)
        }
        (Some(shapes), LoopForm::For(count)) => columns(builder, tape, *count, shapes),
    };
    let [params, results] = [(); 2].map(|()| builder.fresh_all(types(&blanks)));
    let index = Atom::Var(body.params[body.params.len() - 1]);

    builder.begin();
    let (mut stores, values) = (atoms(&params), tape.values(builder));
    if let LoopForm::While(condition) = form {
        condition.params.splice(..0, builder.fresh_all(types(&blanks)));
        if !is_list && !stores.is_empty() {
            stores = with_room(builder, &stores, index);
        }
    }
    let write = |(array, value)| Op::Update { array, indices: vec![index], value };
    let writes = match is_list {
        true => vec![Op::Pack([stores, values].concat())],
        false => izip!(stores, values).map(write).collect(),
    };
    let written = writes.into_iter().map(|op| builder.value(op)).collect_vec();
    body.stmts.extend(builder.end(Vec::new(), Vec::new()).stmts);

    body.params.splice(..0, params);
    body.results.splice(..0, written);
    start.splice(..0, blanks);
    stmt.results.splice(..0, results.clone());
    results
}

fn columns(builder: &mut Builder, tape: &Tape, length: Atom, shapes: &[Vec<Atom>]) -> Vec<Atom> {
    let column = |(ty, shape): (Type, &Vec<Atom>)| {
        // A count may be negative, and a step's own check of an extent hasn't run yet.
        let extents = [&length].into_iter().chain(shape);
        let extents =
            extents.map(|&n| builder.binary(BinaryOp::Max, n, Atom::i64(0))).collect_vec();
        builder.zeros(ty.prim(), &extents)
    };
    izip!(tape.types(), shapes).map(column).collect()
}

/// The same columns, twice as long if they have no room at `index`.
fn with_room(builder: &mut Builder, columns: &[Atom], index: Atom) -> Vec<Atom> {
    let capacity = builder.extent(columns[0], 0);
    let condition = builder.binary(BinaryOp::Lt, index, capacity);
    let otherwise = builder.body([], |builder, _| {
        columns.iter().map(|&column| builder.value(Op::Concat(vec![column; 2]))).collect()
    });
    let then = Body { results: columns.to_vec(), ..Body::default() };
    builder.emit(Op::Branch { condition, then, otherwise })
}

/// Its state is the adjoints, the sums, and what is left of a list.
fn backward_loop(
    builder: &mut Builder,
    count: Atom,
    index: Var,
    stores: &[Atom],
    tape: &Tape,
    step: Step,
) -> Op {
    let Step { mut body, mut start, sums } = step;
    let list = stores.first().copied().filter(|store| store.ty() == Type::Box);
    let (later, width) = (std::mem::take(&mut body.params), start.len());
    let totals = builder.fresh_all(sums.iter().map(|var| var.ty));
    let rest = builder.fresh_all(list.map(Atom::ty));
    let done = builder.fresh(Type::I64);
    start.extend(sums.iter().map(|var| Atom::number(var.ty.prim(), 0.0)).chain(list));
    let last = builder.sub(count, Atom::i64(1));

    builder.begin();
    emit_as(builder, vec![index], Op::Binary(BinaryOp::Sub, last, done.into()));
    let mut values = match rest[..] {
        [list] => builder.emit(Op::Unpack {
            packed: list.into(),
            types: [vec![Type::Box], tape.types()].concat(),
        }),
        _ => stores.iter().map(|&column| builder.index(column, &[index.into()])).collect(),
    };
    let earlier = values.drain(..rest.len()).collect_vec();
    let mut results = tape.play(builder, &values, body);
    for (share, &total) in results[width..].iter_mut().zip(&totals) {
        *share = slopes::sum(builder, total.into(), *share);
    }
    let body = builder.end([later, totals, rest, vec![done]].concat(), [results, earlier].concat());
    Op::Loop { start, form: LoopForm::For(count), body }
}
