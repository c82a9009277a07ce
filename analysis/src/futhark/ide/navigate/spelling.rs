//! Which new names Futhark allows, and how one is written in place of the old.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{Precedence, SyntaxKind, SyntaxNode, SyntaxToken};

use super::marks::is_operator;
use crate::futhark::hir::{Namespace, Operator, Parent, Prim};
use crate::futhark::modules::{self, Env, Module};
use crate::futhark::names;
use crate::navigate::embedded;
use crate::navigate::{Occurrence, Role, Symbol, SymbolKind, place, text_of};
use crate::{Db, Span};

pub(super) fn checked(db: &dyn Db, renamed: &[Occurrence], name: &str) -> Result<String, String> {
    let Some(first) = renamed.first() else { return Ok(name.into()) };
    if first.kind == SymbolKind::Constructor {
        let name = format!("#{}", name.strip_prefix('#').unwrap_or(name));
        return (only_token(&name) == Some(SyntaxKind::Constructor))
            .then(|| name.clone())
            .ok_or_else(|| not_a_name(&name));
    }
    let old = text_of(db, first.span);
    match (is_operator(old), only_token(name)) {
        (false, Some(SyntaxKind::Ident)) => {}
        (false, Some(_)) if name.chars().all(|c| c.is_ascii_alphabetic()) => {
            return Err(format!("`{name}` is a keyword"));
        }
        (false, _) => return Err(not_a_name(name)),
        (true, Some(kind)) if kind.is_operator() => check_grouping(db, renamed, old, name)?,
        (true, _) => {
            return Err(format!(
                "`{old}` is an operator, and `{name}` is not: one is made of `+-*/%=!><|&^`"
            ));
        }
    }
    check_prelude(db, renamed, name)?;
    Ok(name.into())
}

/// `{x}` is short for `{x = x}`, and only one of the two is being renamed.
pub(super) fn affixes(db: &dyn Db, renamed: &Occurrence) -> (String, String) {
    let field = token(db, renamed.span).and_then(|token| token.parent()?.parent());
    let is_pun = field.is_some_and(|field| {
        let expr = ast::FieldExpr::cast(field.clone()).map(|it| it.is_shorthand());
        expr.or(ast::FieldPat::cast(field).map(|it| it.is_shorthand())) == Some(true)
    });
    let old = text_of(db, renamed.span);
    match renamed.symbol {
        _ if !is_pun => Default::default(),
        Symbol::Label(_) => (String::new(), format!(" = {old}")),
        _ => (format!("{old} = "), String::new()),
    }
}

fn not_a_name(name: &str) -> String {
    format!("`{name}` is not a name: one is a letter, then any letters, digits, `_` and `'`")
}

fn only_token(text: &str) -> Option<SyntaxKind> {
    let token = SyntaxNode::new_root(syntax::futhark::parse(text).green).first_token()?;
    (token.text() == text).then(|| token.kind())
}

fn token(db: &dyn Db, span: Span) -> Option<SyntaxToken> {
    let green = match embedded::isolated(db, span) {
        Some(code) => syntax::futhark::parse_expression(&code).green,
        None => span.file.parse(db).green.clone(),
    };
    SyntaxNode::new_root(green).covering_element(span.range).into_token()
}

/// A module's members may take the prelude's names, as they are written after the module's own.
fn check_prelude(db: &dyn Db, renamed: &[Occurrence], name: &str) -> Result<(), String> {
    let namespace = match renamed[0].kind {
        SymbolKind::Field => return Ok(()),
        SymbolKind::Type | SymbolKind::TypeParameter => Namespace::Type,
        SymbolKind::ModuleType => Namespace::ModuleType,
        _ => Namespace::Term,
    };
    let is_member = |it: &Occurrence| {
        let mut around = token(db, it.span).into_iter().flat_map(|token| token.parent_ancestors());
        !matches!(it.symbol, Symbol::Local { .. })
            && around.any(|it| matches!(it.kind(), SyntaxKind::StructModule | SyntaxKind::SpecsSig))
    };
    if renamed.iter().filter(|it| it.role == Role::Definition).all(is_member) {
        return Ok(());
    }
    if Operator::from_name(name).is_some()
        || namespace == Namespace::Type && Prim::from_name(name).is_some()
    {
        return Err(format!("`{name}` is built into the language, and this would hide it"));
    }
    let prelude = Module::Structure(Parent::File(names::prelude(db)), Env::ROOT);
    match modules::member(db, prelude, namespace, name.into()).found() {
        Some(_) => Err(format!("`{name}` is a name of the prelude, and this would hide it")),
        None => Ok(()),
    }
}

/// An operator's first characters give its precedence, so a new name may regroup its operands.
fn check_grouping(db: &dyn Db, renamed: &[Occurrence], old: &str, new: &str) -> Result<(), String> {
    let (before, after) = (Precedence::of_symbol(old), Precedence::of_symbol(new));
    let turns = (before == Precedence::PipeLeft) != (after == Precedence::PipeLeft);
    let spans: FxHashSet<_> = renamed.iter().map(|it| it.span).collect();
    let regroups = |span: Span, chain: &SyntaxNode| {
        let own = operators(chain).filter_map(|it| it.name()?.segments().last());
        let mut others =
            own.map(|it| Span { range: it.text_range(), ..span }).filter(|&it| it != span);
        others.any(|other| if spans.contains(&other) { turns } else { before != after })
            || neighbours(chain).any(|other| other.cmp(&before) != other.cmp(&after))
    };
    let chains = renamed.iter().filter_map(|it| {
        let operator = ast::Operator::cast(token(db, it.span)?.parent()?.parent()?)?;
        Some((it.span, operator.syntax().parent()?))
    });
    let mut chains = chains.unique_by(|(span, chain)| (span.file, chain.text_range()));
    chains.find(|(span, chain)| regroups(*span, chain)).map_or(Ok(()), |(span, _)| {
        let (fault, place) = (format!("`{new}` doesn't bind as `{old}` does"), place(db, span));
        Err(format!("{fault}, which would regroup the operands on {place}: add parentheses first"))
    })
}

fn operators(chain: &SyntaxNode) -> impl Iterator<Item = ast::Operator> + use<> {
    chain.children().filter_map(ast::Operator::cast)
}

/// The precedence of each chain that this one touches without parentheses.
fn neighbours(chain: &SyntaxNode) -> impl Iterator<Item = Precedence> + use<> {
    let is_chain = |node: &SyntaxNode| node.kind() == SyntaxKind::BinaryExpr;
    let is_operated =
        |node: &SyntaxNode| is_chain(node) || node.kind() == SyntaxKind::OperatorSection;
    let outer = chain.parent().filter(|outer| is_chain(chain) && is_operated(outer));
    let chains = outer.into_iter().chain(chain.children().filter(is_chain));
    chains.filter_map(|chain| Some(operators(&chain).next()?.precedence()))
}
