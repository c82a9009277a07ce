//! Views of expressions.

use super::*;
use crate::futhark::literal::Literal;
use crate::futhark::precedence::Precedence;

alternatives! {
    Expr {
        Literal(LiteralExpr), Hole(HoleExpr), Name(NameExpr), Paren(ParenExpr), Tuple(TupleExpr),
        Array(ArrayExpr), Record(RecordExpr), Open(OpenExpr), Access(AccessExpr),
        OperatorSection(OperatorSection), PathSection(PathSection), Constructor(ConstructorExpr),
        Apply(ApplyExpr), Prefix(PrefixExpr), Binary(BinaryExpr), Range(RangeExpr),
        Update(UpdateExpr), Ascribe(AscribeExpr), Coerce(CoerceExpr), If(IfExpr), Let(LetExpr),
        Lambda(LambdaExpr), Loop(LoopExpr), Match(MatchExpr), Assert(AssertExpr),
        Attribute(AttributeExpr),
    }
    /// One step of a [`Path`].
    Step { Field(FieldName), Slice(Slice) }
    /// What a [`Slice`] takes along one dimension.
    Dimension { Index(Index), Range(SliceRange) }
    Binding { Value(LetValue), Function(LetFunction), Update(LetUpdate) }
    LoopForm { Below(ForBelow), In(ForIn), While(While) }
}

nodes! {
    /// The root that [`crate::futhark::parse_expression`] gives.
    ExprRoot { expr: Option<Expr> }
    /// A number (never negative), character, string or boolean.
    LiteralExpr {}
    /// `???`, or the mention of a data file, which stands for a value too.
    HoleExpr {}
    /// `x` or `a.b.c`
    NameExpr { name: Option<QualName> }
    ParenExpr { inner: Option<Expr> }
    /// `()` or `(a, b)`
    TupleExpr { elements: AstChildren<Expr> }
    ArrayExpr { elements: AstChildren<Expr> }
    RecordExpr { fields: AstChildren<FieldExpr> }
    /// `name = value`, or `name` for `name = name`.
    FieldExpr { name: Option<FieldName>, value: Option<Expr> }
    /// `module.(body)`
    OpenExpr { module: Option<QualName>, body: Option<Expr> }
    /// `base[i].x.0`
    AccessExpr { base: Option<Expr>, path: Option<Path> }
    /// Fields and slices, applied from left to right.
    Path { steps: AstChildren<Step> }
    /// `[i, a:b]`
    Slice { dimensions: AstChildren<Dimension> }
    Index { expr: Option<Expr> }
    /// `start:end:stride`
    SliceRange {}
    /// `(+)`, `(left +)` or `(+ right)`
    OperatorSection { operator: Option<Operator> }
    /// `(.a[0].b)`
    PathSection { path: Option<Path> }
    /// `#name payload`
    ConstructorExpr { payload: AstChildren<Expr> }
    /// `function arguments`
    ApplyExpr { function: Option<Expr> }
    /// `-operand` or `!operand`
    PrefixExpr { operand: Option<Expr> }
    /// `a + b - c`: a whole run of operators of one precedence.
    BinaryExpr { first: Option<Expr> }
    /// `+`, `i32.+` or `` `name` ``
    Operator { name: Option<QualName> }
    /// `start..second...end`, or with `..<` or `..>`.
    RangeExpr { start: Option<Expr>, second: Option<Expr> [after DotDot] }
    /// `base with a = 1 with [i] = 2`
    UpdateExpr { base: Option<Expr>, updates: AstChildren<Update> }
    /// `with path = value`
    Update { path: Option<Path>, value: Option<Expr> }
    /// `expr : ty`
    AscribeExpr { expr: Option<Expr>, ty: Option<Type> }
    /// `expr :> ty`
    CoerceExpr { expr: Option<Expr>, ty: Option<Type> }
    /// `if a then b else if c then d else otherwise`
    IfExpr { branches: AstChildren<IfBranch>, otherwise: Option<Expr> }
    /// `if condition then value`
    IfBranch { condition: Option<Expr> [after IfKw], value: Option<Expr> [after ThenKw] }
    /// A whole run of `let`s, with or without `in` between them, and their body.
    LetExpr { bindings: AstChildren<Binding>, body: Option<Expr> }
    /// `let [sizes] pat = value`
    LetValue { sizes: AstChildren<SizeParam>, pat: Option<Pat>, value: Option<Expr> }
    /// `let name generics params : result = body`
    LetFunction {
        name: Option<Name>,
        generics: AstChildren<GenericParam>,
        params: AstChildren<Pat>,
        result: Option<Type>,
        body: Option<Expr>,
    }
    /// `let name[i].x = value`, which means `let name = name with [i].x = value`.
    LetUpdate { name: Option<Name>, path: Option<Path>, value: Option<Expr> }
    /// `\params : result -> body`
    LambdaExpr { params: AstChildren<Pat>, result: Option<Type>, body: Option<Expr> }
    /// `loop pat = initial form do body`
    LoopExpr {
        pat: Option<Pat>,
        initial: Option<Expr> [after Equals],
        form: Option<LoopForm>,
        body: Option<Expr> [after DoKw],
    }
    /// `for counter < bound`, where the counter is a name or `_`.
    ForBelow { counter: Option<Pat>, bound: Option<Expr> }
    /// `for pat in array`
    ForIn { pat: Option<Pat>, array: Option<Expr> }
    /// `while condition`
    While { condition: Option<Expr> }
    /// `match scrutinee cases`
    MatchExpr { scrutinee: Option<Expr>, cases: AstChildren<Case> }
    /// `case pat -> body`
    Case { pat: Option<Pat>, body: Option<Expr> }
    /// `assert condition body`
    AssertExpr { condition: Option<Expr> }
    /// `#[attribute] expr`
    AttributeExpr { attribute: Option<Attribute>, expr: Option<Expr> }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrefixOp {
    Negate,
    Not,
}

/// How a range ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RangeEnd {
    /// `...`
    Inclusive,
    /// `..<`
    Below,
    /// `..>`
    Above,
}

