//! Words for each problem: where the value was consumed, the chain of aliases, and where to copy.

use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode};

use super::graph::Source;
use super::problem::{Boundary, Obstacle, Problem, Trace, User};
use crate::assist::layout::separator_at;
use crate::futhark::flow::Context;
use crate::futhark::hir::{BindingId, Expr, ExprId};
use crate::{Diagnostic, Edit};

/// A longer chain of aliases is shown by its first links.
const LINKS_SHOWN: usize = 4;

pub(super) fn render(cx: Context<'_>, problem: &Problem) -> Diagnostic {
    let error = |code, at, message: String| Diagnostic::error(code, cx.spans().expr(at), message);
    match *problem {
        Problem::UseAfterConsume { at, user, ref used, site, ref consumed } => {
            let subject = subject(cx, at);
            let (code, message) = match user {
                User::Later => ("use-after-consume", "is used after it was consumed"),
                User::Argument => {
                    ("use-after-consume", "is passed to a call that also consumes it")
                }
                User::LoopBody => ("use-after-consume", "is used in a loop that consumes it"),
                User::UpdateValue => {
                    ("update-overlap", "may be part of the array that it's written to")
                }
            };
            let label = format!("{} is consumed here", self::subject(cx, site));
            let diagnostic = error(code, at, format!("{subject} {message}"))
                .with_related(cx.spans().expr(site), label);
            let diagnostic = with_chain(cx, with_chain(cx, diagnostic, used), consumed);
            with_copy(cx, diagnostic, if user == User::UpdateValue { at } else { site })
        }
        Problem::NotConsumable { site, ref trace, obstacle } => {
            not_consumable(cx, site, trace, obstacle)
        }
        Problem::SelfAliased { site } => {
            let message =
                format!("{} is consumed, but two of its parts may share memory", subject(cx, site));
            with_copy(cx, error("self-aliased", site, message), site)
        }
        Problem::FunctionConsumes { function, site } => error(
            "consuming-function",
            function,
            "an expression that gives a function can't consume".into(),
        )
        .with_related(cx.spans().expr(site), format!("{} is consumed here", subject(cx, site)))
        .with_hint("do the consuming part in a `let` of its own, or supply all the arguments"),
        Problem::ResultAliases { body, written, ref trace } => {
            let (at, name) = (result_of(cx, body), source_name(cx, trace.source));
            let diagnostic = match (trace.source, written) {
                (Source::Variable(_), Some(ty)) => error(
                    "result-aliased",
                    at,
                    format!("this result has a `*`, but may share memory with {name}"),
                )
                .with_related(
                    cx.spans().ty(ty),
                    "`*` promises a value that nothing else refers to",
                ),
                _ => error(
                    "result-aliases-global",
                    at,
                    format!("a function's result can't share memory with the global {name}"),
                ),
            };
            with_copy(cx, with_chain(cx, diagnostic, trace), at)
        }
        Problem::ResultsOverlap { body } => {
            let message = "a part of this result has a `*`, but may share memory with another part";
            let at = result_of(cx, body);
            with_copy(cx, error("result-aliased", at, message.into()), at)
        }
        Problem::UniqueConstant { ty } => Diagnostic::error(
            "unique-constant",
            cx.spans().ty(ty),
            "a constant's type can't have a `*`",
        )
        .with_hint("every use of a constant shares its one value, so none may consume it"),
        Problem::LoopAliases { body, parameter, ref trace } => {
            with_chain(cx, next_value(cx, body, parameter, &source_name(cx, trace.source)), trace)
        }
        Problem::LoopOverlap { body, parameter, other } => {
            next_value(cx, body, parameter, &format!("that of `{}`", cx.body[other].name))
        }
    }
}

fn not_consumable(cx: Context<'_>, site: ExprId, trace: &Trace, obstacle: Obstacle) -> Diagnostic {
    let reason = match obstacle {
        Obstacle::Global => "is a global",
        Obstacle::Parameter => "is a parameter without `*`",
        Obstacle::Element => "is an element of the array that the loop runs over",
        Obstacle::Outside(Boundary::Function) => "is bound outside this function",
        Obstacle::Outside(Boundary::Loop) => "is bound outside this loop",
        Obstacle::Outside(Boundary::Condition) => "is bound outside this condition",
        Obstacle::Outside(Boundary::Size) => "is bound outside this size",
    };
    let (subject, name) = (subject(cx, site), source_name(cx, trace.source));
    let message = if subject == name {
        format!("{name} can't be consumed, because it {reason}")
    } else {
        format!("{subject} can't be consumed: it may share memory with {name}, which {reason}")
    };
    let mut diagnostic =
        with_chain(cx, Diagnostic::error("not-consumable", cx.spans().expr(site), message), trace);
    if let Source::Variable(binding) = trace.source {
        diagnostic =
            diagnostic.with_related(cx.spans().binding(binding), format!("{name} is bound here"));
    }
    if obstacle == Obstacle::Parameter {
        diagnostic =
            diagnostic.with_hint(format!("put `*` before the type of {name}, or consume a copy"));
    }
    with_copy(cx, diagnostic, site)
}

