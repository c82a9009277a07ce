//! Patterns, and the initial value that a loop takes from its pattern.

use syntax::futhark::SyntaxToken;

use super::*;
use crate::with_stack;

impl Builder<'_> {
    /// Builds a pattern and then brings its names into scope: its own types don't see them.
    pub(super) fn binding_pat(
        &mut self,
        pat: Option<ast::Pat>,
        around: &SyntaxNode,
        group: BindingId,
    ) -> PatId {
        let mut bound = Vec::new();
        let id = self.pat(pat, around, &mut bound);
        for binding in bound {
            self.activate(binding, group);
        }
        id
    }

    /// The pattern of a case or a loop, which may bind a name twice: the later one wins.
    pub(super) fn lenient_pat(&mut self, pat: Option<ast::Pat>, around: &SyntaxNode) -> PatId {
        self.binding_pat(pat, around, BindingId::from_raw(u32::MAX.into()))
    }

    fn pat(
        &mut self,
        pat: Option<ast::Pat>,
        around: &SyntaxNode,
        bound: &mut Vec<BindingId>,
    ) -> PatId {
        let Some(pat) = pat else { return self.add_pat(Pat::Missing, end_of(around)) };
        let node = pat.syntax();
        let mut part = |this: &mut Self, pat| with_stack(|| this.pat(pat, node, bound));
        let built = match &pat {
            ast::Pat::Paren(it) => return part(self, it.inner()),
            ast::Pat::Attribute(it) => return part(self, it.pat()),
            ast::Pat::Name(it) => match it.name() {
                Some(name) => return self.variable_pat(&name.token(), bound),
                None => Pat::Missing,
            },
            ast::Pat::Wildcard(_) => Pat::Wildcard,
            ast::Pat::Literal(it) => literal_pat(it).map_or(Pat::Missing, Pat::Literal),
            ast::Pat::Tuple(it) => {
                Pat::Tuple(it.elements().map(|pat| part(self, Some(pat))).collect())
            }
            ast::Pat::Constructor(it) => Pat::Constructor {
                name: it.name().into(),
                payload: it.payload().map(|pat| part(self, Some(pat))).collect(),
            },
            ast::Pat::Ascribe(it) => {
                Pat::Ascribe { pat: part(self, it.pat()), ty: self.whole_type(it.ty(), node) }
            }
            ast::Pat::Record(it) => {
                let fields =
                    it.fields().filter_map(|field| self.field_pat(&field, bound)).collect();
                Pat::Record(self.distinct("field", fields))
            }
        };
        self.add_pat(built, node.text_range())
    }

    pub(super) fn variable_pat(&mut self, name: &SyntaxToken, bound: &mut Vec<BindingId>) -> PatId {
        let binding = self.declare(name, BindingKind::Variable);
        bound.push(binding);
        self.add_pat(Pat::Bind(binding), name.text_range())
    }

    fn field_pat(
        &mut self,
        field: &ast::FieldPat,
        bound: &mut Vec<BindingId>,
    ) -> Option<(Name, TextRange, PatId)> {
        let (name, node) = (field.name()?.token(), field.syntax());
        let mut pat = match field.is_shorthand() {
            true => self.variable_pat(&name, bound),
            false => with_stack(|| self.pat(field.pat(), node, bound)),
        };
        if let Some(ty) = field.ty() {
            let ty = self.whole_type(Some(ty), node);
            pat = self.add_pat(Pat::Ascribe { pat, ty }, node.text_range());
        }
        Some((name.text().into(), name.text_range(), pat))
    }

    /// The expression that a pattern spells.
    pub(super) fn pat_as_expr(&mut self, pat: Option<ast::Pat>, around: &SyntaxNode) -> ExprId {
        let Some(pat) = pat else { return self.add_expr(Expr::Missing, end_of(around)) };
        let node = pat.syntax();
        let part = |this: &mut Self, pat| with_stack(|| this.pat_as_expr(pat, node));
        let built = match &pat {
            ast::Pat::Paren(it) => return part(self, it.inner()),
            ast::Pat::Attribute(it) => return part(self, it.pat()),
            ast::Pat::Ascribe(it) => return part(self, it.pat()),
            ast::Pat::Name(it) => {
                return self.value(it.name().map(|name| name.token()).as_slice(), node);
            }
            ast::Pat::Tuple(it) => {
                Expr::Tuple(it.elements().map(|pat| part(self, Some(pat))).collect())
            }
            ast::Pat::Record(it) => {
                let fields = it.fields().filter_map(|field| {
                    let name = field.name()?.token();
                    let value = match field.is_shorthand() {
                        true => self.value(std::slice::from_ref(&name), node),
                        false => part(self, field.pat()),
                    };
                    Some((Name::from(name.text()), value))
                });
                // The pattern itself reports a repeated field.
                Expr::Record(
                    itertools::Itertools::unique_by(fields, |(name, _)| name.clone()).collect(),
                )
            }
            ast::Pat::Wildcard(_) | ast::Pat::Literal(_) | ast::Pat::Constructor(_) => {
                self.fault(node.text_range(), Fault::LoopPattern);
                Expr::Missing
            }
        };
        self.add_expr(built, node.text_range())
    }
}

fn literal_pat(pat: &ast::LiteralPat) -> Option<Literal> {
    Some(match literal(&pat.value()?)? {
        Literal::Int { value, suffix } if pat.is_negated() => {
            Literal::Int { value: -value, suffix }
        }
        Literal::Float { bits, suffix } if pat.is_negated() => {
            Literal::Float { bits: (-f64::from_bits(bits)).to_bits(), suffix }
        }
        literal => literal,
    })
}
