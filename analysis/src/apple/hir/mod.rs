//! A program with its names resolved and its sugar gone: every operator is an application, and
//! every dfn and section a lambda.

mod annotation;
mod build;
mod foreign;
mod primitive;

use la_arena::{Arena, Idx};
use smol_str::SmolStr;
use syntax::TextRange;
use syntax::apple::Builtin;

pub use annotation::{ShapeTerm, TypeExpr};

use crate::{Db, Diagnostic, File, Span};

/// No array has more axes.
pub const MAX_RANK: usize = 250;

pub type ExprId = Idx<Node>;
pub type BindingId = Idx<Binding>;

/// The expressions of a file, and of any arguments that it is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hir {
    /// Children come before their parents.
    pub nodes: Arena<Node>,
    pub bindings: Arena<Binding>,
    /// One for each data file that is mentioned, whose span is that of the mention.
    pub mentions: Vec<BindingId>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub expr: Expr,
    pub span: Span,
    /// The span with any parentheses around it.
    pub outer: TextRange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Something that has been reported, and the parts of it that still make sense.
    Broken(Vec<ExprId>),
    /// A literal of any numeric type.
    Integer(i64),
    Float(f64),
    Boolean(bool),
    /// An argument that comes as data, not as source.
    Given(TypeExpr),
    Local(BindingId),
    Primitive(Primitive),
    Apply {
        function: ExprId,
        args: Vec<ExprId>,
    },
    Lambda {
        param: Pattern,
        body: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Block {
        bindings: Vec<BindingId>,
        body: ExprId,
    },
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    Annotated {
        expr: ExprId,
        ty: TypeExpr,
        span: Span,
    },
}

/// A builtin, with the numbers that are written as part of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Primitive {
    pub builtin: Builtin,
    /// The number of a field, or the size of a window along each axis.
    pub numbers: Vec<u32>,
    /// For each argument of the rank operator, the axes of its cells, ascending from 0.
    pub cells: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Name(BindingId),
    /// The leading fields of a tuple.
    Fields(Vec<BindingId>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: SmolStr,
    /// The name, or the opening bracket of a dfn or section.
    pub span: Span,
    /// `None` for a parameter.
    pub definition: Option<(Mode, ExprId)>,
    /// Where the name can be used.
    pub scope: TextRange,
    pub is_used: bool,
    /// Whether its definition holds a `𝔯`, or uses a name whose definition does.
    pub draws: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `←`
    Lazy,
    /// `⟜`
    Strict,
    /// `⇐`
    Polymorphic,
}

impl Hir {
    /// Adds a file's expression, which sees the names in `scope`, the later hiding the earlier.
    pub fn add_file(&mut self, db: &dyn Db, file: File, scope: &[BindingId]) -> ExprId {
        build::file(self, db, file, scope)
    }

    pub fn add(&mut self, expr: Expr, span: Span) -> ExprId {
        self.nodes.alloc(Node { expr, span, outer: span.range })
    }

    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.nodes[id].expr
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.nodes[id].span
    }

    pub fn builtin(&self, id: ExprId) -> Option<Builtin> {
        match self.expr(id) {
            Expr::Primitive(primitive) => Some(primitive.builtin),
            _ => None,
        }
    }

    /// The expressions directly inside one, a block's definitions among them.
    pub fn children(&self, id: ExprId) -> Vec<ExprId> {
        match self.expr(id) {
            Expr::Broken(parts) | Expr::Tuple(parts) | Expr::Array(parts) => parts.clone(),
            Expr::Apply { function, args } => [&[*function], &args[..]].concat(),
            Expr::Lambda { body: expr, .. } | Expr::Annotated { expr, .. } => vec![*expr],
            Expr::If { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            Expr::Block { bindings, body } => {
                let definitions = bindings.iter().filter_map(|&id| self.bindings[id].definition);
                definitions.map(|(_, value)| value).chain([*body]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Pattern {
    pub fn bindings(&self) -> &[BindingId] {
        match self {
            Pattern::Name(binding) => std::slice::from_ref(binding),
            Pattern::Fields(bindings) => bindings,
        }
    }
}
