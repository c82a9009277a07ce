//! The outline, from syntax alone: a search of the workspace checks no file.

use itertools::Itertools;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode, SyntaxToken};
use syntax::{TextRange, TextSize};

use super::labels;
use super::marks::is_operator;
use crate::futhark::hir::{self, DefId, DefKind};
use crate::navigate::{OutlineItem, SymbolKind};
use crate::{Db, File};

/// A longer heading is cut short.
const MAX_DETAIL_CHARS: usize = 120;

pub(super) fn of_file(db: &dyn Db, file: File) -> Vec<OutlineItem> {
    let mut all = Vec::new();
    for &def in hir::item_tree(db, file).items.keys() {
        if def.has_body(db) {
            let start = def.span(db).range.start();
            all.extend(in_definition(db, def).iter().map(|item| moved(item, start)));
        } else if !def.name(db).is_empty() && def.kind(db) != DefKind::Parameter {
            all.extend(hir::syntax_node(db, def).and_then(|node| declared(&node)));
        }
    }
    all
}

fn moved(item: &OutlineItem, by: TextSize) -> OutlineItem {
    OutlineItem { range: item.range + by, name_range: item.name_range + by, ..item.clone() }
}

/// A value with its local functions, or a type with its labels, placed from its start.
#[salsa::tracked(returns(deref))]
fn in_definition(db: &dyn Db, def: DefId) -> Box<[OutlineItem]> {
    let root = SyntaxNode::new_root(hir::green(db, def).clone());
    let is_type = matches!(def.kind(db), DefKind::Type | DefKind::TypeSpec);
    let mut items = Vec::new();
    for node in root.descendants() {
        match node.kind() {
            SyntaxKind::RecordType if is_type => items.extend(parts(&node, SymbolKind::Field)),
            SyntaxKind::SumType if is_type => items.extend(parts(&node, SymbolKind::Constructor)),
            _ => items.extend(declared(&node)),
        }
    }
    items.into()
}

fn declared(node: &SyntaxNode) -> Option<OutlineItem> {
    use SyntaxKind::*;
    let kind = match node.kind() {
        ModuleDecl | ModuleSpec => SymbolKind::Module,
        ModuleTypeDecl => SymbolKind::ModuleType,
        TypeDecl | TypeSpec => SymbolKind::Type,
        ValueDecl | ValueSpec | LetFunction if is_function(node) => SymbolKind::Function,
        ValueDecl | ValueSpec => SymbolKind::Constant,
        LetValue => return named_lambda(node),
        _ => return None,
    };
    let name = node.children().find_map(ast::Name::cast)?.token();
    let kind = if is_operator(name.text()) { SymbolKind::Operator } else { kind };
    Some(item(node, &name, kind))
}

fn is_function(node: &SyntaxNode) -> bool {
    use SyntaxKind::{FunctionType, LambdaExpr, OperatorSection, PathSection};
    node.children().map(|child| child.kind()).any(|kind| {
        ast::Pat::can_cast(kind)
            || matches!(kind, FunctionType | LambdaExpr | OperatorSection | PathSection)
    })
}

fn named_lambda(node: &SyntaxNode) -> Option<OutlineItem> {
    let binding = ast::LetValue::cast(node.clone())?;
    let (ast::Pat::Name(pat), ast::Expr::Lambda(_)) = (binding.pat()?, binding.value()?) else {
        return None;
    };
    Some(item(node, &pat.name()?.token(), SymbolKind::Function))
}

fn parts(node: &SyntaxNode, kind: SymbolKind) -> impl Iterator<Item = OutlineItem> + use<> {
    let named = labels::written(node).filter(|(label, _)| !labels::is_number(label.text()));
    named.map(move |(label, part)| item(&part, &label, kind))
}

fn item(node: &SyntaxNode, name: &SyntaxToken, kind: SymbolKind) -> OutlineItem {
    let (range, name_range) = (node.text_range(), name.text_range());
    let detail = heading(node, name_range);
    OutlineItem { name: name.text().into(), kind, detail, range, name_range, children: Vec::new() }
}

/// What stands between the name and the `=`, without comments or the specs of a module type.
fn heading(node: &SyntaxNode, name: TextRange) -> Option<String> {
    let parts = node.children_with_tokens().take_while(|part| part.kind() != SyntaxKind::Equals);
    let mut text = String::new();
    for part in parts.filter(|part| !part.text_range().contains_range(name)) {
        let is_before = part.text_range().end() <= name.start();
        match part {
            // An infix definition has a parameter before its name.
            rowan::NodeOrToken::Node(pat) if is_before && ast::Pat::can_cast(pat.kind()) => {
                write(&pat, &mut text)
            }
            _ if is_before => {}
            rowan::NodeOrToken::Node(node) => write(&node, &mut text),
            rowan::NodeOrToken::Token(token) => text.push_str(visible(&token)),
        }
    }
    let line = text.trim_start().trim_start_matches(':').split_whitespace().join(" ");
    let line = match line.char_indices().nth(MAX_DETAIL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    };
    (!line.is_empty()).then_some(line)
}

fn write(node: &SyntaxNode, text: &mut String) {
    let mut walk = node.preorder_with_tokens();
    while let Some(event) = walk.next() {
        match event {
            rowan::WalkEvent::Enter(rowan::NodeOrToken::Token(token)) => {
                text.push_str(visible(&token))
            }
            rowan::WalkEvent::Enter(specs) if specs.kind() == SyntaxKind::SpecsSig => {
                text.push_str("{…}");
                walk.skip_subtree();
            }
            _ => {}
        }
    }
}

fn visible(token: &SyntaxToken) -> &str {
    if token.kind().is_trivia() { " " } else { token.text() }
}
