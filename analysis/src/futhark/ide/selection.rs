//! Turns a selection into something that can run alone: an expression, the `let`s that it needs,
//! and the names whose values must come from the user.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use crate::futhark::hir::{
    self, BindingId, BindingKind, Body, DefId, DefKind, Expr, ExprId, Function, Name, Root, Spans,
    Statement, Target,
};
use crate::futhark::infer::{self, Inference};
use crate::futhark::modules::{self, Env};
use crate::futhark::ty::{Ty, Var};
use crate::{Db, Span};

/// To evaluate it: bind the inputs that have a binding, run the statements, evaluate `expr`, and
/// apply that to the other inputs.
pub struct Selection<'db> {
    pub def: DefId,
    /// Which instance of it, inside a parametric module.
    pub env: Env,
    pub range: TextRange,
    pub inputs: Vec<SelectionInput>,
    pub statements: Vec<&'db Statement>,
    pub expr: ExprId,
}

pub struct SelectionInput {
    pub name: Name,
    pub ty: Ty,
    pub binding: Option<BindingId>,
}

/// The expression that covers a range or, for an empty one, the binding or definition under it.
pub fn selection(db: &dyn Db, span: Span) -> Result<Selection<'_>, String> {
    let range =
        trimmed(span.file.text(db), span.range).ok_or("the selection lies outside the file")?;
    let mut values =
        hir::definitions(db, span.file).iter().filter(|def| def.kind(db) == DefKind::Value);
    let def =
        *values.rfind(|def| def.span(db).range.contains_inclusive(range.end())).ok_or(NOTHING)?;
    let env = match def.is_parametric(db) {
        true => modules::first_instance(db, def).ok_or(UNAPPLIED)?,
        false => Env::ROOT,
    };
    let body = hir::body(db, def);
    let Root::Value { function, .. } = &body.root else { return Err(NOTHING.into()) };
    let selector = Selector::new(body, hir::spans(db, def), infer::infer(db, def));
    let (range, focus) =
        selector.focus(range).unwrap_or((def.span(db).range, Focus::Function(function)));
    let (own, expr) = match focus {
        Focus::Function(function) => (selector.parameters(function), function.body),
        Focus::Expr(expr) => (Vec::new(), expr),
    };
    let (statements, free) = selector.needs(range);
    let mut inputs: Vec<_> =
        free.into_iter().chain(own).map(|binding| selector.input(binding)).collect();
    add_arguments(&mut inputs, selector.inference.expr(expr), parameter_names(db, &body[expr]));
    inputs.iter_mut().for_each(|input| input.ty = modules::type_in(db, &input.ty, env));
    Ok(Selection { def, env, range, inputs, statements, expr })
}

const NOTHING: &str = "select an expression, or put the cursor in a definition";

const UNAPPLIED: &str =
    "this is inside a parametric module: apply that somewhere in this file, to evaluate it there";

enum Focus<'db> {
    Expr(ExprId),
    Function(&'db Function),
}

struct Selector<'db> {
    body: &'db Body,
    spans: Spans<'db>,
    inference: &'db Inference,
    /// From each one's name or pattern to the end of its value.
    statements: Vec<(TextRange, &'db Statement)>,
}

impl<'db> Selector<'db> {
    fn new(body: &'db Body, spans: Spans<'db>, inference: &'db Inference) -> Self {
        let parenthesised: FxHashMap<_, _> = spans.exprs().map(|(range, id)| (id, range)).collect();
        let chains = body.exprs.values().filter_map(|expr| match expr {
            Expr::Let { statements, .. } => Some(statements),
            _ => None,
        });
        let statements = chains.flatten().map(|statement| {
            let (start, value) = match statement {
                Statement::Value { pat, value, .. } => (spans.pat(*pat), value),
                Statement::Function { name, function } => (spans.binding(*name), &function.body),
            };
            (start.range.cover(parenthesised[value]), statement)
        });
        Self { body, spans, inference, statements: statements.collect() }
    }

    /// `None` stands for the whole definition.
    fn focus(&self, selected: TextRange) -> Option<(TextRange, Focus<'db>)> {
        let exprs = self
            .spans
            .exprs()
            .filter(|(range, _)| !selected.is_empty() && range.contains_range(selected));
        let exprs = exprs.map(|(range, id)| match &self.body[id] {
            Expr::Lambda(function) => (range, Focus::Function(function)),
            _ => (range, Focus::Expr(id)),
        });
        // A selected line includes the `let` before the statement.
        let is_line = |range: TextRange| {
            range.end() == selected.end() && selected.len() <= range.len() + TextSize::of("let (")
        };
        let statements = self
            .statements
            .iter()
            .filter(|(range, _)| range.contains_range(selected) || is_line(*range));
        let statements = statements.map(|(range, statement)| match statement {
            Statement::Function { function, .. } => (*range, Focus::Function(function)),
            Statement::Value { value, .. } => match &self.body[*value] {
                Expr::Lambda(function) => (*range, Focus::Function(function)),
                _ => (*range, Focus::Expr(*value)),
            },
        });
        exprs.chain(statements).min_by_key(|(range, _)| range.len())
    }

