//! The work of checking and evaluating a large program grows in proportion to it. Work is counted
//! as bytes allocated, which unlike time is the same in every run.

#[path = "../../tests/large.rs"]
#[expect(dead_code, reason = "refusals are tested through the binary")]
mod large;

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use analysis::{Database, Db, Language};
use engine::{Argument, Engine, Request, Subject};

struct Counting;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn work(name: &str, text: &str) -> usize {
    let (db, before) = (&Database::default(), ALLOCATED.load(Ordering::Relaxed));
    let language = Language::from_path(Path::new(name)).expect("the name has an ending");
    let file = |name: &str, text| db.scratch_file(Path::new(name), language, text);
    let program = file(name, text);
    assert_eq!(analysis::reachable_errors(db, program), []);
    let subject = match language {
        Language::Futhark => {
            Subject::Expression { source: file("call", "main"), scope: Some(program) }
        }
        _ => Subject::Expression { source: program, scope: None },
    };
    let arguments = vec![Argument::Source(file("argument", large::ARGUMENT))];
    assert!(
        Engine::default().evaluate(db, &Request { arguments, ..Request::of(subject) }).is_ok(),
        "{name}"
    );
    ALLOCATED.load(Ordering::Relaxed) - before
}

fn work_of_checking(text: &str) -> usize {
    let (db, before) = (&Database::default(), ALLOCATED.load(Ordering::Relaxed));
    let program = db.scratch_file(Path::new("wide.fut"), Language::Futhark, text);
    assert_eq!(analysis::reachable_errors(db, program), []);
    ALLOCATED.load(Ordering::Relaxed) - before
}

#[test]
fn four_times_the_program_costs_about_four_times_the_work() {
    for case in large::LARGE {
        // Beyond this the test would only take longer.
        let size = case.size.min(2000);
        let measure = |size| stacker::grow(256 << 20, || work(case.name, &(case.text)(size)));
        let [fixed, small, large] = [2, size / 4, size].map(measure);
        let ratio = (large - fixed) as f64 / (small - fixed) as f64;
        println!("{}: {ratio:.1}", case.name);
        assert!(ratio < 6.0, "{}: {ratio:.1} times the work", case.name);
    }
    // In this test, as another would run beside it and be counted too.
    let [small, large] = [500, 2000].map(|fields| work_of_checking(&large::wide_record(fields)));
    assert!(large < 5 * small, "a wide record: {small} bytes, and then {large}");
}
