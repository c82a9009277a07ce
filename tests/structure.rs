//! The folders inside each crate depend on each other one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

const CRATES: [&str; 9] = [
    "syntax",
    "analysis",
    "engine/kernels",
    "engine/compiler",
    "engine",
    "server/tables",
    "server/session",
    "server",
    "xtask",
];

/// For each folder, those whose names it uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The first name of each path from the crate's root, in a file that is `depth` modules below it.
fn roots(source: &str, depth: usize) -> Vec<String> {
    let regex = |pattern: &str| Regex::new(pattern).unwrap();
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = regex("//.*").replace_all(code, "");
    let start = regex(&format!(r"(?:\bcrate::|[^:](?:super::){{{depth}}})(\w+|\{{[^;]*)"));
    let first_name = regex(r"(?:^\{|^|,)\s*(\w+)");
    let inner = regex(r"::\{[^{}]*\}");
    let paths = start.captures_iter(&code).map(|it| inner.replace_all(&it[1], "").into_owned());
    paths
        .flat_map(|it| first_name.captures_iter(&it).map(|it| it[1].to_owned()).collect::<Vec<_>>())
        .collect()
}

fn graph(source: &Path) -> Graph {
    let mut graph = Graph::new();
    for entry in WalkDir::new(source).min_depth(2) {
        let path = entry.unwrap().into_path();
        let module = path.strip_prefix(source).unwrap().with_extension("");
        let names: Vec<&str> =
            module.iter().map(|it| it.to_str().unwrap()).filter(|&it| it != "mod").collect();
        if path.extension().is_some_and(|it| it == "rs") && !names.contains(&"tests") {
            let used = roots(&std::fs::read_to_string(&path).unwrap(), names.len());
            let others = used.into_iter().filter(|it| it != names[0] && source.join(it).is_dir());
            graph.entry(names[0].into()).or_default().extend(others);
        }
    }
    graph
}

/// What is left when folders that use no other are taken away, again and again.
fn cycles(mut graph: Graph) -> Graph {
    while let Some(free) =
        graph.keys().find(|it| graph[*it].iter().all(|used| !graph.contains_key(used)))
    {
        graph.remove(&free.clone());
    }
    graph
}

#[test]
fn no_crate_has_a_cycle_between_its_top_folders() {
    for name in CRATES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        assert_eq!(cycles(graph(&source)), Graph::new(), "in {name}");
    }
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let project = crate::project::Project::new(&[
        ("a/mod.rs", "use super::b::B;"),
        ("b/inner.rs", "use crate::{d::{X, Y}, c::C};"),
        ("c/mod.rs", "fn f() { crate::a::g() }"),
        ("d/mod.rs", "// crate::a"),
    ]);
    assert_eq!(cycles(graph(&project.path(""))).into_keys().collect::<Vec<_>>(), ["a", "b", "c"]);
}
