//! Turns a selection into something that can run alone: an expression, the `let`s, branches and
//! patterns that lead to it, and the names whose values must come from outside.

mod route;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use crate::focus::{Focus, Reach};
use crate::futhark::hir::{
    self, BindingId, Body, Case, DefId, DefKind, Expr, ExprId, Function, Name, Root, Spans,
    Statement, Target, TypeParam,
};
use crate::futhark::infer::{self, Inference};
use crate::futhark::modules::{self, Env};
use crate::futhark::ty::{Ty, VarId};
use crate::{Db, Span};

/// To evaluate it: bind the inputs that have a binding, follow the approach, evaluate `expr`, and
/// apply that to the other inputs.
pub struct Selection<'db> {
    pub def: DefId,
    /// Which instance of it, inside a parametric module.
    pub env: Env,
    pub range: TextRange,
    pub inputs: Vec<SelectionInput>,
    pub approach: Vec<Approach<'db>>,
    pub expr: ExprId,
    pub observation: Observation,
    /// The source of the approach and of `expr`.
    pub reached: Vec<TextRange>,
}

pub struct SelectionInput {
    pub name: Name,
    pub ty: Ty,
    /// Its type as the code of a parametric module sees it.
    pub generic_ty: Ty,
    pub binding: Option<BindingId>,
}

/// One step from the start of a definition towards a selection.
#[derive(Clone, Copy)]
pub enum Approach<'db> {
    Statement(&'db Statement),
    /// The way on is taken only if the condition is `holds`.
    Branch {
        condition: ExprId,
        holds: bool,
    },
    /// The way on is the last of these cases.
    Case {
        scrutinee: ExprId,
        cases: &'db [Case],
    },
}

/// What is wanted of the evaluation, beside its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    Nothing,
    /// Each value of this expression, and no result.
    Iterations(ExprId),
    /// The value of each parameter and `let`.
    Bindings,
}

/// The expression that covers a range or, for an empty one, the binding or definition under it.
pub fn selection(db: &dyn Db, focus: impl Into<Focus>) -> Result<Selection<'_>, String> {
    let focus = focus.into();
    let (def, range) = definition_at(db, focus.span)?;
    let env = match focus.instance.0 {
        Env::ROOT if def.is_parametric(db) => modules::first_instance(db, def).ok_or(UNAPPLIED)?,
        env => env,
    };
    let body = hir::body(db, def);
    let Root::Value { function, .. } = &body.root else { return Err(NOTHING.into()) };
    let selector = Selector::new(body, hir::spans(db, def), infer::infer(db, def));
    let part = selector.focus(range).filter(|_| focus.reach != Reach::Call);
    let (range, selected) = part.unwrap_or((def.span(db).range, Selected::Function(function)));
    let (own, mut expr) = match selected {
        Selected::Function(function) => (selector.own_inputs(function), function.body),
        Selected::Expr(expr) => (Vec::new(), expr),
    };
    let mut route = selector.route(range, (focus.reach != Reach::Alone).then_some(expr));
    let mut observation = Observation::Nothing;
    if focus.reach == Reach::Call {
        observation = Observation::Bindings;
    } else if let (Reach::InPlace, Selected::Expr(_)) = (focus.reach, selected)
        && let Some(host) = selector.host(expr, &route.free)
    {
        route = selector.route(selector.spans.expr(host).range, Some(host));
        (observation, expr) = (Observation::Iterations(expr), host);
    }
    let mut inputs: Vec<_> =
        route.free.into_iter().chain(own).map(|binding| selector.input(binding)).collect();
    add_arguments(&mut inputs, selector.inference.expr(expr), parameter_names(db, &body[expr]));
    inputs.iter_mut().for_each(|input| input.ty = modules::type_in(db, &input.ty, env));
    let Route { approach, reached, .. } = route;
    Ok(Selection { def, env, range, inputs, approach, expr, observation, reached })
}

/// The innermost `{ … }` of declarations that a selection ends in, and which instance of it.
pub fn structure_around(db: &dyn Db, focus: Focus) -> Option<(DefId, Env)> {
    let items = hir::item_tree(db, focus.span.file).items.keys();
    let structures = items.filter(|def| def.kind(db) == DefKind::Structure);
    let around = structures.filter(|def| def.span(db).range.contains(focus.span.range.end()));
    Some((*around.min_by_key(|def| def.span(db).range.len())?, focus.instance.0))
}

/// The definition that a selection ends in, and the selection without the space around it.
pub fn definition_at(db: &dyn Db, span: Span) -> Result<(DefId, TextRange), String> {
    let range =
        trimmed(span.file.text(db), span.range).ok_or("the selection lies outside the file")?;
    let mut values =
        hir::definitions(db, span.file).iter().filter(|def| def.kind(db) == DefKind::Value);
    let def = values.rfind(|def| def.span(db).range.contains_inclusive(range.end()));
    Ok((*def.ok_or(NOTHING)?, range))
}

const NOTHING: &str = "select an expression, or put the cursor in a definition";

const UNAPPLIED: &str =
    "this is inside a parametric module: apply that somewhere in this file, to evaluate it there";

struct Route<'db> {
    approach: Vec<Approach<'db>>,
    reached: Vec<TextRange>,
    free: BTreeSet<BindingId>,
}

#[derive(Clone, Copy)]
enum Selected<'db> {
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
    fn focus(&self, selected: TextRange) -> Option<(TextRange, Selected<'db>)> {
        let exprs = self
            .spans
            .exprs()
            .filter(|(range, _)| !selected.is_empty() && range.contains_range(selected));
        let exprs = exprs.map(|(range, id)| match &self.body[id] {
            Expr::Lambda(function) => (range, Selected::Function(function)),
            _ => (range, Selected::Expr(id)),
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
            Statement::Function { function, .. } => (*range, Selected::Function(function)),
            Statement::Value { value, .. } => match &self.body[*value] {
                Expr::Lambda(function) => (*range, Selected::Function(function)),
                _ => (*range, Selected::Expr(*value)),
            },
        });
        exprs.chain(statements).min_by_key(|(range, _)| range.len())
    }

    fn parameters(&self, function: &Function) -> Vec<BindingId> {
        function.params.iter().flat_map(|&pat| self.body.bindings_of(pat)).collect()
    }

    /// Its parameters, after the sizes that it uses and that no named parameter's type tells.
    fn own_inputs(&self, function: &Function) -> Vec<BindingId> {
        let parameters = self.parameters(function);
        let told = parameters.iter().flat_map(|&it| self.inference.binding(it).free_sizes());
        let told: FxHashSet<VarId> = told.map(|var| var.id).collect();
        let body = self.spans.expr(function.body).range;
        let sizes = function.type_params.iter().filter_map(|param| match *param {
            TypeParam::Size(size) if !told.contains(&VarId::Local(size)) => Some(size),
            _ => None,
        });
        let is_used = |size: &BindingId| {
            self.spans
                .references()
                .any(|it| it.target == Target::Local(*size) && body.contains_range(it.range))
        };
        sizes.filter(is_used).chain(parameters.iter().copied()).collect()
    }

    fn input(&self, binding: BindingId) -> SelectionInput {
        let (name, ty) = (self.body[binding].name.clone(), self.inference.binding(binding).clone());
        SelectionInput { name, generic_ty: ty.clone(), ty, binding: Some(binding) }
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
            generic_ty: arrow.param.clone(),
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
