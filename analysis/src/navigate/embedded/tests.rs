//! Hover, completion and definition in embedded code. Renames are tested with the others.

use itertools::Itertools;

use crate::Language::{self, Apple, Futhark, Heh};
use crate::assist::{self, Docs};
use crate::fixture::Fixture;
use crate::{TextSize, navigate};

/// The cursor is in a use of `ramp`, whose definition is the last `ramp` of the text.
const USES: [(Language, &str); 9] = [
    (Futhark, "-- >>> ra$0mp 3\ndef ramp (n: i64) = iota n"),
    (Futhark, "module m = {\n  -- >>> ra$0mp 3\n  local def ramp (n: i64) = iota n\n}"),
    (Futhark, "module m = {\n  -- >>> ra$0mp 3\n}\ndef ramp (n: i64) = iota n"),
    (
        Futhark,
        "-- ==\n-- script input { let n = 3\n--  in ra$0mp n }\nentry ramp (n: i64) = iota n",
    ),
    (Futhark, "-- ==\r\n-- property: other ra$0mp\r\nentry ramp (n: i64) = true"),
    (Futhark, "#[prop(size(3), gen(ra$0mp))] entry p (n: i64) = true entry ramp (n: i64) = n"),
    (Futhark, "-- >>> ra$0mp 3\nimport \"a\"\n--- a.fut\ndef ramp (n: i64) = iota n"),
    (Apple, "-- >>> ra$0mp 3\n{ramp ← [x + 1]; 2}"),
    (Heh, "; >>> ra$0mp 3\nletrec ramp = λn. n + 1 in 2"),
];

#[test]
fn a_name_leads_to_its_definition_and_has_a_hover() {
    for (language, text) in USES {
        let it = Fixture::new(language, text);
        let found = navigate::definition(&it.db, it.file, it.offset()).expect(text);
        assert_eq!(Some(&found.file), it.files.last(), "{text}");
        assert_eq!(found.file.text(&it.db).rfind("ramp"), Some(found.range.start().into()));
        let hover = assist::hover(&it.db, it.file, it.offset()).expect(text);
        assert_eq!(&it.text()[hover.range], "ramp");
        assert!(hover.range.contains(it.offset()) && hover.signature.contains("ramp"), "{text}");
    }
}

#[test]
fn a_name_is_completed() {
    for (language, text) in USES {
        let it = Fixture::new(language, &text.replace("ra$0mp", "ram$0"));
        let items = assist::completions(&it.db, it.file, it.offset(), Docs::Omit).items;
        let ramp = items.iter().filter(|item| item.label == "ramp").exactly_one().expect(text);
        assert_eq!((&it.text()[ramp.range], ramp.range.end()), ("ram", it.offset()));
    }
}

#[test]
fn a_broken_or_empty_expression_has_an_answer_everywhere() {
    for (language, text) in [
        (
            Futhark,
            "-- >>>\n-- >>> f (} 'é\n-- entry: \n-- script input { \"\nmodule m = {\n-- >>> m.",
        ),
        (Apple, "-- >>>\n-- >>> λa. ) ⟨a\n{f ← 1;\n-- >>> f"),
        (Heh, "; >>>\n; >>> λa. ) [a\nletrec f = 1 in\n; >>> f"),
    ] {
        let Fixture { db, file, .. } = Fixture::new(language, text);
        for offset in text.char_indices().map(|(at, _)| TextSize::new(at as u32)) {
            let items = assist::completions(&db, file, offset, Docs::Omit).items;
            assert!(items.iter().all(|it| it.label != super::HOST_NAME));
            let ranges = (items.iter().map(|it| it.range))
                .chain(assist::hover(&db, file, offset).map(|it| it.range));
            assert!(
                ranges.into_iter().all(|it| it.contains_inclusive(offset)),
                "{text} {offset:?}"
            );
        }
    }
}

#[test]
fn a_call_has_its_signature() {
    let it = Fixture::new(Futhark, "-- >>> f 1 $0\ndef f (a: u8) (b: bool) = b");
    assert_eq!(assist::signature_help(&it.db, it.file, it.offset()).unwrap().active, 1);
}