impl ExprRoot {
    pub fn from_green(green: crate::GreenNode) -> Self {
        Self(SyntaxNode::new_root(green))
    }
}

impl LiteralExpr {
    pub fn token(&self) -> SyntaxToken {
        first_token(&self.0)
    }

    /// `None` if it's malformed.
    pub fn value(&self) -> Option<Literal> {
        let token = self.token();
        Literal::decode(token.kind(), token.text()).ok()
    }
}

impl FieldExpr {
    pub fn is_shorthand(&self) -> bool {
        !has_token(&self.0, SyntaxKind::Equals)
    }
}

impl SliceRange {
    pub fn start(&self) -> Option<Expr> {
        leading_child(&self.0)
    }

    pub fn end(&self) -> Option<Expr> {
        child_following(&tokens(&self.0).next()?)
    }

    pub fn stride(&self) -> Option<Expr> {
        child_following(&tokens(&self.0).nth(1)?)
    }
}

impl OperatorSection {
    pub fn left(&self) -> Option<Expr> {
        self.operator()?.0.prev_sibling().and_then(Expr::cast)
    }

    pub fn right(&self) -> Option<Expr> {
        self.operator()?.operand()
    }
}

impl ConstructorExpr {
    /// Without the `#`.
    pub fn name(&self) -> String {
        constructor_name(&self.0)
    }
}

impl ApplyExpr {
    pub fn arguments(&self) -> impl Iterator<Item = Expr> + use<> {
        support::children(&self.0).skip(1)
    }
}

impl PrefixExpr {
    pub fn op(&self) -> PrefixOp {
        if has_token(&self.0, SyntaxKind::Minus) { PrefixOp::Negate } else { PrefixOp::Not }
    }
}

impl BinaryExpr {
    /// Each operator, with the operand after it.
    pub fn rest(&self) -> impl Iterator<Item = (Operator, Option<Expr>)> + use<> {
        support::children(&self.0).map(|operator: Operator| {
            let operand = operator.operand();
            (operator, operand)
        })
    }

    /// Only operators that start with `<|` are.
    pub fn is_right_associative(&self) -> bool {
        support::child::<Operator>(&self.0)
            .is_some_and(|operator| operator.precedence() == Precedence::PipeLeft)
    }
}

impl Operator {
    pub fn precedence(&self) -> Precedence {
        let last = self.name().and_then(|name| name.segments().last());
        match last.filter(|_| !has_token(&self.0, SyntaxKind::Backtick)) {
            Some(symbol) => Precedence::of_symbol(symbol.text()),
            None => Precedence::Backticks,
        }
    }

    fn operand(&self) -> Option<Expr> {
        self.0.next_sibling().and_then(Expr::cast)
    }
}

impl RangeExpr {
    pub fn end_kind(&self) -> Option<RangeEnd> {
        match tokens(&self.0).last()?.kind() {
            SyntaxKind::DotDotDot => Some(RangeEnd::Inclusive),
            SyntaxKind::DotDotLess => Some(RangeEnd::Below),
            SyntaxKind::DotDotGreater => Some(RangeEnd::Above),
            _ => None,
        }
    }

    pub fn end(&self) -> Option<Expr> {
        self.end_kind().and_then(|_| child_following(&tokens(&self.0).last()?))
    }
}

impl LoopExpr {
    /// Without `= initial`, the pattern's names start from the variables of the same names.
    pub fn has_initial(&self) -> bool {
        has_token(&self.0, SyntaxKind::Equals)
    }
}

impl AssertExpr {
    pub fn body(&self) -> Option<Expr> {
        support::children(&self.0).nth(1)
    }
}
