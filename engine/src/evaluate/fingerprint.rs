//! Tells whether a request still means the same, without running it. Lowering reaches exactly what
//! a result depends on, so this is a hash of the lowered program and its data.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::{Db, OpenNumbers};
use compiler::ir::Body;

use super::{Error, Request};
use crate::languages;
use crate::request::Spans;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Stays the same when code only moves.
    pub meaning: u64,
    /// Of where that code is, which a failure or a trace refers to.
    pub places: u64,
}

pub fn fingerprint(db: &dyn Db, request: &Request) -> Result<Fingerprint, Error> {
    let (mut meaning, mut places) = (DefaultHasher::new(), DefaultHasher::new());
    let file = request.subject.file();
    request.data_leaves().iter().for_each(|leaf| leaf.fingerprint(&mut meaning));
    if let Some(evaluator) = languages::evaluator(file.language(db)) {
        request.subject.scope().unwrap_or(file).text(db).hash(&mut places);
        evaluator.fingerprint(db, request).hash(&mut meaning);
        return Ok(Fingerprint { meaning: meaning.finish(), places: places.finish() });
    }
    let lowered = languages::lower(db, request, OpenNumbers::Integers)?;
    for (probe, layout) in &lowered.probes {
        (&probe.name, layout).hash(&mut meaning);
    }
    let (mut program, layout) = lowered.into_program();
    for function in &mut program.functions {
        take_sites(&mut function.body, &mut places);
    }
    (program, layout).hash(&mut meaning);
    Ok(Fingerprint { meaning: meaning.finish(), places: places.finish() })
}

fn take_sites(body: &mut Body, places: &mut DefaultHasher) {
    for stmt in &mut body.stmts {
        std::mem::take(&mut stmt.site).spans().for_each(|span| span.range.hash(places));
        for nested in stmt.op.bodies_mut() {
            analysis::with_stack(|| take_sites(nested, places));
        }
    }
}
