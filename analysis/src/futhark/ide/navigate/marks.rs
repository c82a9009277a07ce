//! The names in one definition's body. They are placed from its start, so edits elsewhere in the
//! file leave them as they are.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};

use super::labels;
use crate::Db;
use crate::futhark::hir::{self, BindingId, BindingKind, Body, DefId, DefKind, Expr, Pat, Root};
use crate::futhark::hir::{Operator, Prim, Spans, Statement, Target, TypeArg, TypeExpr};
use crate::futhark::ide::implementation;
use crate::futhark::infer;
use crate::futhark::modules::Global;
use crate::futhark::ty::Ty;
use crate::navigate::{Family, Role, SymbolKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    pub range: TextRange,
    pub symbol: Referent,
    pub target: Referent,
    pub kind: SymbolKind,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Referent {
    /// The range of its binder.
    Local(TextRange),
    Global(DefId),
    Label(Option<Family>),
    Builtin,
}

#[salsa::tracked(returns(deref))]
pub(super) fn of_body(db: &dyn Db, def: DefId) -> Box<[Mark]> {
    let (node, spans) = hir::detached(db, def);
    let mut marks = scoped(db, hir::body(db, def), spans);
    let resolved = marks.iter().map(|mark| mark.range).collect();
    marks.extend(builtins(&node, &resolved));
    marks.extend(labels::of_body(db, def, &node, spans));
    marks.into()
}

impl Mark {
    pub fn new(range: TextRange, symbol: Referent, kind: SymbolKind, role: Role) -> Self {
        Self { range, symbol, target: symbol, kind, role }
    }

    pub fn of_global(db: &dyn Db, range: TextRange, global: Global) -> Self {
        let (def, target) = (global.def(db), implementation(db, global).def(db));
        let mark = Self::new(range, Referent::Global(def), kind(db, def), Role::Read);
        Self { target: Referent::Global(target), ..mark }
    }
}

/// In `let a[i] = x` and `loop a for`, one token uses a variable and binds the next, so the two
/// are one symbol.
fn scoped(db: &dyn Db, body: &Body, spans: Spans<'_>) -> Vec<Mark> {
    let mut uses: FxHashMap<_, _> = spans.references().map(|it| (it.range, it.target)).collect();
    let kinds = local_kinds(body);
    let mut binders = ArenaMap::<BindingId, Mark>::default();
    let used = |binders: &ArenaMap<BindingId, Mark>, range, target| match target {
        Target::Local(binding) => Mark { range, role: Role::Read, ..binders[binding] },
        Target::Global(global) => Mark::of_global(db, range, global),
    };
    for (id, _) in body.bindings.iter() {
        let range = spans.binding(id).range;
        let own = Mark::new(range, Referent::Local(range), kinds[id], Role::Definition);
        let rebinding = |earlier| Mark { target: own.target, role: Role::Write, ..earlier };
        binders
            .insert(id, uses.remove(&range).map_or(own, |it| rebinding(used(&binders, range, it))));
    }
    // A loop's counter may be `_`, or not yet written.
    let named = binders.iter().filter(|&(id, _)| !matches!(&*body[id].name, "_" | "for"));
    let uses = spans.references().filter(|it| uses.contains_key(&it.range));
    named.map(|(_, mark)| *mark).chain(uses.map(|it| used(&binders, it.range, it.target))).collect()
}

fn local_kinds(body: &Body) -> ArenaMap<BindingId, SymbolKind> {
    let kinds = body.bindings.iter().map(|(id, binding)| match binding.kind {
        BindingKind::Variable => (id, SymbolKind::Variable),
        BindingKind::Function => (id, SymbolKind::Function),
        BindingKind::Size => (id, SymbolKind::Size),
        BindingKind::Type(_) => (id, SymbolKind::TypeParameter),
    });
    let mut kinds: ArenaMap<_, _> = kinds.collect();
    kinds.extend(parameters(body).map(|id| (id, SymbolKind::Parameter)));
    kinds.extend(body.statements().filter_map(|statement| match *statement {
        Statement::Value { pat, value, .. } => match (&body[pat], &body[value]) {
            (Pat::Bind(id), Expr::Lambda(_)) => Some((*id, SymbolKind::Function)),
            _ => None,
        },
        Statement::Function { .. } => None,
    }));
    kinds.extend(written_sizes(body).map(|id| (id, SymbolKind::Size)));
    kinds.extend(
        body.bindings
            .iter()
            .filter(|(_, it)| is_operator(&it.name))
            .map(|(id, _)| (id, SymbolKind::Operator)),
    );
    kinds
}

fn parameters(body: &Body) -> impl Iterator<Item = BindingId> {
    let root = if let Root::Value { function, .. } = &body.root { Some(function) } else { None };
    let lambdas = body.exprs.values().filter_map(|expr| match expr {
        Expr::Lambda(function) => Some(function),
        _ => None,
    });
    let local = body.statements().filter_map(|statement| match statement {
        Statement::Function { function, .. } => Some(function),
        Statement::Value { .. } => None,
    });
    let in_types = body.types.values().filter_map(|ty| match ty {
        TypeExpr::Function { name, .. } => *name,
        _ => None,
    });
    let params = root.into_iter().chain(lambdas).chain(local).flat_map(|it| &it.params);
    params.flat_map(|&pat| body.bindings_of(pat)).chain(in_types)
}

/// The variables that a written type has as a size.
fn written_sizes(body: &Body) -> impl Iterator<Item = BindingId> {
    let sizes = body.types.values().flat_map(|ty| match ty {
        TypeExpr::Array { size, .. } => Vec::from_iter(*size),
        TypeExpr::Named { args, .. } => Vec::from_iter(args.iter().filter_map(|arg| match arg {
            TypeArg::Size(size) => *size,
            TypeArg::Type(_) => None,
        })),
        _ => Vec::new(),
    });
    sizes.filter_map(|size| if let Expr::Local(id) = body[size] { Some(id) } else { None })
}

/// The primitive types and the operators that nothing shadows.
fn builtins(node: &SyntaxNode, resolved: &FxHashSet<TextRange>) -> impl Iterator<Item = Mark> {
    node.descendants().filter_map(ast::QualName::cast).filter_map(|name| {
        let token = itertools::Itertools::exactly_one(name.segments()).ok()?;
        let is_type = name.syntax().parent().is_some_and(|it| ast::Type::can_cast(it.kind()));
        let kind = match is_type {
            true => Prim::from_name(token.text()).map(|_| SymbolKind::Type),
            false => Operator::from_name(token.text()).map(|_| SymbolKind::Operator),
        };
        let range = Some(token.text_range()).filter(|range| !resolved.contains(range))?;
        Some(Mark::new(range, Referent::Builtin, kind?, Role::Read))
    })
}

/// What a named item is.
#[salsa::tracked(returns(copy))]
pub(super) fn kind(db: &dyn Db, def: DefId) -> SymbolKind {
    let has_params = || match &hir::body(db, def).root {
        Root::Value { function, .. } => !function.params.is_empty(),
        _ => false,
    };
    match def.kind(db) {
        kind if kind.is_module() => SymbolKind::Module,
        DefKind::ModuleType => SymbolKind::ModuleType,
        kind if !kind.is_value() => SymbolKind::Type,
        _ if is_operator(def.name(db)) => SymbolKind::Operator,
        _ if has_params() => SymbolKind::Function,
        _ => match crate::with_stack(|| &infer::signature(db, def).ty) {
            Ty::Function(_) => SymbolKind::Function,
            _ => SymbolKind::Constant,
        },
    }
}

pub(super) fn is_operator(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '#'))
}
