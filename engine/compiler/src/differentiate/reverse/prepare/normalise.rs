//! Restates each active operation that has no rule of its own in terms of those that have.
//!
//! Often a result is computed in one way and differentiated in another. A custom derivative then
//! *steers* the adjoint from the one to the other, and the rewriter drops what nobody reads.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Marks, reader};
use crate::differentiate::activity::Activity;
use crate::differentiate::reverse::tape::is_plain;
use crate::differentiate::{Pass, atoms, chosen, contains, copies, deeper, types};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Substitution, Type, Var};

pub struct Normaliser<'a> {
    pub pass: &'a mut Pass,
    pub varying: Activity,
    pub marks: Marks,
    /// The levels that were asked for, by the count or the condition of the loop.
    pub strips: FxHashMap<Var, u8>,
    /// How many maps are around the statement in hand.
    pub maps: usize,
    /// The source of each flattened array in repeated code.
    flattened: FxHashMap<Var, Atom>,
    map_indices: FxHashSet<Var>,
}

impl<'a> Normaliser<'a> {
    pub fn new(pass: &'a mut Pass, varying: Activity) -> Self {
        let (marks, strips, maps, flattened, map_indices) = Default::default();
        Normaliser { pass, varying, marks, strips, maps, flattened, map_indices }
    }

    pub fn builder(&mut self) -> &mut Builder {
        &mut self.pass.builder
    }

    /// `repeats` says that the body may run more than once in one run of the derivative.
    pub fn body(&mut self, body: Body, repeats: bool) -> Body {
        let site = self.builder().site.clone();
        self.builder().begin();
        body.stmts.into_iter().for_each(|stmt| deeper(|| self.stmt(stmt, repeats)));
        self.builder().site = site;
        self.builder().end(body.params, body.results)
    }

    pub fn stmt(&mut self, mut stmt: Stmt, repeats: bool) {
        match stmt.op {
            Op::Stripmine { levels, .. } => _ = self.strips.insert(stmt.results[0], levels),
            Op::Flatten(source) if repeats => _ = self.flattened.insert(stmt.results[0], source),
            Op::Build { ref element, .. } | Op::Reduce { ref element, .. } => {
                self.map_indices.insert(element.params[0]);
            }
            _ => {}
        }
        if !self.varying.involves(&stmt) {
            return self.builder().push(stmt);
        }
        self.builder().site = stmt.site.clone();
        self.builder().begin();
        let results = self.restatement(&stmt, repeats);
        let restated = self.builder().end(Vec::new(), Vec::new()).stmts;
        let Some(results) = results else {
            let repeats = repeats || !matches!(stmt.op, Op::Branch { .. });
            let is_map = usize::from(!matches!(stmt.op, Op::Branch { .. } | Op::Loop { .. }));
            self.maps += is_map;
            stmt.op.bodies_mut().for_each(|body| *body = self.body(std::mem::take(body), repeats));
            self.maps -= is_map;
            return self.builder().push(stmt);
        };
        for mut part in restated {
            part.after.extend(&stmt.after);
            self.builder().push(part);
        }
        copies(&stmt, results).for_each(|copy| self.builder().push(copy));
    }

    /// Emits nothing if the statement has a rule as it is.
    fn restatement(&mut self, stmt: &Stmt, repeats: bool) -> Option<Vec<Atom>> {
        let varying = self.varying.mask(&stmt.results);
        match &stmt.op {
            Op::Reduce { .. } => self.reduce(&stmt.op, &varying, repeats),
            Op::Scan { .. } => Some(self.scan(&stmt.op, &varying)),
            Op::Scatter { .. } => self.scatter(&stmt.op, &varying, repeats),
            Op::Loop { start, form, body } => self
                .with_windows(stmt, repeats)
                .or_else(|| self.in_strips(start, form, body))
                .or_else(|| self.by_tangents(stmt)),
            Op::Index { array, indices } => self.read_unflattened(*array, indices),
            Op::Custom { function, at, saved, backward } => {
                // The function runs outside, so that the backward part can name what it saved.
                let values = self.builder().inline(function, at);
                let function = self.builder().body(types(at), |_, _| values);
                let op = Op::Custom {
                    function,
                    at: at.clone(),
                    saved: *saved,
                    backward: backward.clone(),
                };
                Some(self.builder().emit(op))
            }
            _ => None,
        }
    }

    /// A flattened array has an adjoint of its own, which one stray read mustn't pay for.
    fn read_unflattened(&mut self, array: Atom, indices: &[Atom]) -> Option<Vec<Atom>> {
        let &source = self.flattened.get(&array.as_var()?)?;
        if indices[0].as_var().is_some_and(|index| self.map_indices.contains(&index)) {
            return None;
        }
        let builder = self.builder();
        let columns = builder.extent(source, 1);
        let place =
            [BinaryOp::Quot, BinaryOp::Rem].map(|op| builder.binary(op, indices[0], columns));
        Some(vec![builder.index(source, &[&place, &indices[1..]].concat())])
    }

