//! Lexing, grouping, recovery and losslessness.

use super::SyntaxKind::*;
use super::ast::{self, Application, Step};
use super::{Builtin, Number, SyntaxNode, lex, number, parse};
use crate::SyntaxError;
use crate::parser::Kind;

fn check_tokens(text: &str, expected: &str) {
    let tokens = lex(text).into_iter().filter(|token| !token.kind.is_trivia());
    assert_eq!(tokens.map(|token| &text[token.range]).collect::<Vec<_>>().join(" "), expected);
}

/// The tree in prefix notation.
fn grouped(node: &SyntaxNode) -> String {
    let annotated = |text: String, annotations: &[SyntaxNode]| {
        annotations.iter().fold(text, |text, annotation| format!("{text}{annotation}"))
    };
    match node.kind() {
        PROGRAM | PARENS | RIGHT_SECTION => ast::exprs(node).map(|expr| grouped(&expr)).collect(),
        HOLE => "□".into(),
        APPLICATION => {
            let Application { items, annotations, .. } = Application::new(node);
            let items = items.iter().map(|item| annotated(grouped(&item.expr), &item.annotations));
            annotated(format!("({})", items.collect::<Vec<_>>().join(" ")), &annotations)
        }
        CHAIN => {
            let mut stack = Vec::new();
            for step in ast::postfix(node) {
                let text = match step {
                    Step::Operand(operand) => grouped(&operand.unwrap()),
                    Step::Operator(operator) => {
                        format!("({operator} {})", stack.split_off(stack.len() - 2).join(" "))
                    }
                };
                stack.push(text);
            }
            stack.concat()
        }
        _ => node.to_string(),
    }
}

fn check_grouping(text: &str, expected: &str) {
    let parse = parse(text);
    assert_eq!(parse.errors, [], "{text}");
    assert_eq!(grouped(&ast::root(&parse)), expected);
}

fn check_error(text: &str, marked: &str, message: &str) {
    let errors = parse(text).errors;
    let found: Vec<_> = errors.iter().map(|error| (&text[error.range], &*error.message)).collect();
    assert_eq!(found, [(marked, message)]);
}

#[test]
fn every_spelling_is_one_token_of_its_builtin() {
    assert_eq!(Builtin::ALL.len(), 82 + ["ℯ", "⅟"].len());
    for &builtin in Builtin::ALL {
        for spelling in builtin.spellings() {
            assert_eq!(lex(spelling).len(), 1, "{spelling}");
            assert_eq!(Builtin::from_spelling(spelling), Some(builtin));
        }
    }
}

#[test]
fn the_longest_match_wins() {
    check_tokens("g/lo g/oh n<-2 {:w}", "g /l o g /o h n <- 2 {: w }");
    check_tokens("b_2 bΛc M₃ λabs.1 abs", "b_2 bΛc M₃ λ abs. 1 abs");
    check_tokens("_7 _ 7 _k 2e5 2.5e-1 3. 2¼", "_7 _ 7 _ k 2 e5 2.5e-1 3 . 2 ¼");
    check_tokens("𝜃s 𝜋d 𝜋₂ ∫₁ v″ t->12", "𝜃 s 𝜋 d 𝜋₂ ∫ ₁ v″ t ->12");
    check_tokens("f` {1o[2]}.5 o -- note\r\no", "f ` { 1 o [ 2 ] } . 5 o o");
}

#[test]
fn a_byte_order_mark_and_any_line_end_are_space() {
    check_grouping("\u{FEFF}-- one\r\na --two\r\t+\u{C}b", "(+ a b)");
}

#[test]
fn numbers_have_their_values() {
    assert_eq!(number("_0x1f"), Some(Number::Integer(-31)));
    assert_eq!(number("_9223372036854775808"), Some(Number::Integer(i64::MIN)));
    assert_eq!(number("100000000000000000000"), Some(Number::Float(1e20)));
    assert_eq!(number("_2.5e-1"), Some(Number::Float(-0.25)));
    assert_eq!(number("⅜"), Some(Number::Float(0.375)));
    assert_eq!(number("₄₀"), Some(Number::Integer(40)));
}

