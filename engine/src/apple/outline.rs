//! Keeps inlining from growing exponentially. The first calls of some code are inlined; after that
//! it becomes an IR function, once for each closure and layout of its arguments.

use analysis::apple::hir::ExprId;
use compiler::ir::{Atom, Body, FunctionId, Substitution, Type, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::random::Stream;
use super::scope::{Closed, Entry, ScopeId};
use super::{Data, Env, Lazy, Lowerer, Result, Value};
use crate::request::Layout;

/// How often one piece of code is inlined. Inlined, it sees constant lengths and lazy arguments.
const MAX_INLININGS: usize = 32;
/// The steps that lowering may take, beyond ten for each expression.
const SPARE_STEPS: usize = 2_000_000;

pub(super) struct Outlines {
    steps_left: usize,
    inlinings: FxHashMap<ExprId, usize>,
    functions: FxHashMap<(ExprId, Env, Vec<Parameter>), Outlined>,
    /// The functions that can fail.
    pub fallible: FxHashSet<FunctionId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Parameter {
    Passed(Layout),
    /// A function, which is compiled in.
    Fixed(Lazy),
}

#[derive(Clone)]
struct Outlined {
    id: FunctionId,
    /// Passed after the arguments.
    captured: Vec<Atom>,
    /// Whether a key for its random numbers is passed last.
    draws: bool,
    /// For each argument, whether every call needs it.
    is_strict: Vec<bool>,
    /// The body that it can't be called outside of, if it captures a displaced value.
    pinned_to: Option<ScopeId>,
    result: Data,
}

type Code<'c, 'a> = &'c dyn Fn(&mut Lowerer<'a>, &[Lazy]) -> Result<Value>;

impl Outlines {
    pub fn new(expressions: usize) -> Self {
        let steps_left = SPARE_STEPS + 10 * expressions;
        Self {
            steps_left,
            inlinings: FxHashMap::default(),
            functions: FxHashMap::default(),
            fallible: FxHashSet::default(),
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn step(&mut self) -> Result<()> {
        let left = self.outlines.steps_left.checked_sub(1);
        self.outlines.steps_left = left.ok_or_else(|| {
            self.refusal(format!(
                "this expands to more than {SPARE_STEPS} operations when its functions are applied"
            ))
        })?;
        Ok(())
    }

    /// Runs `code`, which is that of `expr` in `env`, in place or by a call.
    pub(super) fn shared(
        &mut self,
        expr: ExprId,
        env: Env,
        args: &[Lazy],
        code: Code<'_, 'a>,
    ) -> Result<Value> {
        let inlinings = self.outlines.inlinings.entry(expr).or_default();
        *inlinings += 1;
        // A mark holds its callers' variables, so it can't serve other callers.
        if *inlinings > MAX_INLININGS
            && self.marker.is_none()
            && let Some(result) = self.call_outlined(expr, env, args, code)?
        {
            return Ok(result.into());
        }
        code(self, args)
    }

    /// `None` if the result is a function, or if an argument could fail without being needed.
    fn call_outlined(
        &mut self,
        expr: ExprId,
        env: Env,
        args: &[Lazy],
        code: Code<'_, 'a>,
    ) -> Result<Option<Data>> {
        let tried = args.iter().map(|&arg| self.try_out(arg)).collect::<Result<Vec<_>>>()?;
        let parameter = |(&arg, (data, _)): (&Lazy, &(Option<Data>, Closed))| match data {
            Some(data) => Parameter::Passed(data.layout.clone()),
            None => Parameter::Fixed(arg),
        };
        let key = (expr, env, args.iter().zip(&tried).map(parameter).collect::<Vec<_>>());
        let anchor = self.scopes.top().anchor;
        let is_visible = |level: usize| level <= anchor && !self.scopes.open[level].hidden;
        let in_reach = |function: &&Outlined| {
            function.pinned_to.is_none_or(|scope| self.scopes.level(scope).is_some_and(is_visible))
        };
        let function = match self.outlines.functions.get(&key).filter(in_reach) {
            Some(function) => function.clone(),
            None => {
                let Some(function) = self.outline(args, &tried, code)? else {
                    self.outlines.inlinings.remove(&expr);
                    return Ok(None);
                };
                self.outlines.functions.insert(key, function.clone());
                function
            }
        };
        let is_safe = |((data, closed), &strict): (&(Option<Data>, Closed), &bool)| {
            strict || data.is_none() || !closed.effects.can_fail
        };
        Ok(tried
            .iter()
            .zip(&function.is_strict)
            .all(is_safe)
            .then(|| self.emit_call(&function, tried)))
    }

    /// Lowers an argument into statements that may yet be thrown away.
    pub(super) fn try_out(&mut self, arg: Lazy) -> Result<(Option<Data>, Closed)> {
        self.open(Entry::Uncertain);
        let value = self.force(arg)?;
        Ok((if let Value::Data(data) = value { Some(data) } else { None }, self.close()))
    }

    fn outline(
        &mut self,
        args: &[Lazy],
        tried: &[(Option<Data>, Closed)],
        code: Code<'_, 'a>,
    ) -> Result<Option<Outlined>> {
        self.open(Entry::Uncertain);
        let mut params = Vec::new();
        let mut inside = args.to_vec();
        for (arg, data) in
            inside.iter_mut().zip(tried).filter_map(|(arg, (data, _))| Some((arg, data.as_ref()?)))
        {
            let param = self.parameter_like(data, &mut params);
            let param = self.with_extents_read(param, |_, _, _| false);
            *arg = self.ready(param.into());
            self.thunks[*arg].is_watched = true;
        }
        // Each call draws anew, but a thunk, which has no arguments, keeps its numbers.
        let key = self.b.fresh(Type::I64);
        let stream = if args.is_empty() { self.context.stream.clone() } else { Stream::keyed(key) };
        let outer = std::mem::replace(&mut self.context.stream, stream);
        let caller = std::mem::take(&mut self.context.caller);
        let value = code(self, &inside);
        (self.context.stream, self.context.caller) = (outer, caller);
        let Closed { stmts, effects, is_pinned, demanded, .. } = self.close();
        let Value::Data(result) = value? else { return Ok(None) };

        let draws = self.drawn_from.contains(&key);
        let mut body = Body { params, stmts, results: result.atoms() };
        self.sink(&mut body);
        let captured: Vec<Var> = body.free_vars().into_iter().filter(|&var| var != key).collect();
        body.params.extend(captured.iter().copied().chain(draws.then_some(key)));
        let anchor = self.scopes.top().anchor;
        let id = self.define_function(&body);
        self.outlines.fallible.extend(effects.can_fail.then_some(id));
        Ok(Some(Outlined {
            id,
            captured: captured.into_iter().map(Atom::Var).collect(),
            draws,
            is_strict: inside.iter().map(|arg| demanded.contains(arg)).collect(),
            pinned_to: is_pinned.then(|| self.scopes.open[anchor].id),
            result,
        }))
    }

    /// Each variable is bound once in a program, so the captured ones get new names.
    fn define_function(&mut self, body: &Body) -> FunctionId {
        let id = self.b.declare("shared");
        let copy = self.b.body(body.params.iter().map(|param| param.ty), |b, params| {
            let mut substitution: Substitution =
                body.params.iter().copied().zip(params.iter().copied()).collect();
            b.inline_with(body, &mut substitution)
        });
        self.b.define(id, copy);
        id
    }

    fn emit_call(&mut self, function: &Outlined, tried: Vec<(Option<Data>, Closed)>) -> Data {
        let (top, anchor) = (self.scopes.top_level(), self.scopes.top().anchor);
        let mut atoms = Vec::new();
        for ((data, closed), &strict) in tried.into_iter().zip(&function.is_strict) {
            let Some(data) = data else { continue };
            atoms.extend(data.atoms());
            self.scopes.open[anchor]
                .demanded
                .extend(closed.demanded.into_iter().filter(|_| strict));
            self.place(closed.stmts, closed.effects, top);
        }
        atoms.extend(&function.captured);
        atoms.extend(function.draws.then(|| self.stream_key()));
        self.scopes.top().effects.can_fail |= self.outlines.fallible.contains(&function.id);
        if let Some(level) = function.pinned_to.and_then(|scope| self.scopes.level(scope)) {
            self.scopes.note_displaced(level);
        }
        let types = function.result.leaves.iter().map(|leaf| leaf.atom.ty()).collect();
        let results = self.b.call(function.id, atoms, types);
        self.with_extents_read(function.result.with_atoms(results), |_, _, extent| {
            extent.as_const().is_some()
        })
    }
}
