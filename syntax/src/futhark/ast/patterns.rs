//! Views of patterns.

use super::*;
use crate::futhark::literal::Literal;

alternatives! {
    Pat {
        Name(NamePat), Wildcard(WildcardPat), Literal(LiteralPat), Paren(ParenPat), Tuple(TuplePat),
        Record(RecordPat), Constructor(ConstructorPat), Ascribe(AscribePat), Attribute(AttributePat),
    }
}

nodes! {
    NamePat { name: Option<Name> }
    /// `_`
    WildcardPat {}
    /// `1`, `-2.5`, `'a'` or `true`
    LiteralPat {}
    ParenPat { inner: Option<Pat> }
    /// `()` or `(a, b)`
    TuplePat { elements: AstChildren<Pat> }
    RecordPat { fields: AstChildren<FieldPat> }
    /// `name = pat`; or `name`, perhaps with `: ty`, which binds the field's own name.
    FieldPat { name: Option<FieldName>, pat: Option<Pat>, ty: Option<Type> }
    /// `#name payload`
    ConstructorPat { payload: AstChildren<Pat> }
    /// `pat : ty`
    AscribePat { pat: Option<Pat>, ty: Option<Type> }
    /// `#[attribute] pat`
    AttributePat { attribute: Option<Attribute>, pat: Option<Pat> }
}

impl LiteralPat {
    pub fn is_negated(&self) -> bool {
        has_token(&self.0, SyntaxKind::Minus)
    }

    /// The value without its sign. `None` if it's malformed.
    pub fn value(&self) -> Option<Literal> {
        let token = tokens(&self.0).last()?;
        Literal::decode(token.kind(), token.text()).ok()
    }
}

impl FieldPat {
    pub fn is_shorthand(&self) -> bool {
        !has_token(&self.0, SyntaxKind::Equals)
    }
}

impl ConstructorPat {
    /// Without the `#`.
    pub fn name(&self) -> String {
        constructor_name(&self.0)
    }
}
