//! Apple's symbols and their uses.

mod occurrences;

use rowan::Language as _;
use syntax::apple::SyntaxKind::{self, *};
use syntax::apple::{SyntaxToken, ast, lex};

use super::Apple;
use crate::apple::check;
use crate::apple::hir::Expr;
use crate::apple::ty::Printer;
use crate::navigate::embedded::{self, HOST_NAME, Host};
use crate::navigate::{Layout, Navigation, Occurrence, OutlineItem, Wanted};
use crate::{Db, File, Span, TextSize};

impl Navigation for Apple {
    fn occurrences(&self, db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence> {
        let (text, all) = (file.text(db), occurrences::of_file(db, file).iter().copied());
        all.filter(|it| wanted.admits(text, it.span.range)).collect()
    }

    fn outline_items(&self, db: &dyn Db, file: File) -> Vec<OutlineItem> {
        let checked = check(db, file);
        let items = checked.hir.bindings.iter().filter_map(|(id, binding)| {
            let (_, value) = binding.definition?;
            Some(OutlineItem {
                name: binding.name.to_string(),
                kind: checked.kind(id),
                detail: Some(
                    Printer::new(&checked.types.table).qualified(&checked.types.of_expr(value)),
                ),
                range: binding.span.range.cover(checked.hir.nodes[value].outer),
                name_range: binding.span.range,
                children: Vec::new(),
            })
        });
        items.collect()
    }

    fn spelling(&self, _: &dyn Db, _: &[Occurrence], name: &str) -> Result<String, String> {
        match kinds(name)[..] {
            [IDENT] => Ok(name.into()),
            [
                PREFIX | INFIX | SHORTHAND | ADVERB | OUTER | SCALAR_KW | ARR_KW | VEC_KW
                | MATRIX_KW | NIL_KW,
            ] => Err(format!("`{name}` is built into the language")),
            _ => Err(format!(
                "`{name}` is not a name: one is a letter, then any letters, digits and `_`"
            )),
        }
    }

    fn layout(&self, kind: rowan::SyntaxKind) -> Layout {
        match syntax::apple::Apple::kind_from_raw(kind) {
            WHITESPACE => Layout::Space,
            COMMENT => Layout::Comment,
            BLOCK | BINDING | LAMBDA | DFN | CONDITIONAL | PARENS | TUPLE | ARRAY => Layout::Block,
            _ => Layout::Other,
        }
    }

    /// Just before the body of the program's blocks.
    fn hosts(&self, db: &dyn Db, file: File, _: TextSize) -> Vec<Host> {
        let checked = check(db, file);
        let mut innermost = checked.root;
        while let Expr::Block { body, .. } = checked.hir.expr(innermost) {
            innermost = *body;
        }
        let offset = checked.hir.nodes[innermost].outer.start();
        vec![Host { offset, before: format!("\n⸎ {HOST_NAME} ← ("), after: "\n); " }]
    }

    /// Tokens need no space between them, so a new name may run into its neighbour, as `abs` does
    /// into the dot of `λa.`.
    fn affixes(&self, db: &dyn Db, renamed: &Occurrence, name: &str) -> (String, String) {
        let Some(token) = token(db, renamed.span) else { return Default::default() };
        let joins = |left: &str, right: &str| {
            kinds(&format!("{left}{right}")) != [kinds(left), kinds(right)].concat()
        };
        let before = token.prev_token().is_some_and(|it| joins(it.text(), name));
        let after = token.next_token().is_some_and(|it| {
            joins(name, if it.text() == token.text() { name } else { it.text() })
        });
        (" ".repeat(before.into()), " ".repeat(after.into()))
    }
}

fn kinds(text: &str) -> Vec<SyntaxKind> {
    lex(text).iter().map(|token| token.kind).collect()
}

fn token(db: &dyn Db, span: Span) -> Option<SyntaxToken> {
    let isolated = embedded::isolated(db, span).map(|code| syntax::Language::Apple.parse(&code));
    ast::root(isolated.as_ref().unwrap_or(span.file.parse(db)))
        .covering_element(span.range)
        .into_token()
}
