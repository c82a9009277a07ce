//! The manual's examples are run, and its links are followed.
//!
//! Each page has a scratch folder with a copy of `examples/`. A program is saved there if the line
//! before its block ends in `` `NAME`: ``, and must check in any case. Each `$` line of a `console`
//! block must print the lines below it, in which `...` stands for any text.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::project::Project;

/// Its programs are wrong on purpose, and have tests of their own.
const ERRORS: &str = "errors.md";

struct Block<'a> {
    language: &'a str,
    name: Option<&'a str>,
    text: &'a str,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_in("docs").chain(files_in("."));
    let pages = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn project_with_examples() -> Project {
    let project = Project::new(&[]);
    for example in files_in("examples").filter(|path| path.is_file()) {
        let name = format!("examples/{}", example.file_name().unwrap().display());
        project.write(&name, std::fs::read(example).unwrap());
    }
    project
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let pieces: Vec<&str> = page.split("\n```").collect();
    let blocks = pieces.chunks_exact(2).map(|pair| {
        let (language, text) = pair[1].split_once('\n').unwrap();
        let name = pair[0].trim_end().strip_suffix("`:").and_then(|it| it.rsplit('`').next());
        Block { language, name: name.filter(|name| name.contains('.')), text }
    });
    blocks.collect()
}

fn matches(expected: &str, printed: &str) -> bool {
    let pieces: Vec<String> = expected.split("...").map(regex_lite::escape).collect();
    regex_lite::Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).unwrap().is_match(printed)
}

/// Gives what went wrong.
fn run_commands(project: &Project, block: &str) -> Vec<String> {
    let binary = Path::new(env!("CARGO_BIN_EXE_skald"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let steps = format!("\n{block}");
    let faults = steps.split("\n$ ").skip(1).filter_map(|step| {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = project.program("sh");
        shell
            .args(["-c", &format!("exec 2>&1; {command}")])
            .env("PATH", &path)
            .stdin(Stdio::null());
        let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
        let printed: Vec<&str> = printed.trim_end().lines().map(str::trim_end).collect();
        let printed = printed.join("\n");
        (!matches(expected.trim_end(), &printed)).then(|| format!("$ {command}\n{printed}"))
    });
    faults.collect()
}

#[test]
fn every_example_does_what_the_page_says() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for (path, page) in pages().iter().filter(|(path, _)| !path.ends_with(ERRORS)) {
        let project = project_with_examples();
        for Block { language, name, text } in blocks(page) {
            let found = match language {
                "console" => run_commands(&project, text),
                "futhark" | "apple" | "heh" => {
                    let name = name.unwrap_or("example");
                    project.write(name, format!("{text}\n"));
                    let outcome = project.run(&["check", "--lang", language, name]);
                    Vec::from_iter((outcome.status != 0).then_some(outcome.stderr))
                }
                _ => continue,
            };
            count += 1;
            faults.extend(found.iter().map(|fault| format!("{}:\n{fault}", path.display())));
        }
    }
    assert!(count > 10 && faults.is_empty(), "of {count} examples:\n{}", faults.join("\n\n"));
}

#[test]
fn every_example_in_the_help_succeeds() {
    let project = project_with_examples();
    let help = project.run(&["--help"]);
    let (_, examples) = help.printed().split_once("Examples:\n").unwrap();
    for example in examples.lines() {
        let step = format!("$ {example} >/dev/null && echo fine\nfine");
        assert_eq!(run_commands(&project, &step), [""; 0]);
    }
    assert!(project.run(&["grad", "--help"]).printed().contains("Examples:\n  skald grad"));
    assert!(project.run(&["completions", "bash"]).printed().contains("annotate"));
    assert_eq!(project.run(&["--version"]).printed(), concat!("skald ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn every_link_leads_somewhere() {
    let link = regex_lite::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let code = regex_lite::Regex::new("``.*?``|`[^`]*`").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().trim().replace(' ', "-").to_lowercase()
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let prose: String = page.split("\n```").step_by(2).collect();
        for found in link.captures_iter(&code.replace_all(&prose, "")) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has_heading = |wanted: &str| {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            if !target.exists() || found.get(2).is_some_and(|it| !has_heading(it.as_str())) {
                broken.push(format!("{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