#[test]
fn operators_group_by_level_and_associativity() {
    check_grouping("a-b-c*d", "(- (- a b) (* c d))");
    check_grouping("a^b^c", "(^ a (^ b c))");
    check_grouping("f'g h'v", "(' f (' (g h) v))");
    check_grouping("f/g'v", "(' (/ f g) v)");
    check_grouping("a*m%:v*b", "(* a (%: m (* v b)))");
    check_grouping("f\\`3 v+g⨳{2,2} m", "(+ (\\`3 f v) (⨳{2,2} g m))");
    check_grouping("(*a+b)", "(+ (* □ a) b)");
}

#[test]
fn adverbs_take_single_items() {
    check_grouping("f/ₒ z v+b", "(+ (/ₒ f z v) b)");
    check_grouping("g'f`u v", "(' g (` f u v))");
    check_grouping("u f⊗ v", "(⊗ f u v)");
    check_grouping("f`{0,1∘[2]} u v", "(`{0,1∘[2]} f u v)");
    check_grouping("(Λ v)", "(Λ □ v)");
}

#[test]
fn shorthands_take_what_their_operator_would() {
    check_grouping("ℯa^b*c", "(* (ℯ (^ a b)) c)");
    check_grouping("b%⅟f a*c", "(* (% b (⅟ (f a))) c)");
    check_grouping("ℯ'v", "(' ℯ v)");
}

#[test]
fn annotations_cover_the_application_unless_an_item_follows() {
    check_grouping("a+f b::int", "(+ a (f b)::int)");
    check_grouping("f/ₒ z::int v", "(/ₒ f z::int v)");
    check_grouping("v::Vec i+1 int → M ₂,₃ float", "(v)::Vec i+1 int → M ₂,₃ float");
}

#[test]
fn one_mistake_gives_one_error() {
    check_error("{a←(1+; b←2; b}", ";", "expected an expression, found `;`");
    check_error("{a←1\n b←2; b}", "1", "expected `;` before the next binding");
    check_error("{a←f 1); b←2; b}", ")", "expected `;`, found `)`");
    check_error("2*-3", "-", "`-` only subtracts: a negative starts with `_`");
    check_error("6÷2", "÷", "`÷` (U+00F7) means nothing in Apple");
    check_error("g f`u v", "`", "this takes single items, as in `` f`u v ``: add parentheses");
    check_error("(f/ₒ 0)", ")", "expected another operand, found `)`");
    check_error(
        "(f a+)",
        ")",
        "expected an expression: in a section, only one item can precede the operator",
    );
    check_error("⟨⟩", "⟩", "expected an expression, found `⟩`");
    check_error("v::Vec n real", "real", "expected a type, found `real`");
    check_error(
        "{a←1; a;}",
        ";",
        "only bindings, as in `a ← 1`, come before a block's last expression",
    );
}

#[test]
fn a_half_typed_binding_leaves_the_others_whole() {
    let root = ast::root(&parse("{a←1; b; c←[x*(; d←⟨4,5⟩; d}"));
    let bindings = root.descendants().filter(|node| node.kind() == BINDING);
    assert_eq!(
        bindings.map(|node| node.to_string()).collect::<Vec<_>>(),
        ["a←1", "c←[x*(", "d←⟨4,5⟩"]
    );
}

#[test]
fn long_chains_are_flat_and_deep_nesting_is_refused() {
    for text in [format!("0{}", "⊲1".repeat(20_000)), format!("{{{}a}}", "a←1;".repeat(20_000))]
    {
        assert_eq!(parse(&text).errors, []);
    }
    for opener in ["(", "λa.", "ℯ", "{a←", "⟨", "?"] {
        let errors = parse(&opener.repeat(20_000)).errors;
        assert!(errors.iter().any(|error| error.code == SyntaxError::TOO_DEEP), "{opener}");
    }
}

#[test]
fn any_text_comes_back_from_its_tree() {
    let punctuation =
        "( ) [ ] { } ⟨ ⟩ , ; . ? ,. λ ⸎ ← ⟜ :: :~ → × Vec Arr M int a 1 ₂ 𝜋 ->1 \u{FEFF}";
    let glyphs = Builtin::ALL.iter().map(|builtin| builtin.glyph());
    let pieces: Vec<&str> = punctuation.split(' ').cycle().take(200).chain(glyphs).collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..3000 {
        let text: String =
            (0..random.usize(..25)).map(|_| *random.choice(&pieces).unwrap()).collect();
        assert_eq!(parse(&text).text(), text);
    }
}
