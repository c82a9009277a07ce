//! Apple's entries, as bindings in the innermost block of a program.

use rowan::Language as _;
use syntax::Parse;
use syntax::apple::SyntaxKind::*;
use syntax::apple::{SyntaxNode, ast, parse};

use super::words::{tokens, words};
use super::{Dialect, Entry, EntryKind, LAST_RESULT, Transcript};
use crate::apple::PROGRAM_NAME;
use crate::navigate::embedded::HOST_NAME;
use crate::{Db, File, Language, Span, TextRange, TextSize};

const BLOCK_START: &str = "⸎ ";

pub(super) struct Apple;

impl Dialect for Apple {
    fn classify(&self, text: &str) -> Option<Entry> {
        let binding = binding(text)?;
        let is_polymorphic = ast::tokens(&binding, POLYMORPHIC_ARROW).next().is_some();
        let kind = if is_polymorphic { EntryKind::Definition } else { EntryKind::Binding };
        Some(Entry { kind, names: names(&binding) })
    }

    fn load(&self, db: &dyn Db, file: File, out: &mut Transcript) {
        let (text, (_, body)) = (file.text(db), top_level(file.parse(db)));
        let Some(body) = body.map(|body| body.text_range()) else { return };
        out.enclose(db, "", Span { file, range: TextRange::up_to(body.start()) }, "");
        start_block(out);
        out.enclose(db, &format!("{PROGRAM_NAME} ⇐ ("), Span { file, range: body }, "\n);\n");
        out.closing += &text[body.end().into()..];
    }

    fn define(&self, db: &dyn Db, at: Span, entry: &Entry, out: &mut Transcript) {
        start_block(out);
        let text = &at.file.text(db)[at.range];
        let Some(binding) = binding(text) else {
            let name = if entry.names.is_empty() { HOST_NAME } else { LAST_RESULT };
            return out.enclose(db, &format!("{name} ⇐ ("), at, "\n);\n");
        };
        // Each entry is run apart from the others, so one use of a function doesn't narrow the next.
        let arrow = tokens(Language::Apple, text)[1] + at.range.start();
        let is_function = ast::exprs(&binding).any(|it| matches!(it.kind(), LAMBDA | DFN));
        let mode = if is_function { "⇐" } else { &at.file.text(db)[arrow] };
        let part = |start, end| Span { range: TextRange::new(start, end), ..at };
        out.enclose(db, "", part(at.range.start(), arrow.start()), mode);
        out.enclose(db, "", part(arrow.end(), at.range.end()), "\n;\n");
    }

    fn declare(&self, name: &str, ty: &str, _: &[usize], out: &mut Transcript) -> TextRange {
        start_block(out);
        let range = out.write(name);
        // An unknown name takes any type, and an annotation spells a tuple's with commas.
        out.write(&format!(" ← {HOST_NAME}value :: {};\n", ty.replace(" * ", ", ")));
        range
    }

    fn around_binding(&self, names: &[String]) -> (&'static str, String) {
        (BLOCK_START, format!("\n; {}", names.concat()))
    }

    fn is_keyword(&self, kind: rowan::SyntaxKind) -> bool {
        matches!(syntax::apple::Apple::kind_from_raw(kind), PREFIX | SHORTHAND | ADVERB | OUTER)
    }

    fn items(&self, parse: &Parse) -> Vec<(Vec<String>, TextRange)> {
        let (bindings, body) = top_level(parse);
        let program = body.map(|body| (vec![PROGRAM_NAME.into()], body.text_range()));
        bindings.iter().map(|it| (names(it), it.text_range())).chain(program).collect()
    }
}

fn start_block(out: &mut Transcript) {
    if !std::mem::replace(&mut out.has_block, true) {
        out.write(BLOCK_START);
    }
}

/// The entry as a binding, if it starts as one does.
fn binding(text: &str) -> Option<SyntaxNode> {
    let parse = parse(&format!("{BLOCK_START}{text}\n; 0"));
    let [binding] = <[SyntaxNode; 1]>::try_from(top_level(&parse).0).ok()?;
    let is_first = binding.text_range().start()
        == tokens(Language::Apple, text).first()?.start() + TextSize::of(BLOCK_START);
    (is_first && words(Language::Apple, text).len() > 1).then_some(binding)
}

fn names(binding: &SyntaxNode) -> Vec<String> {
    ast::children(binding, NAME).map(|name| name.to_string()).collect()
}

/// The bindings of the blocks that a program consists of, and the expression after them.
fn top_level(parse: &Parse) -> (Vec<SyntaxNode>, Option<SyntaxNode>) {
    let (mut bindings, mut body) = (Vec::new(), ast::exprs(&ast::root(parse)).next());
    while let Some(block) = body.take_if(|it| matches!(it.kind(), BLOCK | PARENS)) {
        bindings.extend(ast::children(&block, BINDING));
        body = ast::exprs(&block).next();
    }
    (bindings, body)
}
