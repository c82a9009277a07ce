//! A loop may carry an array that is only ever a view of arrays from outside: the rest of a list, or
//! the best row so far. That costs it nothing, but an adjoint for each step would. So such a loop is
//! made to carry the numbers that describe the view.

use indexmap::IndexSet;
use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::normalise::Normaliser;
use crate::differentiate::{atoms, bind, chosen, extend, types};
use crate::ir::{Atom, Axis, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Type, Var, View};

/// Each read is compiled once for each.
const MOST_ROOTS: usize = 8;

/// The arrays from outside, and the names in the body that lead from them to the next state.
struct Windows {
    roots: IndexSet<Var>,
    steps: FxHashSet<Var>,
    /// The highest rank of a root.
    width: usize,
    /// For each name: which root, the origin, and for each axis its steps; `width` numbers each.
    places: FxHashMap<Var, Vec<Atom>>,
}

impl Normaliser<'_> {
    pub fn with_windows(&mut self, stmt: &Stmt, repeats: bool) -> Option<Vec<Atom>> {
        let Op::Loop { start, form, body } = &stmt.op else { return None };
        let (mut windows, mask) = Windows::find(start, body, &self.varying.mask(&stmt.results))?;
        let kept = mask.iter().map(|is_window| !is_window).collect_vec();
        let (builder, mut form, mut body) = (self.builder(), form.clone(), body.clone());

        let numbers =
            chosen(start, &mask).into_iter().flat_map(|array| windows.described(builder, array));
        let numbers = numbers.collect_vec();
        if let LoopForm::While(condition) = &mut form {
            windows.take_numbers(builder, condition, &mask);
        }
        windows.take_numbers(builder, &mut body, &mask);
        windows.trace(builder, &mut body);
        let next = chosen(&body.results, &mask);
        body.results = chosen(&body.results, &kept);
        extend(builder, &mut body, |builder| {
            next.iter().flat_map(|&array| windows.described(builder, array)).collect()
        });

        let start = [chosen(start, &kept), numbers].concat();
        let results = builder.fresh_all(types(&start));
        for (old, &new) in izip!(chosen(&stmt.results, &kept), &results) {
            self.varying.0.extend(self.varying.has(old).then_some(new));
        }
        let (op, site) = (Op::Loop { start, form, body }, stmt.site.clone());
        self.stmt(Stmt { results: results.clone(), op, after: Vec::new(), site }, repeats);

        let results = atoms(&results);
        let (values, mut numbers) = results.split_at(kept.iter().filter(|&&kept| kept).count());
        let mut values = values.iter().copied();
        let result = |(old, is_window): (&Var, bool)| match is_window {
            true => windows.array(self.builder(), old.ty, &mut numbers),
            false => values.next().expect("the rest of the state is kept"),
        };
        Some(izip!(&stmt.results, mask).map(result).collect())
    }
}

impl Windows {
    /// With the parts of the state that are windows, all of one type of element.
    fn find(start: &[Atom], body: &Body, varying: &[bool]) -> Option<(Windows, Vec<bool>)> {
        let mut mask = izip!(start, varying)
            .map(|(part, &varies)| varies && matches!(part.ty(), Type::Array(..)))
            .collect_vec();
        if !mask.contains(&true) {
            return None;
        }
        let mut makers: FxHashMap<Var, Option<&Stmt>> =
            body.params.iter().map(|&param| (param, None)).collect();
        body.for_each_stmt(&mut |stmt| {
            makers.extend(stmt.results.iter().map(|&result| (result, Some(stmt))))
        });
        loop {
            let state = chosen(&body.params, &mask);
            let mut windows = Windows {
                roots: IndexSet::new(),
                steps: FxHashSet::default(),
                width: 0,
                places: FxHashMap::default(),
            };
            let mut positions = mask.iter().positions(|&is_window| is_window);
            if let Some(position) =
                positions.find(|&at| !windows.gather(body.results[at], &makers, &state))
            {
                mask[position] = false;
            } else if let Some(other) =
                state.iter().find(|param| param.ty.prim() != state[0].ty.prim())
            {
                mask[body.params.iter().position(|param| param == other)?] = false;
            } else {
                windows
                    .roots
                    .extend(chosen(start, &mask).iter().filter_map(|array| array.as_var()));
                windows.width = windows.roots.iter().map(|root| root.ty.rank()).max()?;
                return (windows.roots.len() <= MOST_ROOTS).then_some((windows, mask));
            }
        }
    }

    /// Whether the array is a view of nothing but this state and outer arrays.
    fn gather(
        &mut self,
        array: Atom,
        makers: &FxHashMap<Var, Option<&Stmt>>,
        state: &[Var],
    ) -> bool {
        let mut pending = vec![array];
        while let Some(var) = pending.pop().and_then(Atom::as_var) {
            match makers.get(&var) {
                None => _ = self.roots.insert(var),
                Some(None) if state.contains(&var) => {}
                Some(None) => return false,
                Some(Some(_)) if !self.steps.insert(var) => {}
                Some(Some(stmt)) => match stmt.op {
                    Op::Copy(array) | Op::Index { array, .. } | Op::View { array, .. } => {
                        pending.push(array)
                    }
                    Op::Branch { .. } => {
                        let position = stmt
                            .results
                            .iter()
                            .position(|&result| result == var)
                            .expect("it's a result");
                        pending.extend(stmt.op.bodies().map(|arm| arm.results[position]));
                    }
                    _ => return false,
                },
            }
        }
        true
    }

    fn place_length(&self, ty: Type) -> usize {
        1 + self.width * (1 + ty.rank())
    }

