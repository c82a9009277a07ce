//! Scans, restated for reverse mode.

use itertools::{Itertools, izip};

use super::folds::{Field, Fold, fields, update_all};
use super::normalise::Normaliser;
use super::{read_all, reader};
use crate::differentiate::reverse::vjp;
use crate::differentiate::{chosen, products, slopes, types};
use crate::ir::{Atom, Axis, BinaryOp, Builder, Op, Order, Scalar, Type, View};

impl Normaliser<'_> {
    /// Each state is one step from the one before, which the scan has stored. So the steps are
    /// differentiated as a map, with seeds that a scan from the other end gathers.
    pub fn scan(&mut self, op: &Op, varying: &[bool]) -> Vec<Atom> {
        let fold = Fold::new(op);
        if !fold.is_simple() {
            return self.scan_in_sequence(fold);
        }
        let items = self.elements(fold.extent, fold.element);
        let element = reader(self.builder(), &items);
        let fold = Fold { element: &element, ..fold };
        let states = fold.emit(self.builder(), true);
        if !varying.contains(&true) {
            return states;
        }
        if products::is_product(op) {
            return self.running_product(fold, items[0], states);
        }
        let fixed = self.without_slope(&[fold.start, &states].concat());
        let (start, earlier) = fixed.split_at(fold.start.len());
        let shapes = chosen(&vec![Vec::new(); varying.len()], varying);
        let steps = self.builder().build(fold.extent, shapes, |builder, index| {
            let mut args = earlier_state(builder, start, earlier, index);
            args.extend(read_all(builder, &items, &[index]));
            chosen(&builder.inline(fold.combine, &args), varying)
        });
        let values = chosen(&states, varying);
        let backward =
            self.nest(types(&values), |this, seeds| this.gathered(fold, &states, varying, seeds));
        let at = [chosen(fold.start, varying), steps].concat();
        self.steer_some(states, varying, &at, backward)
    }

    /// The adjoint of a state may overflow where that of no factor does, as when an earlier one is zero.
    fn running_product(&mut self, fold: Fold<'_>, items: Atom, states: Vec<Atom>) -> Vec<Atom> {
        let (start, extent) = (fold.start[0], fold.extent);
        let backward = self.nest(types(&states), |this, seeds| {
            let whole = this.gathered(fold, &states, &[true], seeds);
            let builder = this.builder();
            let plain = builder.build(extent, vec![Vec::new()], |builder, index| {
                let before = earlier_state(builder, fold.start, &states, index)[0];
                let adjoint = builder.index(whole[1], &[index]);
                vec![builder.mul(adjoint, before)]
            });
            let plain = products::factors(builder, whole[0], plain[0]);
            let shares = products::unless_overflowed(builder, plain, |builder| {
                let factors = products::factors(builder, start, items);
                let seeds =
                    products::factors(builder, Scalar::zero(start.ty().prim()).into(), seeds[0]);
                products::running_adjoints(builder, factors, seeds)
            });
            vec![
                builder.index(shares, &[Atom::i64(0)]),
                products::after_the_start(builder, shares, extent),
            ]
        });
        self.steer_some(states, &[true], &[start, items], backward)
    }

    /// The adjoints of a scan's start, and then the whole adjoints of its states.
    fn gathered(
        &mut self,
        fold: Fold<'_>,
        states: &[Atom],
        varying: &[bool],
        seeds: &[Atom],
    ) -> Vec<Atom> {
        let zeros = seeds.iter().map(|seed| Scalar::zero(seed.ty().prim()).into()).collect_vec();
        let last = self.builder().sub(fold.extent, Atom::i64(1));
        let is_sum = fields(fold.element, fold.combine, varying)
            .is_some_and(|fields| fields.iter().all(|&field| field == Field::Sum));
        let element = self.builder().body([Type::I64], |builder, done| {
            let index = builder.sub(last, done[0]);
            read_all(builder, seeds, &[index])
                .into_iter()
                .chain((!is_sum).then_some(index))
                .collect()
        });
        let combine =
            self.nest([types(&zeros), element.result_types()].concat(), |this, params| {
                let (later, own) = params.split_at(zeros.len());
                let carried = match own.get(zeros.len()) {
                    None => later.to_vec(),
                    Some(&index) => {
                        let has_next = this.builder().binary(BinaryOp::Lt, index, last);
                        let pulled = |this: &mut Self| {
                            let state = read_all(this.builder(), states, &[index]);
                            let next = this.builder().add(index, Atom::i64(1));
                            this.pulled_back(fold, &state, next, varying, later)
                        };
                        this.choose(has_next, pulled, |_| zeros.clone())
                    }
                };
                izip!(carried, own).map(|(a, &b)| slopes::sum(this.builder(), a, b)).collect()
            });
        let order = if is_sum { Order::Associative } else { Order::Sequential };
        let scan = Op::Scan { extent: fold.extent, element, start: zeros.clone(), combine, order };
        let reversed = self.builder().emit(scan);

        let has_first = self.builder().binary(BinaryOp::Lt, Atom::i64(0), fold.extent);
        let pulled = |this: &mut Self| {
            let first = read_all(this.builder(), &reversed, &[last]);
            this.pulled_back(fold, fold.start, Atom::i64(0), varying, &first)
        };
        let mut adjoints = self.choose(has_first, pulled, |_| zeros.clone());
        let view = View {
            origin: vec![last],
            axes: vec![Axis { extent: fold.extent, steps: vec![(0, Atom::i64(-1))] }],
        };
        adjoints.extend(
            reversed
                .iter()
                .map(|&array| self.builder().value(Op::View { array, view: view.clone() })),
        );
        adjoints
    }

    /// The adjoints of the varying fields of `state`, given those of the state after the element at `index`.
    fn pulled_back(
        &mut self,
        fold: Fold<'_>,
        state: &[Atom],
        index: Atom,
        varying: &[bool],
        seeds: &[Atom],
    ) -> Vec<Atom> {
        let item = self.builder().inline(fold.element, &[index]);
        let step = self.builder().body(types(seeds), |builder, params| {
            let mut params = params.iter().copied();
            let state = izip!(state, varying)
                .map(|(&fixed, &varies)| varies.then(|| params.next()).flatten().unwrap_or(fixed));
            chosen(&builder.inline(fold.combine, &state.chain(item).collect_vec()), varying)
        });
        match vjp(self.pass, &step, &chosen(state, varying), seeds) {
            Some(results) => results[seeds.len()..].to_vec(),
            // The pass has failed, and nothing will run.
            None => seeds.to_vec(),
        }
    }

    fn scan_in_sequence(&mut self, fold: Fold<'_>) -> Vec<Atom> {
        let mut start = fold.start.to_vec();
        for &part in fold.start {
            let shape = [vec![fold.extent], self.builder().shape(part)].concat();
            start.push(self.builder().zeros(part.ty().prim(), &shape));
        }
        let mut results = self.repeat(fold.extent, &start, |this, state, index| {
            let (state, outputs) = state.split_at(fold.start.len());
            let next = this.step(fold, state, index);
            let outputs = update_all(this.builder(), outputs, &[index], &next);
            [next, outputs].concat()
        });
        results.split_off(fold.start.len())
    }
}

/// The state that the element at `index` meets.
fn earlier_state(builder: &mut Builder, start: &[Atom], states: &[Atom], index: Atom) -> Vec<Atom> {
    let is_first = builder.binary(BinaryOp::Eq, index, Atom::i64(0));
    let before = builder.sub(index, Atom::i64(1));
    let before = builder.binary(BinaryOp::Max, before, Atom::i64(0));
    let stored = read_all(builder, states, &[before]);
    izip!(start, stored).map(|(&a, b)| builder.select(is_first, a, b)).collect()
}
