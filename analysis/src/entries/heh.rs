//! Heh's entries, as further `letrec`s at the start of a program.

use itertools::Itertools;
use rowan::Language as _;
use syntax::Parse;
use syntax::heh::SyntaxKind::*;
use syntax::heh::{SyntaxNode, ast, parse};

use super::words::words;
use super::{Dialect, Entry, EntryKind, LAST_RESULT, Transcript};
use crate::navigate::embedded::HOST_NAME;
use crate::{Db, File, Language, Span, TextRange};

pub(super) struct Heh;

impl Dialect for Heh {
    fn classify(&self, text: &str) -> Option<Entry> {
        let completed = parse(&format!("{text}\nin 0"));
        let [binding] = <[SyntaxNode; 1]>::try_from(top_level(&completed)).ok()?;
        let words = words(Language::Heh, text);
        let count = |word: &str| words.iter().filter(|it| **it == word).count();
        (words[0] == "letrec" && count("letrec") > count("in"))
            .then(|| Entry { kind: EntryKind::Binding, names: names(&binding) })
    }

    fn load(&self, db: &dyn Db, file: File, out: &mut Transcript) {
        if let Some(last) = top_level(file.parse(db)).last() {
            let range = TextRange::up_to(last.text_range().end());
            out.enclose(db, "", Span { file, range }, "\n");
        }
    }

    fn define(&self, db: &dyn Db, at: Span, entry: &Entry, out: &mut Transcript) {
        if entry.kind != EntryKind::Expression {
            return out.enclose(db, "", at, "\nin\n");
        }
        // By way of another name, since an `it` in the expression is the one before.
        out.enclose(db, &format!("letrec {HOST_NAME} = ("), at, "\n) in\n");
        if !entry.names.is_empty() {
            out.write(&format!("letrec {LAST_RESULT} = {HOST_NAME} in\n"));
        }
    }

    /// In terms of itself, so that nothing seems to be known of its elements.
    fn declare(&self, name: &str, _: &str, shape: &[usize], out: &mut Transcript) -> TextRange {
        out.write("letrec ");
        let range = out.write(name);
        out.write(&match shape.iter().join(", ") {
            extents if extents.is_empty() => format!(" = {name} in\n"),
            extents => format!(" = imap [{extents}] {{_({HOST_NAME}): {name}.{HOST_NAME} in\n"),
        });
        range
    }

    fn around_binding(&self, names: &[String]) -> (&'static str, String) {
        ("", format!("\nin {}", names.concat()))
    }

    fn is_keyword(&self, kind: rowan::SyntaxKind) -> bool {
        (TRUE_KW..=ISLIM_KW).contains(&syntax::heh::Heh::kind_from_raw(kind))
    }

    fn items(&self, parse: &Parse) -> Vec<(Vec<String>, TextRange)> {
        top_level(parse).iter().map(|it| (names(it), it.text_range())).collect()
    }
}

fn names(binding: &SyntaxNode) -> Vec<String> {
    ast::children(binding, NAME).map(|name| name.to_string()).collect()
}

/// The `letrec`s that a program starts with.
fn top_level(parse: &Parse) -> Vec<SyntaxNode> {
    let block = ast::children(&ast::root(parse), BLOCK).next();
    block.iter().flat_map(|block| ast::children(block, BINDING)).collect()
}
