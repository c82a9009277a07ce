//! How a selection's inputs relate to a call of the definition around it.

use syntax::TextRange;

use crate::apple::check;
use crate::apple::hir::{BindingId, Expr, ExprId, Hir, Pattern};
use crate::apple::selection::PROGRAM;
use crate::focus::{Enclosing, Example, Focus, Parameter};
use crate::{Db, File, Span};

pub fn enclosing(db: &dyn Db, focus: Focus) -> Enclosing {
    let checked = check(db, focus.span.file);
    let hir = &checked.hir;
    let subject = checked.focused(focus.span.file.text(db), focus).subject;
    let (binding, value) = checked.definition_around(subject);
    let patterns = hir.leading_patterns(value);
    let mut parameters: Vec<_> =
        hir.needs(&[subject]).0.into_iter().map(|name| parameter(&patterns, name)).collect();
    if subject == value {
        let arity = checked.types.of_expr(value).uncurried().0.len();
        parameters
            .extend((0..arity).map(|position| Some(Parameter { position, projection: None })));
    }
    let range = hir.nodes[value].outer;
    let (name, range) = binding.map_or((PROGRAM, range), |binding| {
        let binding = &hir.bindings[binding];
        (binding.name.as_str(), binding.span.range.cover(range))
    });
    Enclosing { name: name.into(), range, parameters }
}

fn parameter(patterns: &[&Pattern], name: BindingId) -> Option<Parameter> {
    patterns.iter().enumerate().find_map(|(position, pattern)| {
        let field = pattern.bindings().iter().position(|&bound| bound == name)?;
        let projection = matches!(pattern, Pattern::Fields(_))
            .then(|| ("(".into(), format!(")->{}", field + 1)));
        Some(Parameter { position, projection })
    })
}

pub fn example(db: &dyn Db, span: Span, source: File) -> Option<Example> {
    let checked = check(db, span.file);
    let (binding, _) = checked.definition_around(checked.selected(span.file.text(db), span.range));
    let name = binding.map_or(PROGRAM, |binding| &checked.hir.bindings[binding].name);
    let mut hir = Hir::default();
    hir.add_file(db, source, &[]);
    let text = |range: TextRange| &source.text(db)[range];
    let call = |(id, _)| {
        let (function, arguments) = flattened(&hir, id);
        let is_closed = || hir.needs(&arguments) == (Vec::new(), Vec::new());
        let written = arguments.iter().map(|&argument| text(hir.nodes[argument].outer).into());
        (!arguments.is_empty() && text(hir.span(function).range) == name && is_closed())
            .then(|| Example { arguments: written.collect(), instance: None })
    };
    hir.nodes.iter().rev().find_map(call)
}

fn flattened(hir: &Hir, mut function: ExprId) -> (ExprId, Vec<ExprId>) {
    let mut arguments = Vec::new();
    while let Expr::Apply { function: inner, args } = hir.expr(function) {
        arguments.splice(0..0, args.iter().copied());
        function = *inner;
    }
    (function, arguments)
}
