//! Functions and calls. Recursion is followed while its course is certain, and then widened.

use super::value::{Delayed, Scalar, Shared, Value};
use super::{Failure, Interpreter, Outcome, Scope};
use crate::heh::hir::{BindingId, Expr, ExprId};

/// How many calls of one function are followed inside one another, before it's widened.
const MAX_UNROLLED: usize = 24;
const MAX_DEPTH: usize = 100;
/// How often a guess is improved before it's given up.
pub(super) const MAX_ROUNDS: usize = 6;
/// How many arguments are remembered for a parameter.
const MAX_REMEMBERED: usize = 8;

/// A call that a trial is inside.
pub(super) struct Activation {
    code: Shared<Delayed>,
    arguments: Vec<Value>,
    doubts: usize,
    /// Present if it stands for every call with such arguments.
    guess: Option<Guess>,
}

#[derive(Default)]
struct Guess {
    /// What those calls are taken to give, so far.
    result: Option<Value>,
    is_used: bool,
}

impl Interpreter<'_> {
    /// The survey binds its parameters to the values `given`, if there are any.
    pub(super) fn lambda(
        &mut self,
        id: ExprId,
        own: Option<BindingId>,
        given: &[Value],
        scope: &mut Scope,
    ) -> Value {
        let Expr::Lambda(lambda) = &self.hir[id] else { return Value::unknown() };
        let code = Delayed::new(id, &lambda.captures, scope, own);
        let value = Value::from(Scalar::closure(Shared::new(code), Vec::new()));
        if !self.is_trial {
            self.found.exprs.insert(id, value.clone());
            scope.extend(own.map(|own| (own, value.clone())));
            let argument = given.first().map(|argument| argument.clone().called(lambda.parameter));
            let argument = argument.unwrap_or_else(|| Value::parameter(lambda.parameter));
            self.bind(scope, lambda.parameter, argument);
            match given {
                [_, rest @ ..] if !rest.is_empty() => {
                    _ = self.lambda(lambda.body, None, rest, scope)
                }
                _ => _ = self.expr(lambda.body, scope),
            }
        }
        value
    }

    /// A lambda that is given all its arguments where it stands has no other caller, so the survey
    /// needs no trial. Otherwise nested ones would each be tried once for every one around them.
    pub(super) fn application(
        &mut self,
        function: ExprId,
        arguments: &[ExprId],
        scope: &mut Scope,
    ) -> Outcome {
        let (parameters, body) = self.hir.uncurried(function);
        if !self.is_trial && parameters.len() == arguments.len() {
            let arguments = self.all(arguments, scope)?;
            self.lambda(function, None, &arguments, scope);
            return Ok(self.found.exprs[body].clone());
        }
        let (function, arguments) = (self.expr(function, scope)?, self.all(arguments, scope)?);
        self.trial(|this| this.apply(function, arguments))
    }

    /// Only in a trial.
    pub(super) fn apply(&mut self, mut function: Value, arguments: Vec<Value>) -> Outcome {
        let mut arguments = arguments.into_iter();
        while arguments.len() > 0 {
            let Some(closure) = self.function(&function, "what is called")? else {
                return Ok(Value::unknown());
            };
            let arity = self.hir.uncurried(closure.code.expr).0.len();
            let given: Vec<_> =
                closure.arguments.iter().cloned().chain(&mut arguments).take(arity).collect();
            function = match given.len() < arity {
                true => Scalar::closure(closure.code.clone(), given).into(),
                false => self.call(&closure.code, given)?,
            };
        }
        Ok(function)
    }

    fn call(&mut self, code: &Shared<Delayed>, arguments: Vec<Value>) -> Outcome {
        if self.activations.len() == MAX_DEPTH || self.is_exhausted() {
            return Ok(Value::unknown());
        }
        let (doubts, is_short) = (self.doubts, self.is_short_of_steps());
        let mut earlier = self.activations.iter_mut().rev().filter(|it| it.code == *code);
        let Some(last) = earlier.next() else {
            self.remember(code.expr, &arguments);
            return self.activate(code, arguments, None).0;
        };
        if last.guess.is_none()
            && last.doubts == doubts
            && !is_short
            && earlier.count() < MAX_UNROLLED
        {
            return self.activate(code, arguments, None).0;
        }
        let widened: Vec<_> =
            last.arguments.iter().zip(&arguments).map(|(a, b)| a.join(b, true)).collect();
        match &mut last.guess {
            Some(guess) if widened == last.arguments => {
                guess.is_used = true;
                guess.result.clone().ok_or(Failure::Silent)
            }
            _ => self.settle(code, &widened),
        }
    }

    /// What every call with such arguments gives: the least guess that bears itself out.
    fn settle(&mut self, code: &Shared<Delayed>, arguments: &[Value]) -> Outcome {
        let mut result = None::<Value>;
        for _ in 0..MAX_ROUNDS {
            let guess = Guess { result: result.clone(), is_used: false };
            let (outcome, guess) = self.activate(code, arguments.to_vec(), Some(guess));
            let Some(found) = outcome.as_ref().ok().filter(|_| guess.is_some_and(|it| it.is_used))
            else {
                return outcome;
            };
            let next =
                result.as_ref().map_or_else(|| found.clone(), |result| result.join(found, true));
            if result.as_ref() == Some(&next) {
                return Ok(next);
            }
            result = Some(next);
        }
        Ok(Value::unknown())
    }

    fn activate(
        &mut self,
        code: &Shared<Delayed>,
        arguments: Vec<Value>,
        guess: Option<Guess>,
    ) -> (Outcome, Option<Guess>) {
        let (parameters, body) = self.hir.uncurried(code.expr);
        let mut scope = code.scope();
        scope.extend(code.own.map(|own| (own, Scalar::closure(code.clone(), Vec::new()).into())));
        scope.extend(parameters.into_iter().zip(arguments.iter().cloned()));
        self.activations.push(Activation {
            code: code.clone(),
            arguments,
            doubts: self.doubts,
            guess,
        });
        let outcome = self.expr(body, &mut scope);
        (outcome, self.activations.pop().and_then(|activation| activation.guess))
    }

    fn remember(&mut self, lambda: ExprId, arguments: &[Value]) {
        for (parameter, argument) in self.hir.uncurried(lambda).0.into_iter().zip(arguments) {
            let known = self.found.arguments.entry(parameter).or_default();
            let is_new = |it: &Value| it.shape != argument.shape;
            if known.len() < MAX_REMEMBERED && argument.axes().is_some() && known.iter().all(is_new)
            {
                known.push(argument.clone());
            }
        }
    }
}

impl Delayed {
    /// A name that is still being defined isn't in scope yet, and so may be anything.
    pub(super) fn new(
        expr: ExprId,
        captures: &[BindingId],
        scope: &Scope,
        own: Option<BindingId>,
    ) -> Self {
        let captured = captures.iter().filter_map(|name| Some((*name, scope.get(name)?.clone())));
        Self { expr, captured: captured.collect(), own }
    }

    pub(super) fn scope(&self) -> Scope {
        self.captured.iter().cloned().collect()
    }
}
