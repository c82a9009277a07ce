//! Writes down what inference found: a name's type, or a function's whole heading.

use itertools::Itertools;
use syntax::futhark::SyntaxKind::*;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};
use syntax::{TextRange, TextSize};

use super::place::{self, Checked, child_token};
use crate::futhark::hir::{BindingId, TypeExpr};
use crate::futhark::infer;
use crate::futhark::ty::{
    self, Abbreviations, Fold, Head, Origin, Param, Scheme, Substitution, Ty, Unique, Var, VarId,
};
use crate::{Edit, Fix};

/// One way to write types. Those that say most are tried first.
struct Style<'a> {
    checked: &'a Checked<'a>,
    names: &'a Abbreviations<'a>,
    /// Whether a size that has no name is given one, or left blank.
    declares_sizes: bool,
}

/// With the cursor on a function's name, or on a name in a pattern.
pub fn at(checked: &Checked<'_>, offset: TextSize) -> Option<Vec<Fix>> {
    let (db, file) = (checked.db, checked.def.file(checked.db));
    let tokens = [offset, offset + TextSize::of(' ')]
        .into_iter()
        .filter(|&it| it <= checked.spans.whole().range.end());
    let nodes = tokens.filter_map(|offset| place::token_at(db, file, offset)?.parent());
    let name = nodes.filter(|node| matches!(node.kind(), Name | FieldName)).last()?;
    let is_owner = |node: &SyntaxNode| !ast::Pat::can_cast(node.kind()) && node.kind() != FieldPat;
    let owner = name.ancestors().skip(1).find(is_owner)?;
    let is_function = matches!(owner.kind(), ValueDecl | LetFunction);
    let expanded = Abbreviations::none(db, checked.def);
    let styles = [true, false].into_iter().cartesian_product([&checked.names, &expanded]);
    let edits = styles.flat_map(|(declares_sizes, names)| {
        let style = Style { checked, names, declares_sizes };
        match is_function {
            true => [Unique::No, Unique::All]
                .into_iter()
                .filter_map(|it| style.heading(&owner, it))
                .collect(),
            false => Vec::from_iter(style.variable(&owner, &name)),
        }
    });
    let subject =
        if is_function { owner.children().find(|it| it.kind() == Name)? } else { name.clone() };
    let title = format!("Insert the type of `{}`", subject.text());
    let fixes = edits.filter(|edits: &Vec<Edit>| !edits.is_empty()).unique();
    Some(fixes.map(|edits| Fix { title: title.clone(), edits }).collect())
}

impl Style<'_> {
    /// `let [k] ys: [k]f32 = filter p xs`
    fn variable(&self, owner: &SyntaxNode, name: &SyntaxNode) -> Option<Vec<Edit>> {
        let checked = self.checked;
        let name =
            untyped_names(owner).into_iter().find(|it| it.text_range() == name.text_range())?;
        let binding = checked.binding_at(name.text_range())?;
        let ty = checked.inference.binding(binding);
        let statement = ast::LetValue::cast(owner.clone()).filter(|_| self.declares_sizes);
        let unknown = statement.as_ref().map(|_| self.first_met(binding)).unwrap_or_default();
        let named = unknown
            .iter()
            .zip(free_size_names(checked))
            .map(|(var, name)| Var { name, ..var.clone() });
        let named = named.collect_vec();
        let renamed =
            Substitution::of_sizes(named.iter().map(|it| (it, ty::Size::var(it.clone())))).ty(ty);
        let start = owner.text_range().start();
        let shown =
            self.written(&renamed, &|var| named.contains(var) || checked.sees(var, start))?;
        let mut edits = ascription(&name, &shown.display(checked.db));
        if !named.is_empty() {
            let sizes = named.iter().map(|var| format!("[{}] ", var.name)).join("");
            edits.insert(0, insertion(statement?.pat()?.syntax().text_range().start(), sizes));
        }
        Some(edits)
    }

    /// The unknown sizes of a binding that no earlier one has.
    fn first_met(&self, binding: BindingId) -> Vec<Var> {
        let Checked { spans, inference, .. } = self.checked;
        let earlier = spans.bindings_at(spans.binding(binding).range.start());
        let known = earlier.flat_map(|id| inference.binding(id).free_sizes()).collect_vec();
        let own =
            inference.binding(binding).witnessed_sizes().into_iter().filter_map(ty::Size::as_var);
        own.filter(|var| matches!(var.id, VarId::Fresh(_)) && !known.contains(var))
            .unique()
            .cloned()
            .collect()
    }

    /// Every parameter, the result, and the type and size parameters that they need. A local
    /// function's result is given these `*`s, which inference doesn't record.
    fn heading(&self, function: &SyntaxNode, unique: Unique) -> Option<Vec<Edit>> {
        let (checked, db) = (self.checked, self.checked.db);
        let (scheme, end) = (checked.scheme_of(function)?, heading_end(function)?);
        let is_declared = |param: &&Param| {
            matches!(param.var().id, VarId::Fresh(_))
                && (self.declares_sizes || matches!(param, Param::Type(..)))
        };
        let declared = scheme.params.iter().filter(is_declared).collect_vec();
        let body = function.text_range().end();
        let is_named =
            |var: &Var| declared.iter().any(|it| it.var() == var) || checked.sees(var, body);
        let generics = function
            .children()
            .filter(|it| matches!(it.kind(), Name | SizeParam | TypeParam))
            .last()?;
        let params = declared.iter().map(|param| format!(" {}", param.display())).join("");
        let mut edits = vec![insertion(generics.text_range().end(), params)];
        for name in untyped_names(function) {
            let ty = checked.inference.pat(checked.pat_in(&name)?);
            edits.extend(ascription(&name, &self.written(ty, &is_named)?.display(db)));
        }
        edits.extend(self.filled_blanks(function, &declared));
        if !function.children().any(|child| ast::Type::can_cast(child.kind())) {
            let mut result = result_type(scheme, function)?;
            let published = result_type(infer::signature(db, checked.def), function);
            result.unique =
                published.filter(|_| function.kind() == ValueDecl).map_or(unique, |it| it.unique);
            result.exists.retain(|_| self.declares_sizes);
            result.result =
                self.written(&result.result, &|var| is_named(var) || result.exists.contains(var))?;
            edits.push(insertion(end, format!(" : {}", result.display_result(db))));
        }
        edits.retain(|edit| !edit.text.is_empty());
        Some(edits)
    }

    /// Puts its name in each `[]` of the parameters whose size is being declared.
    fn filled_blanks(&self, function: &SyntaxNode, declared: &[&Param]) -> Vec<Edit> {
        let checked = self.checked;
        let params = function.children().filter(|child| ast::Pat::can_cast(child.kind()));
        let mut edits = Vec::new();
        for pat in params.filter_map(|param| checked.pat_in(&param)) {
            checked.inference.pat(pat).each_size(&mut |size, _, _| {
                if let (Some(var), Some(Origin::Written(array))) = (size.as_var(), size.origin())
                    && matches!(checked.body[array], TypeExpr::Array { size: None, .. })
                    && declared.iter().any(|param| param.var() == var)
                {
                    let inside = checked.spans.ty(array).range.start() + TextSize::of('[');
                    edits.push(insertion(inside, var.name.to_string()));
                }
            });
        }
        edits.into_iter().unique().collect()
    }

    fn written(&self, ty: &Ty, is_named: &dyn Fn(&Var) -> bool) -> Option<Ty> {
        Some(self.names.inferred(&writable(ty, is_named)?))
    }
}

