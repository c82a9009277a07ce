//! Types and shapes, always in normal form: an array's elements aren't arrays, and its shape isn't
//! empty.

mod display;
mod length;
mod table;
mod unify;

use std::sync::Arc;

pub use display::Printer;
pub use length::Length;
pub use table::{Class, Sort, Table, Var, VarInfo};
pub use unify::{Equation, Mismatch};

use crate::with_stack;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// Of something that has been reported. It unifies with everything.
    Error,
    Int,
    /// `int(n)`: an integer that is known to equal a length.
    Count(Length),
    Float,
    Bool,
    Var(Var),
    Array(Shape, Arc<Ty>),
    Tuple(Arc<[Ty]>),
    Function(Arc<Ty>, Arc<Ty>),
}

/// Runs of axes, joined.
pub type Shape = Vec<Axes>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Axes {
    One(Length),
    Var(Var),
    Reversed(Var),
    /// `Π s`, for a shape whose rank isn't known yet.
    Product(Shape),
}

/// What a variable stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Solution {
    Type(Ty),
    Shape(Shape),
    Length(Length),
}

/// Gives the solutions of some variables. These may hold solved variables in turn.
pub type Lookup<'a> = &'a dyn Fn(Var) -> Option<&'a Solution>;

impl Ty {
    pub fn array(mut shape: Shape, element: Ty) -> Ty {
        match element {
            _ if shape.is_empty() => element,
            Ty::Error => Ty::Error,
            Ty::Count(_) => Ty::Array(shape, Arc::new(Ty::Int)),
            Ty::Array(inner, element) => {
                shape.extend(inner);
                Ty::Array(shape, element)
            }
            _ => Ty::Array(shape, Arc::new(element)),
        }
    }

    pub fn vector(length: Length, item: Ty) -> Ty {
        Ty::array(vec![Axes::One(length)], item)
    }

    pub fn function(
        params: impl IntoIterator<Item = Ty, IntoIter: DoubleEndedIterator>,
        result: Ty,
    ) -> Ty {
        params.into_iter().rfold(result, |result, param| Ty::Function(param.into(), result.into()))
    }

    /// The parameters of a curried function, and its final result.
    pub fn uncurried(&self) -> (Vec<&Ty>, &Ty) {
        let (mut params, mut result) = (Vec::new(), self);
        while let Ty::Function(param, rest) = result {
            params.push(&**param);
            result = rest;
        }
        (params, result)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Ty> {
        let (first, rest): (Option<&Ty>, &[Ty]) = match self {
            Ty::Array(_, element) => (Some(element), &[]),
            Ty::Tuple(fields) => (None, fields),
            Ty::Function(param, result) => (Some(param), std::slice::from_ref(result)),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    /// Whether this type, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.any(test))
    }

    /// Each occurrence of a variable of any sort, from left to right.
    pub fn vars(&self) -> Vec<Var> {
        let mut vars = Vec::new();
        self.push_vars(&mut vars);
        vars
    }

    fn push_vars(&self, vars: &mut Vec<Var>) {
        match self {
            Ty::Var(var) => vars.push(*var),
            Ty::Count(length) => vars.extend(length.vars()),
            Ty::Array(shape, _) => vars.extend(shape_vars(shape)),
            _ => {}
        }
        self.parts().for_each(|part| part.push_vars(vars));
    }

    pub fn substitute(&self, lookup: Lookup<'_>) -> Ty {
        match self {
            Ty::Var(var) => match lookup(*var) {
                Some(Solution::Type(ty)) => with_stack(|| ty.substitute(lookup)),
                _ => self.clone(),
            },
            Ty::Count(length) => Ty::Count(length.substitute(lookup)),
            Ty::Array(shape, element) => {
                Ty::array(substitute_shape(shape, lookup), element.substitute(lookup))
            }
            Ty::Tuple(fields) => {
                Ty::Tuple(fields.iter().map(|field| field.substitute(lookup)).collect())
            }
            Ty::Function(param, result) => {
                Ty::function([param.substitute(lookup)], result.substitute(lookup))
            }
            Ty::Error | Ty::Int | Ty::Float | Ty::Bool => self.clone(),
        }
    }
}

impl Axes {
    pub fn length(&self) -> Option<&Length> {
        match self {
            Axes::One(length) => Some(length),
            _ => None,
        }
    }
}

impl Solution {
    pub fn substitute(&self, lookup: Lookup<'_>) -> Solution {
        match self {
            Solution::Type(ty) => Solution::Type(ty.substitute(lookup)),
            Solution::Shape(shape) => Solution::Shape(substitute_shape(shape, lookup)),
            Solution::Length(length) => Solution::Length(length.substitute(lookup)),
        }
    }

    pub fn vars(&self) -> Vec<Var> {
        match self {
            Solution::Type(ty) => ty.vars(),
            Solution::Shape(shape) => shape_vars(shape),
            Solution::Length(length) => length.vars().collect(),
        }
    }
}

pub fn reversed(shape: &[Axes]) -> Shape {
    let flip = |axes: &Axes| match axes {
        Axes::Var(var) => Axes::Reversed(*var),
        Axes::Reversed(var) => Axes::Var(*var),
        Axes::One(_) | Axes::Product(_) => axes.clone(),
    };
    shape.iter().rev().map(flip).collect()
}

/// `Π shape`: no axes for a scalar, and otherwise one.
pub fn flattened(shape: Shape) -> Shape {
    let Some((first, rest)) = shape.split_first() else { return shape };
    let product = first.length().and_then(|first| {
        rest.iter().try_fold(first.clone(), |product, axes| product.times(axes.length()?))
    });
    vec![product.map_or(Axes::Product(shape), Axes::One)]
}

fn substitute_shape(shape: &[Axes], lookup: Lookup<'_>) -> Shape {
    let solved = |var| match lookup(var) {
        Some(Solution::Shape(shape)) => with_stack(|| substitute_shape(shape, lookup)),
        _ => vec![Axes::Var(var)],
    };
    let substitute = |axes: &Axes| match axes {
        Axes::One(length) => vec![Axes::One(length.substitute(lookup))],
        Axes::Var(var) => solved(*var),
        Axes::Reversed(var) => reversed(&solved(*var)),
        Axes::Product(inner) => flattened(substitute_shape(inner, lookup)),
    };
    shape.iter().flat_map(substitute).collect()
}

fn shape_vars(shape: &[Axes]) -> Vec<Var> {
    let vars = |axes: &Axes| match axes {
        Axes::One(length) => length.vars().collect(),
        Axes::Var(var) | Axes::Reversed(var) => vec![*var],
        Axes::Product(inner) => shape_vars(inner),
    };
    shape.iter().flat_map(vars).collect()
}
