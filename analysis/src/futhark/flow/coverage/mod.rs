//! A `match` must cover every value, and every other pattern must do so alone.

mod matrix;

use itertools::Itertools;
use syntax::SyntaxError;

use super::Context;
use crate::assist::layout::separator_at;
use crate::futhark::hir::{Case, Expr, ExprId, LoopForm, Pat, PatId, Statement};
use crate::{Diagnostic, Edit, Span, TextRange, TextSize};
use matrix::{Failure, MISSING_LIMIT, WORK_LIMIT, cover};

/// How many missing patterns a message lists.
const LISTED: usize = 4;

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for (id, expr) in cx.body.exprs.iter() {
        if let Expr::Match { scrutinee, cases } = expr {
            all.extend(check_match(cx, id, *scrutinee, cases));
        }
    }
    all.extend(binding_patterns(cx).into_iter().filter_map(|pat| check_irrefutable(cx, pat)));
    all
}

/// Every pattern that isn't a case's.
fn binding_patterns(cx: Context<'_>) -> Vec<PatId> {
    let mut pats = cx.root().map(|function| function.params.clone()).unwrap_or_default();
    for statement in cx.body.statements() {
        match statement {
            Statement::Value { pat, .. } => pats.push(*pat),
            Statement::Function { function, .. } => pats.extend(&function.params),
        }
    }
    for expr in cx.body.exprs.values() {
        match *expr {
            Expr::Lambda(ref function) => pats.extend(&function.params),
            Expr::Loop { pat, form: LoopForm::ForIn { pat: element, .. }, .. } => {
                pats.extend([pat, element])
            }
            Expr::Loop { pat, .. } => pats.push(pat),
            _ => {}
        }
    }
    pats
}

fn check_irrefutable(cx: Context<'_>, pat: PatId) -> Option<Diagnostic> {
    let can_fail = |pat: &Pat| matches!(pat, Pat::Literal(_) | Pat::Constructor { .. });
    if !holds(cx, pat, &can_fail) {
        return None;
    }
    let missing = cover(cx.body, cx.types.pat(pat), &[pat]).ok()?.missing;
    (!missing.is_empty()).then(|| {
        let message =
            format!("this pattern must match every value, but misses {}", listing(&missing));
        Diagnostic::error("refutable-pattern", cx.spans().pat(pat), message)
            .with_hint("only a `match` can tell values apart")
    })
}

/// Whether the pattern, or one inside it, passes the test.
fn holds(cx: Context<'_>, pat: PatId, test: &impl Fn(&Pat) -> bool) -> bool {
    test(&cx.body[pat])
        || match &cx.body[pat] {
            Pat::Tuple(pats) | Pat::Constructor { payload: pats, .. } => {
                pats.iter().any(|&pat| holds(cx, pat, test))
            }
            Pat::Record(fields) => fields.iter().any(|&(_, pat)| holds(cx, pat, test)),
            &Pat::Ascribe { pat, .. } => holds(cx, pat, test),
            Pat::Missing | Pat::Wildcard | Pat::Bind(_) | Pat::Literal(_) => false,
        }
}

fn check_match(cx: Context<'_>, id: ExprId, scrutinee: ExprId, cases: &[Case]) -> Vec<Diagnostic> {
    let Some(last) = cases.last() else { return Vec::new() };
    let head = || {
        let Span { file, range } = cx.spans().expr(id);
        Span { file, range: TextRange::new(range.start(), cx.spans().expr(scrutinee).range.end()) }
    };
    let pats = cases.iter().map(|case| case.pat).collect_vec();
    let coverage = match cover(cx.body, cx.types.pat(last.pat), &pats) {
        Ok(coverage) => coverage,
        Err(Failure::IllTyped) => return Vec::new(),
        Err(Failure::TooComplex) => {
            let message = format!(
                "checking that these cases cover every value takes over {WORK_LIMIT} steps"
            );
            let error = Diagnostic::error(SyntaxError::TOO_DEEP, head(), message);
            return vec![error.with_hint("match on fewer values at once")];
        }
    };
    let unreached = pats.iter().zip(coverage.reached).filter(|(_, reached)| !reached);
    let mut all = Vec::from_iter(unreached.map(|(&pat, _)| {
        Diagnostic::warning(
            "unreachable-case",
            cx.spans().pat(pat),
            "earlier cases match every value that this one does",
        )
    }));
    // A match whose last case is half typed isn't finished yet.
    if !coverage.missing.is_empty() && cx.body[last.body] != Expr::Missing {
        let message = format!("this `match` has no case for {}", listing(&coverage.missing));
        let edits = add_cases(cx, id, *last, coverage.missing);
        all.push(
            Diagnostic::error("missing-cases", head(), message)
                .with_fix("Add the missing cases", edits),
        );
    }
    all
}

fn listing(missing: &[String]) -> String {
    let mut items = missing.iter().take(LISTED).map(|pattern| match pattern.as_str() {
        "_" => "other numbers".to_owned(),
        _ => format!("`{pattern}`"),
    });
    let last = if missing.len() > LISTED { Some("more".to_owned()) } else { items.next_back() };
    [items.join(", "), last.unwrap_or_default()]
        .iter()
        .filter(|part| !part.is_empty())
        .join(" and ")
}

fn add_cases(cx: Context<'_>, id: ExprId, last: Case, mut missing: Vec<String>) -> Vec<Edit> {
    if missing.len() > MISSING_LIMIT {
        missing[MISSING_LIMIT] = "_".to_owned();
    }
    let spans = cx.spans();
    let end = spans.expr(id).range.end();
    let keyword =
        cx.text()[..spans.pat(last.pat).range.start().into()].rfind("case").unwrap_or_default();
    let separator = separator_at(cx.text(), TextSize::of(&cx.text()[..keyword]));
    let cases = missing.iter().map(|pattern| format!("{separator}case {pattern} -> ???")).join("");
    // An inner match that ends here too would take the new cases for its own.
    let mut inner = cx
        .body
        .exprs
        .iter()
        .filter(|&(other, expr)| other < id && matches!(expr, Expr::Match { .. }));
    match inner.find(|&(other, _)| spans.expr(other).range.end() == end) {
        Some(_) => vec![
            Edit::insertion(spans.expr(last.body).range.start(), "("),
            Edit::insertion(end, format!("){cases}")),
        ],
        None => vec![Edit::insertion(end, cases)],
    }
}
