//! The type that the context wants of whatever follows a token, and how well a name's type fits it.

use syntax::TextSize;
use syntax::futhark::SyntaxKind::*;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxNode, SyntaxToken};

use super::calls::{Application, left_operand};
use super::place::{self, Checked, result_after};
use crate::assist::Fit;
use crate::futhark::hir::Expr;
use crate::futhark::ty::{Agreement, Matcher, Param, Ty, tuple_field};
use crate::with_stack;

pub fn fit(params: &[Param], ty: &Ty, expected: Option<&Ty>) -> Fit {
    let Some(expected) = expected else { return Fit::Unknown };
    let agreement = |ty: &Ty| match is_shapeless(params, ty) {
        true => Agreement::None,
        false => Matcher::of(params).ty(ty, expected),
    };
    let leads_to_it = |part: &Ty| agreement(part) != Agreement::None;
    match (agreement(ty), ty) {
        (Agreement::Exact, _) => Fit::Exact,
        (Agreement::Form, _) => Fit::Form,
        (_, Ty::Record(_) | Ty::Array(..)) if ty.any(&mut &leads_to_it) => Fit::Result,
        _ if ty.arrows().any(|arrow| leads_to_it(&arrow.result)) => Fit::Result,
        _ => Fit::Unknown,
    }
}

/// Whether a type would fit nearly anywhere, as do those of `id` and of `head`'s result.
fn is_shapeless(params: &[Param], ty: &Ty) -> bool {
    !ty.any(&mut |part| match part {
        Ty::Param(var, _) => params.iter().all(|param| param.var() != var),
        _ => !matches!(part, Ty::Function(_) | Ty::Error),
    })
}

impl Checked<'_> {
    /// For what starts at `offset`. After `case`, it's the type of the pattern.
    pub fn expected_after(&self, token: &SyntaxToken, offset: TextSize) -> Option<Ty> {
        let node = token.parent()?;
        let expected = match (token.kind(), node.kind()) {
            (IfKw | WhileKw | AssertKw, _) => Some(Ty::BOOL),
            (LBracket | Comma, Slice) | (Colon, SliceRange) | (Less, ForBelow) => Some(Ty::I64),
            (LParen, ParenExpr | OpenExpr) | (InKw, LetExpr) | (_, PrefixExpr) => {
                self.expected_of(&node)
            }
            (LParen | Comma, TupleExpr) => {
                let earlier = node.children().filter(|it| it.text_range().end() <= offset).count();
                self.expected_of(&node)?.field(&tuple_field(earlier)).cloned()
            }
            (LBracket | Comma, ArrayExpr) => self.expected_element(&node, offset),
            (Equals, _) => self.expected_value(&node),
            (ThenKw, IfBranch) | (Arrow, Case) => self.expected_branch(&node.parent()?, offset),
            (ElseKw, IfExpr) => self.expected_branch(&node, offset),
            (CaseKw, Case) => {
                self.type_of(ast::MatchExpr::cast(node.parent()?)?.scrutinee()?.syntax()).cloned()
            }
            (Arrow, LambdaExpr) => {
                let params = ast::LambdaExpr::cast(node.clone())?.params().count();
                result_after(&self.expected_of(&node)?, params).cloned()
            }
            (DoKw, LoopExpr) => self.pattern_type(ast::LoopExpr::cast(node)?.pat()?),
            _ => match token.parent_ancestors().take(2).find(|it| it.kind() == Operator) {
                Some(operator) => self.expected_operand(&operator),
                None => self
                    .expected_payload(token)
                    .or_else(|| Application::after(self, token, offset)?.expected()),
            },
        };
        expected.filter(|ty| *ty != Ty::Error)
    }

    /// For a whole expression.
    pub fn expected_of(&self, expr: &SyntaxNode) -> Option<Ty> {
        let start = expr.text_range().start();
        let token = place::code_before(self.db, self.def.file(self.db), start)?;
        with_stack(|| self.expected_after(&token, start))
    }

    fn expected_value(&self, owner: &SyntaxNode) -> Option<Ty> {
        match owner.kind() {
            ValueDecl | LetFunction => {
                owner.children().find_map(ast::Type::cast)?;
                let params = owner.children().filter_map(ast::Pat::cast).count();
                result_after(&self.scheme_of(owner)?.ty, params).cloned()
            }
            LetValue => {
                let pat = ast::LetValue::cast(owner.clone())?.pat()?;
                pat.syntax().descendants().find_map(ast::Type::cast)?;
                self.pattern_type(pat)
            }
            FieldExpr => {
                let name = ast::FieldExpr::cast(owner.clone())?.name()?.token();
                self.expected_of(&owner.parent()?)?.field(name.text()).cloned()
            }
            Update => {
                let target = ast::UpdateExpr::cast(owner.parent()?)?.base()?;
                let mut steps = ast::Update::cast(owner.clone())?.path()?.steps();
                steps.try_fold(self.type_of(target.syntax())?, |ty, step| part(ty, &step)).cloned()
            }
            _ => None,
        }
    }

    fn expected_element(&self, array: &SyntaxNode, offset: TextSize) -> Option<Ty> {
        if let Some(Ty::Array(_, element)) = self.expected_of(array) {
            return Some(Ty::clone(&element));
        }
        self.type_of(&array.children().find(|it| it.text_range().end() < offset)?).cloned()
    }

    /// What is wanted of the whole or, failing that, what its first branch gives.
    fn expected_branch(&self, whole: &SyntaxNode, offset: TextSize) -> Option<Ty> {
        self.expected_of(whole).or_else(|| {
            let first = whole.children().find(|it| matches!(it.kind(), IfBranch | Case))?;
            self.type_of(&first.last_child().filter(|_| first.text_range().end() < offset)?)
                .cloned()
        })
    }

    /// After a constructor's name, or a part of its payload.
    fn expected_payload(&self, token: &SyntaxToken) -> Option<Ty> {
        let end = token.text_range().end();
        let ended = token.parent_ancestors().take_while(|node| node.text_range().end() == end);
        let mut parents = token.parent().into_iter().chain(ended.filter_map(|node| node.parent()));
        let constructor = parents.find_map(ast::ConstructorExpr::cast)?;
        let earlier = constructor.payload().filter(|it| it.syntax().text_range().end() <= end);
        let sum = self.expected_of(constructor.syntax())?;
        sum.payload(&constructor.name())?.get(earlier.count()).cloned()
    }

    fn expected_operand(&self, operator: &SyntaxNode) -> Option<Ty> {
        let (operator, left) = left_operand(self, operator.text_range())?;
        match self.body[operator] {
            Expr::Builtin(_) => Some(self.inference.expr(left).clone()),
            _ => Application::infix(self, operator, left)?.expected(),
        }
    }

    fn pattern_type(&self, pat: ast::Pat) -> Option<Ty> {
        Some(self.inference.pat(self.pat_in(pat.syntax())?).clone())
    }
}

fn part<'t>(ty: &'t Ty, step: &ast::Step) -> Option<&'t Ty> {
    match step {
        ast::Step::Field(name) => ty.field(name.token().text()),
        ast::Step::Slice(slice) => {
            slice.dimensions().try_fold(ty, |ty, dimension| match (ty, dimension) {
                (Ty::Array(_, element), ast::Dimension::Index(_)) => Some(&**element),
                _ => None,
            })
        }
    }
}
