use analysis::{Database, Db, Language, OpenNumbers, Span, TextRange};
use compiler::ir::{Prim, Scalar, Value};
use compiler::optimise;

use crate::{Argument, Engine, Request, Subject, lower};

#[test]
fn other_data_of_the_same_types_makes_the_same_program() {
    for (language, text, prim, selected) in [
        (
            Language::Futhark,
            "def f [n] (k: f64) (xs: [n]f64) = k * f64.sum xs / f64.i64 n",
            Prim::F64,
            4..5,
        ),
        (Language::Apple, "λk.λxs. k * ((+)/(xs::Vec n float)) % ℝ(:xs)", Prim::F32, 0..0),
    ] {
        let db = Database::default();
        let file = db.scratch_file("mean".as_ref(), language, text);
        let range = TextRange::new(selected.start.into(), selected.end.into());
        let programs = [(2.0, 3), (5.0, 1001)].map(|(k, length)| {
            let numbers = (0..length).map(|at| Scalar::from_f64(prim, at as f64));
            let k = Scalar::from_f64(prim, k);
            let data = [Value::Scalar(k), Value::from_scalars(prim, vec![length], numbers)];
            let subject = Subject::Selection(Span { file, range });
            let request =
                Request { arguments: data.map(Argument::Data).into(), ..Request::of(subject) };
            let mean = Engine::default().evaluate(&db, &request).unwrap().leaves[0].get(0);
            assert_eq!(mean.to_f64(), k.to_f64() * (length / 2) as f64);
            optimise(lower(&db, &request, OpenNumbers::Integers).unwrap().into_program().0).unwrap()
        });
        assert!(programs[0] == programs[1], "{}\n{}", programs[0], programs[1]);
    }
}
