//! Passes values through memory to code in another function, and cuts long bodies into such functions.
//!
//! Register allocation takes time that's quadratic in a function's length, so a body of thousands
//! of statements is compiled in segments. They leave each other their variables on a shelf.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, Type, Value};
use rustc_hash::FxHashMap;

use super::emitter::{Emitter, MEMORY};
use super::place::Val;
use crate::ir::{Body, Stmt, Var};

/// A body of more than twice this many statements is cut.
const SEGMENT_LENGTH: usize = 200;

/// How another function can get back values that were written to a frame.
pub struct Parcel {
    models: Vec<Val>,
    sources: Vec<(Type, Source)>,
}

#[derive(Clone, Copy)]
enum Source {
    Word(usize),
    /// It's made again, since constants decide on strides and divisions.
    Constant(i64),
}

/// The variables that one segment leaves to later ones.
#[derive(Default)]
pub struct Shelf {
    parcels: FxHashMap<Var, Parcel>,
    words: usize,
}

impl Emitter<'_, '_> {
    /// Writes values to a frame from the word `next` on, and moves that past them.
    pub fn pack(&mut self, vals: Vec<Val>, frame: Value, next: &mut usize) -> Parcel {
        let mut written = FxHashMap::default();
        let sources = Val::flatten(&vals).into_iter().map(|value| {
            let source = self.known(value).map(Source::Constant).unwrap_or_else(|| {
                *written.entry(value).or_insert_with(|| {
                    self.ins().store(MEMORY, value, frame, 8 * *next as i32);
                    *next += 1;
                    Source::Word(*next - 1)
                })
            });
            (self.type_of(value), source)
        });
        Parcel { sources: sources.collect(), models: vals }
    }

    pub fn unpack(&mut self, parcel: &Parcel, frame: Value) -> Vec<Val> {
        let mut read = FxHashMap::default();
        let values = parcel.sources.iter().map(|&(ty, source)| match source {
            Source::Constant(constant) => self.ins().iconst(ty, constant),
            Source::Word(at) => {
                *read.entry(at).or_insert_with(|| self.ins().load(ty, MEMORY, frame, 8 * at as i32))
            }
        });
        Val::rebuild(&parcel.models, values)
    }

    /// A variable that an earlier segment left.
    pub fn fetch(&mut self, var: Var) -> Val {
        let (shelf, frame) = self.shelf.take().expect("a variable is bound before it's used");
        let val = self.unpack(&shelf.parcels[&var], frame).remove(0);
        self.shelf = Some((shelf, frame));
        val
    }

    pub fn statements(&mut self, body: &Body) {
        if body.stmts.len() <= 2 * SEGMENT_LENGTH {
            return body.stmts.iter().for_each(|stmt| self.step(stmt));
        }
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3);
        let slot = self.builder.create_sized_stack_slot(slot);
        let (frame, mut shelf) = (self.ins().stack_addr(I64, slot, 0), Shelf::default());
        let inputs = body.free_vars().into_iter().chain(body.params.iter().copied());
        self.shelve(inputs.chain(self.scope.owned()).collect(), &mut shelf, frame);

        let last_segments = self.last_segments(body);
        for (number, stmts) in body.stmts.chunks(SEGMENT_LENGTH).enumerate() {
            let results = stmts.iter().flat_map(|stmt| stmt.results.iter().copied());
            let left =
                results.filter(|var| last_segments.get(var).is_some_and(|&last| last > number));
            self.segment(stmts, left.collect(), &mut shelf, frame);
        }

        self.builder.func.sized_stack_slots[slot].size = 8 * shelf.words as u32;
        let results = body.stmts.iter().flat_map(|stmt| &stmt.results);
        for &var in results.filter(|var| last_segments.get(var) == Some(&usize::MAX)) {
            let val = self.unpack(&shelf.parcels[&var], frame);
            self.bind(&[var], val);
        }
    }

    /// The use of a view is one of its root too, whose buffer is released after it.
    fn last_segments(&self, body: &Body) -> FxHashMap<Var, usize> {
        let mut last = FxHashMap::default();
        let mut note = |var, at| last.extend([(var, at), (self.unit.roots.root(var), at)]);
        for (position, stmt) in body.stmts.iter().enumerate() {
            stmt.for_each_use(&mut |var| note(var, position / SEGMENT_LENGTH));
        }
        body.results.iter().filter_map(|atom| atom.as_var()).for_each(|var| note(var, usize::MAX));
        last
    }

    fn segment(&mut self, stmts: &[Stmt], left: Vec<Var>, shelf: &mut Shelf, frame: Value) {
        let times = self.times;
        let (id, scope, in_region) = (self.unit.declare(1), &mut self.scope, self.in_region);
        self.unit.define(id, |e, params| {
            std::mem::swap(&mut e.scope, scope);
            (e.shelf, e.in_region) = (Some((std::mem::take(shelf), params[0])), in_region);
            e.times = times;
            for stmt in stmts {
                e.fetch_captured(stmt);
                e.step(stmt);
            }
            *shelf = e.shelf.take().expect("it was put there").0;
            e.shelve(left, shelf, params[0]);
            std::mem::swap(&mut e.scope, scope);
        });
        let status = self.call_generated(id, frame);
        self.pass_on(status);
    }

    fn shelve(&mut self, vars: Vec<Var>, shelf: &mut Shelf, frame: Value) {
        for var in vars.into_iter().filter(|var| var.ty != crate::ir::Type::Proof) {
            let val = self.val(var.into());
            shelf.parcels.insert(var, self.pack(vec![val], frame, &mut shelf.words));
        }
    }

    /// Puts in registers what a statement's bodies use, so that no loop loads it again.
    fn fetch_captured(&mut self, stmt: &Stmt) {
        for body in stmt.op.bodies() {
            body.for_each_use(&mut |var| {
                if self.shelf.as_ref().is_some_and(|(shelf, _)| shelf.parcels.contains_key(&var)) {
                    let val = self.val(var.into());
                    self.bind(&[var], [val]);
                }
            });
        }
    }
}
