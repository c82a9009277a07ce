//! Gradients and Jacobians against central differences.

use compiler::ir::{Prim, Scalar, Value};

use super::*;

const STEP: f64 = 1e-6;

fn numbers(value: &Value) -> Vec<f64> {
    value.scalars().map(Scalar::to_f64).collect()
}

/// Compares every partial derivative of a function of one array, at a seeded point of this shape.
#[track_caller]
fn check_derivatives(source: &str, shape: &[usize]) {
    let (db, mut engine) = (Database::default(), Engine::default());
    let at = |point: &[f64]| {
        let elements = point.iter().map(|&x| Scalar::from_f64(Prim::F64, x));
        let argument = Argument::Data(Value::from_scalars(Prim::F64, shape.to_vec(), elements));
        Request { arguments: vec![argument], ..request(&db, source, &[]) }
    };
    let mut random = fastrand::Rng::with_seed(11);
    let point: Vec<f64> = (0..shape.iter().product()).map(|_| random.f64() + 0.25).collect();
    let jacobian = numbers(&engine.differentiate(&db, &at(&point)).unwrap()[0].data.leaves[0]);
    assert!(jacobian.iter().any(|slope| slope.abs() > 1e-3), "{source} is flat");
    for input in 0..point.len() {
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut moved = point.clone();
            moved[input] += step;
            let request = at(&moved);
            let program = lower(&db, &request).unwrap().into_program().0;
            numbers(&ir::interpret(&program, &request.data_leaves()).unwrap()[0])
        });
        assert_eq!(jacobian.len(), point.len() * above.len());
        for (output, (above, below)) in above.iter().zip(below).enumerate() {
            let (found, expected) =
                (jacobian[output * point.len() + input], (above - below) / (2.0 * STEP));
            assert!(
                (found - expected).abs() <= 1e-6 * (1.0 + expected.abs()),
                "{source}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn softmax() {
    check_derivatives(include_str!("../../../../examples/softmax.🍎"), &[5]);
}

#[test]
fn convolution() {
    let kernel = "⟨⟨1,_2,0.5⟩,⟨3,0.25,_1⟩⟩";
    check_derivatives(&format!("([sin.((+)/* 0 ((*)`{{0,0}} x {kernel}))]⨳{{2,3}})"), &[4, 5]);
    check_derivatives(
        "λk.(+)/* 0 ([((+)/* 0 ((*)`{0,0} x k))^2]⨳{2,2} (𝔯 0 1::M ₄,₄ float))",
        &[2, 2],
    );
    check_derivatives("([(*)/x]\\`3)", &[6]);
}

#[test]
fn a_function_under_the_rank_operator() {
    check_derivatives("([{norm←√((+)/((^2)'x)); (%norm)'x}]`{1∘[2]})", &[3, 4]);
    check_derivatives("([_.((+)/* 0 (ℯ`{0} x))]`{2∘[1,3]})", &[2, 3, 2]);
    check_derivatives("λm.[x*(⋉)/y]`{0,1} (di.m) m", &[3, 3]);
}

#[test]
fn the_other_builtins() {
    let of_vector = [
        "λv.[x%y+1]/v",
        "λv.[x*y+1]/l 2 v",
        "λv.(*)Λ v",
        "λv.[x*y-x]Λₒ 1 v",
        "λv.(%)\\~(1⊖v⧺~v)",
        "λv.(^3)'(>0.7)§v",
        "λv.v [x**y]⊗ ({.v⊲}:v⊙2)",
        "λv.gen. (v˙0) [x*v˙1] 4",
        "λv.𝓕 (v˙0) (v˙1) (*) 5",
        "λv.([cos.x*v˙2]')^:3 v",
        "λv.[?x>0.7,.tan.x,.⅟x]'𝒻 ({.v) (}.v) 4",
    ];
    of_vector.iter().for_each(|source| check_derivatives(source, &[4]));
    ["λm.m%.⍉m", "λm.m%:{.m", "λm.[x*y+1]/* 1 m", "λm.(*)Λ m", "λm.♭(re: 2 (⍉m))"]
        .iter()
        .for_each(|source| check_derivatives(source, &[2, 3]));
}

#[test]
fn an_arm_that_is_not_taken_adds_no_slope() {
    // Each root is of a negative number wherever it isn't chosen.
    check_derivatives("([?x>0.7,.√(x-0.7),.x]')", &[6]);
    check_derivatives("([{r←√(x-0.7); ?x>2,.0,.?x>0.7,.r*r+r,.x}]')", &[6]);
    check_derivatives("λv.{s←√((+)/(_'v)); ?{.v<0,.(%s)'v,.v}", &[3]);
    let calls = vec!["f x"; 40].join("+");
    check_derivatives(&format!("{{f←[√(x-0.7)]; ([?x>0.7,.{calls},.x]')}}"), &[6]);
}

#[test]
fn a_lazy_value_has_no_slope_where_no_arm_needs_it() {
    check_derivatives("λv. [{r ← √(x-1); (?x>1,.r,.x)*(?x>1.1,.r,.2)}]'v", &[12]);
    check_derivatives("λv. {r ← √(_(v˙0)); [?x>5,.r,.x]'v}", &[3]);
}
