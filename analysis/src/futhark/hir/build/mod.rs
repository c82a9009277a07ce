//! Builds the body of one definition from its syntax tree, and resolves its names on the way.

mod expressions;
mod names;
mod patterns;
mod types;

use std::sync::Arc;

use la_arena::Arena;
use syntax::TextRange;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};

use super::source::{self, BodySource};
use super::*;
use crate::Db;
use crate::project::FutharkVersion;
use names::Scopes;

#[salsa::tracked]
pub(super) fn build(db: &dyn Db, def: DefId) -> (Arc<Body>, BodySource) {
    build_for(db, def, def.version(db))
}

pub(super) fn build_for(
    db: &dyn Db,
    def: DefId,
    version: FutharkVersion,
) -> (Arc<Body>, BodySource) {
    let node = SyntaxNode::new_root(source::green(db, def).clone());
    let mut builder = Builder {
        db,
        def,
        version,
        exprs: Arena::new(),
        pats: Arena::new(),
        types: Arena::new(),
        bindings: Arena::new(),
        source: BodySource::default(),
        scopes: Scopes::default(),
        is_recursive: false,
    };
    let root = builder.scoped(node.text_range(), |builder| builder.root(&node));
    let attributes =
        node.children().filter_map(ast::Attribute::cast).filter_map(attribute).collect();
    let Builder { exprs, pats, types, bindings, source, is_recursive, .. } = builder;
    let holes = exprs.iter().filter(|(_, expr)| **expr == Expr::Hole);
    let given =
        holes.filter_map(|(id, _)| Some((id, given_at(db, def, source.exprs[id])?))).collect();
    (Arc::new(Body { root, exprs, pats, types, bindings, attributes, is_recursive, given }), source)
}

fn given_at(db: &dyn Db, def: DefId, hole: TextRange) -> Option<Given> {
    let Parent::Expression { holes, .. } = def.parent(db) else { return None };
    let mut typed = holes?.by_offset(db).iter();
    typed.find(|(offset, _)| *offset == u32::from(hole.start())).map(|(_, given)| given.clone())
}

struct Builder<'db> {
    db: &'db dyn Db,
    def: DefId,
    version: FutharkVersion,
    exprs: Arena<Expr>,
    pats: Arena<Pat>,
    types: Arena<TypeExpr>,
    bindings: Arena<Binding>,
    source: BodySource,
    scopes: Scopes,
    is_recursive: bool,
}

/// The parts that functions of every kind may have before their body.
struct Header {
    type_params: Vec<TypeParam>,
    params: Vec<PatId>,
    result: Option<TypeExprId>,
}

