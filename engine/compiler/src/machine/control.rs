//! Choices and counted loops, for whatever wraps a builder and whatever is made of values.

use super::{Builder, Op, Value};

/// The first index, and the one after the last.
pub type Range = (Value, Value);

/// How often a loop of unknown length is taken to go round.
pub const GUESSED_ROUNDS: f32 = 48.0;

/// What can be passed from block to block.
pub trait Carried: Clone {
    fn push_values(&self, values: &mut Vec<Value>);

    /// One of the same kind, made of the next values.
    fn rebuilt(&self, values: &mut impl Iterator<Item = Value>) -> Self;

    fn flatten(items: &[Self]) -> Vec<Value> {
        let mut values = Vec::new();
        items.iter().for_each(|item| item.push_values(&mut values));
        values
    }

    /// Undoes `flatten`, for items of the same kinds as `models`.
    fn rebuild(models: &[Self], values: impl IntoIterator<Item = Value>) -> Vec<Self> {
        let mut values = values.into_iter();
        models.iter().map(|model| model.rebuilt(&mut values)).collect()
    }
}

impl Carried for Value {
    fn push_values(&self, values: &mut Vec<Value>) {
        values.push(*self);
    }

    fn rebuilt(&self, values: &mut impl Iterator<Item = Value>) -> Value {
        values.next().expect("there is a value for each")
    }
}

pub trait Control: Sized {
    fn builder(&mut self) -> &mut Builder;

    /// Emits code that runs this many times as often as the code around it.
    fn weighted<T>(&mut self, factor: f32, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.builder().frequency;
        self.builder().frequency = (outer * factor).min(1e30);
        let result = emit(self);
        self.builder().frequency = outer;
        result
    }

    /// What `arm` gives when it's told whether `condition` holds.
    fn choose<T: Carried>(
        &mut self,
        condition: Value,
        arm: impl FnMut(&mut Self, bool) -> Vec<T>,
    ) -> Vec<T> {
        self.choose_in_share(condition, 0.5, arm)
    }

    /// Likewise, for a condition that seldom changes.
    fn foreseen<T: Carried>(
        &mut self,
        condition: Value,
        arm: impl FnMut(&mut Self, bool) -> Vec<T>,
    ) -> Vec<T> {
        self.choose_in_share(condition, 0.7, arm)
    }

    /// What `usually` gives if `condition` holds, and otherwise what `rarely` does, out of the way.
    fn either<T: Carried>(
        &mut self,
        condition: Value,
        mut usually: impl FnMut(&mut Self) -> Vec<T>,
        mut rarely: impl FnMut(&mut Self) -> Vec<T>,
    ) -> Vec<T> {
        match condition.known() {
            Some(0) => rarely(self),
            Some(_) => usually(self),
            None => {
                self.choose_in_share(
                    condition,
                    1.0,
                    |it, holds| if holds { usually(it) } else { rarely(it) },
                )
            }
        }
    }

    fn choose_in_share<T: Carried>(
        &mut self,
        condition: Value,
        share: f32,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<T>,
    ) -> Vec<T> {
        let b = self.builder();
        let [yes, no, join] = [(); 3].map(|()| b.block());
        b.fork(condition, (yes, &[]), (no, &[]));
        let [_, results] = [(yes, true), (no, false)].map(|(block, holds)| {
            self.weighted(if holds { share } else { 1.0 - share }, |this| {
                this.builder().switch_to(block);
                let results = arm(this, holds);
                this.builder().jump(join, &T::flatten(&results));
                results
            })
        });
        self.builder().add_params(join, T::flatten(&results).iter().map(|value| value.ty));
        T::rebuild(&results, self.builder().switch_to(join))
    }

    /// What `arm` gives if `condition` holds, as it does in this share of the runs, and else `usual`.
    fn when<T: Carried>(
        &mut self,
        (condition, share): (Value, f32),
        usual: &[T],
        arm: impl FnOnce(&mut Self) -> Vec<T>,
    ) -> Vec<T> {
        if condition.known() == Some(0) {
            return usual.to_vec();
        }
        let (b, values) = (self.builder(), T::flatten(usual));
        let (block, join) = (b.block(), b.block_like(&values));
        b.fork(condition, (block, &[]), (join, &values));
        self.weighted(share, |this| {
            this.builder().switch_to(block);
            let results = arm(this);
            this.builder().jump(join, &T::flatten(&results));
        });
        T::rebuild(usual, self.builder().switch_to(join))
    }

    /// `usual` if `condition` holds, and otherwise what `rarely` gives, out of the way.
    fn unless<T: Carried>(
        &mut self,
        condition: Value,
        usual: &[T],
        rarely: impl FnOnce(&mut Self) -> Vec<T>,
    ) -> Vec<T> {
        let fails = self.builder().not(condition);
        self.when((fails, 0.0), usual, rarely)
    }

    /// Threads a state through `step` for each index of a range.
    fn repeat<T: Carried>(
        &mut self,
        range: Range,
        state: Vec<T>,
        step: impl FnOnce(&mut Self, Value, Vec<T>) -> Vec<T>,
    ) -> Vec<T> {
        let rounds = self.builder().length(range).map_or(GUESSED_ROUNDS, |it| it.max(1) as f32);
        self.repeat_about(rounds, range, state, step)
    }

    fn repeat_about<T: Carried>(
        &mut self,
        rounds: f32,
        (start, end): Range,
        state: Vec<T>,
        step: impl FnOnce(&mut Self, Value, Vec<T>) -> Vec<T>,
    ) -> Vec<T> {
        let (b, first) = (self.builder(), [vec![start], T::flatten(&state)].concat());
        let (body, exit) = (b.block_like(&first), b.block_like(&first[1..]));
        let go_on = |b: &mut Builder, values: &[Value]| {
            let more = b.binary(Op::Lt, values[0], end);
            b.fork(more, (body, values), (exit, &values[1..]));
        };
        go_on(b, &first);
        self.weighted(rounds, |this| {
            let params = this.builder().switch_to(body);
            let stepped = step(this, params[0], T::rebuild(&state, params[1..].iter().copied()));
            let next = this.builder().with(Op::Add, params[0], 1);
            go_on(this.builder(), &[vec![next], T::flatten(&stepped)].concat());
        });
        T::rebuild(&state, self.builder().switch_to(exit))
    }

    fn for_each_index(&mut self, range: Range, step: impl FnOnce(&mut Self, Value)) {
        self.repeat(range, Vec::<Value>::new(), |this, index, nothing| {
            step(this, index);
            nothing
        });
    }
}

impl Control for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }
}

impl Builder {
    /// How many indices a range has, if that's known.
    pub fn length(&self, (start, end): Range) -> Option<i64> {
        end.known()?.checked_sub(start.known()?)
    }
}
