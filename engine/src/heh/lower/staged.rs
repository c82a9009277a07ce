//! What staged evaluation knows of a value: all of it, or its form with atoms for its numbers.

use std::rc::Rc;

use analysis::heh::Ordinal;
use analysis::heh::hir::{self, BindingId, ExprId};
use compiler::ir::{Atom, Prim};

use crate::heh::machine::Program;
use crate::heh::value::Value;

/// Stands for an infinite extent or bound. It's above every natural number of Heh's.
pub const BEYOND: u64 = Ordinal::MAX_COEFFICIENT + 1;

#[derive(Clone)]
pub enum Staged {
    Natural(Natural),
    Boolean(Atom),
    /// A literal, a shape or an index: a short array with its scalars at hand.
    Items(Rc<Items>),
    Lambda(ExprId, Scope),
    Imap(Rc<Imap>),
    /// Anything else that the evaluator has made.
    Known(Value),
}

/// An `i64`, and its least and greatest values. They let most checks be left out.
#[derive(Clone, Copy)]
pub struct Natural {
    pub atom: Atom,
    pub low: u64,
    pub high: u64,
}

pub struct Items {
    pub shape: Vec<usize>,
    pub scalars: Vec<Staged>,
}

/// An imap that is read by inlining its bodies.
pub struct Imap {
    pub expr: ExprId,
    pub scope: Scope,
    /// The frame, and then the cell shape.
    pub shape: Vec<Natural>,
    pub frame_rank: usize,
    /// The parts that own a finite index.
    pub parts: Vec<Part>,
    /// How often the code that made it runs.
    pub trips: f64,
}

pub struct Part {
    /// Among the source's parts.
    pub position: usize,
    /// For each axis, the lower and the upper; none for the whole frame.
    pub bounds: Vec<(u64, u64)>,
}

/// An array in memory.
#[derive(Clone, Copy)]
pub struct Table {
    pub atom: Atom,
    pub greatest: u64,
}

#[derive(Clone)]
pub struct Scope(Rc<Link>);

enum Link {
    Bound(BindingId, Staged, Scope),
    /// What a closure or an imap of the evaluator's has captured.
    Owner(Value),
}

impl Staged {
    pub fn known(value: Value) -> Staged {
        match value {
            Value::Ordinal(Ordinal::Finite(n)) => Staged::Natural(Natural::constant(n)),
            Value::Boolean(truth) => Staged::Boolean(Atom::bool(truth)),
            Value::Single(n) => Staged::vector([Natural::constant(n)]),
            Value::Pending(_) if let Ok(defined) = value.defined() => {
                Staged::known(defined.into_owned())
            }
            Value::Imap(ref imap) if let Some(whole) = imap.whole.borrow().clone() => {
                Staged::Known(Value::Dense(whole))
            }
            _ => Staged::Known(value),
        }
    }

    pub fn vector(entries: impl IntoIterator<Item = Natural>) -> Staged {
        let scalars: Vec<_> = entries.into_iter().map(Staged::Natural).collect();
        Staged::Items(Rc::new(Items { shape: vec![scalars.len()], scalars }))
    }

    /// A boolean, or a number up to `greatest`.
    pub fn scalar(atom: Atom, greatest: u64) -> Staged {
        match atom.ty().prim() {
            Prim::Bool => Staged::Boolean(atom),
            _ => Staged::Natural(Natural { atom, low: 0, high: greatest }),
        }
    }

    /// The atom of a scalar, and its greatest value.
    pub fn leaf(&self) -> Option<(Atom, u64)> {
        match *self {
            Staged::Natural(Natural { atom, high, .. }) => Some((atom, high)),
            Staged::Boolean(atom) => Some((atom, 1)),
            _ => None,
        }
    }

    /// Those of a scalar, or of a short array's scalars: what can cross a branch or a loop.
    pub fn leaves(&self) -> Option<Vec<(Atom, u64)>> {
        match self {
            Staged::Items(items) => items.scalars.iter().map(Staged::leaf).collect(),
            _ => Some(vec![self.leaf()?]),
        }
    }

    /// A value of the same form as this one, with other leaves.
    pub fn with_leaves(&self, leaves: impl IntoIterator<Item = (Atom, u64)>) -> Option<Staged> {
        let mut scalars = leaves.into_iter().map(|(atom, greatest)| Staged::scalar(atom, greatest));
        match self {
            Staged::Items(items) => Some(Staged::Items(Rc::new(Items {
                shape: items.shape.clone(),
                scalars: scalars.collect(),
            }))),
            _ => scalars.next(),
        }
    }

    pub fn has_form_of(&self, other: &Staged) -> bool {
        match (self, other) {
            (Staged::Natural(_), Staged::Natural(_)) | (Staged::Boolean(_), Staged::Boolean(_)) => {
                true
            }
            (Staged::Items(a), Staged::Items(b)) => {
                a.shape == b.shape
                    && a.scalars.iter().zip(&b.scalars).all(|(a, b)| a.has_form_of(b))
            }
            _ => false,
        }
    }
}

impl Natural {
    pub fn constant(n: u64) -> Natural {
        Natural { atom: Atom::i64(n as i64), low: n, high: n }
    }

    /// An extent or a bound.
    pub fn capped(ordinal: &Ordinal) -> Natural {
        Natural::constant(ordinal.finite().unwrap_or(BEYOND))
    }

    pub fn exact(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }
}

impl Scope {
    pub fn of(owner: Value) -> Scope {
        Scope(Rc::new(Link::Owner(owner)))
    }

    pub fn with(&self, binding: BindingId, value: Staged) -> Scope {
        Scope(Rc::new(Link::Bound(binding, value, self.clone())))
    }

    /// Nothing for a name that is being defined.
    pub fn get(&self, program: &Program, binding: BindingId) -> Option<Staged> {
        let mut scope = self;
        let owner = loop {
            match &*scope.0 {
                Link::Bound(bound, value, _) if *bound == binding => return Some(value.clone()),
                Link::Bound(_, _, outer) => scope = outer,
                Link::Owner(owner) => break owner,
            }
        };
        let routine = match owner {
            Value::Closure(closure) => closure.routine,
            Value::Imap(imap) => imap.routine,
            _ => return None,
        };
        let routine = &program.code.routines[routine as usize];
        let value = match routine.captures.iter().position(|&it| it == binding) {
            Some(position) => &owner.captured()[position],
            None => Some(owner).filter(|_| routine.own == Some(binding))?,
        };
        Some(Staged::known(value.clone()))
    }
}

impl Imap {
    pub fn source<'p>(&self, program: &'p Program) -> &'p hir::Imap {
        match &program.hir[self.expr] {
            hir::Expr::Imap(source) => source,
            _ => unreachable!("it is an imap's expression"),
        }
    }
}
