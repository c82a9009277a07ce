//! The IR bodies that are open, so that a lazy value can be put into one of the outer ones.

use compiler::ir::{Atom, Body, Stmt, Var};
use syntax::parser::NESTING_LIMIT;

use super::{Lazy, Lowerer, Result};

/// Whether a body runs when the one around it does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    Certain,
    /// If this extent is positive.
    Loop(Atom),
    Uncertain,
}

#[derive(Clone, Copy)]
pub(super) struct ScopeId(usize);

pub(super) struct Scope {
    pub id: ScopeId,
    pub entry: Entry,
    /// The level of the innermost body, this one included, that isn't certain to be entered.
    pub anchor: usize,
    pub effects: Effects,
    /// Parameters of an outlined function that are needed whenever this body runs.
    pub demanded: Vec<Lazy>,
    /// Whether what is cached here is out of reach of the thunk being evaluated.
    pub hidden: bool,
    /// Statements that wait for the body inside this one to end, and then come before it.
    hoisted: Vec<Stmt>,
}

/// What ties statements to their place.
#[derive(Clone, Copy)]
pub(super) struct Effects {
    pub can_fail: bool,
    /// The lowest level at which they read a thunk that couldn't be put where it was bound.
    pub displaced: usize,
    /// How deeply bodies nest in them.
    pub depth: usize,
}

pub(super) struct Closed {
    pub id: ScopeId,
    pub stmts: Vec<Stmt>,
    pub effects: Effects,
    /// Whether they read a displaced thunk from outside the body.
    pub is_pinned: bool,
    pub demanded: Vec<Lazy>,
}

#[derive(Default)]
pub(super) struct Scopes {
    pub open: Vec<Scope>,
    /// What became of each body.
    fates: Vec<Fate>,
}

#[derive(Clone, Copy)]
enum Fate {
    Open { level: usize },
    MovedTo(ScopeId),
    Ended,
}

impl Effects {
    const NONE: Effects = Effects { can_fail: false, displaced: usize::MAX, depth: 0 };

    pub fn add(&mut self, other: Effects) {
        self.can_fail |= other.can_fail;
        self.displaced = self.displaced.min(other.displaced);
        self.depth = self.depth.max(other.depth);
    }
}

impl Scopes {
    pub fn top(&mut self) -> &mut Scope {
        self.open.last_mut().expect("a body is open")
    }

    pub fn top_level(&self) -> usize {
        self.open.len() - 1
    }

    /// The level of the open body that holds this one's statements, if they are still in scope.
    pub fn level(&self, mut id: ScopeId) -> Option<usize> {
        loop {
            match self.fates[id.0] {
                Fate::Open { level } => return Some(level),
                Fate::MovedTo(other) => id = other,
                Fate::Ended => return None,
            }
        }
    }

    pub fn note_displaced(&mut self, level: usize) {
        self.top().effects.add(Effects { displaced: level, ..Effects::NONE });
    }
}

impl Lowerer<'_> {
    pub(super) fn open(&mut self, entry: Entry) {
        let entry = match entry {
            Entry::Loop(Atom::Const(extent)) if extent.to_i64() > 0 => Entry::Certain,
            other => other,
        };
        let Scopes { open, fates } = &mut self.scopes;
        let level = open.len();
        let anchor =
            open.last().filter(|_| entry == Entry::Certain).map_or(level, |outer| outer.anchor);
        let effects = Effects::NONE;
        let id = ScopeId(fates.len());
        fates.push(Fate::Open { level });
        open.push(Scope {
            id,
            entry,
            anchor,
            effects,
            demanded: Vec::new(),
            hidden: false,
            hoisted: Vec::new(),
        });
        self.b.begin();
    }

    /// Ends the innermost body, and leaves it to the caller where its statements go.
    pub(super) fn close(&mut self) -> Closed {
        let Scope { id, effects, demanded, .. } = self.scopes.open.pop().expect("a body is open");
        self.scopes.fates[id.0] = Fate::Ended;
        let stmts = self.b.end(Vec::new(), Vec::new()).stmts;
        std::mem::take(&mut self.scopes.top().hoisted)
            .into_iter()
            .for_each(|stmt| self.b.push(stmt));
        Closed {
            id,
            stmts,
            effects,
            is_pinned: effects.displaced < self.scopes.open.len(),
            demanded,
        }
    }

    /// Ends the innermost body, which is to be part of the next statement.
    pub(super) fn end_body(&mut self, params: Vec<Var>, results: Vec<Atom>) -> Result<Body> {
        let Closed { stmts, effects, .. } = self.close();
        // Lazy values that can fail nest inside the branches that need them, however flat the source.
        if effects.depth >= NESTING_LIMIT {
            return Err(self
                .refusal(format!("branches and loops nest more than {NESTING_LIMIT} deep here")));
        }
        self.scopes.top().effects.add(Effects { depth: effects.depth + 1, ..effects });
        Ok(Body { params, stmts, results })
    }

    /// Puts the statements of a body that has ended into the open one at `level`.
    pub(super) fn merge(&mut self, closed: Closed, level: usize) {
        self.scopes.fates[closed.id.0] = Fate::MovedTo(self.scopes.open[level].id);
        self.place(closed.stmts, closed.effects, level);
    }

    pub(super) fn place(&mut self, stmts: Vec<Stmt>, effects: Effects, level: usize) {
        self.scopes.open[level].effects.add(effects);
        if level == self.scopes.top_level() {
            stmts.into_iter().for_each(|stmt| self.b.push(stmt));
        } else {
            self.scopes.open[level].hoisted.extend(stmts);
        }
    }
}
