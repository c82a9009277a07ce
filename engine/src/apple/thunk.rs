//! Lazy values: `←` bindings and arguments. Each is lowered when it is first needed.
//!
//! One that can't fail is put where it was bound, outside any loop or branch that needed it, and
//! shared from then on; [`sink`](super::sink) takes it back into a branch that is its only user.
//! One that can fail is *displaced*: it moves outwards only as far as it is certain to be needed.

use analysis::apple::hir::{Expr, ExprId};
use analysis::with_stack;
use compiler::ir::{Atom, Body, Op};
use la_arena::Idx;
use syntax::parser::NESTING_LIMIT;

use super::scope::{Closed, Entry, ScopeId};
use super::{Context, Data, Env, Lowerer, Result, Value};

pub(super) type Lazy = Idx<Thunk>;

pub(super) struct Thunk {
    /// `None` for a value that was given.
    source: Option<(Source, Context)>,
    /// Where it was bound.
    home: ScopeId,
    /// Good for as long as that body is in scope.
    cached: Option<(ScopeId, Value)>,
    /// Whether an outlined function wants to know if it is always needed.
    pub is_watched: bool,
}

#[derive(Clone, Copy)]
enum Source {
    Expr(ExprId, Env),
    /// A function and its argument.
    Call(Lazy, Lazy),
    /// A tuple, and one of its fields.
    Field(Lazy, usize),
}

