//! Files as people really save them, through the command line.

use crate::project::Project;

/// A name, a program with a comment, how it's formatted, and what it prints.
const PROGRAMS: [(&str, &str, &str, &str); 3] = [
    (
        "a.fut",
        "-- сумма 和 ➕\ndef main =\n  1+2i32\n",
        "-- сумма 和 ➕\ndef main =\n  1 + 2i32\n",
        "3i32",
    ),
    ("a.apple", "-- сумма 和 ➕\n1+ \n  2\n", "-- сумма 和 ➕\n1+\n  2\n", "3"),
    ("a.heh", "; сумма 和 ➕\n1+\n  2\n", "; сумма 和 ➕\n1 +\n  2\n", "3"),
];

const WAYS_OF_SAVING: [fn(&str) -> String; 6] = [
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    |text| text.replace("  ", "\t"),
    |text| text.trim_end().into(),
    |text| text.replace('\n', "\r"),
];

#[test]
fn however_a_program_is_saved_it_gives_the_same_value() {
    for (name, text, _, value) in PROGRAMS {
        for save in WAYS_OF_SAVING {
            let path = format!("мои файлы/表 {name}");
            assert_eq!(Project::new(&[(&path, &save(text))]).run(&["run", &path]).printed(), value);
        }
    }
}

#[test]
fn formatting_keeps_line_ends_and_the_mark() {
    for (name, text, formatted, _) in PROGRAMS {
        for save in &WAYS_OF_SAVING[..3] {
            let project = Project::new(&[(name, &save(text))]);
            project.run(&["fmt", "--check", name]).assert_fails(1, "is not formatted");
            project.run(&["fmt", name]).printed();
            assert_eq!(std::fs::read_to_string(project.path(name)).unwrap(), save(formatted));
            project.run(&["fmt", "--check", name]).printed();
        }
    }
}

#[test]
fn formatting_reports_a_broken_declaration_and_formats_the_rest() {
    let outcome = Project::new(&[]).run_with_input(&["fmt"], b"def a=(1\ndef b=2");
    outcome.assert_fails(1, "<stdin>:");
    assert_eq!(outcome.stdout, "def a=(1\ndef b = 2\n");
}

#[test]
fn input_values_may_be_saved_in_any_way() {
    let project = Project::new(&[("a.fut", "def main (xs: []i32) (y: i32) = i32.sum xs + y")]);
    for save in WAYS_OF_SAVING {
        let input = save("-- данные\n[1,\n  2]\n4\n");
        assert_eq!(project.run_with_input(&["run", "a.fut"], input.as_bytes()).printed(), "7i32");
    }
}

#[test]
fn test_blocks_and_their_data_may_be_saved_in_any_way() {
    for save in WAYS_OF_SAVING {
        let program = save(
            "-- ==\n-- input @ a.in\n-- output { 3 }\n-- input { [4] } output { 4 }\ndef main (xs: []i32) =\n  i32.sum xs\n",
        );
        let project = Project::new(&[("a.fut", &program), ("a.in", &save("[1,\n  2]\n"))]);
        assert!(
            project.run(&["test", "a.fut"]).printed().ends_with("2 passed, 0 failed, 0 skipped")
        );
    }
}

#[test]
fn an_empty_file_is_a_futhark_program_and_no_other() {
    let project = Project::new(&[("a.fut", ""), ("a.apple", ""), ("a.heh", "")]);
    assert_eq!(project.run(&["check", "a.fut"]).printed(), "");
    for name in ["a.apple", "a.heh"] {
        project.run(&["run", name]).assert_fails(1, "expected an expression");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause_and_left_untouched() {
    for (name, text, ..) in PROGRAMS {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [utf16, b"\n caf\xe9".to_vec()] {
            let project = Project::new(&[]);
            project.write(name, &bytes);
            for command in ["check", "run", "fmt"] {
                let outcome = project.run(&[command, name]);
                outcome.assert_fails(2, "is not UTF-8");
                outcome.assert_fails(2, name);
            }
            assert_eq!(std::fs::read(project.path(name)).unwrap(), bytes);
        }
    }
}

#[test]
fn input_values_in_another_encoding_say_so() {
    let project = Project::new(&[("a.fut", "def main (x: i32) = x")]);
    let utf16: Vec<u8> = "\u{feff}1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.run_with_input(&["run", "a.fut"], &utf16).assert_fails(1, "UTF-8");
}

#[test]
fn a_cycle_and_a_missing_import_are_located() {
    let project = Project::new(&[
        ("a.fut", "\nimport \"b\""),
        ("b.fut", "import \"a\""),
        ("c.fut", "\n\nimport \"d\""),
    ]);
    project.run(&["check", "a.fut"]).assert_fails(1, "a.fut:2:");
    project.run(&["check", "c.fut"]).assert_fails(1, "c.fut:3:");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_works_as_its_file_and_stays_a_link() {
    let project =
        Project::new(&[("real/a.fut", "import \"b\"\ndef main=b"), ("real/b.fut", "def b = 3i32")]);
    std::os::unix::fs::symlink("real", project.path("folder")).unwrap();
    std::os::unix::fs::symlink("a.fut", project.path("real/link.fut")).unwrap();
    assert_eq!(project.run(&["run", "folder/link.fut"]).printed(), "3i32");
    project.run(&["fmt", "folder/link.fut"]).printed();
    assert!(project.path("real/link.fut").is_symlink());
    assert!(
        std::fs::read_to_string(project.path("real/a.fut")).unwrap().ends_with("def main = b\n")
    );
}

#[test]
fn however_a_program_is_saved_its_errors_are_on_the_same_line() {
    for save in WAYS_OF_SAVING {
        let project = Project::new(&[("a.fut", &save("-- note\ndef a =\nb\n"))]);
        project.run(&["check", "a.fut"]).assert_fails(1, "a.fut:3:1");
    }
}
