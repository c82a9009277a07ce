//! The machine IR, from its text: printing, the verifier's refusals, splitting and cleaning.

use expect_test::{Expect, expect};

use super::clean::clean;
use super::{Module, Target, parse, split, verify};

#[track_caller]
pub fn module(text: &str) -> Module {
    let module = parse(text).unwrap();
    verify(&module).unwrap();
    module
}

#[test]
fn printing_gives_back_the_text() {
    let text = "\
f0 -> (i64, f32) slots (16, 128)
b0(v0:i64, v1:f32):
  v2:f32x8 = splat v1
  v3:i32x8 = lt v2, -0.0:f32x8
  v4:i8 = any v3
  v5:i64 = slot 1:i64
  store v5, 32:i64, v2
  branch v4, b2(v0, 0x7fc00001:f32), b1()
b1() cold:
  v6:i64, v7:f32 = @f0 -1:i64, inf:f32
  v8:i64 = @workspace v0, v6
  jump b2(v8, v7)
b2(v9:i64, v10:f32):
  return v9, v10
";
    assert_eq!(module(text).to_string(), text);
}

#[test]
fn a_line_that_cannot_be_read_is_named() {
    for line in ["v1:i64 = add v0, v7", "v1:i64x3 = splat v0", "v1:i64 = sum v0", "b2():", "jump 1"]
    {
        let error = parse(&format!("f0 -> () slots ()\nb0(v0:i64):\n\n  {line}")).unwrap_err();
        assert_eq!(error, format!("line 4: can't read `{line}`"));
    }
}

/// The lines, which `;` separates, follow the label of a function's first block.
#[track_caller]
fn refusal(lines: &str) -> String {
    let head = "f0 -> () slots (8); b0(v0:i64, v1:f32x4, v2:i32x4, v3:i8, v4:i16x4):";
    let error =
        verify(&parse(&format!("{head};{lines}").replace(';', "\n")).unwrap()).expect_err(lines);
    error.strip_prefix("in f0: ").unwrap().to_owned()
}

#[test]
fn the_verifier_refuses_a_broken_graph() {
    for (lines, said) in [
        ("v0:i64 = neg 1:i64; return", "v0 can't be defined in b0"),
        (
            "branch v3, b1(), b2(); b1():; v5:i64 = neg v0; jump b2(); b2():; v6:i64 = neg v5; return",
            "v5 isn't defined on every path to b2",
        ),
        ("return; b1():; return", "no earlier block leads to b1"),
        ("jump b1()", "there is no b1"),
        (
            "branch v3, b1(), b2(); b1():; jump b2(); b2():; jump b1()",
            "the loop at b1 has a second way in",
        ),
        ("", "b0 ends with the wrong types: `unfinished`"),
        ("return v0", "b0 ends with the wrong types: `return v0`"),
        (
            "branch v2, b1(), b1(); b1():; return",
            "b0 ends with the wrong types: `branch v2, b1(), b1()`",
        ),
        ("jump b1(v3); b1(v5:i64):; return", "b0 ends with the wrong types: `jump b1(v3)`"),
    ] {
        assert_eq!(refusal(lines), said);
    }
}

#[test]
fn the_verifier_refuses_an_instruction_with_the_wrong_types() {
    for inst in [
        "v5:i64 = add v0, v3",
        "v5:i64 = neg v0, v0",
        "v5:i64 = div v0, v0",
        "v5:i64 = fma v0, v0, v0",
        "v5:i64 = sqrt v0",
        "v5:f32x4 = umin v1, v1",
        "v5:f32x4 = not v1",
        "v5:i32x4 = shl v2, v0",
        "v5:i8 = lt v1, v1",
        "v5:i32x4 = ult v1, v1",
        "v5:f32x4 = select v4, v1, v1",
        "v5:i64x4 = extend v4",
        "v5:f64x4 = uextend v1",
        "v5:i64 = narrow v3",
        "v5:f32x4 = tofloat v4",
        "v5:i16x4 = toint v1",
        "v5:i64x2 = bitcast v2",
        "v5:i32x4 = splat v0",
        "v5:i32x4 = pack v2, v2",
        "v5:i32x2 = part v2, 1:i64",
        "v5:i32 = part v2, 4:i64",
        "v5:i8 = any v1",
        "v5:i64 = slot 1:i64",
        "v5:i64 = load v0, v0",
        "store v3, 0:i64, v0",
        "@f0 v0",
        "@f1 v0",
        "v5:i64 = @workspace v0",
    ] {
        assert_eq!(refusal(&format!("{inst}; return")), format!("`{inst}` has the wrong types"));
    }
}

