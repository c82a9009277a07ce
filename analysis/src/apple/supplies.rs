//! What an evaluation is given from outside its program: arguments, and the data files that they mention.

use itertools::Itertools;

use super::hir::{Binding, BindingId, Expr, ExprId, Hir, Mode, TypeExpr};
use super::ty::{Axes, Class, Table, Ty};
use crate::data::{self, Wanted};
use crate::{Db, File, Span};

pub enum Given {
    Source(File),
    /// A value that the engine holds.
    Data(TypeExpr),
}

#[derive(Default)]
pub struct Supplies {
    pub arguments: Vec<Given>,
    pub mentions: Vec<(Span, TypeExpr)>,
    /// The top-level bindings whose values the engine holds, by where they are named.
    pub kept: Vec<(Span, TypeExpr)>,
}

pub(super) struct Arguments {
    pub values: Vec<ExprId>,
    /// The expression of each mention, and then of each argument that is data.
    pub data: Vec<ExprId>,
    /// The names of the arguments that others use, which are to be inferred first.
    pub shared: Vec<BindingId>,
}

impl Given {
    pub(super) fn source(&self) -> Option<File> {
        match self {
            Given::Source(file) => Some(*file),
            Given::Data(_) => None,
        }
    }
}

impl Supplies {
    /// Comes before any file that mentions data is added.
    pub(super) fn declare_mentions(&self, hir: &mut Hir) {
        for (span, ty) in &self.mentions {
            let value = hir.add(Expr::Given(ty.clone()), *span);
            let binding = bind(hir, "", value);
            hir.mentions.push(binding);
        }
    }

    /// The arguments see the `visible` names, and each other by their `names`. Data stands at `span`.
    pub(super) fn add_arguments(
        &self,
        db: &dyn Db,
        hir: &mut Hir,
        mut visible: Vec<BindingId>,
        names: &[String],
        span: Span,
    ) -> Arguments {
        let named = names.iter().map(String::as_str).zip(self.arguments.iter().map(Given::source));
        let shared = data::shared(db, &named.collect_vec());
        let others = (0..self.arguments.len()).filter(|at| !shared.contains(at));
        let (mut bindings, mut added) = (Vec::new(), Vec::new());
        for at in shared.iter().copied().chain(others) {
            let value = match &self.arguments[at] {
                Given::Source(file) => hir.add_file(db, *file, &visible),
                Given::Data(ty) => hir.add(Expr::Given(ty.clone()), span),
            };
            let mut argument = value;
            if shared.contains(&at) {
                let binding = bind(hir, &names[at], value);
                argument = hir.add(Expr::Local(binding), hir.span(value));
                visible.push(binding);
                bindings.push(binding);
            }
            added.push((at, argument, value));
        }
        added.sort_by_key(|it| it.0);
        let mentioned = hir.mentions.iter().filter_map(|&it| Some(hir.bindings[it].definition?.1));
        let given = added.iter().filter(|it| self.arguments[it.0].source().is_none());
        let data = mentioned.chain(given.map(|it| it.2)).collect();
        Arguments { values: added.iter().map(|it| it.1).collect(), data, shared: bindings }
    }
}

fn bind(hir: &mut Hir, name: &str, value: ExprId) -> BindingId {
    let (span, definition) = (hir.span(value), Some((Mode::Lazy, value)));
    let (name, scope) = (name.into(), span.range);
    hir.bindings.alloc(Binding { name, span, definition, scope, is_used: true, draws: false })
}

/// Takes a resolved type.
pub(super) fn wanted(table: &Table, ty: &Ty) -> Wanted {
    // Lowering widens any of these as it reads them.
    const INTS: &[&str] = &["i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8"];
    const FLOATS: &[&str] = &["f64", "f32", "f16"];
    let is = |class: Class| matches!(ty, Ty::Var(var) if table[*var].classes.contains(&class));
    match ty {
        Ty::Int | Ty::Count(_) => Wanted::Scalar(INTS.into()),
        Ty::Float => Wanted::Scalar(FLOATS.into()),
        Ty::Bool => Wanted::Scalar(vec!["bool"]),
        _ if is(Class::Bits) => Wanted::Scalar([INTS, &["bool"]].concat()),
        _ if is(Class::Num) => Wanted::Scalar([FLOATS, INTS].concat()),
        Ty::Tuple(fields) => Wanted::Tuple(fields.iter().map(|it| wanted(table, it)).collect()),
        Ty::Array(shape, element) => {
            let rank = shape.iter().filter(|axes| matches!(axes, Axes::One(_))).count();
            let element = wanted(table, element);
            let inner = if rank < shape.len() { Wanted::Elements(element.into()) } else { element };
            (0..rank).fold(inner, |inner, _| Wanted::Array(inner.into()))
        }
        _ => Wanted::Any,
    }
}
