//! The heading of a function that is made of an expression, with every type and size that it needs.

use indexmap::IndexMap;
use itertools::Itertools;
use syntax::futhark::{SyntaxKind, SyntaxNode};
use syntax::{TextRange, TextSize};

use super::annotate::{free_size_names, writable};
use super::hover::prefix_form;
use super::place::Checked;
use crate::assist::layout::starts_line;
use crate::assist::{Declaration, Extraction};
use crate::futhark::hir::{BindingId, BindingKind, Expr, ExprId, Step};
use crate::futhark::ty::{Abbreviations, Fold, Head, Param, Size, Ty, Var, VarId};

struct Heading<'a> {
    checked: &'a Checked<'a>,
    /// The names that the expression uses, and that the call has to pass.
    values: Vec<BindingId>,
    range: TextRange,
    /// The size parameter that stands for each size of the values.
    sizes: IndexMap<Size, Var>,
    types: Vec<Param>,
}

/// With as few `*`s as may do, and with the result's type if that can be written.
pub fn function(checked: &Checked<'_>, extraction: &Extraction) -> Option<Vec<Declaration>> {
    let result = checked.inference.expr(checked.expr_at(extraction.range)?);
    let free =
        extraction.free.iter().filter_map(|name| checked.binding_at(name.range)).collect_vec();
    let heading = Heading::new(checked, &free, result, extraction.range);
    let arguments = heading.values.iter().map(|&id| prefix_form(&checked.body[id].name)).join(" ");
    let call =
        format!("{} {}", extraction.name, if arguments.is_empty() { "()" } else { &arguments });
    let at = start_with_comments(checked.text(), &checked.syntax()?);
    let expanded = Abbreviations::none(checked.db, checked.def);
    let consumed = consumed(checked, extraction.range);
    let mut headings = Vec::new();
    for (names, consumed) in
        [&checked.names, &expanded].into_iter().cartesian_product([&[][..], &consumed])
    {
        let params = heading.params(names, consumed)?;
        let written = heading.written(names, result);
        let stars = ["", "*"].into_iter().take(if matches!(result, Ty::Prim(_)) { 1 } else { 2 });
        let results = stars.filter_map(|star| Some(format!(" : {star}{}", written.as_ref()?)));
        let results = results.chain([String::new()]);
        headings.extend(results.map(|result| format!("def {}{params}{result} =", extraction.name)));
    }
    let declare = |heading| Declaration { at, heading, call: call.clone() };
    Some(headings.into_iter().unique().map(declare).collect())
}

impl<'a> Heading<'a> {
    fn new(checked: &'a Checked<'a>, free: &[BindingId], result: &Ty, range: TextRange) -> Self {
        let body = checked.body;
        let type_of = |&id: &BindingId| type_in(checked, id, range);
        let is_value = |&id: &BindingId| {
            matches!(body[id].kind, BindingKind::Variable | BindingKind::Function)
        };
        let shapes = free
            .iter()
            .filter(|id| is_value(id))
            .flat_map(|id| type_of(id).witnessed_sizes())
            .unique()
            .collect_vec();
        let is_read = |&id: &BindingId| shapes.contains(&&Size::var(Var::local(body, id)));
        let is_passed =
            |id: &BindingId| is_value(id) || body[*id].kind == BindingKind::Size && !is_read(id);
        let values = free.iter().copied().filter(is_passed).collect_vec();
        let sizes = size_params(checked, &shapes, &values, range.start());
        let written = free.iter().filter(|id| matches!(body[**id].kind, BindingKind::Type(_)));
        let types = type_params(values.iter().chain(written).map(type_of).chain([result]));
        Self { checked, values, range, sizes, types }
    }

    /// A function without values takes `()`, as a constant would be evaluated even if it's unused.
    fn params(&self, names: &Abbreviations<'_>, consumed: &[BindingId]) -> Option<String> {
        let sizes = self.sizes.values().map(|var| Param::Size(var.clone()));
        let mut parts = sizes.chain(self.types.clone()).map(|param| param.display()).collect_vec();
        for &id in &self.values {
            let (name, ty) = (&self.checked.body[id].name, type_in(self.checked, id, self.range));
            let star = if consumed.contains(&id) && !matches!(ty, Ty::Prim(_)) { "*" } else { "" };
            parts.push(format!("({}: {star}{})", prefix_form(name), self.written(names, ty)?));
        }
        parts.extend(self.values.is_empty().then(|| "()".to_owned()));
        Some(format!(" {}", parts.join(" ")))
    }

