//! Holds the extension's types, and `docs/protocol.md`, to the types of the commands.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect_file;
use itertools::Itertools;
use regex_lite::Regex;
use session::protocol::{Answer, Given, KeepRequest, Signatures, View};
use session::selection::commands::Command;
use session::selection::inspect;
use ts_rs::{Config, TS, TypeVisitor};

use super::wire::{Outdated, Pinned, Response, Target, Traces, Unwatch, WatchList};

const MANUAL: &str = include_str!("../../../../docs/protocol.md");

const HEADING: &str = "\
// Generated from the server's own types. To bring it up to date, run `UPDATE_EXPECT=1 cargo test typescript`.

import type { Location, Range } from \"vscode-languageclient\";
";

/// LSP's own, which take the place of the session's.
const IMPORTED: [&str; 2] = ["Location", "Range"];

#[derive(Default)]
struct Declarations {
    by_name: BTreeMap<String, String>,
    commands: Vec<String>,
}

fn config() -> Config {
    Config::new().with_large_int("number")
}

impl Declarations {
    fn all() -> Declarations {
        let mut all = Declarations::default();
        Command::signatures(&mut all);
        inspect::Command::signatures(&mut all);
        all.visit::<(Target, Given, View, Answer, Response, Pinned, Unwatch, WatchList, Outdated)>(
        );
        all.visit::<KeepRequest>();
        all.visit::<Traces>();
        all
    }
}

impl Signatures for Declarations {
    fn command<Request: TS + 'static, Details: TS + 'static>(&mut self, name: &str) {
        if super::commands::names().iter().any(|public| public == name) {
            self.visit::<(Request, Details)>();
            let (request, details) = (Request::name(&config()), Details::name(&config()));
            self.commands.push(format!("  {name:?}: [{request}, {details}];\n"));
        }
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        let Some(name) = T::output_path().map(|_| T::ident(&config())) else { return };
        if !IMPORTED.contains(&name.as_str())
            && self.by_name.insert(name, T::decl(&config())).is_none()
        {
            T::visit_dependencies(self);
        }
    }
}

/// The names of the fields in some TypeScript, each with its `?`.
fn fields(code: &str) -> BTreeSet<String> {
    let bare = Regex::new(r"(?s:/\*.*?\*/)|//.*|\[\w+: string\]").unwrap().replace_all(code, "");
    Regex::new(r"(\w+\??):").unwrap().captures_iter(&bare).map(|it| it[1].to_owned()).collect()
}

#[test]
fn the_extension_has_the_types_of_the_commands() {
    let Declarations { by_name, commands } = Declarations::all();
    let comments = Regex::new(r"(?s)\n?/\*\*.*?\*/\n").unwrap();
    let types =
        by_name.values().map(|it| format!("export {}\n", comments.replace_all(it, ""))).join("");
    let table = format!(
        "/** The request and the details of each. */\nexport interface Commands {{\n{}}}\n",
        commands.concat()
    );
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../editors/vscode/src/generated.ts")]
        .assert_eq(&format!("{HEADING}\n{types}\n{table}"));
}

#[test]
fn the_manual_gives_every_command_and_field_and_no_other() {
    for name in super::commands::names() {
        assert!(MANUAL.contains(&format!("`{name}`")), "the manual lacks {name}");
    }
    let code = |section: &str| section.split("```").skip(1).step_by(2).join("\n");
    let sections = MANUAL.split("\n## ").map(|section| fields(&code(section))).collect_vec();
    let mut declared = BTreeSet::new();
    for (name, declaration) in Declarations::all().by_name {
        let own = fields(&declaration);
        let lacking = sections.iter().map(|given| own.difference(given).collect_vec());
        let fewest = lacking.min_by_key(Vec::len).unwrap_or_default();
        assert!(fewest.is_empty(), "the manual lacks {fewest:?} of {name}");
        declared.extend(own);
    }
    let unknown = sections.iter().flatten().filter(|it| !declared.contains(*it)).collect_vec();
    assert!(unknown.is_empty(), "no type has {unknown:?}");
}
