//! What one definition says, with every name resolved. Parentheses and local opens are gone, and
//! whatever is absent or unknown is `Missing`, which has been reported already.

use std::ops::Index;

use la_arena::{Arena, Idx};

use super::{Name, Operator, Prim};
use crate::futhark::modules::Global;

pub type ExprId = Idx<Expr>;
pub type PatId = Idx<Pat>;
pub type TypeExprId = Idx<TypeExpr>;
pub type BindingId = Idx<Binding>;

/// In each arena, a node comes after its children.
#[derive(Debug, PartialEq, Eq)]
pub struct Body {
    pub root: Root,
    pub exprs: Arena<Expr>,
    pub pats: Arena<Pat>,
    pub types: Arena<TypeExpr>,
    pub bindings: Arena<Binding>,
    /// Those written before the definition.
    pub attributes: Vec<Attribute>,
    /// Whether some `Expr::Global` is the definition itself.
    pub is_recursive: bool,
    /// The holes that have a type of their own.
    pub given: rustc_hash::FxHashMap<ExprId, super::Given>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Root {
    Value {
        function: Function,
        is_entry: bool,
    },
    ValueSpec {
        type_params: Vec<TypeParam>,
        ty: TypeExprId,
    },
    /// An abbreviation, a type spec or a refinement. Only an abstract type has no `definition`.
    /// A refinement has no liftedness of its own, so it's given `Lifted`.
    Type {
        liftedness: Liftedness,
        params: Vec<TypeParam>,
        definition: Option<TypeExprId>,
    },
}

/// A top-level value, a local function or a lambda.
#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    pub type_params: Vec<TypeParam>,
    pub params: Vec<PatId>,
    pub result: Option<TypeExprId>,
    pub body: ExprId,
}

