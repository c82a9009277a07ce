//! The call hierarchy.

use itertools::Itertools;

use crate::Language::{self, Apple, Futhark, Heh};
use crate::fixture::Fixture;
use crate::navigate::{Call, callable, incoming_calls, outgoing_calls};

/// `expected` is `callers -> name -> callees`, with a count after one that has several calls.
#[track_caller]
fn check(language: Language, text: &str, expected: &str) {
    let it = Fixture::new(language, text);
    let item = callable(&it.db, it.file, it.offset()).unwrap();
    let list = |calls: Vec<Call>| {
        let show = |call: &Call| match call.ranges.len() {
            1 => call.other.name.clone(),
            count => format!("{}×{count}", call.other.name),
        };
        calls.iter().map(show).join(" ")
    };
    let callers = list(incoming_calls(&it.db, &it.files, item.file, item.name_range.start()));
    let callees = list(outgoing_calls(&it.db, item.file, item.name_range.start()));
    assert_eq!(format!("{callers} -> {} -> {callees}", item.name).trim(), expected);
}

#[test]
fn calls_cross_files_and_broken_definitions() {
    let text = "import \"a\" def x = $0f (f [1])\ndef bad = f (\n--- a.fut\ndef k = 1 def g x = x + k def f xs = map g (map g xs)";
    check(Futhark, text, "x×2 bad -> f -> map×2 g×2");
}

#[test]
fn a_local_function_makes_its_own_calls() {
    check(Futhark, "def g x = x def $0f x = let h y = g y in h x", "-> f -> h");
    check(Futhark, "def g x = x def f x = let $0h y = g y in h x", "f -> h -> g");
}

#[test]
fn a_call_through_a_module_type_reaches_the_implementation() {
    check(
        Futhark,
        "module m : {val f : u8 -> u8} = {def f (x: u8) = x} def $0g = m.f 1",
        "-> g -> f",
    );
    check(
        Futhark,
        "module m : {val f : u8 -> u8} = {def $0f (x: u8) = x} def g = m.f 1",
        "g -> f ->",
    );
}

#[test]
fn the_program_is_a_caller() {
    let it = Fixture::new(Apple, "{g ← [x+1]; $0f ← [g (g x)]; a ← f 1; f a}");
    let calls = incoming_calls(&it.db, &[], it.file, it.offset());
    let program = &calls[1].other;
    assert_eq!((&*calls[0].other.name, &program.name), ("a", &it.name(it.file)));
    let callees = outgoing_calls(&it.db, it.file, program.name_range.start());
    assert_eq!(callees.iter().map(|call| &call.other.name).join(" "), "f");
    check(Apple, "{g ← [x+1]; $0f ← [g (g x)]; a ← f 1; a}", "a -> f -> g×2");
}

#[test]
fn a_recursive_function_calls_itself() {
    check(Heh, "letrec $0f = \\n. f (f n) in f 1", "f×2 main.heh -> f -> f×2");
    check(Futhark, "def $0f (n: u8) : u8 = f n", "f -> f -> f");
}

#[test]
fn only_functions_and_values_have_calls() {
    let it = Fixture::new(Futhark, "type $0t = u8");
    assert_eq!(callable(&it.db, it.file, it.offset()), None);
}
