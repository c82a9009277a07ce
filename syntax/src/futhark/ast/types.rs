//! Views of type expressions.

use super::*;

alternatives! {
    Type {
        Name(NameType), Paren(ParenType), Tuple(TupleType), Record(RecordType), Array(ArrayType),
        Unique(UniqueType), Apply(ApplyType), Sum(SumType), Function(FunctionType),
        Existential(ExistentialType),
    }
}

nodes! {
    NameType { name: Option<QualName> }
    ParenType { inner: Option<Type> }
    /// `()` or `(a, b)`
    TupleType { elements: AstChildren<Type> }
    RecordType { fields: AstChildren<FieldType> }
    /// `name : ty`
    FieldType { name: Option<FieldName>, ty: Option<Type> }
    /// `[size]element`
    ArrayType { size: Option<Size>, element: Option<Type> }
    /// `[expr]`, or `[]` for a size that is left to inference.
    Size { expr: Option<Expr> }
    /// `*inner`
    UniqueType { inner: Option<Type> }
    /// `name [n] t`
    ApplyType { name: Option<QualName> }
    /// `#a t | #b`
    SumType { variants: AstChildren<Variant> }
    /// `#name payload`
    Variant { payload: AstChildren<Type> }
    /// `param -> result`, or `(name : param) -> result`
    FunctionType { result: Option<Type> [after Arrow] }
    /// `(name : ty)`, before an arrow.
    NamedParam { name: Option<Name>, ty: Option<Type> }
    /// `?[n][m].body`
    ExistentialType { sizes: AstChildren<SizeParam>, body: Option<Type> }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeArg {
    Size(Size),
    Type(Type),
}

impl ApplyType {
    pub fn arguments(&self) -> impl Iterator<Item = TypeArg> + use<> {
        self.0.children().filter_map(|node| {
            let size = Size::cast(node.clone()).map(TypeArg::Size);
            size.or_else(|| Type::cast(node).map(TypeArg::Type))
        })
    }
}

impl Variant {
    /// Without the `#`.
    pub fn name(&self) -> String {
        constructor_name(&self.0)
    }
}

impl FunctionType {
    pub fn param_name(&self) -> Option<Name> {
        leading_child::<NamedParam>(&self.0)?.name()
    }

    pub fn param(&self) -> Option<Type> {
        leading_child(&self.0).or_else(|| leading_child::<NamedParam>(&self.0)?.ty())
    }
}
