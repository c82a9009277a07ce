//! `reduce` and `filter`, which only trials look at.

use super::calls::MAX_ROUNDS;
use super::number::Number;
use super::value::{Scalar, Value};
use super::{Interpreter, Outcome};
use crate::heh::Ordinal;

impl Interpreter<'_> {
    pub(super) fn reduce(&mut self, function: &Value, start: &Value, array: &Value) -> Outcome {
        self.function(function, "the first argument of `reduce`")?;
        self.note(array.name(), |usage| usage.is_array = true);
        if array.is_surely_infinite() && array.surely_has_elements() {
            return self.fail(
                "infinite-array",
                format!("`reduce` would never end on {}", self.described(array)),
            );
        }
        self.force(array)?;
        let step = |this: &mut Self, state: Value, element: &Scalar| {
            this.apply(function.clone(), vec![state, element.clone().into()])
        };
        if let Some(items) = array.items() {
            return items.iter().try_fold(start.clone(), |state, item| step(self, state, item));
        }
        let mut state = match array.surely_has_elements() {
            true => step(self, start.clone(), &array.element)?,
            false => start.clone(),
        };
        for _ in 0..MAX_ROUNDS {
            let next = self.doubting(|this| step(this, state.clone(), &array.element));
            match next.map(|next| state.join(&next, true)) {
                Ok(next) if next != state => state = next,
                _ => return Ok(state),
            }
        }
        Ok(Value::unknown())
    }

    pub(super) fn filter(&mut self, predicate: &Value, vector: &Value) -> Outcome {
        self.function(predicate, "the first argument of `filter`")?;
        self.note_rank(vector, 1);
        let length = match vector.axes() {
            None => Number::ANY,
            Some([length]) => length.clone(),
            Some(_) => {
                return self.fail(
                    "wrong-rank",
                    format!("`filter` needs a vector, but was given {}", self.described(vector)),
                );
            }
        };
        if let Some(items) = vector.items() {
            return self.sift(predicate, items);
        }
        let verdict = self.doubting(|this| this.verdict(predicate, &vector.element));
        if length.is_finite() && vector.surely_has_elements() {
            self.force(vector)?;
            verdict?;
        }
        // Each full stretch is taken to keep infinitely many.
        let kept = Number::between(length.low.split().0, length.below);
        Ok(Value {
            is_lazy: vector.is_surely_infinite(),
            ..Value::array(vec![kept], vector.element.clone())
        })
    }

    fn sift(&mut self, predicate: &Value, items: &[Scalar]) -> Outcome {
        let (mut possible, mut certain) = (Vec::new(), 0);
        for item in items {
            let verdict = self.verdict(predicate, item)?;
            possible.extend((verdict != Some(false)).then(|| item.clone()));
            certain += usize::from(verdict == Some(true));
        }
        let length = Number::between(certain.into(), Some(Ordinal::from(possible.len() + 1)));
        let is_exact = certain == possible.len();
        let kept = Value::of_items(vec![length.clone()], possible);
        Ok(if is_exact { kept } else { Value::array(vec![length], kept.element) })
    }

    fn verdict(&mut self, predicate: &Value, element: &Scalar) -> Outcome<Option<bool>> {
        let verdict = self.apply(predicate.clone(), vec![element.clone().into()])?;
        self.boolean(&verdict, "the verdict of a filter's function")
    }
}
