//! `skald test` beyond plain cases: scripts, properties, comments, and updates.

use std::io::Read;

use crate::project::{Project, native};

/// What is printed, and the counts of passed, failed and skipped tests.
fn tested(project: &Project, flags: &[&str]) -> (String, [u32; 3]) {
    let outcome = project.run(&[&["test", "."], flags].concat());
    let words = outcome.stdout.lines().last().unwrap_or_else(|| panic!("{outcome:?}")).split(' ');
    let counts: Vec<u32> = words.filter_map(|word| word.parse().ok()).collect();
    assert_eq!(outcome.status, i32::from(counts[1] > 0), "{outcome:?}");
    (outcome.stdout, counts.try_into().unwrap())
}

#[track_caller]
fn assert_tested(files: &[(&str, &str)], counts: [u32; 3], mentions: &[&str]) {
    let (printed, found) = tested(&Project::new(files), &[]);
    assert!(found == counts && mentions.iter().all(|it| printed.contains(it)), "{printed}");
}

fn text(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.path(name)).unwrap()
}

#[test]
fn a_script_calls_entry_points_and_reads_files() {
    let program = r#"-- ==
-- entry: weigh
-- script input { ramp 4 } output { 24i64 }
-- script input { let n = 3 let (k, xs) = ramp n in (2, xs) } output { 6i64 }
-- script input { $loaddata "data/pair.in" } output { 10i64 }
-- script input @ data/script output { 14i64 }
-- script input { (1, [size "four", size ($loadbytes "data/pair.in")]) } output { 15i64 }
-- input { 2i64 [1i64] } output { 2i64 }
-- ==
-- entry: top
-- script input { push (push (new 0) 1) 2.5 } output { 2.5f32 }
-- ==
-- entry: pair
-- input { 1 2 } output { 3 }
-- script input { (1, 2) } output { 3 }
-- ==
-- entry: norm
-- script input { {y = 4, x = 3} } output { 5f32 }
module stack: { type~ t val new: i64 -> t val push: t -> f32 -> t val top: t -> f32 } = {
  type~ t = []f32
  def new (n: i64): t = replicate n 0
  def push (s: t) (x: f32): t = [x] ++ s
  def top (s: t) = s[0]
}
entry new (n: i64) = stack.new n
entry push (s: stack.t) (x: f32) = stack.push s x
entry top (s: stack.t) = stack.top s
entry ramp (n: i64) = (n, iota n)
entry size (text: []u8) = length text
entry weigh (k: i64) (xs: []i64) = k * i64.sum xs
entry pair ((a, b): (i32, i32)) = a + b
entry norm (p: {x: f32, y: f32}) = f32.hypot p.x p.y
"#;
    let script = "\u{feff}-- A comment\r\nlet r = ramp 7 in (r.0, [2])\r\n";
    let files =
        [("p/a.fut", program), ("p/data/pair.in", "2i64 [5i64]"), ("p/data/script", script)];
    assert_tested(&files, [10, 0, 0], &[]);
}