    fn place(&self, array: Atom) -> Vec<Atom> {
        let var = array.as_var().expect("an array is a variable");
        self.places.get(&var).cloned().unwrap_or_else(|| {
            let root = self.roots.get_index_of(&var).expect("it's from outside");
            let steps = itertools::iproduct!(0..var.ty.rank(), 0..self.width)
                .map(|(axis, along)| i64::from(axis == along));
            [root as i64]
                .into_iter()
                .chain(vec![0; self.width])
                .chain(steps)
                .map(Atom::i64)
                .collect()
        })
    }

    /// Its place, and then its extents.
    fn described(&self, builder: &mut Builder, array: Atom) -> Vec<Atom> {
        [self.place(array), builder.shape(array)].concat()
    }

    /// The array that the first of these numbers describe. It takes those off the list.
    fn array(&self, builder: &mut Builder, ty: Type, numbers: &mut &[Atom]) -> Atom {
        let (place, rest) = numbers.split_at(self.place_length(ty));
        let extents;
        (extents, *numbers) = rest.split_at(ty.rank());
        self.chosen_from(builder, 0, place, extents)
    }

    fn chosen_from(
        &self,
        builder: &mut Builder,
        first: usize,
        place: &[Atom],
        extents: &[Atom],
    ) -> Atom {
        let root = self.roots[first];
        let mut rows = place[1..].chunks(self.width).map(|row| row[..root.ty.rank()].to_vec());
        let origin = rows.next().expect("the origin comes first");
        let axes = izip!(extents, rows)
            .map(|(&extent, steps)| Axis { extent, steps: izip!(0.., steps).collect() });
        let view = Op::View { array: root.into(), view: View { origin, axes: axes.collect() } };
        if first + 1 == self.roots.len() {
            return builder.value(view);
        }
        let condition = builder.binary(BinaryOp::Eq, place[0], Atom::i64(first as i64));
        let then = builder.body([], |builder, _| builder.emit(view));
        let otherwise = builder
            .body([], |builder, _| vec![self.chosen_from(builder, first + 1, place, extents)]);
        builder.value(Op::Branch { condition, then, otherwise })
    }

    /// Has a body take numbers in place of its windows, after the rest of the state.
    fn take_numbers(&mut self, builder: &mut Builder, body: &mut Body, mask: &[bool]) {
        let index = body.params.split_off(mask.len());
        let (windows, mut params): (Vec<Var>, Vec<Var>) = (chosen(&body.params, mask), Vec::new());
        params.extend(body.params.iter().filter(|param| !windows.contains(param)));
        builder.begin();
        for window in windows {
            let length = self.place_length(window.ty);
            let numbers = builder.fresh_all(vec![Type::I64; length + window.ty.rank()]);
            let array = self.array(builder, window.ty, &mut &atoms(&numbers)[..]);
            bind(builder, &[window], &[array]);
            self.places.insert(window, atoms(&numbers[..length]));
            params.extend(numbers);
        }
        body.stmts.splice(..0, builder.end(Vec::new(), Vec::new()).stmts);
        body.params = [params, index].concat();
    }

    /// Has the body compute the place of each step.
    fn trace(&mut self, builder: &mut Builder, body: &mut Body) {
        builder.begin();
        for mut stmt in std::mem::take(&mut body.stmts) {
            let traced =
                stmt.results.iter().positions(|result| self.steps.contains(result)).collect_vec();
            if let (Op::Branch { then, otherwise, .. }, [_, ..]) = (&mut stmt.op, &traced[..]) {
                for arm in [then, otherwise] {
                    self.trace(builder, arm);
                    let places = traced
                        .iter()
                        .flat_map(|&position| self.place(arm.results[position]))
                        .collect_vec();
                    arm.results.extend(places);
                }
                for result in traced.iter().map(|&position| stmt.results[position]).collect_vec() {
                    let place = builder.fresh_all(vec![Type::I64; self.place_length(result.ty)]);
                    self.places.insert(result, atoms(&place));
                    stmt.results.extend(place);
                }
            } else if !traced.is_empty() {
                let mut place = self.moved(builder, &stmt.op);
                place[1] = builder.guarded(place[1], &stmt.after);
                self.places.insert(stmt.results[0], place);
            }
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    }

    fn moved(&self, builder: &mut Builder, op: &Op) -> Vec<Atom> {
        let (Op::Copy(array) | Op::Index { array, .. } | Op::View { array, .. }) = op else {
            unreachable!("a step is a copy, a part or a view")
        };
        let place = self.place(*array);
        let rows = place[1..].chunks(self.width).collect_vec();
        let mut walk = |from: &[Atom], moves: Vec<(u8, Atom)>| {
            moves.into_iter().fold(from.to_vec(), |at, (axis, count)| {
                let along = |(at, &step)| {
                    let distance = builder.mul(count, step);
                    builder.add(at, distance)
                };
                izip!(at, rows[1 + usize::from(axis)]).map(along).collect()
            })
        };
        let numbered = |indices: &[Atom]| izip!(0.., indices.iter().copied()).collect();
        let (origin, steps) = match op {
            Op::Index { indices, .. } => {
                (walk(rows[0], numbered(indices)), rows[1 + indices.len()..].concat())
            }
            Op::View { view, .. } => {
                let nowhere = vec![Atom::i64(0); self.width];
                let origin = walk(rows[0], numbered(&view.origin));
                (
                    origin,
                    view.axes.iter().flat_map(|axis| walk(&nowhere, axis.steps.clone())).collect(),
                )
            }
            _ => return place,
        };
        [&place[..1], &origin, &steps].concat()
    }
}
