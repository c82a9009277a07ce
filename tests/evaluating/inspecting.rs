//! The inspector's questions about values that stay in the worker.

use super::*;

struct Inspector {
    session: Session,
    handle: Value,
}

impl Inspector {
    fn of(expression: &str) -> Inspector {
        let mut session = Session::start(&[]);
        let answer = select(&mut session, "a.fut", &format!("def a = «{expression}»"), json!({}));
        assert!(answer["handle"].is_string(), "{answer}");
        Inspector { session, handle: answer["handle"].clone() }
    }

    fn ask(&mut self, name: &str, mut argument: Value) -> Value {
        argument["handle"] = self.handle.clone();
        command(&mut self.session, name, argument)
    }

    fn saved(&mut self, name: &str, mut argument: Value) -> Vec<u8> {
        let path = self.session.project.path(name);
        argument["file"] = json!(path);
        let answer = self.ask("save", argument);
        std::fs::read(path).unwrap_or_else(|_| panic!("{answer}"))
    }
}

#[test]
fn a_window_is_cut_to_the_array() {
    let mut large = Inspector::of("tabulate_2d 1000 1000 (\\i j -> i * 1000 + j)");
    let window = large.ask("window", json!({ "start": [998, 5], "count": [9, 2] }));
    assert_eq!(window["cells"], json!(["998005", "998006", "999005", "999006"]));
    assert_eq!(window["labels"], json!([["998", "999"], ["5", "6"]]));
    assert_eq!(
        large.ask("window", json!({ "start": [u64::MAX, 0], "count": [1, 1] }))["cells"],
        json!([])
    );
    assert_error(&large.ask("window", json!({})), "at most 10000");
    assert_error(&large.ask("window", json!({ "path": [0] })), "no such part");
}

#[test]
fn a_description_leads_through_records_to_statistics() {
    let mut value = Inspector::of(
        "{ rows = zip [1, f64.nan, 5] [true, false, true], tag = #b 7 : #a bool | #b i8 }",
    );
    let whole = value.ask("describe", json!({}));
    assert_eq!(
        (&whole["kind"], each(&whole["children"], "name")),
        (&json!("record"), json!(["rows", "tag"]))
    );
    let rows = value.ask("describe", json!({ "path": [0] }));
    assert_eq!(
        (&rows["numeric"], each(&rows["children"], "type")),
        (&json!(false), json!(["[3]f64", "[3]bool"]))
    );
    let statistics = json!({ "nans": 1, "count": 3, "minimum": 1.0, "maximum": 5.0, "mean": 3.0 });
    assert_eq!(value.ask("describe", json!({ "path": [0, 0] }))["statistics"], statistics);
    assert_eq!(value.ask("describe", json!({ "path": [1, 0] }))["summary"], "7");
    assert_eq!(
        value.ask("window", json!({ "path": [0], "start": [2] }))["cells"],
        json!(["(5.0, true)"])
    );
}

#[test]
fn a_plot_keeps_spikes_and_a_histogram_counts_everything() {
    let mut value = Inspector::of(
        "tabulate 1000 (\\i -> if i == 600 then 9 else if i < 250 then f32.nan else 1)",
    );
    let plot = value.ask("plot", json!({ "points": 4 }));
    assert_eq!(
        (&plot["x"], &plot["high"]),
        (&json!([0, 250, 500, 750]), &json!([null, 1.0, 9.0, 1.0]))
    );
    let histogram = value.ask("histogram", json!({ "bins": 3 }));
    assert_eq!((&histogram["counts"], &histogram["skipped"]), (&json!([749, 0, 1]), &json!(250)));
    assert_eq!(histogram["edges"], json!([0.5, 3.5, 6.5, 9.5]));
    assert_error(&value.ask("image", json!({})), "rank 1");
}

#[test]
fn an_image_is_the_mean_of_each_block_in_a_slice() {
    let mut cube = Inspector::of("tabulate_3d 2 4 3 (\\i j k -> 100 * i + 10 * j + k)");
    let slice = cube.ask("image", json!({ "rows": 1, "columns": 2, "start": [1], "height": 2 }));
    assert_eq!(slice["values"], json!([105.0, 106.0, 107.0, 125.0, 126.0, 127.0]));
    assert_eq!((&slice["minimum"], &slice["maximum"]), (&json!(100.0), &json!(132.0)));
    let colours = cube.ask("image", json!({ "channels": 2, "height": 1, "width": 1 }));
    assert_eq!(colours["values"], json!([65.0, 66.0, 67.0]));
}

#[test]
fn a_saved_value_reads_back_as_an_input() {
    let mut value = Inspector::of("[[1.5f32, -2], [3, f32.inf]]");
    for (name, format) in [("m.npy", "npy"), ("m.txt", "futhark"), ("m.bin", "futhark-binary")] {
        value.saved(name, json!({ "format": format }));
        let read = select(
            &mut value.session,
            "b.fut",
            "def f 't (m: t) = «m»",
            json!({ "m": { "file": name } }),
        );
        assert_eq!(
            (&read["type"], &read["value"]),
            (&json!("[2][2]f32"), &json!([[1.5, -2.0], [3.0, "inf"]]))
        );
    }
    assert_eq!(value.saved("m.csv", json!({ "format": "csv" })), b"1.5,-2.0\n3.0,inf\n");
    let part = json!({ "format": "csv", "start": [0, 1], "count": [2, 1] });
    assert_eq!(value.saved("m.csv", part), b"-2.0\ninf\n");
}

#[test]
fn records_are_saved_as_columns() {
    let mut table = Inspector::of("[{ x = 1i32, at = (true, 0.5) }, { x = 2, at = (false, 1) }]");
    assert_eq!(
        table.saved("t.csv", json!({ "format": "csv" })),
        b"at.0,at.1,x\ntrue,0.5,1\nfalse,1.0,2\n"
    );
    let path = table.session.project.path("t.npy");
    assert_error(&table.ask("save", json!({ "format": "npy", "file": path })), "choose a field");
}

#[test]
fn a_curve_has_the_derivative_and_gaps_where_a_check_fails() {
    let mut session = Session::start(&[]);
    let mut argument = marked(
        &mut session,
        "a.fut",
        "def «»f (n: i32) (x: f64) = assert (x != 1) (f64.i32 n * x * x)",
    );
    (argument["from"], argument["to"], argument["points"]) = (json!(0), json!(3), json!(4));
    argument["bindings"] = json!({ "n": "2" });
    let curve = command(&mut session, "curve", argument);
    assert_eq!((&curve["input"], &curve["y"]), (&json!("x"), &json!([0.0, "NaN", 8.0, 18.0])));
    assert_eq!(curve["derivative"], json!([0.0, "NaN", 8.0, 12.0]));
}
