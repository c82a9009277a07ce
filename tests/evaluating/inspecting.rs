//! The inspector's questions about values that stay in the worker.

use base64::prelude::{BASE64_STANDARD, Engine};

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
    let statistics = json!({
        "nans": 1, "firstNan": [1], "infinities": 0, "count": 3,
        "minimum": 1.0, "maximum": 5.0, "mean": 3.0, "bounds": [1.0, 5.0],
    });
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
fn a_packed_image_is_the_exact_one_at_any_zoom_and_shows_a_lone_nan() {
    let mut stack = Inspector::of(
        "tabulate_3d 2 83 101 (\\k i j -> if (k, i, j) == (1, 50, 99) then f64.nan else f64.i64 (k + i * j))",
    );
    let bytes = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    for (frame, start, most) in [(0, 0, 5), (1, 0, 5), (1, 17, 9), (1, 45, 20), (1, 49, 512)] {
        let mut view = json!({ "rows": 1, "columns": 2, "start": [frame, start, start], "height": most, "width": most, "packed": true });
        let image = stack.ask("image", view.take());
        let pair = |it: &Value| [0, 1].map(|at| it[at].as_u64().unwrap());
        let ([top, left], [down, across]) =
            (pair(&image["packed"]["origin"]), pair(&image["step"]));
        let (mut means, mut odd) = (Vec::new(), Vec::new());
        for row in (top..83).step_by(down as usize) {
            for column in (left..101).step_by(across as usize) {
                let block =
                    itertools::iproduct!(row..83.min(row + down), column..101.min(column + across));
                let (nans, rest): (Vec<_>, Vec<_>) =
                    block.partition(|&at| (frame, at) == (1, (50, 99)));
                let sum: u64 = rest.iter().map(|(i, j)| frame + i * j).sum();
                means.push(Some(sum as f64 / rest.len() as f64).filter(|it| !it.is_nan()));
                odd.push(!nans.is_empty());
            }
        }
        let found = bytes(&image["packed"]["means"]);
        let found = found
            .as_chunks()
            .0
            .iter()
            .map(|&it| Some(f64::from_le_bytes(it)).filter(|it| !it.is_nan()));
        assert_eq!(found.collect::<Vec<_>>(), means, "from {start}");
        assert_eq!(
            bytes(&image["packed"]["shares"]).iter().map(|&it| it > 0).collect::<Vec<_>>(),
            odd
        );
    }
}

#[test]
fn a_colour_is_averaged_by_channel() {
    let mut picture = Inspector::of("[[0xffff0000u32, 0xff0000ff]]");
    assert_eq!(picture.ask("describe", json!({}))["element"], "u32");
    let image = picture.ask("image", json!({ "argb": true, "width": 1 }));
    assert_eq!(image["values"], json!([127.5, 0.0, 127.5, 255.0]));
}

#[test]
fn a_plot_names_what_is_not_finite_and_a_histogram_zooms() {
    let mut value =
        Inspector::of("tabulate 1000 (\\i -> if i == 617 then f64.inf else f64.i64 i / 4)");
    assert_eq!(value.ask("plot", json!({ "points": 4 }))["odd"], json!([617]));
    let sampled = value.ask("plot", json!({ "points": 2, "sampled": true }));
    assert_eq!(sampled["high"], json!([0.0, 125.0]));
    let near = value.ask("histogram", json!({ "bins": 4, "within": [10.2, 10.62] }));
    assert_eq!((&near["counts"], &near["skipped"]), (&json!([1, 0, 1, 0]), &json!(1)));
}

#[test]
fn an_endless_element_hides_no_other() {
    let mut session = Session::start(&[]);
    let text =
        "letrec spin = λn. spin n in «imap [ω] {_(i): if i.[0] = 0 then spin 0 else 10 * i.[0]»";
    let answer = select(&mut session, "a.heh", text, json!({}));
    assert!(answer["text"].as_str().unwrap().contains("[?, 10, 20, "), "{answer}");
    let mut stream = Inspector { session, handle: answer["handle"].clone() };
    assert_eq!(stream.ask("describe", json!({}))["numeric"], true);
    let window = stream.ask("window", json!({ "count": [3] }));
    assert_eq!(json!([window["cells"][1], window["cells"][2]]), json!(["10", "20"]));
    assert_eq!(window["slow"], json!([0]), "{window}");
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

#[test]
fn a_scaled_curve_has_the_inputs_own_value_in_view() {
    let mut session = Session::start(&[]);
    let text = "def «»f (p: {rate: f64, leak: f64}) (x: f64) (t: f64) = p.rate * p.leak * x * t";
    let mut argument = marked(&mut session, "a.fut", text);
    argument["bindings"] = json!({ "p": "{rate = 800, leak = -2e-4}", "x": "3" });
    argument["points"] = json!(2);
    let mut range = |input: &str, scaled: bool| {
        (argument["input"], argument["scaled"]) = (json!(input), json!(scaled));
        command(&mut session, "curve", argument.clone())["x"].clone()
    };
    assert_eq!(range("p.rate", true), json!([0.0, 1600.0]));
    assert_eq!(range("p.leak", true), json!([-4e-4, 0.0]));
    for (input, scaled) in [("p.rate", false), ("x", true), ("t", true)] {
        assert_eq!(range(input, scaled), json!([-5.0, 5.0]), "{input}");
    }
}

#[test]
fn a_curve_runs_along_a_part_of_an_input_and_says_why_it_is_empty() {
    let mut session = Session::start(&[]);
    let text = "def «»f (p: {ka: f64, ke: f64}) (w: []f64) = assert (p.ke < 9) (p.ke * f64.log p.ka + w[1] ** 2)";
    let mut argument = marked(&mut session, "a.fut", text);
    argument["bindings"] = json!({ "p": "{ka = 1, ke = 3}", "w": "[0, 2]" });
    let mut curve = |input: Value, from: i32, to: i32| {
        let mut argument = argument.clone();
        (argument["input"], argument["from"], argument["to"]) = (input, json!(from), json!(to));
        argument["points"] = json!(3);
        command(&mut session, "curve", argument)
    };
    let first = curve(Value::Null, -1, 1);
    assert_eq!((&first["input"], &first["y"]), (&json!("p.ka"), &json!(["NaN", "-inf", 4.0])));
    assert_eq!(first["derivative"], json!(["NaN", "NaN", 3.0]));
    assert_eq!(each(&first["inputs"], "paths"), json!([["p.ka", "p.ke"], ["w[]"]]));
    assert_eq!(curve(json!("w[1]"), 0, 2)["derivative"], json!([0.0, 2.0, 4.0]));
    assert_eq!(curve(json!("p.ka"), -3, -1)["text"], "the result is NaN for p.ka from -3 to -1");
    let failed = curve(json!("p.ke"), 10, 12);
    assert_error(&failed, "there is no value for p.ke from 10 to 12");
    assert_eq!(failed["x"], json!([10.0, 11.0, 12.0]));
    assert_error(&curve(json!("w[2]"), 0, 1), "`w[2]` is out of bounds for a length of 2");
    assert_error(&curve(json!("p.kb"), 0, 1), "no part `p.kb`");
}
