//! A scratch folder of source files, and the binary run inside it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    folder: TempDir,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { folder: TempDir::new().unwrap() };
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_skald"))
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command
            .env_remove("RUST_MIN_STACK")
            .current_dir(&self.folder)
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        let mut child = self.command().args(arguments).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    /// What a run that had to succeed printed.
    #[track_caller]
    pub fn printed(&self) -> &str {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.printed()).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, status: i32, mentions: &str) {
        assert!(self.status == status && self.stderr.contains(mentions), "{self:#?}");
    }
}

pub fn example(name: &str) -> String {
    in_checkout(&format!("examples/{name}"))
}

/// Under Wine, Cargo's path lacks the drive, which isn't that of the scratch folders.
pub fn in_checkout(name: &str) -> String {
    let server = std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap();
    format!("{}/../{name}", server.display())
}

/// With its paths as skald prints them on this system.
pub fn native(text: &str) -> String {
    text.replace('/', std::path::MAIN_SEPARATOR_STR)
}
