//! Times each program in `bench/apple` against its namesake in `bench/futhark`, on the same data,
//! and fails if Apple's is too far behind.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use analysis::{Database, Db, Language};
use engine::ir::{Prim, Scalar, Value};
use engine::{Argument, Engine, Error, Executable, Request, Subject};

const MAX_RATIO: f64 = 1.25;
/// Each side's time is the best of this many runs, taken in turns.
const RUNS: usize = 200;

/// A name, and the shape of each argument.
const CASES: [(&str, &[&[usize]]); 4] = [
    ("dot", &[&[2_000_000], &[2_000_000]]),
    ("sliding_mean", &[&[1_000_000]]),
    ("matrix_product", &[&[300, 400], &[400, 350]]),
    ("blur", &[&[1000, 1000]]),
];

fn main() -> Result<ExitCode, Error> {
    let db = Database::default();
    let mut random = fastrand::Rng::with_seed(1);
    let mut passed = true;
    println!("{:<16}{:>12}{:>12}{:>8}", "", "Apple", "Futhark", "ratio");
    for (name, shapes) in CASES {
        let data: Vec<Value> =
            shapes.iter().map(|shape| random_array(&mut random, shape)).collect();
        let [apple, futhark] = best_times(&db, name, &data)?;
        let ratio = apple.div_duration_f64(futhark);
        println!("{name:<16}{apple:>12.2?}{futhark:>12.2?}{ratio:>8.2}");
        passed &= ratio <= MAX_RATIO;
    }
    if !passed {
        eprintln!("a ratio is above {MAX_RATIO}");
    }
    Ok(ExitCode::from(u8::from(!passed)))
}

fn random_array(random: &mut fastrand::Rng, shape: &[usize]) -> Value {
    let elements = std::iter::repeat_with(|| Scalar::from_f64(Prim::F64, random.f64()));
    Value::from_scalars(Prim::F64, shape.to_vec(), elements)
}

fn best_times(db: &dyn Db, name: &str, data: &[Value]) -> Result<[Duration; 2], Error> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench");
    let apple = db.file(&folder.join(format!("apple/{name}.🍎")), Language::Apple);
    let futhark = db.file(&folder.join(format!("futhark/{name}.fut")), Language::Futhark);
    let main = db.scratch_file(Path::new("main"), Language::Futhark, "main");
    let sides = [
        compile(db, Subject::Expression { source: apple, scope: None }, data)?,
        compile(db, Subject::Expression { source: main, scope: Some(futhark) }, data)?,
    ];
    let (ours, theirs) = (sides[0].run(db, data)?, sides[1].run(db, data)?);
    assert!(agree(&ours[0], &theirs[0]), "the two programs for {name} give different values");

    let mut best = [Duration::MAX; 2];
    for _ in 0..RUNS {
        for (side, best) in sides.iter().zip(&mut best) {
            let start = Instant::now();
            side.run(db, data)?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best)
}

/// The data comes at run time, so that nothing can be worked out beforehand.
fn compile(db: &dyn Db, subject: Subject, data: &[Value]) -> Result<Executable, Error> {
    let arguments = data.iter().cloned().map(Argument::Data).collect();
    let request = Request { arguments, ..Request::of(subject) };
    let (program, _) = engine::lower(db, &request, analysis::OpenNumbers::Integers)?.into_program();
    Engine::default().compile(db, program, subject.span(db))
}

fn agree(a: &Value, b: &Value) -> bool {
    let close =
        |(a, b): (Scalar, Scalar)| (a.to_f64() - b.to_f64()).abs() <= 1e-9 * b.to_f64().abs();
    a.shape() == b.shape() && a.scalars().zip(b.scalars()).all(close)
}
