//! Views of declarations, specifications, and the module language.

use super::*;

alternatives! {
    Decl {
        Value(ValueDecl), Type(TypeDecl), Module(ModuleDecl), ModuleType(ModuleTypeDecl),
        Open(OpenDecl), Import(ImportDecl),
    }
    /// An entry of a module type.
    Spec { Value(ValueSpec), Type(TypeSpec), Module(ModuleSpec), Include(IncludeSpec) }
    /// `[n]` or `'t`
    GenericParam { Size(SizeParam), Type(TypeParam) }
    ModuleExpr {
        Name(NameModule), Paren(ParenModule), Struct(StructModule), Import(ImportModule),
        Apply(ApplyModule), Ascribe(AscribeModule), Lambda(LambdaModule),
    }
    /// A module type expression.
    Sig { Name(NameSig), Paren(ParenSig), Specs(SpecsSig), With(WithSig), Arrow(ArrowSig) }
}

nodes! {
    SourceFile { decls: AstChildren<Decl> }

    /// `def name generics params : result = body`, with `entry` or `let` for `def`, or infix.
    ValueDecl {
        name: Option<Name>,
        generics: AstChildren<GenericParam>,
        params: AstChildren<Pat>,
        result: Option<Type>,
        body: Option<Expr>,
    }
    /// `type name generics = ty`
    TypeDecl { name: Option<Name>, generics: AstChildren<GenericParam>, ty: Option<Type> }
    /// `module name params : sig = body`
    ModuleDecl {
        name: Option<Name>,
        params: AstChildren<ModuleParam>,
        sig: Option<Sig>,
        body: Option<ModuleExpr>,
    }
    /// `module type name = sig`
    ModuleTypeDecl { name: Option<Name>, sig: Option<Sig> }
    /// `open module`
    OpenDecl { module: Option<ModuleExpr> }
    /// `import "path"`, which means `local open import "path"`.
    ImportDecl { module: Option<ImportModule> }

    /// `[name]`
    SizeParam { name: Option<Name> }
    /// `'name`, `'~name` or `'^name`
    TypeParam { name: Option<Name> }
    /// `(name : sig)`
    ModuleParam { name: Option<Name>, sig: Option<Sig> }

    /// `val name generics : ty`
    ValueSpec { name: Option<Name>, generics: AstChildren<GenericParam>, ty: Option<Type> }
    /// `type name generics`, or `type name generics = ty`
    TypeSpec { name: Option<Name>, generics: AstChildren<GenericParam>, ty: Option<Type> }
    /// `module name : sig`
    ModuleSpec { name: Option<Name>, sig: Option<Sig> }
    /// `include sig`
    IncludeSpec { sig: Option<Sig> }

    NameModule { name: Option<QualName> }
    ParenModule { inner: Option<ModuleExpr> }
    /// `{ decls }`
    StructModule { decls: AstChildren<Decl> }
    /// `import "path"`
    ImportModule {}
    /// `f a b`
    ApplyModule {
        /// The parametric module, then its arguments.
        parts: AstChildren<ModuleExpr>,
    }
    /// `module : sig`
    AscribeModule { module: Option<ModuleExpr>, sig: Option<Sig> }
    /// `\(param) : sig -> body`
    LambdaModule { param: Option<ModuleParam>, sig: Option<Sig>, body: Option<ModuleExpr> }

    NameSig { name: Option<QualName> }
    ParenSig { inner: Option<Sig> }
    /// `{ specs }`
    SpecsSig { specs: AstChildren<Spec> }
    /// `sig with t = a with u = b`
    WithSig { sig: Option<Sig>, refinements: AstChildren<Refinement> }
    /// `with name generics = ty`
    Refinement { name: Option<QualName>, generics: AstChildren<GenericParam>, ty: Option<Type> }
    /// `(name : param) -> result`, or `param -> result`
    ArrowSig { result: Option<Sig> [after Arrow] }
}

/// What a type, or a type parameter, may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Liftedness {
    Unlifted,
    /// `~`: may hold existential sizes.
    SizeLifted,
    /// `^`: may hold functions too.
    Lifted,
}

impl SourceFile {
    pub fn from_green(green: crate::GreenNode) -> Self {
        Self(SyntaxNode::new_root(green))
    }
}

impl Decl {
    /// Whether `local` is written. An [`ImportDecl`] is local without it.
    pub fn is_local(&self) -> bool {
        has_token(self.syntax(), SyntaxKind::LocalKw)
    }

    pub fn documentation(&self) -> Option<String> {
        documentation(self.syntax())
    }
}

impl Spec {
    pub fn documentation(&self) -> Option<String> {
        documentation(self.syntax())
    }
}

impl ValueDecl {
    /// Whether `entry` is written. A top-level `main` is an entry point without it.
    pub fn is_entry(&self) -> bool {
        has_token(&self.0, SyntaxKind::EntryKw)
    }
}

impl TypeDecl {
    pub fn liftedness(&self) -> Liftedness {
        liftedness(&self.0)
    }
}

impl TypeSpec {
    pub fn liftedness(&self) -> Liftedness {
        liftedness(&self.0)
    }

    pub fn is_abstract(&self) -> bool {
        !has_token(&self.0, SyntaxKind::Equals)
    }
}

impl TypeParam {
    pub fn liftedness(&self) -> Liftedness {
        liftedness(&self.0)
    }
}

impl ImportModule {
    pub fn path_token(&self) -> Option<SyntaxToken> {
        support::token(&self.0, SyntaxKind::Str)
    }

    /// The path as written, without quotes or `.fut`.
    pub fn path(&self) -> Option<String> {
        crate::futhark::literal::string(self.path_token()?.text()).ok()
    }
}

impl ArrowSig {
    pub fn param_name(&self) -> Option<Name> {
        leading_child::<ModuleParam>(&self.0)?.name()
    }

    pub fn param(&self) -> Option<Sig> {
        leading_child(&self.0).or_else(|| leading_child::<ModuleParam>(&self.0)?.sig())
    }
}

fn liftedness(node: &SyntaxNode) -> Liftedness {
    if has_token(node, SyntaxKind::Caret) {
        Liftedness::Lifted
    } else if has_token(node, SyntaxKind::Tilde) {
        Liftedness::SizeLifted
    } else {
        Liftedness::Unlifted
    }
}

/// The text of the last `-- |` block before `node`, without its comment marks.
fn documentation(node: &SyntaxNode) -> Option<String> {
    let comment =
        std::iter::successors(node.prev_sibling_or_token(), |e| e.prev_sibling_or_token())
            .map_while(|element| element.into_token().filter(|token| token.kind().is_trivia()))
            .find(|token| token.kind() == SyntaxKind::DocComment)?;
    let lines = comment.text().strip_prefix("-- |")?.lines().map(|line| {
        let line = line.trim_start().strip_prefix("--").unwrap_or(line);
        line.strip_prefix(' ').unwrap_or(line).trim_end()
    });
    Some(lines.collect::<Vec<_>>().join("\n"))
}