    fn written(&self, names: &Abbreviations<'_>, ty: &Ty) -> Option<String> {
        let renamed = (|size: &Size| Some(Size::var(self.sizes.get(size)?.clone()))).ty(ty);
        let is_named = |var: &Var| {
            self.sizes.values().chain(self.types.iter().map(Param::var)).any(|it| it == var)
                || self.values.iter().any(|&id| var.id == VarId::Local(id))
        };
        Some(names.display(&writable(&renamed, &is_named)?))
    }
}

/// A parameter for each of the shapes' sizes that the values and the other sizes can't express.
/// It keeps the name that the user knows it by, if it has one.
fn size_params(
    checked: &Checked<'_>,
    shapes: &[&Size],
    values: &[BindingId],
    offset: TextSize,
) -> IndexMap<Size, Var> {
    let is_given = |var: &Var| values.iter().any(|&id| var.id == VarId::Local(id));
    let is_read =
        |var: &Var| checked.sees(var, offset) && shapes.contains(&&Size::var(var.clone()));
    let is_inferred = |var: &Var| {
        matches!(var.id, VarId::Fresh(_))
            && checked.inference.scheme.params.contains(&Param::Size(var.clone()))
    };
    let is_beyond = &mut |part: &Size| match part.head() {
        Head::Var(var) => (!is_given(var) && !is_read(var)).then_some(()),
        head => matches!(head, Head::Existential(..)).then_some(()),
    };
    let mut names = free_size_names(checked);
    let params = shapes.iter().filter_map(|&size| {
        let var = match size.as_var() {
            Some(var) if is_given(var) => return None,
            Some(var) if is_read(var) || is_inferred(var) => var.clone(),
            None if size.find(is_beyond).is_none() => return None,
            _ => Var { id: VarId::Fresh(u32::MAX), name: names.next()? },
        };
        Some((size.clone(), var))
    });
    params.collect()
}

/// A parameter can't be polymorphic, so a local function has the type of its first use in the range.
fn type_in<'db>(checked: &Checked<'db>, binding: BindingId, range: TextRange) -> &'db Ty {
    let is_function = checked.body[binding].kind == BindingKind::Function;
    let mut inside = checked
        .spans
        .exprs()
        .take_while(|_| is_function)
        .filter(|(at, _)| range.contains_range(*at));
    let usage = inside.find(|(_, id)| checked.body[*id] == Expr::Local(binding));
    usage.map_or(checked.inference.binding(binding), |(_, id)| checked.inference.expr(id))
}

fn type_params<'t>(types: impl Iterator<Item = &'t Ty>) -> Vec<Param> {
    let mut params = Vec::new();
    for ty in types {
        ty.any(&mut |part| {
            if let Ty::Param(var, liftedness) = part {
                params.push(Param::Type(var.clone(), *liftedness));
            }
            false
        });
    }
    params.into_iter().unique().collect()
}

/// The names that a range may consume: those that it updates, loops over or gives to a `*`.
fn consumed(checked: &Checked<'_>, range: TextRange) -> Vec<BindingId> {
    let inside = checked
        .body
        .exprs
        .iter()
        .filter(|(id, _)| range.contains_range(checked.spans.expr(*id).range));
    let mut pending: Vec<ExprId> = Vec::new();
    for (_, expr) in inside {
        match expr {
            Expr::Update { target, path, .. }
                if path.iter().any(|it| matches!(it, Step::Index(_))) =>
            {
                pending.push(*target)
            }
            Expr::Loop { initial, .. } => pending.push(*initial),
            Expr::Apply { function, args } => {
                let params = checked.inference.expr(*function).arrows().zip(args);
                pending.extend(params.filter(|(arrow, _)| arrow.consumes).map(|(_, arg)| *arg));
            }
            _ => {}
        }
    }
    let mut names = Vec::new();
    while let Some(expr) = pending.pop() {
        match &checked.body[expr] {
            Expr::Local(binding) => names.push(*binding),
            Expr::Field { record: whole, .. } | Expr::Index { array: whole, .. } => {
                pending.push(*whole)
            }
            Expr::Tuple(parts) => pending.extend(parts),
            _ => {}
        }
    }
    names
}

/// The comments directly above a declaration, and its doc comment, stay with it.
fn start_with_comments(text: &str, declaration: &SyntaxNode) -> TextSize {
    let before =
        std::iter::successors(declaration.prev_sibling_or_token(), |it| it.prev_sibling_or_token());
    let trivia = before.map_while(|it| it.into_token().filter(|token| token.kind().is_trivia()));
    let (mut start, mut is_adjacent) = (declaration.text_range().start(), true);
    for token in trivia {
        let own = token.text_range().start();
        match token.kind() {
            SyntaxKind::Whitespace => is_adjacent &= token.text().matches('\n').count() < 2,
            SyntaxKind::DocComment => return own,
            _ if is_adjacent && starts_line(text, own) => start = own,
            _ => {}
        }
    }
    start
}
