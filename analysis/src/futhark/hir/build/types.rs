//! Type expressions.

use super::*;
use crate::with_stack;

impl Builder<'_> {
    /// A type that is no part of another.
    pub(super) fn whole_type(&mut self, ty: Option<ast::Type>, around: &SyntaxNode) -> TypeExprId {
        self.ty(ty, around, self.next_binding())
    }

    /// The names that one type binds may not shadow each other, so they share a `group`.
    fn ty(&mut self, ty: Option<ast::Type>, around: &SyntaxNode, group: BindingId) -> TypeExprId {
        match ty {
            None => self.add_type(TypeExpr::Missing, end_of(around)),
            Some(ast::Type::Paren(it)) => with_stack(|| self.ty(it.inner(), it.syntax(), group)),
            Some(ty) => {
                let range = ty.syntax().text_range();
                let built = with_stack(|| self.scoped(range, |this| this.type_expr(&ty, group)));
                self.add_type(built.unwrap_or(TypeExpr::Missing), range)
            }
        }
    }

    fn type_expr(&mut self, ty: &ast::Type, group: BindingId) -> Option<TypeExpr> {
        let node = ty.syntax();
        Some(match ty {
            ast::Type::Paren(_) => return None,
            ast::Type::Name(it) => {
                TypeExpr::Named { name: self.type_name(it.name())?, args: Vec::new() }
            }
            ast::Type::Apply(it) => {
                let name = self.type_name(it.name());
                let args = it.arguments().map(|arg| match arg {
                    ast::TypeArg::Size(size) => TypeArg::Size(self.optional_expr(size.expr())),
                    ast::TypeArg::Type(ty) => TypeArg::Type(self.ty(Some(ty), node, group)),
                });
                TypeExpr::Named { args: args.collect(), name: name? }
            }
            ast::Type::Tuple(it) => TypeExpr::Tuple(self.types_of(it.elements(), node, group)),
            ast::Type::Record(it) => {
                let fields = it.fields().filter_map(|field| {
                    let name = field.name()?.token();
                    Some((
                        name.text().into(),
                        name.text_range(),
                        self.ty(field.ty(), field.syntax(), group),
                    ))
                });
                let fields = fields.collect();
                TypeExpr::Record(self.distinct("field", fields))
            }
            ast::Type::Sum(it) => {
                let variants = it.variants().filter_map(|variant| {
                    let range = variant.syntax().first_token()?.text_range();
                    Some((
                        variant.name().into(),
                        range,
                        self.types_of(variant.payload(), node, group),
                    ))
                });
                let variants = variants.collect();
                TypeExpr::Sum(self.distinct("constructor", variants))
            }
            ast::Type::Array(it) => TypeExpr::Array {
                size: self.optional_expr(it.size().and_then(|size| size.expr())),
                element: self.whole_type(it.element(), node),
            },
            ast::Type::Unique(it) => TypeExpr::Unique(self.ty(it.inner(), node, group)),
            ast::Type::Function(it) => {
                let param = self.ty(it.param(), node, group);
                let name = it
                    .param_name()
                    .map(|name| self.bind(&name.token(), BindingKind::Variable, group));
                TypeExpr::Function { name, param, result: self.ty(it.result(), node, group) }
            }
            ast::Type::Existential(it) => TypeExpr::Exists {
                sizes: self.sizes(it.sizes(), group),
                ty: self.ty(it.body(), node, group),
            },
        })
    }

    fn types_of(
        &mut self,
        types: ast::AstChildren<ast::Type>,
        node: &SyntaxNode,
        group: BindingId,
    ) -> Vec<TypeExprId> {
        types.map(|ty| self.ty(Some(ty), node, group)).collect()
    }
}
