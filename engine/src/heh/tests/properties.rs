//! On random programs: compiled and lazy evaluation agree, and what is inferred holds at run time.

use analysis::heh::hir::ExprId;
use analysis::heh::{Shapes, Watched, shapes};
use analysis::{Database, diagnostics};

use super::super::memo;
use super::super::value::Value;
use super::{Compiling, Machine, Run, assembled, file, generate, request, run};

/// `SKALD_SEEDS` times as many programs are tried, if it's set.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SKALD_SEEDS").ok().and_then(|it| it.parse().ok()).unwrap_or(1)
}

#[test]
fn compiled_and_lazy_evaluation_agree() {
    let (mut compiled, mut failed) = (0, 0);
    for seed in seeds(150) {
        let text = generate::program(seed, seed % 5 == 0);
        let (lazy, (outcome, finished)) =
            (run(&text, Compiling::Never).0, run(&text, Compiling::Always));
        assert_eq!(outcome, lazy, "{text}");
        compiled += usize::from(finished > 0);
        failed += usize::from(lazy.starts_with('`'));
    }
    assert!(compiled > 60 && failed > 15, "{compiled} compiled, {failed} failed");
}

#[test]
fn inferred_shapes_hold_at_run_time() {
    let (mut values, mut warned) = (0, 0);
    for seed in seeds(300) {
        let (db, text) = (Database::default(), generate::program(seed, true));
        let request = request(file(&db, &text));
        let (source, evaluation) = (request.subject.file(), assembled(&db, &request).unwrap());
        let exprs: Vec<_> = evaluation.hir.nodes.iter().map(|(id, node)| (id, node.span)).collect();
        let watched: Vec<_> = exprs.iter().map(|&(id, _)| Watched::Expr(id)).collect();
        let mut run = Run {
            machine: Machine::new(evaluation, &watched, Compiling::Never),
            whole: request.subject.span(&db),
        };
        let has_value = run.result(&db, Vec::new(), false).is_ok();
        let warnings = diagnostics(&db, source);
        warned += usize::from(!warnings.is_empty());
        for ((id, span), seen) in exprs.into_iter().zip(run.machine.seen.clone()) {
            let place = &text[span.range];
            let is_warned = warnings.iter().any(|warning| warning.span == span);
            assert!(!(has_value && is_warned && seen.count > 0), "{place} runs in {text}");
            for value in &seen.first {
                assert!(
                    holds(shapes(&db, source), id, value, &mut run.machine),
                    "{place} in {text}"
                );
                values += 1;
            }
        }
    }
    assert!(values > 20_000 && warned > 10, "{values} values, {warned} warned");
}

/// Of the shape, and of the first elements that have a value.
fn holds(shapes: &Shapes, id: ExprId, value: &Value, machine: &mut Machine) -> bool {
    let Ok(shape) = machine.demand(|| value.shape()) else { return true };
    let corner: Vec<_> = shape.iter().map(|extent| extent.clone().min(3.into())).collect();
    let mut indices = (0..memo::count(&corner).unwrap()).map(|it| memo::index_at(&corner, it));
    shapes.admits_shape(id, &shape)
        && indices.all(|index| match machine.demand(|| value.element(&index)) {
            Ok(Value::Ordinal(ordinal)) => shapes.admits_ordinal(id, &ordinal),
            Ok(Value::Boolean(truth)) => shapes.admits_boolean(id, truth),
            _ => true,
        })
}
