//! How a selection's inputs relate to a call of the definition around it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use syntax::TextRange;

use super::Selection;
use crate::focus::{Enclosing, Example, Instance, Parameter};
use crate::futhark::hir::{self, BindingId, Body, DefId, Expr, ExprId, Pat, PatId, Root, Target};
use crate::futhark::modules::{self, Env};
use crate::{Db, File};

pub fn enclosing(db: &dyn Db, selection: &Selection<'_>) -> Enclosing {
    let (def, body) = (selection.def, hir::body(db, selection.def));
    let Root::Value { function, .. } = &body.root else {
        unreachable!("a selection is in a value")
    };
    let lambdas = std::iter::successors(Some(function), |outer| match &body[outer.body] {
        Expr::Lambda(inner) => Some(inner),
        _ => None,
    });
    let mut bound = FxHashMap::default();
    for (position, &pat) in lambdas.flat_map(|function| &function.params).enumerate() {
        bound.extend(body.bindings_of(pat).into_iter().map(|name| (name, (position, pat))));
    }
    // The whole definition takes the arguments that it has no pattern for as further inputs.
    let mut further = (function.params.len()..).take_while(|_| selection.expr == function.body);
    let parameters = selection.inputs.iter().map(|input| match input.binding {
        Some(name) => bound.get(&name).map(|&(position, pat)| {
            let written = isolating(body, pat, name);
            let projection = (written != PART)
                .then(|| ("match (".into(), format!(") case {written} -> {PART}")));
            Parameter { position, projection }
        }),
        None => further.next().map(|position| Parameter { position, projection: None }),
    });
    let names = def.ancestors(db).map(|it| it.name(db)).filter(|name| !name.is_empty());
    let name = names.collect_vec().into_iter().rev().join(".");
    Enclosing { name, range: def.span(db).range, parameters: parameters.collect() }
}

const PART: &str = "it";

/// The pattern without its types, and with no name but [`PART`], in place of `name`.
fn isolating(body: &Body, pat: PatId, name: BindingId) -> String {
    let part = |pat: &PatId| isolating(body, *pat, name);
    match &body[pat] {
        Pat::Bind(bound) if *bound == name => PART.into(),
        Pat::Ascribe { pat, .. } => part(pat),
        Pat::Tuple(parts) => format!("({})", parts.iter().map(part).join(", ")),
        Pat::Record(fields) => {
            let mut fields = fields.iter().map(|(field, pat)| format!("{field} = {}", part(pat)));
            format!("{{{}}}", fields.join(", "))
        }
        Pat::Constructor { name, payload } => {
            format!("(#{name} {})", payload.iter().map(part).join(" "))
        }
        _ => "_".into(),
    }
}

/// The outermost call of `def` in an expression whose arguments make sense alone.
pub fn example(db: &dyn Db, def: DefId, source: File) -> Option<Example> {
    let expression = hir::expression(db, source, Some(def.file(db)));
    let spans = hir::spans(db, expression);
    let call = Call {
        body: hir::body(db, expression),
        spans,
        text: source.text(db),
        outer: spans.exprs().map(|(range, id)| (id, range)).collect(),
    };
    call.body.exprs.iter().rev().find_map(|(id, _)| {
        let (function, arguments) = call.flattened(id);
        let name = call.written(function).trim_matches(['(', ')', '`']).rsplit('.').next();
        if arguments.is_empty() || name != Some(def.name(db)) {
            return None;
        }
        let instance = match call.body[function] {
            Expr::Global(global) => modules::link(db, Env::ROOT, global)
                .filter(|target| target.def(db) == def && target.env(db) != Env::ROOT),
            _ => None,
        };
        Some(Example {
            arguments: arguments.into_iter().map(|it| call.closed(it)).collect::<Option<_>>()?,
            instance: instance.map(|target| Instance(target.env(db))),
        })
    })
}

struct Call<'db> {
    body: &'db Body,
    spans: hir::Spans<'db>,
    text: &'db str,
    /// With any parentheses.
    outer: FxHashMap<ExprId, TextRange>,
}

impl Call<'_> {
    fn written(&self, expr: ExprId) -> &str {
        &self.text[self.spans.expr(expr).range]
    }

    /// The function and all its arguments, through parentheses and pipes.
    fn flattened(&self, mut function: ExprId) -> (ExprId, Vec<ExprId>) {
        let mut arguments = Vec::new();
        loop {
            let (inner, args) = match self.body[function] {
                Expr::Apply { function, ref args } => (function, args.clone()),
                Expr::Binary { operator, left, right } => match self.written(operator) {
                    "|>" => (right, vec![left]),
                    "<|" => (left, vec![right]),
                    _ => (operator, vec![left, right]),
                },
                _ => return (function, arguments),
            };
            arguments.splice(0..0, args);
            function = inner;
        }
    }

    /// An argument's source, after the `let`s that the expression starts with if it needs those.
    fn closed(&self, argument: ExprId) -> Option<String> {
        let range = self.outer[&argument];
        let uses = self.spans.references().filter(|it| range.contains_range(it.range));
        let outside = uses.filter_map(|reference| match reference.target {
            Target::Local(name) => Some(self.spans.binding(name).range),
            Target::Global(_) => None,
        });
        let Some(last) = outside.filter(|it| !range.contains_range(*it)).map(|it| it.end()).max()
        else {
            return Some(self.text[range].into());
        };
        let Root::Value { function, .. } = &self.body.root else { return None };
        let Expr::Let { body, .. } = self.body[function.body] else { return None };
        let start = self.outer[&body].start();
        (last <= start && start <= range.start())
            .then(|| format!("{}{}", &self.text[TextRange::up_to(start)], &self.text[range]))
    }
}
