//! The REPL as a person uses it: keys go into a pseudo-terminal, and text comes out.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::ptr::null_mut;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::project::Project;

const CTRL_C: &str = "\x03";
/// The editor turns bracketed paste on as it starts to read a line, and off when it has one.
const READING: &str = "\x1b[?2004h";
const RUNNING: &str = "\x1b[?2004l";

struct Terminal {
    child: Child,
    keys: File,
    screen: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Terminal {
    fn start(project: &Project, language: &str) -> Terminal {
        let (mut ours, mut theirs) = (0, 0);
        let mut size = libc::winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the pointers are valid or null, and the files take over two new descriptors.
        let (keys, theirs) = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), &raw mut size),
                0
            );
            (File::from_raw_fd(ours), File::from_raw_fd(theirs))
        };
        let mut command = project.command();
        command.args(["repl", "--lang", language]).env("TERM", "xterm").env_remove("NO_COLOR");
        command.env("HOME", project.path("home")).env_remove("XDG_STATE_HOME");
        command
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs.try_clone().unwrap())
            .stderr(theirs);
        // SAFETY: both calls are safe after a fork. They make Ctrl-C a signal to the child's group.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            })
        };
        let ((sender, screen), mut output) = (channel(), keys.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        let mut this =
            Terminal { child: command.spawn().unwrap(), keys, screen, unread: Vec::new() };
        this.until(READING);
        this
    }

    fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    /// What is written before this text.
    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = self.unread.windows(text.len()).position(|it| it == text.as_bytes()) {
                let seen: Vec<u8> = self.unread.drain(..at + text.len()).take(at).collect();
                return String::from_utf8_lossy(&seen).into();
            }
            let Ok(more) = self.screen.recv_timeout(Duration::from_secs(120)) else {
                panic!("no {text:?} in {:?}", String::from_utf8_lossy(&self.unread))
            };
            self.unread.extend(more);
        }
    }

    /// Ends the line after these keys, and gives what is printed before the next prompt.
    #[track_caller]
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.until(RUNNING);
        self.until(READING).trim().into()
    }

    fn leave(mut self) {
        self.press("\x04");
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn ctrl_c_loses_only_the_entry_in_progress() {
    let futhark = "loop x = 1i64 while x != 0 do (x * 3 + xs[x % 3]) % 1000 + 1";
    let heh = "reduce (\\a. \\b. a + b) 0 [(filter (\\n. n < 1) (imap [ω] {_(i): xs.[0])).[0]]";
    for (language, binding, endless, question) in [
        ("futhark", "let xs = [1i64, 20, 300]", futhark, "i64.sum xs"),
        (
            "apple",
            "xs ← ⟨1, 20, 300⟩",
            "(λa. (a * 3 + ((+)/ xs)) | 1000)^:9000000000000000 1",
            "(+)/ xs",
        ),
        ("heh", "letrec xs = [1, 20, 300]", heh, "reduce (\\a. \\b. a + b) 0 xs"),
    ] {
        let project = Project::new(&[]);
        let mut terminal = Terminal::start(&project, language);
        assert!(terminal.enter(binding).starts_with("xs: "));
        assert_eq!(terminal.enter(question), "321");

        terminal.press(&format!("{endless}\r"));
        terminal.until(RUNNING);
        terminal.until("\n");
        terminal.press(CTRL_C);
        assert!(terminal.until(READING).contains("interrupted"), "in {language}");

        terminal.press(&format!("half a line{CTRL_C}"));
        terminal.until(READING);
        assert_eq!(terminal.enter("it + 1"), "322");
        assert_eq!(terminal.enter(question), "321");
        terminal.leave();
    }
}

#[test]
fn the_prompt_completes_shows_signatures_takes_several_lines_and_remembers() {
    let project = Project::new(&[]);
    let mut terminal = Terminal::start(&project, "futhark");
    terminal.enter("def weighted (weight: f64) (x: f64) =\r  weight * x");
    terminal.enter("let result = {slope = 2.0}");
    terminal.press("weighte\t ");
    terminal.until("(weight: f64)");
    assert_eq!(terminal.enter("resul\t.sl\t 4\x1b\r  + 1"), "9.0");
    terminal.press("if");
    terminal.until("\x1b[35mif");
    assert_eq!(terminal.enter(" true then 5\relse 6"), "5");
    terminal.leave();

    let mut later = Terminal::start(&project, "futhark");
    assert_eq!(later.enter("\x1b[A"), "5");
    later.leave();
}
