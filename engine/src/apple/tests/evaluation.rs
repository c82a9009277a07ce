//! Bindings, laziness, random numbers, arguments and selections, and the size of the code.

use analysis::{Span, TextRange, TextSize};
use compiler::ir::{Op, Prim, Scalar, Value};
use compiler::optimise;

use super::*;

fn count(program: &Program, test: impl Fn(&Op) -> bool) -> usize {
    let mut count = 0;
    for function in &program.functions {
        function.body.for_each_stmt(&mut |stmt| count += usize::from(test(&stmt.op)));
    }
    count
}

/// A block of `first`, and then `length` bindings of `next`, in which `$` is the one before.
fn chain(first: &str, arrow: &str, next: &str, length: usize, body: &str) -> String {
    let binding = |k: usize| format!("a{}{arrow}{};", k + 1, next.replace('$', &format!("a{k}")));
    let bindings: String = (0..length).map(binding).collect();
    format!("λp.λn.{{a0{arrow}{first};{bindings}{}}}", body.replace('$', &format!("a{length}")))
}

#[test]
fn what_is_not_needed_cannot_fail() {
    check(
        "{bad←1/.0; 5} ⇒ 5
        [5] (⟨1⟩˙3) ⇒ 5
        ([5]∴(1/.)) 0 ⇒ 5
        (λd.{q←6/.d; ?d=0,._1,.q+q})'⟨0,3⟩ ⇒ Vec 2 [-1, 4]
        (λd.{q←6/.d; (+)/ₒ 0 ((+q)'⍳ 1 d 1)})'⟨0,2⟩ ⇒ Vec 2 [0, 9]
        (λd.{q←⟨⟨1,2⟩⟩˙(d-1); r←(+)/q; (+)/ₒ 0 ([r+q˙0]'⍳ 1 d 1)})'⟨0,1⟩ ⇒ Vec 2 [0, 4]
        (λd.{q←6/.d; (?d>0,.q,.0)+?d>1,.q,.0})'⟨0,1,2⟩ ⇒ Vec 3 [0, 6, 6]
        {q←6/.0; [?x>1,.q,.x]'⟨1,2⟩} ⇒ at /.: 6 is divided by zero
        {bad⟜(1/.)'⟨1,0⟩; 5} ⇒ at /.: 1 is divided by zero
        {bad⟜(1/.)'⟨1,0⟩; 𝓉 bad} ⇒ at /.: 1 is divided by zero
        {bad⟜1/.0; ?#f,.bad,.5} ⇒ at /.: 1 is divided by zero
        {bad⟜1/.0; [x+1]} 5 ⇒ at /.: 1 is divided by zero
        (λp.{bad⟜1/.0; ?p,.(+),.(*)} 3 4)'⟨#t,#f⟩ ⇒ at /.: 1 is divided by zero",
    );
}

#[test]
fn functions_are_values() {
    check(
        "(λp.(?p,.(+),.(*)) 3 4)'⟨#t,#f⟩ ⇒ Vec 2 [7, 12]
        {half⇐[x*x+1]; (half 3, half 0.5)} ⇒ (10, 1.25)
        {one⇐1; pair⇐[(x+one,one)]; (pair 1.0, pair 1)} ⇒ ((2.0, 1), (2, 1))
        {unit⇐eye.; (di.(unit::M ₁,₁ int), di.(unit::M ₂,₂ float))} ⇒ (Vec 1 [1], Vec 2 [1.0, 1.0])
        [[x*2] (x+y)] 1 2 ⇒ 6",
    );
    assert_eq!(run("λp.λv.p§v", &["(>1.5)", "⟨1,2,3⟩"]), "Vec 2 [2.0, 3.0]");
    assert_eq!(run("(+)", &["1.5"]), "((+)) (1.5) : float → float");
    assert_eq!(
        run("((+)/)", &["7.0"]),
        "at 7.0: the function needs rank 1 or more, but gets a scalar"
    );
}

#[test]
fn a_draw_is_shared_by_its_uses_and_new_on_each_turn() {
    check(
        "{r←𝔯 0 1.0; [x=r]'⟨r,r⟩} ⇒ Vec 2 [#t, #t]
        {r⇐𝔯 0 1.0::float; s⇐r; (r=r, s=s)} ⇒ (#f, #f)
        {f←[𝔯 0 x::float]; f 1=f 1} ⇒ #f
        (=)\\~([𝔯 0 1.0]'⟨1,1,1⟩) ⇒ Vec 2 [#f, #f]
        (=)\\~(gen. 0.0 [𝔯 0 1] 3) ⇒ Vec 2 [#f, #f]
        (λd.{r←𝔯 0 (9999/.d); (?d>0,.r,.0)-?d>1,.r,.0})'⟨0,2⟩ ⇒ Vec 2 [0, 0]
        {v⟜𝔯 2 5::Vec 999 int; ((⋊)/v, (⋉)/v, ⌊(ℝ((+)/v)%400))} ⇒ (2, 5, 8)
        {m⟜𝔯 _1 1::M ₉₉,₉₉ float; ((⋊)/* 0 m≥_1, (⋉)/* 0 m<1, abs.((+)/* 0 m)<200, m=⍉m)} ⇒ (#t, #t, #t, #f)",
    );
}

#[test]
fn the_seed_decides_the_numbers() {
    let db = Database::default();
    let draw = |seed| outcome(&db, &Request { seed, ..request(&db, "𝔯 0 1 :: Vec 3 float", &[]) });
    assert_eq!(draw(7), draw(7));
    assert_ne!(draw(7), draw(8));
}

#[test]
fn repeated_calls_do_not_multiply_the_code() {
    let doublings = [
        chain("(+1)", "←", "λv.$ ($ v)", 40, "$ n"),
        chain("(+1)", "←", "$∴$", 40, "$ n"),
        chain("[n/.x]", "⇐", "λv.$ ($ v)", 40, "$ n"),
        chain("[x+𝔯 0 1]", "←", "λv.$ ($ v)", 40, "$ n"),
        chain("n", "⇐", "$+$", 40, "$"),
        chain("9/.n", "←", "(?p,.$,.0)+?¬p,.$,.1", 40, "$"),
        format!("λp.λn.{{twice⇐λf.λv.f (f v); {}(+1){} n}}", "twice (".repeat(40), ")".repeat(40)),
    ];
    for source in doublings {
        let program = program(&source, &["#t", "3"]);
        ir::verify(&program).unwrap();
        assert!(count(&program, |_| true) < 20_000, "{source}");
    }
}

#[test]
fn outlined_functions_keep_their_meaning() {
    assert_eq!(run(&chain("(+n)", "←", "λv.$ ($ v)", 11, "$ 0"), &["#t", "3"]), "6144");
    assert_eq!(run(&chain("(1⊖)", "←", "$∴$", 10, "$ ⟨1,2,n⟩"), &["#t", "3"]), "Vec 3 [2, 3, 1]");
    let lazy = chain("[?p,.x,.y]", "←", "[$ ($ x y) (y/.0)]", 6, "$ n 1");
    assert_eq!(run(&lazy, &["#t", "3"]), "3");
    let random =
        chain("[x+𝔯 0 1.0]", "←", "λv.$ ($ v)", 10, "{sum⟜$ 0; (abs.(sum-512)<40, sum=$ 0)}");
    assert_eq!(run(&random, &["#t", "3"]), "(#t, #f)");
}

#[test]
fn long_flat_programs_need_no_stack() {
    let cases = [
        (chain("n", "←", "$+1", 10_000, "$"), 10_003),
        (chain("n", "←", "$/.n+n", 10_000, "?p,.$,.0"), 4),
        (format!("λp.λn.({}(+1)) n", "(+1)∴".repeat(9_999)), 10_003),
        (format!("λp.λn.n{}", "+n".repeat(9_999)), 30_000),
    ];
    for (source, expected) in cases {
        let results = ir::interpret(&program(&source, &["#t", "3"]), &[]).unwrap();
        assert_eq!(results[0].get(0).to_i64(), expected);
    }
}

#[test]
fn an_arm_that_is_not_taken_costs_nothing() {
    let huge = "(+)Λₒ 0 (𝒻 0 1 1000000000000)";
    assert_eq!(run(&format!("λp.?p,.{huge},.⟨0⟩"), &["#f"]), "Vec 1 [0.0]");
    assert_eq!(run(&format!("λp.{{a←{huge}; ?p,.~a,.⟨0⟩}}"), &["#f"]), "Vec 1 [0.0]");
    assert!(ir::interpret(&program("λp.{a⟜1/.0; ?p,.a,.0}", &["#f"]), &[]).is_err());
}

#[test]
fn a_conditional_chooses_between_tuples_that_hold_functions() {
    let cases = [
        ("λp.{t←?p,.((+1),2.0),.((*2),3.0); t->1 (t->2)}", ["3.0", "6.0"]),
        ("λp.(λ(n,t).t->2 (t->1) n) (?p,.(1,(5,(+))),.(2,(5,(-))))", ["6", "3"]),
        ("λp.{t←(?p,.[((x+),x)],.[((x*),0)]) 4; t->1 (t->2)}", ["8", "0"]),
        ("λp.{t←?p,.((+1),7),.((*2),8/.(?p,.0,.2)); (t->1)'⟨t->2⟩}", ["Vec 1 [8]", "Vec 1 [8]"]),
    ];
    for (source, expected) in cases {
        assert_eq!(["#t", "#f"].map(|p| run(source, &[p])), expected, "{source}");
    }
}

#[test]
fn only_branches_that_can_fail_count_as_nested() {
    let db = Database::default();
    let lowered =
        |first| lower(&db, &request(&db, &chain(first, "←", "?p,.$,.0", 2500, "$"), &["#t", "3"]));
    assert!(lowered("n+1").is_ok());
    assert!(
        matches!(lowered("1/.n"), Err(Error::Program(errors)) if errors[0].message.contains("2000 deep"))
    );
}

#[test]
fn a_binding_is_computed_outside_the_loop_that_uses_it() {
    let source = "λv.λk.{m←(+)/v/.k; s←(+)/([x-m]'v); [x-m+s]'(0⊲odd.§v)}";
    let program = program(source, &["⟨1,2,3⟩", "2"]);
    let mut nested_folds = 0;
    program.function(program.main).body.for_each_stmt(&mut |stmt| {
        if let Op::Build { element, .. } = &stmt.op {
            element.for_each_stmt(&mut |inner| {
                nested_folds += usize::from(matches!(inner.op, Op::Reduce { .. }))
            });
        }
    });
    assert_eq!(nested_folds, 0);
    assert_eq!(run(source, &["⟨1,2,3⟩", "2"]), "Vec 3 [-6, -5, -3]");
}

#[test]
fn rearranging_copies_nothing() {
    let source = "λm.[(+)/* 0 x]⨳{2,2} (⍉(~({:(m::M float))))";
    let program = program(source, &["𝔯 0 1 :: M ₉,₉ float"]);
    // Two axes of the argument, and two of the result.
    assert_eq!(count(&program, |op| matches!(op, Op::Build { .. })), 4);
    assert_eq!(count(&program, |op| matches!(op, Op::Concat(_) | Op::Flatten(_))), 0);
}

#[test]
fn a_fold_over_a_zip_is_one_loop() {
    let db = Database::default();
    let numbers = |k: i64| (0..999).map(move |i| Scalar::from_i64(Prim::F64, i * k));
    let arguments =
        [1, 2].map(|k| Argument::Data(Value::from_scalars(Prim::F64, vec![999], numbers(k))));
    let request = Request { arguments: arguments.into(), ..request(&db, "[(+)/(*)`x y]", &[]) };
    assert_eq!(outcome(&db, &request), "6.63670998e8");
    let program = optimise(lower(&db, &request).unwrap().into_program().0).unwrap();
    assert_eq!(count(&program, |op| op.bodies().next().is_some()), 1);
    assert_eq!(
        count(&program, |op| matches!(op, Op::Reduce { order: ir::Order::Commutative, .. })),
        1
    );
}

/// Evaluates the text between the two `$`.
fn run_selection(marked: &str, arguments: &[&str]) -> String {
    let db = Database::default();
    let offset = |at: Option<usize>| TextSize::try_from(at.unwrap()).unwrap();
    let range =
        TextRange::new(offset(marked.find('$')), offset(marked.rfind('$')) - TextSize::of('$'));
    let subject = Subject::Selection(Span { file: file(&db, &marked.replace('$', "")), range });
    outcome(&db, &Request { subject, ..request(&db, "", arguments) })
}

#[test]
fn a_selection_runs_with_what_it_needs() {
    assert_eq!(run_selection("{a←2; b←$a+1$; b*0.5}", &[]), "3.0");
    assert_eq!(run_selection("{a←nowhere; b←(1+; c←$6*7$; c}", &[]), "42");
    assert_eq!(run_selection("{a←nowhere; $a+1$}", &[]), "at nowhere: unknown name `nowhere`");
    assert_eq!(run_selection("λk.λv.{n←𝓉v; $[x*n]$'v}", &["⟨4,5⟩", "10"]), "20");
    assert_eq!(run_selection("{v←⟨1,2⟩; sq⇐[$x*x$]; sq'v}", &["(+)/v"]), "9");
    assert_eq!(run_selection("λv.[$:x$] (odd.§v)", &["⟨1,3,5⟩"]), "3");
    assert_eq!(run_selection("[$√x$]", &["#t"]), "at #t: `x` needs `float`, but this is `bool`");
    assert_eq!(run_selection("[$√x$]", &[]), "at √x: this needs a value for `x`");
}

#[test]
fn an_expression_sees_the_top_level_of_its_scope() {
    let db = Database::default();
    let scope = Some(file(&db, "{double⇐(*2); k←4; wrong←#t+1; 0}"));
    let subject = Subject::Expression { source: file(&db, "double k"), scope };
    assert_eq!(outcome(&db, &Request::of(subject)), "8");
}

#[test]
fn the_examples_run() {
    let example = |name: &str| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../examples/{name}.🍎"));
        std::fs::read_to_string(path).unwrap()
    };
    assert_eq!(run(&example("softmax"), &["⟨7,7⟩"]), "Vec 2 [0.5, 0.5]");
    assert!(run(&example("blur"), &[]).ends_with("[2.0, 4.0, 2.0], [1.0, 2.0, 1.0] ]"));
    assert!(
        run(&example("life"), &[]).contains("[0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 1, 1, 1, 0]")
    );
    let db = Database::default();
    let warmer = Engine::default().evaluate(&db, &request(&db, &example("moving_average"), &[]));
    assert!(printed(&warmer.unwrap()).ends_with("Vec 3 [3, 4, 6])"));
}

#[test]
fn a_selection_draws_the_numbers_that_the_program_does() {
    let draws = "a⟜(𝔯 1 1000000::int); b←(𝔯 1 1000000::int); f←[x+𝔯 1 1000000]";
    for (head, arguments) in [("", &[][..]), ("λn.", &["1"])] {
        let program = format!("{head}{{{draws}; (f a, b, f 0)}}");
        let whole = run(&program, arguments);
        let parts: Vec<&str> = whole.trim_matches(['(', ')']).split(", ").collect();
        let selected = |from: &str, to: &str| run_selection(&program.replace(from, to), &[]);
        assert_eq!(selected("f a,", "$f a$,"), parts[0]);
        assert_eq!(selected(" b,", " $b$,"), parts[1]);
        assert_eq!(selected("b←(𝔯 1 1000000::int)", "b←($𝔯 1 1000000::int$)"), parts[1]);
        assert_eq!(selected("f 0)", "$f 0$)"), parts[2]);
    }
}

#[test]
fn a_shared_function_draws_as_an_inlined_one_does() {
    let program = format!("{{f←[x+𝔯 1 1000000]; ({}0, $f 0$)}}", "f 0+".repeat(50));
    let whole = run(&program.replace('$', ""), &[]);
    assert!(whole.ends_with(&format!(", {})", run_selection(&program, &[]))), "{whole}");
}

#[test]
fn no_sign_is_lost() {
    check(
        "((_1.0)^9223372036854775807, (_1.0)^9223372036854775806) ⇒ (-1.0, 1.0)
        ((+)/⟨_0.0,_0.0⟩, (+)Λ⟨_0.0⟩, (⋉)/⟨0%0⟩) ⇒ (-0.0, Vec 1 [-0.0], NaN)",
    );
}

/// Without the interpreter, which would build these arrays.
#[test]
fn no_count_wraps() {
    let db = Database::default();
    for (source, cause) in [
        ("𝓉(⟨1,2,3,4⟩⊙4611686018427387904)", "4611686018427387904 times 4 items are too many"),
        (":(re: 4294967296 (re: 4294967296 1))", "too many elements to count"),
        ("{v←re: 4611686018427387904 1; 𝓉(v⧺v)}", "and 4611686018427387904 items are too many"),
        ("𝓉(⍳ _1 9223372036854775807 1)", "from -1 to 9223372036854775807 is too far"),
    ] {
        let error = Engine::default().evaluate(&db, &request(&db, source, &[])).unwrap_err();
        let message = &error.diagnostics().unwrap()[0].message;
        assert!(message.contains(cause), "{source}: {message}");
    }
}

#[test]
fn unsigned_data_must_fit_an_integer() {
    let db = Database::default();
    let given = |bits| {
        let arguments = vec![Argument::Data(Value::Scalar(Scalar::from_bits(Prim::U64, bits)))];
        outcome(&db, &Request { arguments, ..request(&db, "λn. n", &[]) })
    };
    assert_eq!(given(u64::MAX >> 1), "9223372036854775807");
    assert!(given(u64::MAX).ends_with("but this input holds 18446744073709551615"));
}
