//! Heh with its names resolved: what the abstract interpretation, the evaluator and lowering read.

mod build;

use std::ops::Index;

use la_arena::{Arena, Idx};
use smol_str::SmolStr;
use syntax::TextRange;
pub use syntax::heh::ast::Operator;

use super::Ordinal;
use crate::{Db, Diagnostic, File, Span};

pub type ExprId = Idx<Node>;
pub type BindingId = Idx<Binding>;

/// One file or several. An expression's children come before it.
#[derive(Clone, Debug, Default)]
pub struct Hir {
    pub nodes: Arena<Node>,
    pub bindings: Arena<Binding>,
    /// One for each data file that is mentioned, whose span is that of the mention.
    pub mentions: Vec<BindingId>,
    /// Unknown names, and built-ins that lack arguments.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub expr: Expr,
    pub span: Span,
    /// With any parentheses around it.
    pub outer: TextRange,
}

#[derive(Clone, Debug)]
pub enum Expr {
    /// Something that has been reported, and whatever could be read inside it.
    Broken(Vec<ExprId>),
    Ordinal(Ordinal),
    Boolean(bool),
    Name(BindingId),
    Array(Vec<ExprId>),
    Shape(ExprId),
    IsLimit(ExprId),
    Binary {
        operator: Operator,
        left: ExprId,
        right: ExprId,
    },
    Select {
        array: ExprId,
        index: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Letrec {
        binding: BindingId,
        value: ExprId,
        body: ExprId,
    },
    Lambda(Lambda),
    Apply {
        function: ExprId,
        arguments: Vec<ExprId>,
    },
    Imap(Imap),
    Reduce {
        function: ExprId,
        start: ExprId,
        array: ExprId,
    },
    Filter {
        predicate: ExprId,
        vector: ExprId,
    },
}

#[derive(Clone, Debug)]
pub struct Lambda {
    pub parameter: BindingId,
    pub body: ExprId,
    /// The outer names that the body uses.
    pub captures: Vec<BindingId>,
}

#[derive(Clone, Debug)]
pub struct Imap {
    pub frame: ExprId,
    pub cell: Option<ExprId>,
    pub parts: Vec<Part>,
    /// From `imap` to the end of the frame.
    pub heading: Span,
    /// The outer names that the parts' bodies use.
    pub captures: Vec<BindingId>,
}

#[derive(Clone, Debug)]
pub struct Part {
    /// The lower and the upper. Without them, the part is the whole frame.
    pub bounds: Option<[ExprId; 2]>,
    pub index: BindingId,
    pub body: ExprId,
    /// From the part's start to its colon.
    pub generator: Span,
}

#[derive(Clone, Debug)]
pub struct Binding {
    /// Empty where the source lacks one.
    pub name: SmolStr,
    pub span: Span,
    pub binder: Binder,
    /// Where the name is visible.
    pub scope: TextRange,
    /// In source order, but for an imap's bounds, which come before its bodies.
    pub uses: Vec<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    /// `range` runs from `letrec` to `in`.
    Letrec {
        value: ExprId,
        range: TextRange,
    },
    Parameter,
    Index,
}

impl Hir {
    /// Adds a file's one expression, which sees the names in `scope`.
    pub fn add_file(&mut self, db: &dyn Db, file: File, scope: &[BindingId]) -> ExprId {
        build::file(self, db, file, scope)
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.nodes[id].span
    }

    /// In the order of their evaluation, delayed ones last.
    pub fn children(&self, id: ExprId) -> Vec<ExprId> {
        match &self[id] {
            Expr::Ordinal(_) | Expr::Boolean(_) | Expr::Name(_) => Vec::new(),
            Expr::Broken(items) | Expr::Array(items) => items.clone(),
            &Expr::Shape(inner) | &Expr::IsLimit(inner) => vec![inner],
            Expr::Lambda(lambda) => vec![lambda.body],
            &Expr::Binary { left: a, right: b, .. }
            | &Expr::Select { array: a, index: b }
            | &Expr::Letrec { value: a, body: b, .. }
            | &Expr::Filter { predicate: a, vector: b } => vec![a, b],
            &Expr::If { condition: a, then: b, otherwise: c }
            | &Expr::Reduce { function: a, start: b, array: c } => vec![a, b, c],
            Expr::Apply { function, arguments } => [&[*function], &arguments[..]].concat(),
            Expr::Imap(imap) => imap.header().chain(imap.parts.iter().map(|it| it.body)).collect(),
        }
    }

    /// An expression and all that is inside it, each before its own children.
    pub fn descendants(&self, root: ExprId) -> impl Iterator<Item = ExprId> {
        let mut pending = vec![root];
        std::iter::from_fn(move || pending.pop().inspect(|&id| pending.extend(self.children(id))))
    }

    /// The parameters of directly nested lambdas, and the body of the innermost.
    pub fn uncurried(&self, mut id: ExprId) -> (Vec<BindingId>, ExprId) {
        let mut parameters = Vec::new();
        while let Expr::Lambda(lambda) = &self[id] {
            parameters.push(lambda.parameter);
            id = lambda.body;
        }
        (parameters, id)
    }

    /// The chain of `letrec`s that an expression starts with, and the body of the last.
    pub fn definitions(&self, mut id: ExprId) -> (Vec<BindingId>, ExprId) {
        let mut bindings = Vec::new();
        while let Expr::Letrec { binding, body, .. } = self[id] {
            bindings.push(binding);
            id = body;
        }
        (bindings, id)
    }

    /// Whether a name is used inside an expression.
    pub fn mentions(&self, id: ExprId, binding: BindingId) -> bool {
        let Span { file, range } = self.span(id);
        let mut uses = self[binding].uses.iter().map(|&it| self.span(it));
        uses.any(|span| span.file == file && range.contains_range(span.range))
    }
}

impl Imap {
    /// What is evaluated when the imap is made: the frame, the cell shape and the bounds.
    pub fn header(&self) -> impl Iterator<Item = ExprId> {
        let bounds = self.parts.iter().filter_map(|part| part.bounds).flatten();
        std::iter::once(self.frame).chain(self.cell).chain(bounds)
    }
}

impl Binding {
    /// What to say when a definition needs its own value.
    pub fn unfinished(&self) -> String {
        format!("the value of `{}` is needed while it is being defined", self.name)
    }

    /// The right-hand side of a `letrec`.
    pub fn value(&self) -> Option<ExprId> {
        match self.binder {
            Binder::Letrec { value, .. } => Some(value),
            Binder::Parameter | Binder::Index => None,
        }
    }
}

impl Index<ExprId> for Hir {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.nodes[id].expr
    }
}

impl Index<BindingId> for Hir {
    type Output = Binding;

    fn index(&self, id: BindingId) -> &Binding {
        &self.bindings[id]
    }
}