/// The type with a blank for each size that can't be named. `None` if a part of it can't be.
pub fn writable(ty: &Ty, is_named: &dyn Fn(&Var) -> bool) -> Option<Ty> {
    let is_nameless = &mut |part: &Ty| match part {
        Ty::Param(var, _) => !is_named(var),
        _ => *part == Ty::Error,
    };
    let free = ty.free_sizes();
    let mut blank = |size: &ty::Size| {
        let nameless = size.find(&mut |part| match part.head() {
            Head::Var(var) => (free.contains(var) && !is_named(var)).then_some(()),
            Head::Any | Head::Existential(..) => Some(()),
            _ => None,
        });
        Some(nameless.map_or_else(|| size.clone(), |()| ty::Size::any()))
    };
    (!ty.any(is_nameless)).then(|| blank.ty(ty))
}

/// Names for new sizes, which mean nothing else in the definition.
pub fn free_size_names<'a>(
    checked: &Checked<'a>,
) -> impl Iterator<Item = smol_str::SmolStr> + use<'a> {
    let text = &checked.text()[checked.spans.whole().range];
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let inferred = &checked.inference.scheme.params;
    let names =
        ["k", "m", "n", "l"].map(String::from).into_iter().chain((1..).map(|n| format!("k{n}")));
    let is_free = move |name: &String| {
        !words.contains(&name.as_str()) && inferred.iter().all(|it| it.var().name != *name)
    };
    names.filter(is_free).map(Into::into)
}

/// The names and wildcards in a node's own patterns that no annotation covers.
pub fn untyped_names(owner: &SyntaxNode) -> Vec<SyntaxNode> {
    let mut pending = owner.children().filter(|it| ast::Pat::can_cast(it.kind())).collect_vec();
    let mut names = Vec::new();
    while let Some(node) = pending.pop() {
        let is_typed = node.children().any(|child| ast::Type::can_cast(child.kind()));
        match ast::FieldPat::cast(node.clone()) {
            _ if is_typed => {}
            Some(field) if field.is_shorthand() => names.push(node),
            _ if matches!(node.kind(), NamePat | WildcardPat) => names.push(node),
            _ => pending.extend(node.children()),
        }
    }
    names.reverse();
    names
}

/// Where a result type goes.
pub fn heading_end(function: &SyntaxNode) -> Option<TextSize> {
    let equals = child_token(function, Equals)?.text_range();
    let parts = function.children().map(|child| child.text_range().end());
    parts.take_while(|&end| end <= equals.start()).last()
}

/// The last arrow of a function's own parameters. A constant is taken for a function of nothing.
pub fn result_type(scheme: &Scheme, function: &SyntaxNode) -> Option<ty::Arrow> {
    let params = function.children().filter(|child| ast::Pat::can_cast(child.kind())).count();
    let Some(last) = params.checked_sub(1) else {
        let of_nothing = Ty::function(Ty::tuple([]), scheme.ty.clone());
        return of_nothing
            .arrows()
            .next()
            .map(|it| ty::Arrow { exists: scheme.exists.clone(), ..it.clone() });
    };
    scheme.ty.arrows().nth(last).cloned()
}

fn ascription(name: &SyntaxNode, ty: &str) -> Vec<Edit> {
    let range = name.text_range();
    let is_enclosed = name.parent().is_some_and(|it| {
        matches!(it.kind(), ParenPat | TuplePat | RecordPat | FieldPat | LetValue)
    });
    match is_enclosed {
        true => vec![insertion(range.end(), format!(": {ty}"))],
        false => {
            vec![insertion(range.start(), "(".into()), insertion(range.end(), format!(": {ty})"))]
        }
    }
}

fn insertion(at: TextSize, text: String) -> Edit {
    Edit { range: TextRange::empty(at), text }
}