#[track_caller]
fn check_split(target: Target, text: &str, expected: Expect) {
    let parts = Module { functions: vec![split(&module(text).functions[0], target).into_owned()] };
    verify(&parts).unwrap();
    expected.assert_eq(&parts.to_string());
}

const WIDENING_LOOP: &str = "
    f0 -> () slots ()
    b0(v0:i64):
      v1:f32x4 = load v0, 8:i64
      v2:f64x4 = extend v1
      jump b1(v2)
    b1(v3:f64x4):
      v4:f64x4 = add v3, v2
      v5:i64x4 = lt v4, 9.0:f64x4
      v6:i8 = any v5
      branch v6, b1(v4), b2()
    b2():
      store v0, 64:i64, v4
      return";

#[test]
fn a_vector_is_split_into_registers() {
    check_split(
        Target::Narrow,
        WIDENING_LOOP,
        expect![[r#"
        f0 -> () slots ()
        b0(v0:i64):
          v3:f32x4 = load v0, 8:i64
          v4:f32x2 = part v3, 0:i64
          v5:f64x2 = extend v4
          v6:f32x2 = part v3, 2:i64
          v7:f64x2 = extend v6
          jump b1(v5, v7)
        b1(v1:f64x2, v2:f64x2):
          v8:f64x2 = add v1, v5
          v9:f64x2 = add v2, v7
          v10:i64x2 = lt v8, 9.0:f64x2
          v11:i64x2 = lt v9, 9.0:f64x2
          v12:i64x2 = or v10, v11
          v13:i8 = any v12
          branch v13, b1(v8, v9), b2()
        b2():
          store v0, 64:i64, v8
          store v0, 80:i64, v9
          return 
    "#]],
    );
}

#[test]
fn vectors_that_fit_are_left_whole() {
    let function = &module(WIDENING_LOOP).functions[0];
    assert_eq!(*split(function, Target::Wide(32)), *function);
}

#[test]
fn cleaning_keeps_only_what_is_reached_and_needed() {
    let mut module = parse(
        "f0 -> (i64) slots (8, 16)
        b0(v0:i64, v1:i64):
          v2:i64 = slot 0:i64
          v3:i64 = slot 1:i64
          v4:i64 = load v2, 0:i64
          store v3, 0:i64, v0
          jump b3(v0, v4)
        b1():
          store v2, 0:i64, v0
          jump b2(v1)
        b2(v5:i64):
          return v5
        b3(v6:i64, v7:i64):
          v8:i64 = add v6, -1:i64
          v9:i64 = mul v7, v7
          branch v8, b3(v8, v9), b2(v6)",
    )
    .unwrap();
    clean(&mut module.functions[0]);
    verify(&module).unwrap();
    expect![[r#"
        f0 -> (i64) slots (0, 16)
        b0(v0:i64, v1:i64):
          v3:i64 = slot 1:i64
          store v3, 0:i64, v0
          jump b1(v0)
        b1(v6:i64):
          v8:i64 = add v6, -1:i64
          branch v8, b1(v8), b2(v6)
        b2(v5:i64):
          return v5
    "#]]
    .assert_eq(&module.to_string());
}
