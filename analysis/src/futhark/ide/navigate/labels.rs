//! The fields and constructors in one definition. Types are structural, so a label is known by
//! the others that its type has: the `x` of `{x, y}` is not that of `{x, z}`.

use rustc_hash::FxHashMap;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode, SyntaxToken};
use syntax::{TextRange, TextSize};

use super::marks::{Mark, Referent};
use crate::Db;
use crate::futhark::hir::{self, DefId, Expr, Name, Pat, Root, Spans};
use crate::futhark::infer;
use crate::futhark::ty::Ty;
use crate::navigate::{Family, Role, SymbolKind};

pub(super) fn of_body(db: &dyn Db, def: DefId, node: &SyntaxNode, spans: Spans<'_>) -> Vec<Mark> {
    let mut labels = Labels { db, def, spans, marks: Vec::new(), paths: FxHashMap::default() };
    labels.typed();
    for node in node.descendants() {
        match node.kind() {
            SyntaxKind::RecordType | SyntaxKind::RecordExpr | SyntaxKind::RecordPat => {
                labels.complete(&node, SymbolKind::Field);
            }
            SyntaxKind::SumType => labels.complete(&node, SymbolKind::Constructor),
            SyntaxKind::Update | SyntaxKind::LetUpdate | SyntaxKind::PathSection => {
                labels.path(&node)
            }
            _ => {}
        }
    }
    labels.marks
}

/// The labels of a record or of a sum type, each with the node that it starts.
pub(super) fn written(
    node: &SyntaxNode,
) -> impl Iterator<Item = (SyntaxToken, SyntaxNode)> + use<> {
    node.children().filter_map(|part| {
        let token = match part.kind() {
            SyntaxKind::Variant => part.first_token()?,
            _ => part.children().find_map(ast::FieldName::cast)?.token(),
        };
        Some((token, part))
    })
}

pub(super) fn family(ty: &Ty) -> Option<Family> {
    match ty {
        Ty::Record(fields) => Some(Family::of(SymbolKind::Field, fields.iter().map(|it| &it.0))),
        Ty::Sum(cases) => Some(Family::of(SymbolKind::Constructor, cases.iter().map(|it| &it.0))),
        _ => None,
    }
}

struct Labels<'db> {
    db: &'db dyn Db,
    def: DefId,
    spans: Spans<'db>,
    marks: Vec<Mark>,
    /// The type that the path of each update or section starts from, by the expression's range.
    paths: FxHashMap<TextRange, &'db Ty>,
}

impl Labels<'_> {
    /// Those that only inference can place. A body without any isn't inferred.
    fn typed(&mut self) {
        let (db, def, spans) = (self.db, self.def, self.spans);
        let (body, types) = (hir::body(db, def), || infer::infer(db, def));
        for (id, expr) in body.exprs.iter() {
            let range = spans.expr(id).range;
            match expr {
                Expr::Field { record, name } if !is_number(name) => {
                    let range = TextRange::new(range.end() - TextSize::of(&**name), range.end());
                    self.add(range, types().expr(*record), SymbolKind::Field, Role::Read);
                }
                Expr::Constructor { name, .. } => self.constructor(range, name, types().expr(id)),
                Expr::Update { target, .. } => _ = self.paths.insert(range, types().expr(*target)),
                Expr::PathSection(_) if let Ty::Function(arrow) = types().expr(id) => {
                    self.paths.insert(range, &arrow.param);
                }
                _ => {}
            }
        }
        for (id, pat) in body.pats.iter() {
            if let Pat::Constructor { name, .. } = pat {
                self.constructor(spans.pat(id).range, name, types().pat(id));
            }
        }
    }

    fn constructor(&mut self, whole: TextRange, name: &Name, ty: &Ty) {
        let range = TextRange::at(whole.start(), TextSize::of('#') + TextSize::of(&**name));
        self.add(range, ty, SymbolKind::Constructor, Role::Read);
    }

    fn add(&mut self, range: TextRange, owner: &Ty, kind: SymbolKind, role: Role) {
        self.marks.push(Mark::new(range, Referent::Label(family(owner)), kind, role));
    }

    /// A node that lists all the labels of its type, unless it is still being typed.
    fn complete(&mut self, node: &SyntaxNode, kind: SymbolKind) {
        let tokens: Vec<_> = written(node).map(|(token, _)| token).collect();
        let family = Family::of(kind, tokens.iter().map(|it| it.text().trim_start_matches('#')));
        let is_open = kind == SymbolKind::Field
            && node.last_token().is_some_and(|it| it.kind() != SyntaxKind::RBrace);
        let label = Referent::Label((!is_open).then_some(family));
        let defines = ast::Type::can_cast(node.kind())
            && matches!(hir::body(self.db, self.def).root, Root::Type { .. });
        let role = if defines { Role::Definition } else { Role::Read };
        let named = tokens.iter().filter(|token| !is_number(token.text()));
        self.marks.extend(named.map(|token| Mark::new(token.text_range(), label, kind, role)));
    }

    fn path(&mut self, node: &SyntaxNode) {
        let (start, role) = match node.kind() {
            SyntaxKind::Update => (node.parent(), Role::Write),
            SyntaxKind::LetUpdate => (node.first_child(), Role::Write),
            _ => (None, Role::Read),
        };
        let range = start.as_ref().unwrap_or(node).text_range().start()..node.text_range().end();
        let mut ty =
            *self.paths.get(&TextRange::new(range.start, range.end)).unwrap_or(&&Ty::Error);
        for step in node.children().filter_map(ast::Path::cast).flat_map(|path| path.steps()) {
            let next = match step {
                ast::Step::Field(name) => {
                    let token = name.token();
                    if !is_number(token.text()) {
                        self.add(token.text_range(), ty, SymbolKind::Field, role);
                    }
                    ty.field(token.text())
                }
                // A field can follow only once every dimension has been indexed.
                ast::Step::Slice(_) => Some(ty.shape().1),
            };
            ty = next.unwrap_or(&Ty::Error);
        }
    }
}

/// The fields of a tuple have no names to look for or to change.
pub(super) fn is_number(label: &str) -> bool {
    label.starts_with(|c: char| c.is_ascii_digit())
}