impl Builder<'_> {
    fn root(&mut self, node: &SyntaxNode) -> Root {
        let header = self.header(node);
        let range = node.text_range();
        match self.def.kind(self.db) {
            DefKind::Value => {
                self.scopes.sees_itself =
                    !header.params.is_empty() && self.version >= FutharkVersion::V0_27;
                let is_entry =
                    ast::ValueDecl::cast(node.clone()).is_some_and(|decl| decl.is_entry());
                Root::Value { function: self.function_with(header, node), is_entry }
            }
            DefKind::ValueSpec => {
                let ty = header.result.unwrap_or_else(|| self.add_type(TypeExpr::Missing, range));
                Root::ValueSpec { type_params: header.type_params, ty }
            }
            _ => {
                let spec = ast::TypeSpec::cast(node.clone());
                let is_abstract = spec.as_ref().is_some_and(ast::TypeSpec::is_abstract);
                let written = ast::TypeDecl::cast(node.clone()).map(|decl| decl.liftedness());
                let written = written.or(spec.map(|spec| spec.liftedness()));
                let missing = || (!is_abstract).then(|| self.add_type(TypeExpr::Missing, range));
                Root::Type {
                    liftedness: written.map_or(Liftedness::Lifted, liftedness),
                    definition: header.result.or_else(missing),
                    params: header.type_params,
                }
            }
        }
    }

    fn hole(&mut self, node: &SyntaxNode) -> Expr {
        let range = node.text_range();
        if node.text() == "???" || given_at(self.db, self.def, range).is_some() {
            return Expr::Hole;
        }
        self.fault(range, Fault::Data);
        Expr::Missing
    }

    /// A local function or a lambda.
    fn function(&mut self, node: &SyntaxNode) -> Function {
        self.scoped(node.text_range(), |this| {
            let header = this.header(node);
            this.function_with(header, node)
        })
    }

    fn function_with(&mut self, header: Header, node: &SyntaxNode) -> Function {
        let Header { type_params, params, result } = header;
        let body = self.expr_or_missing(node.children().find_map(ast::Expr::cast), node);
        Function { type_params, params, result, body }
    }

    /// Brings a node's parameters into scope, each visible to those after it.
    fn header(&mut self, node: &SyntaxNode) -> Header {
        let group = self.next_binding();
        let generics = node.children().filter_map(ast::GenericParam::cast);
        let type_params = generics.filter_map(|generic| self.type_param(&generic, group)).collect();
        let params = node.children().filter_map(ast::Pat::cast);
        let params = params.map(|pat| self.binding_pat(Some(pat), node, group)).collect();
        let result =
            node.children().find_map(ast::Type::cast).map(|ty| self.whole_type(Some(ty), node));
        Header { type_params, params, result }
    }

    fn type_param(&mut self, generic: &ast::GenericParam, group: BindingId) -> Option<TypeParam> {
        Some(match generic {
            ast::GenericParam::Size(it) => {
                TypeParam::Size(self.bind(&it.name()?.token(), BindingKind::Size, group))
            }
            ast::GenericParam::Type(it) => {
                let liftedness = liftedness(it.liftedness());
                TypeParam::Type(
                    self.bind(&it.name()?.token(), BindingKind::Type(liftedness), group),
                    liftedness,
                )
            }
        })
    }

    fn sizes(
        &mut self,
        sizes: ast::AstChildren<ast::SizeParam>,
        group: BindingId,
    ) -> Vec<BindingId> {
        let names = sizes.filter_map(|size| size.name());
        names.map(|name| self.bind(&name.token(), BindingKind::Size, group)).collect()
    }

    /// Keeps the first of each name, and reports the others.
    fn distinct<T>(
        &mut self,
        what: &'static str,
        entries: Vec<(Name, TextRange, T)>,
    ) -> Vec<(Name, T)> {
        let mut seen = rustc_hash::FxHashMap::default();
        let mut kept = Vec::with_capacity(entries.len());
        for (name, range, entry) in entries {
            match *seen.entry(name.clone()).or_insert(range) {
                first if first == range => kept.push((name, entry)),
                first => self.fault(range, Fault::Duplicate { what, first }),
            }
        }
        kept
    }

    fn fault(&mut self, range: TextRange, fault: Fault) {
        self.source.faults.push((range, fault));
    }

    fn add_expr(&mut self, expr: Expr, range: TextRange) -> ExprId {
        let id = self.exprs.alloc(expr);
        self.source.exprs.insert(id, range);
        self.scopes.reach(range.end());
        id
    }

    fn add_pat(&mut self, pat: Pat, range: TextRange) -> PatId {
        let id = self.pats.alloc(pat);
        self.source.pats.insert(id, range);
        id
    }

    fn add_type(&mut self, ty: TypeExpr, range: TextRange) -> TypeExprId {
        let id = self.types.alloc(ty);
        self.source.types.insert(id, range);
        id
    }
}

fn liftedness(written: ast::Liftedness) -> Liftedness {
    match written {
        ast::Liftedness::Unlifted => Liftedness::Unlifted,
        ast::Liftedness::SizeLifted => Liftedness::SizeLifted,
        ast::Liftedness::Lifted => Liftedness::Lifted,
    }
}

fn attribute(attribute: ast::Attribute) -> Option<Attribute> {
    fn term(it: ast::AttributeTerm) -> Attribute {
        Attribute { name: it.token().text().into(), args: it.arguments().map(term).collect() }
    }
    attribute.term().map(term)
}

/// `None` for a string.
fn literal(written: &syntax::futhark::literal::Literal) -> Option<Literal> {
    use syntax::futhark::literal::{Literal as Written, Suffix};
    let prim = |suffix: Option<Suffix>| Prim::from_name(suffix?.name());
    Some(match *written {
        Written::Bool(value) => Literal::Bool(value),
        Written::Char(value) => Literal::Int { value: u32::from(value).into(), suffix: None },
        Written::Int { value, suffix } => {
            Literal::Int { value: value.try_into().unwrap_or(i128::MAX), suffix: prim(suffix) }
        }
        Written::Float { value, suffix } => {
            Literal::Float { bits: value.to_bits(), suffix: prim(suffix) }
        }
        Written::String(_) => return None,
    })
}

/// Where something that is absent from a node would have stood.
fn end_of(node: &SyntaxNode) -> TextRange {
    TextRange::empty(node.text_range().end())
}