/// One place where a local name is bound: a value, a size or a type parameter.
#[derive(Debug, PartialEq, Eq)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// By a pattern, as a loop's counter, or as the name of a function type's parameter.
    Variable,
    Function,
    /// `[n]`, as a parameter, after `let` or after `?`.
    Size,
    Type(Liftedness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeParam {
    Size(BindingId),
    Type(BindingId, Liftedness),
}

/// Ordered by how many types each admits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, salsa::SalsaValue)]
pub enum Liftedness {
    Unlifted,
    /// `~`: may hide sizes.
    SizeLifted,
    /// `^`: may hold functions too.
    Lifted,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Expr {
    Missing,
    /// `???`
    Hole,
    Literal(Literal),
    /// The UTF-8 bytes of a string literal.
    String(Box<[u8]>),
    Local(BindingId),
    Global(Global),
    /// As a function of two arguments: `(+)`, or the `operator` of a `Binary` or a `Section`.
    Builtin(Operator),
    /// Never of one element. `()` is the empty tuple.
    Tuple(Vec<ExprId>),
    /// In source order, with no name twice. `{x}` is `{x = x}`.
    Record(Vec<(Name, ExprId)>),
    Array(Vec<ExprId>),
    Range {
        start: ExprId,
        second: Option<ExprId>,
        end: ExprId,
        kind: RangeKind,
    },
    /// The name has no `#`.
    Constructor {
        name: Name,
        payload: Vec<ExprId>,
    },
    /// `f a b` is one node, and `(f a) b` is two.
    Apply {
        function: ExprId,
        args: Vec<ExprId>,
    },
    /// `operator` is a `Local`, `Global`, `Builtin` or `Missing`. A long chain nests deeply.
    Binary {
        operator: ExprId,
        left: ExprId,
        right: ExprId,
    },
    Negate(ExprId),
    Not(ExprId),
    /// `(x +)` or `(+ y)`: exactly one operand is there.
    Section {
        operator: ExprId,
        left: Option<ExprId>,
        right: Option<ExprId>,
    },
    /// `(.a[i].b)`
    PathSection(Vec<Step>),
    Field {
        record: ExprId,
        name: Name,
    },
    Index {
        array: ExprId,
        indices: Vec<Subscript>,
    },
    /// `target with path = value`
    Update {
        target: ExprId,
        path: Vec<Step>,
        value: ExprId,
    },
    Lambda(Function),
    /// A whole chain of `let`s. `let a[i] = v` is `let a = a with [i] = v`.
    Let {
        statements: Vec<Statement>,
        body: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Match {
        scrutinee: ExprId,
        cases: Vec<Case>,
    },
    /// Where the source leaves `initial` out, it's the pattern read as an expression.
    Loop {
        pat: PatId,
        initial: ExprId,
        form: LoopForm,
        body: ExprId,
    },
    /// `expr : ty`
    Ascribe {
        expr: ExprId,
        ty: TypeExprId,
    },
    /// `expr :> ty`
    Coerce {
        expr: ExprId,
        ty: TypeExprId,
    },
    Assert {
        condition: ExprId,
        body: ExprId,
    },
    Attributed {
        attribute: Attribute,
        expr: ExprId,
    },
}

/// Never negative in an expression, where `-1` is a `Negate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Literal {
    Bool(bool),
    /// A character too. A value beyond `i128` saturates.
    Int {
        value: i128,
        suffix: Option<Prim>,
    },
    /// The bits of an `f64`. `1f32` is one of these.
    Float {
        bits: u64,
        suffix: Option<Prim>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum RangeKind {
    /// `...`
    Inclusive,
    /// `..<`
    UpTo,
    /// `..>`
    DownTo,
}

impl RangeKind {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Inclusive => "...",
            Self::UpTo => "..<",
            Self::DownTo => "..>",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Field(Name),
    Index(Vec<Subscript>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    At(ExprId),
    Slice { start: Option<ExprId>, end: Option<ExprId>, stride: Option<ExprId> },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Statement {
    /// `let [n] pat = value`
    Value {
        sizes: Vec<BindingId>,
        pat: PatId,
        value: ExprId,
    },
    Function {
        name: BindingId,
        function: Function,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub pat: PatId,
    pub body: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopForm {
    For { counter: BindingId, bound: ExprId },
    ForIn { pat: PatId, array: ExprId },
    While { condition: ExprId },
}

/// `#[name(args)]`. A number is a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub name: Name,
    pub args: Vec<Attribute>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Pat {
    Missing,
    Wildcard,
    Bind(BindingId),
    Literal(Literal),
    Tuple(Vec<PatId>),
    Record(Vec<(Name, PatId)>),
    Constructor { name: Name, payload: Vec<PatId> },
    Ascribe { pat: PatId, ty: TypeExprId },
}

#[derive(Debug, PartialEq, Eq)]
pub enum TypeExpr {
    Missing,
    /// The number and kinds of `args` are as written, and not yet checked.
    Named {
        name: TypeName,
        args: Vec<TypeArg>,
    },
    /// `[]t` has no `size`.
    Array {
        size: Option<ExprId>,
        element: TypeExprId,
    },
    Tuple(Vec<TypeExprId>),
    Record(Vec<(Name, TypeExprId)>),
    Sum(Vec<(Name, Vec<TypeExprId>)>),
    Function {
        name: Option<BindingId>,
        param: TypeExprId,
        result: TypeExprId,
    },
    /// `*t`
    Unique(TypeExprId),
    /// `?[n].t`
    Exists {
        sizes: Vec<BindingId>,
        ty: TypeExprId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeName {
    Prim(Prim),
    Param(BindingId),
    Global(Global),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeArg {
    Size(Option<ExprId>),
    Type(TypeExprId),
}

macro_rules! index_by {
    ($($node:ident in $arena:ident),*) => {$(
        impl Index<Idx<$node>> for Body {
            type Output = $node;

            fn index(&self, id: Idx<$node>) -> &$node {
                &self.$arena[id]
            }
        }
    )*};
}

index_by!(Expr in exprs, Pat in pats, TypeExpr in types, Binding in bindings);

impl TypeParam {
    pub fn binding(self) -> BindingId {
        match self {
            Self::Size(binding) | Self::Type(binding, _) => binding,
        }
    }
}

impl Body {
    /// The function and the arguments of the application that a value ends in.
    pub fn application(&self) -> Option<(ExprId, &[ExprId])> {
        let Root::Value { function, .. } = &self.root else { return None };
        let mut expr = function.body;
        loop {
            match &self[expr] {
                Expr::Apply { function, args } => return Some((*function, args)),
                Expr::Let { body, .. } => expr = *body,
                _ => return None,
            }
        }
    }

    /// The function that a `let` gives this name.
    pub fn local_function(&self, binding: BindingId) -> Option<&Function> {
        let chains = self.exprs.values().filter_map(|expr| match expr {
            Expr::Let { statements, .. } if self[binding].kind == BindingKind::Function => {
                Some(statements)
            }
            _ => None,
        });
        chains.flatten().find_map(|statement| match statement {
            Statement::Function { name, function } if *name == binding => Some(function),
            _ => None,
        })
    }

    /// Those of every `let` chain.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.exprs.values().flat_map(|expr| match expr {
            Expr::Let { statements, .. } => statements.as_slice(),
            _ => &[],
        })
    }

    /// The names that a pattern binds, left to right.
    pub fn bindings_of(&self, pat: PatId) -> Vec<BindingId> {
        let mut bindings = Vec::new();
        let mut pending = vec![pat];
        while let Some(pat) = pending.pop() {
            match &self[pat] {
                Pat::Missing | Pat::Wildcard | Pat::Literal(_) => {}
                Pat::Bind(binding) => bindings.push(*binding),
                Pat::Tuple(pats) | Pat::Constructor { payload: pats, .. } => {
                    pending.extend(pats.iter().rev())
                }
                Pat::Record(fields) => pending.extend(fields.iter().rev().map(|(_, pat)| pat)),
                Pat::Ascribe { pat, .. } => pending.push(*pat),
            }
        }
        bindings
    }
}
