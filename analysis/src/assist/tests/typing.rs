//! What is offered while a program is typed from its first character to its last.

use fastrand::Rng;
use itertools::Itertools;

use crate::Language::{self, Apple, Futhark, Heh};
use crate::assist::{Docs, completions, selects};
use crate::fixture::Fixture;
use crate::navigate::semantic_tokens;
use crate::{Database, samples};

const FILES_PER_FOLDER: usize = 60;
const NAMES_PER_FILE: usize = 6;

/// Each `‸` follows a name that is being declared. Other names begin as those do.
const DECLARING: [(Language, &str); 4] = [
    (
        Futhark,
        "def mass_of = 1
type mode‸ = #running_fast‸ | #marching‸ f32
type pace‸ 'bo‸ [ma‸] = #run‸ | #ma‸ {bo‸: bool, ma‸: bo}
type~ bo‸ = ?[ma‸].[ma]bool
module type ma‸ = { type bo‸ val map‸ [ma‸] 'bo‸ : bo module ma‸ : {} }
module ma‸ (ma‸: ma) = { local def ma‸ = 1 }
def ma‸ [ma‸] 'bo‸ (map‸: bool) (re‸, ma‸) {ma‸, re‸ = ma‸} ma‸ =
  let ma‸ = 1
  let (ma‸, re‸) = (1, 2)
  let [ma‸] (re‸: [ma]bool) = [true]
  let ma‸ re‸ (ma‸: bool) = \\ma‸ (re‸, ma‸) re‸ -> 1
  in loop (ma‸, re‸) = (1, 2) for ma‸ < 3 do
     loop ma‸ = 1 for (ma‸, re‸) in [] do
     match re case #ma ma‸ -> 1 case (ma‸, re‸) -> 2 case ma‸ -> 3
entry ma‸ = 1",
    ),
    (Apple, "{a ← 1; tr‸ ← 2; a}"),
    (Apple, "{ tr‸ ← λtr‸. λ(tr‸, re‸). ⸎ tr‸ ⟜ 1; {\n-- A note.\nre‸ ⇐ \\tr‸. 1; 2}; 3}"),
    (
        Heh,
        "letrec red‸ = λre‸. \\fi‸. imap [2] {_(i‸): 1 in
letrec re‸ = imap [2] {[0] <= i‸ < [1]: 1, [1] <= re‸ < [2]: 2 in re",
    ),
];

/// The closing brackets that an editor has put after the cursor.
fn closers(typed: &str) -> String {
    let mut open = Vec::new();
    for character in typed.chars() {
        match "([{".find(character) {
            Some(kind) => open.push([')', ']', '}'][kind]),
            None => drop(open.pop_if(|closer| *closer == character)),
        }
    }
    open.into_iter().rev().collect()
}

fn offered(language: Language, text: &str) -> Vec<String> {
    let it = Fixture::new(language, text);
    let items = completions(&it.db, it.file, it.offset(), Docs::Omit).items;
    items.into_iter().map(|item| item.label).collect()
}

#[test]
fn nothing_is_offered_for_a_name_being_declared() {
    let mut faults = Vec::new();
    for (language, program) in DECLARING {
        for (at, _) in program.match_indices('‸') {
            let [typed, rest] = [&program[..at], &program[at..]].map(|it| it.replace('‸', ""));
            for after in [String::new(), closers(&typed), rest] {
                let labels = offered(language, &format!("{typed}$0{after}"));
                let (line, next) = (typed.lines().last(), after.lines().next());
                faults.extend(labels.first().map(|first| format!("{line:?} {next:?}: {first}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.iter().join("\n"));
}

#[test]
fn nothing_is_offered_for_the_names_that_real_programs_declare() {
    let (mut rng, mut db, mut faults) = (Rng::with_seed(1), Database::default(), Vec::new());
    let mut tried = 0;
    for folder in samples::by_folder(&["examples"]) {
        for (path, language, text) in rng.choose_multiple(folder, FILES_PER_FOLDER) {
            let file = db.set_text(&path, language, &text);
            let declared =
                semantic_tokens(&db, file, None).into_iter().filter(|it| it.is_definition);
            for name in rng.choose_multiple(declared, NAMES_PER_FILE) {
                let [before, typed] =
                    [name.range.start(), name.range.end()].map(|end| &text[..end.into()]);
                // Until its arrow comes, a further binding of a block could as well be the body.
                if language == Apple && before.trim_end().ends_with(';') {
                    continue;
                }
                db.set_text(&path, language, &format!("{typed}{}", closers(typed)));
                let items = completions(&db, file, name.range.end(), Docs::Omit).items;
                let line = typed.lines().last().unwrap_or_default();
                faults.extend(items.first().map(|it| format!("{line}: {}", it.label)));
                tried += 1;
            }
        }
    }
    assert!(tried > 0 && faults.is_empty(), "of {tried}:\n{}", faults.iter().join("\n"));
}

#[test]
fn a_character_opens_a_list_only_to_select_a_member_or_a_path() {
    let opens = |language, text: &str| {
        let text = format!("{text}$0");
        let it = Fixture::new(language, &text);
        selects(&it.db, it.file, it.offset()) && !offered(language, &text).is_empty()
    };
    let header = "def f (x: i32) (p: {a: u8}) =";
    for body in ["p.", "f32.", "(p).", "x\n-- >>> f32."] {
        assert!(opens(Futhark, &format!("{header} {body}")), "{body}");
    }
    for body in ["x /", "p.a/", "x.", "1.", "x..", "x...", "x +.", "\"", "\"a.", "\"a\"", "x -- p."]
    {
        assert!(!opens(Futhark, &format!("{header} {body}")), "{body}");
    }
    for (language, text) in
        [(Apple, "λv."), (Apple, "λv.(+)/"), (Apple, "?#t,."), (Heh, "λv."), (Heh, "λv. v.")]
    {
        assert!(!opens(language, text), "{text}");
    }
    let import = Fixture::new(Futhark, "import \"lib/$0\"");
    assert!(selects(&import.db, import.file, import.offset()));
}