    /// Emits a copy of a body that is to be differentiated. `Builder::inline` makes one that isn't.
    pub fn apply(&mut self, body: &Body, args: &[Atom]) -> Vec<Atom> {
        let mut names: Substitution =
            body.params.iter().copied().zip(args.iter().copied()).collect();
        self.builder().begin();
        let results = self.builder().inline_with(body, &mut names);
        let copy = self.builder().end(Vec::new(), Vec::new());
        for (old, new) in names {
            if let Atom::Var(new) = new {
                self.varying.0.extend(self.varying.has(old).then_some(new));
                self.map_indices.extend(self.map_indices.contains(&old).then_some(new));
            }
        }
        self.body(copy, true).stmts.into_iter().for_each(|stmt| self.builder().push(stmt));
        results
    }

    pub fn nest(
        &mut self,
        params: impl IntoIterator<Item = Type>,
        emit: impl FnOnce(&mut Self, &[Atom]) -> Vec<Atom>,
    ) -> Body {
        let params = self.builder().fresh_all(params);
        self.builder().begin();
        let results = emit(self, &atoms(&params));
        self.builder().end(params, results)
    }

    pub fn repeat(
        &mut self,
        count: Atom,
        start: &[Atom],
        iteration: impl FnOnce(&mut Self, &[Atom], Atom) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let body = self.nest(types(start).into_iter().chain([Type::I64]), |this, params| {
            iteration(this, &params[..start.len()], params[start.len()])
        });
        self.builder().emit(Op::Loop { start: start.to_vec(), form: LoopForm::For(count), body })
    }

    pub fn choose(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Vec<Atom>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let then = self.nest([], |this, _| then(this));
        let otherwise = self.nest([], |this, _| otherwise(this));
        self.builder().emit(Op::Branch { condition, then, otherwise })
    }

    /// An array for each result of an element of scalars.
    pub fn elements(&mut self, extent: Atom, element: &Body) -> Vec<Atom> {
        let shapes = vec![Vec::new(); element.results.len()];
        self.maps += 1;
        let element = self.nest([Type::I64], |this, index| this.apply(element, index));
        self.maps -= 1;
        self.builder().emit(Op::Build { extent, shapes, element })
    }

    /// An element that is light, or reads what was computed ahead in parallel, if it gives scalars.
    pub fn lightened(&mut self, extent: Atom, element: &Body) -> Body {
        if is_light(element) || !are_scalars(&element.results) {
            return element.clone();
        }
        let arrays = self.elements(extent, element);
        reader(self.builder(), &arrays)
    }

    /// `values`, whose adjoints `backward` turns into those of `at`.
    fn steer(&mut self, values: &[Atom], at: &[Atom], backward: Body) -> Vec<Atom> {
        let function = self.builder().body(types(at), |_, _| values.to_vec());
        let results =
            self.builder().emit(Op::Custom { function, at: at.to_vec(), saved: 0, backward });
        self.marks.steering.extend(results.first().and_then(|result| result.as_var()));
        results
    }

    /// The same values, of which the chosen ones are steered.
    pub fn steer_some(
        &mut self,
        values: Vec<Atom>,
        mask: &[bool],
        at: &[Atom],
        backward: Body,
    ) -> Vec<Atom> {
        let mut steered = self.steer(&chosen(&values, mask), at, backward).into_iter();
        let pick = |(value, &is_chosen): (Atom, &bool)| {
            is_chosen.then(|| steered.next()).flatten().unwrap_or(value)
        };
        values.into_iter().zip(mask).map(pick).collect()
    }

    /// `value`, with the slope of `equal`.
    pub fn with_slope_of(&mut self, value: Atom, equal: Atom) -> Atom {
        let backward = self.builder().body([value.ty()], |_, seed| seed.to_vec());
        self.steer(&[value], &[equal], backward)[0]
    }

    pub fn without_slope(&mut self, values: &[Atom]) -> Vec<Atom> {
        let backward = self.builder().body(types(values), |_, _| Vec::new());
        self.steer(values, &[], backward)
    }
}

/// Whether it has no loop, call or effect, so that it may be copied and gives the same bits each time.
pub fn is_light(body: &Body) -> bool {
    !contains(body, |op| !is_plain(op) && !matches!(op, Op::Branch { .. }))
}

pub fn are_scalars(atoms: &[Atom]) -> bool {
    atoms.iter().all(|atom| atom.ty().rank() == 0)
}