fn next_value(cx: Context<'_>, body: ExprId, parameter: BindingId, other: &str) -> Diagnostic {
    let (at, name) = (result_of(cx, body), &cx.body[parameter].name);
    let message =
        format!("the loop consumes `{name}`, but its next value may share memory with {other}");
    let diagnostic = Diagnostic::error("loop-aliased", cx.spans().expr(at), message);
    with_copy(
        cx,
        diagnostic.with_related(cx.spans().binding(parameter), "each iteration consumes this"),
        at,
    )
}

/// The expression after any `let`s.
fn result_of(cx: Context<'_>, mut expr: ExprId) -> ExprId {
    while let Expr::Let { body, .. } = cx.body[expr] {
        expr = body;
    }
    expr
}

/// How a message names an expression: by its text, if that is short.
fn subject(cx: Context<'_>, expr: ExprId) -> String {
    let text = &cx.text()[cx.spans().expr(expr).range];
    if text.len() <= 30 && !text.contains(['\n', '`']) {
        format!("`{text}`")
    } else {
        "this value".into()
    }
}

fn source_name(cx: Context<'_>, source: Source) -> String {
    match source {
        Source::Variable(binding) => format!("`{}`", cx.body[binding].name),
        Source::Global(global) => format!("`{}`", global.name(cx.db)),
        Source::Result(expr) => format!("the other results of {}", subject(cx, expr)),
    }
}

/// A label at each binding that makes one name an alias of the next.
fn with_chain(cx: Context<'_>, diagnostic: Diagnostic, trace: &Trace) -> Diagnostic {
    let sources =
        trace.through.iter().skip(1).map(|&next| Source::Variable(next)).chain([trace.source]);
    let links =
        trace.through.iter().zip(sources).filter(|&(&alias, of)| of != Source::Variable(alias));
    links.take(LINKS_SHOWN).fold(diagnostic, |diagnostic, (&alias, of)| {
        let span = cx.spans().binding(alias);
        if diagnostic.related.iter().any(|label| label.span == span) {
            return diagnostic;
        }
        let label =
            format!("`{}` may share memory with {}", cx.body[alias].name, source_name(cx, of));
        diagnostic.with_related(span, label)
    })
}

fn with_copy(cx: Context<'_>, diagnostic: Diagnostic, expr: ExprId) -> Diagnostic {
    let holds_function =
        cx.types.expr(expr).liftedness() == crate::futhark::hir::Liftedness::Lifted;
    match copy_edits(cx, expr).filter(|_| !holds_function) {
        Some(edits) => diagnostic.with_fix(format!("Use a `copy` of {}", subject(cx, expr)), edits),
        None => diagnostic,
    }
}

/// Some expressions are only implied by the text: `a` in `let a[i] = v`, or in `loop a for`.
fn copy_edits(cx: Context<'_>, expr: ExprId) -> Option<Vec<Edit>> {
    let span = cx.spans().expr(expr);
    let text = &cx.text()[span.range];
    let root = SyntaxNode::new_root(span.file.parse(cx.db).green.clone());
    let covering = root.covering_element(span.range).ancestors();
    let node = covering.take_while(|node| node.text_range() == span.range).last()?;
    let parent = node.parent()?;
    if ast::Expr::can_cast(node.kind()) {
        return Some(wrap_in_copy(&node, parent.kind()));
    }
    if parent.kind() == SyntaxKind::LetUpdate {
        let start = parent.text_range().start();
        return Some(vec![Edit::insertion(
            start,
            format!("let {text} = copy {text}{}", separator_at(cx.text(), start)),
        )]);
    }
    let pat =
        node.ancestors().find_map(ast::LoopExpr::cast).filter(|it| !it.has_initial())?.pat()?;
    let is_plain = pat.syntax().descendants().all(|node| node.kind() != SyntaxKind::AscribePat);
    let range = pat.syntax().text_range();
    (is_plain && range.contains_range(span.range))
        .then(|| vec![Edit::insertion(range.end(), format!(" = copy {}", &cx.text()[range]))])
}

fn wrap_in_copy(node: &SyntaxNode, parent: SyntaxKind) -> Vec<Edit> {
    use SyntaxKind::*;
    let is_atom = matches!(node.kind(), NameExpr | AccessExpr | TupleExpr | RecordExpr | ParenExpr);
    let is_argument = matches!(parent, ApplyExpr | ConstructorExpr | AccessExpr);
    let (open, close) = match (is_atom, is_argument) {
        (true, false) => ("copy ", ""),
        (true, true) => ("(copy ", ")"),
        (false, _) => ("copy (", ")"),
    };
    let range = node.text_range();
    let edits = [Edit::insertion(range.start(), open), Edit::insertion(range.end(), close)];
    edits.into_iter().filter(|edit| !edit.text.is_empty()).collect()
}