impl Lowerer<'_> {
    pub(super) fn suspend(&mut self, expr: ExprId, env: Env) -> Lazy {
        self.thunk(Source::Expr(expr, env))
    }

    pub(super) fn suspend_call(&mut self, function: Lazy, arg: Lazy) -> Lazy {
        self.thunk(Source::Call(function, arg))
    }

    pub(super) fn suspend_field(&mut self, tuple: Lazy, index: usize) -> Lazy {
        self.thunk(Source::Field(tuple, index))
    }

    /// An expression that counts as bound where `model` was.
    pub(super) fn suspend_like(&mut self, model: Lazy, expr: ExprId, env: Env) -> Lazy {
        let Thunk { source, home, .. } = &self.thunks[model];
        let source = source.clone().map(|(_, context)| (Source::Expr(expr, env), context));
        self.thunks.alloc(Thunk { source, home: *home, cached: None, is_watched: false })
    }

    fn thunk(&mut self, source: Source) -> Lazy {
        let mut context = self.context.clone();
        // An expression has a place of its own to draw from.
        if !matches!(source, Source::Expr(..)) {
            context.stream = self.context.stream.split();
        }
        let home = self.scopes.top().id;
        self.thunks.alloc(Thunk {
            source: Some((source, context)),
            home,
            cached: None,
            is_watched: false,
        })
    }

    pub(super) fn ready(&mut self, value: Value) -> Lazy {
        let home = self.scopes.top().id;
        self.thunks.alloc(Thunk {
            source: None,
            home,
            cached: Some((home, value)),
            is_watched: false,
        })
    }

    /// An arm's own expression has no other user, so it counts as bound inside the arm, and needn't be
    /// sunk there later. Far down, it stays outside, so that a long chain of calls isn't refused.
    pub(super) fn rebind_arm(&mut self, arm: Lazy, conditional: ExprId) {
        if let Some((Source::Expr(expr, _), _)) = self.thunks[arm].source
            && let Expr::If { then, otherwise, .. } = *self.hir.expr(conditional)
            && [then, otherwise].contains(&expr)
            && self.scopes.top_level() < NESTING_LIMIT / 2
        {
            self.thunks[arm].home = self.scopes.top().id;
        }
    }

    pub(super) fn force_data(&mut self, lazy: Lazy) -> Result<Data> {
        let value = self.force(lazy)?;
        self.data(value)
    }

    /// Its value, if that is data which has been computed and is in scope.
    pub(super) fn computed(&mut self, lazy: Lazy) -> Option<Data> {
        let thunk = &self.thunks[lazy];
        let (scope, Value::Data(data)) = thunk.cached.clone()? else { return None };
        let (level, home) = (self.scopes.level(scope)?, self.scopes.level(thunk.home)?);
        if level != home {
            if self.scopes.open[level].hidden {
                return None;
            }
            self.scopes.note_displaced(level);
        }
        Some(data)
    }

    pub(super) fn force(&mut self, lazy: Lazy) -> Result<Value> {
        let anchor = self.scopes.top().anchor;
        let thunk = &self.thunks[lazy];
        if thunk.is_watched {
            self.scopes.open[anchor].demanded.push(lazy);
        }
        let home = self.scopes.level(thunk.home).expect("no thunk outlives the body that bound it");
        if let Some((scope, value)) = &thunk.cached
            && let Some(level) = self.scopes.level(*scope)
            && (level == home || !self.scopes.open[level].hidden)
        {
            if level != home {
                self.scopes.note_displaced(level);
            }
            return Ok(value.clone());
        }
        let (level, value) = match home == self.scopes.top_level() {
            true => (home, self.resume(lazy)?),
            false => self.force_from_afar(lazy, home, anchor)?,
        };
        if level != home {
            self.scopes.note_displaced(level);
        }
        self.thunks[lazy].cached = Some((self.scopes.open[level].id, value.clone()));
        Ok(value)
    }

    /// Gives the level from which the value can be used.
    fn force_from_afar(
        &mut self,
        lazy: Lazy,
        home: usize,
        anchor: usize,
    ) -> Result<(usize, Value)> {
        let leaves_loop = match self.scopes.open[anchor].entry {
            Entry::Loop(extent) if anchor > home => Some(extent),
            _ => None,
        };
        // What is cached in the loop would pin this thunk there, to be computed on every turn.
        let was_hidden = self.scopes.open[anchor].hidden;
        self.scopes.open[anchor].hidden |= leaves_loop.is_some();
        self.open(if leaves_loop.is_some() { Entry::Uncertain } else { Entry::Certain });
        let value = self.resume(lazy)?;
        let closed = self.close();
        self.scopes.open[anchor].hidden = was_hidden;

        if !closed.effects.can_fail && !closed.is_pinned {
            self.merge(closed, home);
            return Ok((home, value));
        }
        let level = home.max(anchor);
        match (value, leaves_loop) {
            (Value::Data(data), Some(extent)) if !closed.is_pinned => {
                Ok((level, self.before_loop(closed, &data, extent, anchor).into()))
            }
            (value, _) => {
                self.merge(closed, level);
                Ok((level, value))
            }
        }
    }

    /// Computes a value once before the loop at `level`, if that has any turn to need it.
    fn before_loop(&mut self, closed: Closed, data: &Data, extent: Atom, level: usize) -> Data {
        self.b.begin();
        let condition = self.is_positive(extent);
        let then = Body { params: Vec::new(), stmts: closed.stmts, results: data.atoms() };
        let otherwise = self.b.body([], |b, _| {
            let unused = data
                .leaves
                .iter()
                .map(|leaf| b.zeros(leaf.atom.ty().prim(), &vec![Atom::i64(0); leaf.shape.len()]));
            unused.collect()
        });
        let atoms = self.b.emit(Op::Branch { condition, then, otherwise });
        let data = self
            .with_extents_read(data.with_atoms(atoms), |_, _, extent| extent.as_const().is_some());
        let stmts = self.b.end(Vec::new(), Vec::new()).stmts;
        self.place(stmts, closed.effects, level - 1);
        data
    }

    /// Lowers a thunk's expression into the innermost body.
    fn resume(&mut self, lazy: Lazy) -> Result<Value> {
        let thunk = &self.thunks[lazy];
        let (source, context) = thunk.source.clone().expect("a given value stays in scope");
        let is_repeat = thunk.cached.is_some();
        let saved =
            (std::mem::replace(&mut self.context, context), self.current, self.b.site.clone());
        let value = with_stack(|| match source {
            Source::Expr(expr, env) if is_repeat => {
                self.shared(expr, env, &[], &|this, _| this.eval(expr, env))
            }
            Source::Expr(expr, env) => self.eval(expr, env),
            Source::Call(function, arg) => {
                self.force(function).and_then(|function| self.apply(function, &[arg]))
            }
            Source::Field(tuple, index) => {
                self.force(tuple).and_then(|tuple| self.field(&tuple, index))
            }
        });
        (self.context, self.current, self.b.site) = saved;
        value
    }
}
