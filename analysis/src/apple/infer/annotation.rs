//! Gives a written type its variables, which belong to that one annotation.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::Span;
use crate::apple::hir::{ShapeTerm, TypeExpr};
use crate::apple::ty::{Axes, Class, Length, Sort, Table, Ty, Var};

pub(super) fn instantiate(table: &mut Table, written: &TypeExpr, span: Span) -> Ty {
    Annotation { table, span, vars: FxHashMap::default() }.ty(written)
}

struct Annotation<'t> {
    table: &'t mut Table,
    span: Span,
    vars: FxHashMap<(SmolStr, Sort), Var>,
}

impl Annotation<'_> {
    fn ty(&mut self, written: &TypeExpr) -> Ty {
        match written {
            TypeExpr::Int => Ty::Int,
            TypeExpr::Float => Ty::Float,
            TypeExpr::Bool => Ty::Bool,
            TypeExpr::Any => self.table.fresh_type(&[Class::Element]),
            TypeExpr::Open => self.table.fresh_type(&[]),
            TypeExpr::Array(shape, element) => {
                Ty::array(shape.iter().map(|term| self.axes(term)).collect(), self.ty(element))
            }
            TypeExpr::Tuple(fields) => {
                Ty::Tuple(fields.iter().map(|field| self.ty(field)).collect())
            }
            TypeExpr::Function(parts) => {
                let mut params: Vec<Ty> = parts.iter().map(|part| self.ty(part)).collect();
                let result = params.pop().unwrap_or(Ty::Error);
                Ty::function(params, result)
            }
        }
    }

    fn axes(&mut self, term: &ShapeTerm) -> Axes {
        let length = match term {
            ShapeTerm::Rest(name) => return Axes::Var(self.var(name, Sort::Shape)),
            ShapeTerm::AnyAxis => Length::var(self.table.fresh(Sort::Length)),
            ShapeTerm::Axis { constant, names } => {
                let terms = names.iter().map(|name| Length::var(self.var(name, Sort::Length)));
                terms.fold(Length::constant(*constant), |sum, term| sum.plus(&term))
            }
        };
        Axes::One(length.at(self.span))
    }

    fn var(&mut self, name: &SmolStr, sort: Sort) -> Var {
        *self.vars.entry((name.clone(), sort)).or_insert_with(|| {
            let var = self.table.fresh(sort);
            self.table[var].name = Some(name.clone());
            var
        })
    }
}