#[test]
fn a_fault_in_a_script_fails_its_case() {
    let program = r#"-- ==
-- script input { "four" } output { 5i64 }
-- script input { nothing 1 }
-- script input { $loadbytes "absent" } error:
-- script input { main 1.5 }
-- script input { ("a" }
def main (text: []u8) = length text
"#;
    let mentions = [
        "expected 5i64, found 4i64",
        "line 3, column 19: there is no entry point `nothing`",
        &native("can't read ./absent"),
        "line 5, column 19: `main`: expected []u8 for `text`, found f64",
        "line 6, column 24: expected `)`",
    ];
    assert_tested(&[("a.fut", program)], [0, 5, 0], &mentions);
}

#[test]
fn a_false_property_fails_with_a_shrunk_example() {
    let program = "-- ==
-- property: twice even small square ordered option reads
#[prop] entry twice (xs: []f32) = and (map2 (==) (reverse (reverse xs)) xs)
#[prop] entry even (k: i32) = k % 2 == 0
#[prop] entry small (x: f64) = x < 2.5
#[prop] entry square [n] (m: [n][n]u8) = n < 2 || m[0, 1] == m[1, 0]
#[prop] entry ordered [n] (p: ([n]i64, [n]i64)) = and (map2 (\\a b -> a < 1000 || b < 10) p.0 p.1)
#[prop] entry option (o: {a: [2]bool, b: #none | #some i8}) = o.b == #none || !o.a[1]
#[prop] entry reads (xs: []i32) = xs[0] == xs[0]
";
    let mentions = [
        "a.fut:2: property `even`: it is false for 1\n",
        "`small`: it is false for 3.0\n",
        "`square`: it is false for [[0, ",
        "`ordered`: it is false for ([1000], [10])\n",
        "`option`: it is false for {a = [false, true], b = #some 0}\n",
        "`reads`: for empty([0]i32), index",
    ];
    assert_tested(&[("a.fut", program)], [1, 6, 0], &mentions);
}

#[test]
fn a_property_keeps_to_its_own_generator_and_shrinker() {
    let program = "-- ==
-- property: short low bounded hidden number
entry rising (size: i64) (seed: u64) = tabulate size (+ 7 + i64.u64 (seed % 3))
entry large (_: i64) (seed: u64) = 1000 + seed % 1000
entry less (x: u64) (random: u64) = x - random % 50
#[prop(gen(rising))] entry short (xs: []i64) = length xs < 3
#[prop(gen(large), shrink(less))] entry low (x: u64) = x < 500
#[prop(size(9))] entry bounded (n: i64) (xs: []u8) = i64.abs n <= 9 && length xs <= 9
module m: { type t } = { type t = i32 }
#[prop] entry hidden (_: m.t) = true
#[prop] entry number (x: i32) = x
";
    let mentions =
        ["false for [7, 8, 9]\n", "false for 500\n", "name a generator", "must give a `bool`"];
    assert_tested(&[("a.fut", program)], [1, 4, 0], &mentions);
}

#[test]
fn a_comment_with_a_value_is_a_test_in_every_language() {
    let futhark = "-- >>> twice [1, 2]\n-- [2,\n--  4]\n-- Prose.\n-- >>> twice [1]\n-- 2 of them\n\
                   -- >>> {b = \"hi\", a = 1 / 3f32}\n-- {b = \"hi\", a = 0.3333}\n\
                   -- >>> twice [1, 2, 3]\n-- ⇒ [3, 4, 9]\n-- >>> 1i32\n-- 1i64\n\
                   def twice = map (* 2i32)\nmodule m = {\n  -- >>> k\n  -- 7\n  def k = 7i32\n}\n\
                   -- >>> (1, zip (iota 0) (iota 0))\n-- (1, [])";
    let apple = "-- >>> program ⟨1, 2⟩\n-- ⟨2, 3⟩\n-- >>> program ⟨1⟩\n-- Vec 1 [3]\nλxs. (+1)'xs";
    let heh = "; >>> n + ω\n; ω\n; >>> [n, n]\n; [2, 2]\nletrec n = 2 in n";
    let files = [("a.fut", futhark), ("b.🍎", apple), ("c.heh", heh), ("untested.heh", "1")];
    let mentions = [
        "a.fut:9: `twice [1, 2, 3]`: at [2]: expected 9, found 6; 2 of 3 elements differ, and this is the worst",
        "expected 1i64, found 1, of type i32",
        "b.🍎:3: `program ⟨1⟩`: at [0]: expected 3, found 2",
    ];
    assert_tested(&files, [7, 3, 0], &mentions);
}

#[test]
fn the_tolerance_is_the_project_s_and_an_entry_point_can_be_chosen() {
    let program = "-- >>> third 1\n-- 0.3333\n\n-- ==\n-- entry: third\n-- input { 1.0 } output { 0.3333 }\n\
                   entry third (x: f64) = x / 3";
    let project = Project::new(&[("src/a.fut", program), ("src/b.fut", "def x = 1i32")]);
    assert_eq!(tested(&project, &[]).1, [3, 0, 0]);
    project.write("skald.toml", "tolerance = 1e-9");
    assert_eq!(tested(&project, &[]).1, [1, 2, 0]);
    assert_eq!(tested(&project, &["-e", "third"]).1, [0, 1, 0]);
    project.run(&["test", ".", "-e", "thrid"]).assert_fails(2, "no test for `thrid`");
}

#[test]
fn an_update_changes_what_differs_and_nothing_else() {
    let program = |[inline, bare, marked]: [&str; 3]| {
        format!(
            "\u{feff}-- ==\r\n-- input {{ 2i64 }} output {{{inline}}} -- why\r\n-- input {{ 1i64 }} output {{[0i64]}}\r\n\
             -- input {{ 3i64 }} output @ text.out\r\n-- input {{ 20000i64 }} output @ new.gz\r\n\r\n\
             -- >>> main 2\r\n-- {bare}\r\n-- Prose.\r\n-- >>> main 1\r\n-- ⇒{marked}\r\ndef main (n: i64) = iota n\r\n"
        )
    };
    let project = Project::new(&[("a.fut", &program([" ", "[7]", ""])), ("text.out", "[1i64]")]);
    let (printed, counts) = tested(&project, &["--update"]);
    assert_eq!(
        (printed.matches(&native("updated ./a.fut")).count(), counts),
        (5, [6, 0, 0]),
        "{printed}"
    );
    assert_eq!(text(&project, "a.fut"), program([" [0i64, 1i64] ", "[0, 1]", " [0]"]));
    assert_eq!(text(&project, "text.out"), "[0i64, 1i64, 2i64]\n");
    let mut start = [0; 2];
    let packed = std::fs::File::open(project.path("new.gz")).unwrap();
    flate2::read::GzDecoder::new(packed).read_exact(&mut start).unwrap();
    assert_eq!((&start, tested(&project, &[]).1), (b"b\x02", [6, 0, 0]));
}

#[test]
fn an_update_loses_nothing() {
    let program = "-- ==\n-- entry: right wrong\n-- input { 1 } output { 1 }\n-- ==\n-- entry: wrong\n\
                   -- input @ same output @ same\n-- input { 1 } output { 5 -- by hand\n-- }\n\n\
                   -- >>> [1][wrong 1]\n-- 1\nentry right (x: i32) = x\nentry wrong (x: i32) = x + 1";
    let project = Project::new(&[("a.fut", program), ("same", "1")]);
    let (printed, counts) = tested(&project, &["--update"]);
    assert_eq!((printed.matches("not updated").count(), counts), (3, [1, 4, 0]), "{printed}");
    assert_eq!([text(&project, "a.fut"), text(&project, "same")], [program, "1"]);
}