    fn parameters(&self, function: &Function) -> Vec<BindingId> {
        function.params.iter().flat_map(|&pat| self.body.bindings_of(pat)).collect()
    }

    /// The statements that a range uses, directly or not, and the other names that they leave free.
    fn needs(&self, range: TextRange) -> (Vec<&'db Statement>, BTreeSet<BindingId>) {
        let uses = self.spans.references().filter_map(|reference| match reference.target {
            Target::Local(binding) => Some((reference.range.start(), binding)),
            Target::Global(_) => None,
        });
        let uses: BTreeMap<_, _> = uses.collect();
        let definers: FxHashMap<_, _> = self
            .statements
            .iter()
            .flat_map(|it| self.bound_by(it.1).into_iter().map(move |id| (id, it)))
            .collect();
        let (mut needed, mut free, mut pending) = (BTreeMap::new(), BTreeSet::new(), vec![range]);
        while let Some(range) = pending.pop() {
            for (&offset, &binding) in uses.range(range.start()..range.end()) {
                // `let a[i] = v` binds `a` at the very place where it uses the earlier one.
                let bound_at = self.spans.binding(binding).range;
                if range.contains_range(bound_at) && bound_at.start() != offset {
                    continue;
                }
                match definers.get(&binding) {
                    Some((range, statement))
                        if needed.insert(range.end(), *statement).is_none() =>
                    {
                        pending.push(*range)
                    }
                    Some(_) => {}
                    None => drop(free.insert(binding)),
                }
            }
        }
        (needed.into_values().collect(), self.without_sizes(free))
    }

    fn bound_by(&self, statement: &Statement) -> Vec<BindingId> {
        match statement {
            Statement::Value { sizes, pat, .. } => {
                [sizes.clone(), self.body.bindings_of(*pat)].concat()
            }
            Statement::Function { name, .. } => vec![*name],
        }
    }

    /// A size parameter is read from an array that has it, and a type parameter has no value.
    fn without_sizes(&self, free: BTreeSet<BindingId>) -> BTreeSet<BindingId> {
        let is_kind = |id: &BindingId, kind| self.body[*id].kind == kind;
        let mut values: BTreeSet<_> =
            free.iter().copied().filter(|id| is_kind(id, BindingKind::Variable)).collect();
        for &size in free.iter().filter(|id| is_kind(id, BindingKind::Size)) {
            let has_size = |id: &BindingId| {
                self.inference.binding(*id).witnesses(&Var::local(self.body, size))
            };
            if !values.iter().any(has_size) {
                let params =
                    self.body.bindings.iter().map(|(id, _)| id).filter(|id| self.is_parameter(*id));
                values.insert(params.into_iter().find(has_size).unwrap_or(size));
            }
        }
        values
    }

    fn is_parameter(&self, binding: BindingId) -> bool {
        matches!(&self.body.root, Root::Value { function, .. } if self.parameters(function).contains(&binding))
    }

    fn input(&self, binding: BindingId) -> SelectionInput {
        let (name, ty) = (self.body[binding].name.clone(), self.inference.binding(binding).clone());
        SelectionInput { name, ty, binding: Some(binding) }
    }
}

/// One more input for each parameter that a selected function has no pattern for.
fn add_arguments(inputs: &mut Vec<SelectionInput>, mut ty: &Ty, names: Vec<Option<Name>>) {
    let mut names = names.into_iter();
    while let Ty::Function(arrow) = ty {
        let written = names.next().flatten().or(arrow.name.as_ref().map(|var| var.name.clone()));
        let invented = ["x", "y", "z"]
            .map(Name::from)
            .into_iter()
            .chain((4..).map(|n| format!("x{n}").into()));
        let name = written
            .into_iter()
            .chain(invented)
            .find(|name| inputs.iter().all(|it| it.name != *name));
        inputs.push(SelectionInput {
            name: name.unwrap_or_default(),
            ty: arrow.param.clone(),
            binding: None,
        });
        ty = &arrow.result;
    }
}

/// What a named function calls its parameters.
fn parameter_names(db: &dyn Db, expr: &Expr) -> Vec<Option<Name>> {
    let Expr::Global(global) = expr else { return Vec::new() };
    let body = hir::body(db, super::implementation(db, *global).def(db));
    let Root::Value { function, .. } = &body.root else { return Vec::new() };
    let name = |&pat| match body.bindings_of(pat)[..] {
        [only] => Some(body[only].name.clone()),
        _ => None,
    };
    function.params.iter().map(name).collect()
}

fn trimmed(text: &str, range: TextRange) -> Option<TextRange> {
    let selected = text.get(range.start().into()..range.end().into())?;
    let start = range.end() - TextSize::of(selected.trim_start());
    Some(TextRange::at(start, TextSize::of(selected.trim())))
}
