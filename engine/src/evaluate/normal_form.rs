//! The rewritten IR of a request, with the source of each line and what became of each loop.

use analysis::Db;
use compiler::codegen::{Remark, compile};
use compiler::ir::{Body, Op, Program, Site, Stmt};
use compiler::optimise_noting;
use compiler::rewrite::{Fusions, reasons_to_store};
use itertools::Itertools;

use super::benchmark::function_of_inputs;
use super::{Error, Request, diagnose};

/// Lines count from 0.
pub struct NormalForm {
    pub text: String,
    /// The line and the site of each statement.
    pub sites: Vec<(usize, Site)>,
    pub loops: Vec<LoopRemark>,
}

pub struct LoopRemark {
    pub line: usize,
    pub site: Site,
    /// Clauses, such as "fused from 3 operations; vectorised, 8 at a time; threaded when large".
    pub text: String,
}

impl NormalForm {
    /// Nothing is run, and the inputs give only their types.
    pub fn of(db: &dyn Db, request: &Request, of_gradient: bool) -> Result<NormalForm, Error> {
        let mut fusions = Fusions::default();
        let program = optimise_noting(function_of_inputs(db, request, of_gradient)?, &mut fusions)
            .map_err(|failure| diagnose(db, &failure, request.subject.span(db)))?;
        NormalForm::describe(&program, &fusions).map_err(Error::Internal)
    }

    fn describe(program: &Program, fusions: &Fusions) -> Result<NormalForm, String> {
        let (compiled, stored) = (compile(program)?, reasons_to_store(program));
        let (mut line, mut lines) = (0, Vec::new());
        for function in &program.functions {
            number_lines(&function.body, &mut line, &mut lines);
            line += 1;
        }
        let loops = lines.iter().filter_map(|&(line, stmt)| {
            let text = match &stmt.op {
                Op::Contract { .. } => "a matrix product, by a kernel with wide vectors".into(),
                Op::Loop { .. } => "in order: each round needs the one before".into(),
                Op::Build { element, .. }
                | Op::Reduce { element, .. }
                | Op::Scan { element, .. }
                | Op::Scatter { element, .. } => {
                    let index = &element.params[0];
                    let fusion = fusion(fusions.count(&stmt.site), stored.get(index).copied());
                    fusion
                        .chain(compiled.remarks().get(index).into_iter().flat_map(clauses))
                        .join("; ")
                }
                _ => return None,
            };
            Some(LoopRemark { line, site: stmt.site.clone(), text })
        });
        let sites = lines.iter().map(|&(line, stmt)| (line, stmt.site.clone())).collect();
        Ok(NormalForm { text: program.to_string(), sites, loops: loops.collect() })
    }
}

/// In the text form each statement starts a line. So do the results and the closing brace of a body
/// that has any.
fn number_lines<'a>(body: &'a Body, line: &mut usize, lines: &mut Vec<(usize, &'a Stmt)>) {
    for stmt in &body.stmts {
        *line += 1;
        lines.push((*line, stmt));
        stmt.op.bodies().for_each(|inner| number_lines(inner, line, lines));
    }
    if !body.stmts.is_empty() {
        *line += 1 + usize::from(!body.results.is_empty());
    }
}

fn fusion(others: usize, stored: Option<&str>) -> impl Iterator<Item = String> {
    let fused = (others > 0).then(|| format!("fused from {} operations", others + 1));
    fused.into_iter().chain(stored.map(|reason| format!("not fused with its users: {reason}")))
}

/// Those of its clauses that say what a loop lacks.
pub(super) fn hindrances(remark: &Remark) -> Vec<String> {
    clauses(&Remark {
        lanes: remark.lanes.filter(|it| it.is_err() && !remark.in_outer_lanes),
        threads: remark.threads.filter(Result::is_err),
        calls: remark.calls.clone(),
        ..Remark::default()
    })
}

fn clauses(remark: &Remark) -> Vec<String> {
    let lanes = match remark.lanes {
        _ if remark.in_outer_lanes => Some("vectorised with the loop around it".into()),
        Some(Ok(count)) => Some(format!("vectorised, {count} at a time")),
        Some(Err(reason)) => Some(format!("not vectorised: {reason}")),
        None => None,
    };
    let mut names = remark.wide_functions.iter().map(|name| format!("`{name}`"));
    let is_in_lanes = matches!(remark.lanes, Some(Ok(_)));
    let blocks =
        (is_in_lanes && names.len() > 0).then(|| format!("{} in wide blocks", names.join(", ")));
    let mut names = remark.calls.iter().map(|(name, ty)| format!("`{name}` of `{ty}`"));
    let calls =
        (names.len() > 0).then(|| format!("a call for each element for {}", names.join(", ")));
    let threads = remark.threads.map(|threads| match threads {
        Ok(()) => "threaded when large".into(),
        Err(reason) => format!("not threaded: {reason}"),
    });
    [lanes, blocks, calls, threads].into_iter().flatten().collect()
}
