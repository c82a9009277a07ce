//! Unification of types, shapes and lengths. An equation with many solutions waits for more facts.

use std::cmp::Reverse;

use super::{Axes, Class, Length, Shape, Solution, Sort, Table, Ty, Var, reversed};

/// Why two types differ. Pairs are in the order expected, found.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    Type,
    Rank(Shape, Shape),
    Length(Length, Length),
    Class(Class, Ty),
    Field(u32, Ty),
    Infinite,
}

/// Between two shapes, or two lengths.
#[derive(Clone, Debug, PartialEq)]
pub struct Equation(pub Solution, pub Solution);

type Outcome = Result<(), Mismatch>;

impl Table {
    /// Makes two types equal, and takes up the postponed equations that this bears on.
    pub fn unify(&mut self, expected: &Ty, found: &Ty) -> Outcome {
        let outcome = self.types(expected, found);
        outcome.and(self.settle())
    }

    pub fn equate(&mut self, Equation(expected, found): &Equation) -> Outcome {
        match (self.resolve_solution(expected), self.resolve_solution(found)) {
            (Solution::Shape(expected), Solution::Shape(found)) => self.shapes(&expected, &found),
            (Solution::Length(expected), Solution::Length(found)) => {
                self.lengths(&expected, &found)
            }
            _ => unreachable!("only shapes and lengths are postponed"),
        }
    }

    fn settle(&mut self) -> Outcome {
        let mut outcome = Ok(());
        while let Some(index) = self.woken.pop() {
            if let Some(equation) = self.postponed[index].take() {
                outcome = outcome.and(self.equate(&equation));
            }
        }
        outcome
    }

    fn postpone(&mut self, equation: Equation) -> Outcome {
        let index = self.postponed.len();
        for var in [equation.0.vars(), equation.1.vars()].concat() {
            self[var].watchers.push(index);
        }
        self.postponed.push(Some(equation));
        Ok(())
    }

    fn types(&mut self, expected: &Ty, found: &Ty) -> Outcome {
        match (&self.resolve(expected), &self.resolve(found)) {
            (Ty::Error, _) | (_, Ty::Error) => Ok(()),
            (a, b) if a == b => Ok(()),
            (&Ty::Var(a), &Ty::Var(b)) if self.eagerness(b) > self.eagerness(a) => {
                self.bind(b, Ty::Var(a))
            }
            (&Ty::Var(var), ty) => self.bind(var, ty.clone()),
            (ty, &Ty::Var(var)) => self.bind(var, ty.clone()).map_err(Mismatch::flipped),
            (Ty::Count(a), Ty::Count(b)) => self.lengths(a, b),
            (Ty::Int | Ty::Count(_), Ty::Int | Ty::Count(_)) => Ok(()),
            (Ty::Function(a, b), Ty::Function(c, d)) => {
                self.types(a, c).and_then(|()| self.types(b, d))
            }
            (Ty::Function(..), _) | (_, Ty::Function(..)) => Err(Mismatch::Type),
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                a.iter().zip(b.iter()).try_for_each(|(a, b)| self.types(a, b))
            }
            (Ty::Array(s, a), Ty::Array(t, b)) => {
                self.types(a, b).and_then(|()| self.resolved_shapes(s, t))
            }
            (Ty::Array(shape, a), b) => self.shapes(shape, &[]).and_then(|()| self.types(a, b)),
            (a, Ty::Array(shape, b)) => self.shapes(&[], shape).and_then(|()| self.types(a, b)),
            _ => Err(Mismatch::Type),
        }
    }

    fn bind(&mut self, var: Var, ty: Ty) -> Outcome {
        let (classes, fields) = (self[var].classes.clone(), self[var].fields.clone());
        if let Ty::Array(shape, element) = &ty {
            let scalar_only = classes.iter().any(|&class| class != Class::Eq) || !fields.is_empty();
            if scalar_only || **element == Ty::Var(var) {
                self.shapes(&[], shape)?;
                return self.types(&Ty::Var(var), element);
            }
        }
        let holds_itself = self.with_field_vars(ty.vars()).contains(&var)
            || matches!(ty, Ty::Var(other) if self.with_field_vars(vec![var]).contains(&other));
        if holds_itself {
            return Err(Mismatch::Infinite);
        }
        classes.iter().try_for_each(|&class| self.require(class, &ty))?;
        fields.iter().try_for_each(|(&number, field)| self.require_field(number, field, &ty))?;
        // Arithmetic on a length gives some other integer.
        let ty = if matches!(ty, Ty::Count(_)) && !classes.is_empty() {
            Ty::Int
        } else {
            self.resolve(&ty)
        };
        self.solve(var, Solution::Type(ty));
        Ok(())
    }

    fn require(&mut self, class: Class, ty: &Ty) -> Outcome {
        match (class, ty) {
            (Class::Ord | Class::Num | Class::Bits, &Ty::Var(var))
                if !self[var].fields.is_empty() =>
            {
                return Err(Mismatch::Class(class, ty.clone()));
            }
            (_, &Ty::Var(var)) => self[var].classes.extend([class]),
            (Class::Element, _)
            | (_, Ty::Error | Ty::Int | Ty::Count(_))
            | (Class::Ord | Class::Num | Class::Eq, Ty::Float)
            | (Class::Eq | Class::Bits, Ty::Bool) => {}
            (Class::Eq, Ty::Array(..) | Ty::Tuple(_)) => {
                return ty.parts().try_for_each(|part| self.require(class, part));
            }
            _ => return Err(Mismatch::Class(class, ty.clone())),
        }
        Ok(())
    }

    fn require_field(&mut self, number: u32, field: &Ty, tuple: &Ty) -> Outcome {
        let missing = || Mismatch::Field(number, tuple.clone());
        let is_number = |class: &Class| !matches!(class, Class::Eq | Class::Element);
        match self.resolve(tuple) {
            Ty::Tuple(fields) => {
                self.types(field, fields.get(number as usize - 1).ok_or_else(missing)?)
            }
            Ty::Var(var) if !self[var].classes.iter().any(is_number) => {
                let known = self[var].fields.entry(number).or_insert_with(|| field.clone()).clone();
                self.lower_levels(self.resolve(field).vars(), self[var].level);
                self.types(field, &known)
            }
            _ => Err(missing()),
        }
    }

    fn resolved_shapes(&mut self, expected: &[Axes], found: &[Axes]) -> Outcome {
        self.equate(&Equation(Solution::Shape(expected.to_vec()), Solution::Shape(found.to_vec())))
    }

    fn shapes(&mut self, expected: &[Axes], found: &[Axes]) -> Outcome {
        if !ranks_can_agree(expected, found) {
            return Err(Mismatch::Rank(expected.to_vec(), found.to_vec()));
        }
        let outcome = match (expected, found) {
            ([a, s @ ..], [b, t @ ..]) | ([s @ .., a], [t @ .., b]) if a == b => self.shapes(s, t),
            ([Axes::One(a), s @ ..], [Axes::One(b), t @ ..])
            | ([s @ .., Axes::One(a)], [t @ .., Axes::One(b)]) => {
                self.lengths(a, b).and_then(|()| self.resolved_shapes(s, t))
            }
            _ => self.open_shapes(expected, found),
        };
        outcome.map_err(|mismatch| match mismatch {
            Mismatch::Rank(..) => Mismatch::Rank(expected.to_vec(), found.to_vec()),
            other => other,
        })
    }

    /// Shapes that have no axes left to pair off at either end.
    fn open_shapes(&mut self, expected: &[Axes], found: &[Axes]) -> Outcome {
        let equation =
            Equation(Solution::Shape(expected.to_vec()), Solution::Shape(found.to_vec()));
        let mut options = Vec::new();
        for (side, other) in [(expected, found), (found, expected)] {
            match *side {
                [Axes::Var(var)] => options.push((var, other.to_vec())),
                // Solving the plain variable leaves `rev` where the program put it.
                [Axes::Reversed(_)] if matches!(other, [Axes::Var(_)]) => {}
                [Axes::Reversed(var)] => options.push((var, reversed(other))),
                _ => {}
            }
        }
        if let Some((var, shape)) = options.into_iter().max_by_key(|&(var, _)| self.eagerness(var))
        {
            let grows =
                least_rank(&shape) > 0 && shape.iter().any(|axes| axes_of(axes) == Some(var));
            let solution = Solution::Shape(shape);
            if grows {
                return Err(Mismatch::Rank(Vec::new(), Vec::new()));
            } else if solution.vars().contains(&var) {
                return self.postpone(equation);
            }
            self.solve(var, solution);
            return Ok(());
        }
        // Where one side already has all the axes that the other can have, its variables are empty.
        for (side, other) in [(expected, found), (found, expected)] {
            if greatest_rank(other) == Some(least_rank(side))
                && let Some(var) = side.iter().find_map(optional_axes)
            {
                self.solve(var, Solution::Shape(Vec::new()));
                return self.equate(&equation);
            }
        }
        if expected.is_empty() && found.is_empty() { Ok(()) } else { self.postpone(equation) }
    }

    fn lengths(&mut self, expected: &Length, found: &Length) -> Outcome {
        let (left, right) = (expected.beyond(found), found.beyond(expected));
        let sides = [(&left, &right), (&right, &left)];
        let solutions = sides.into_iter().filter_map(|(side, other)| {
            let (var, factor) = side.as_multiple().filter(|&(var, _)| self.is_flexible(var))?;
            Some((var, other.divided(factor).filter(|_| other.vars().all(|inner| inner != var))?))
        });
        if left == right {
            Ok(())
        } else if let Some((var, length)) = solutions.max_by_key(|&(var, _)| self.eagerness(var)) {
            self.solve(var, Solution::Length(length));
            Ok(())
        } else if sides.into_iter().any(|(side, other)| self.is_out_of_reach(side, other)) {
            Err(Mismatch::Length(expected.clone(), found.clone()))
        } else {
            self.postpone(Equation(
                Solution::Length(expected.clone()),
                Solution::Length(found.clone()),
            ))
        }
    }

    /// Whether `fixed` can't change, and `other`, which shares no term with it, can't become it.
    fn is_out_of_reach(&self, fixed: &Length, other: &Length) -> bool {
        let is_fixed = |product: &[Var]| !product.iter().any(|&var| self.is_flexible(var));
        fixed.terms().all(|(product, _)| is_fixed(product))
            && (other.terms().any(|(product, _)| is_fixed(product))
                || other.terms().all(|(product, _)| product.len() < 2) && other.terms().count() < 2
                || matches!(fixed.as_multiple(), Some((_, 1))))
    }

    fn is_flexible(&self, var: Var) -> bool {
        self[var].sort != Sort::Existential
    }

    /// Of two variables, the greater is solved, so that the user's names survive and chains of
    /// solutions stay short.
    fn eagerness(&self, var: Var) -> (bool, Reverse<usize>, Var) {
        (self[var].name.is_none(), Reverse(self[var].weight), var)
    }
}

impl Mismatch {
    fn flipped(self) -> Mismatch {
        match self {
            Mismatch::Rank(a, b) => Mismatch::Rank(b, a),
            Mismatch::Length(a, b) => Mismatch::Length(b, a),
            other => other,
        }
    }
}

fn ranks_can_agree(a: &[Axes], b: &[Axes]) -> bool {
    [(a, b), (b, a)].iter().all(|(a, b)| greatest_rank(a).is_none_or(|most| least_rank(b) <= most))
}

fn least_rank(shape: &[Axes]) -> usize {
    let least = |axes: &Axes| match axes {
        Axes::One(_) => 1,
        Axes::Product(inner) => least_rank(inner).min(1),
        Axes::Var(_) | Axes::Reversed(_) => 0,
    };
    shape.iter().map(least).sum()
}

fn greatest_rank(shape: &[Axes]) -> Option<usize> {
    shape.iter().all(|axes| axes_of(axes).is_none()).then_some(shape.len())
}

fn axes_of(axes: &Axes) -> Option<Var> {
    match axes {
        Axes::Var(var) | Axes::Reversed(var) => Some(*var),
        Axes::One(_) | Axes::Product(_) => None,
    }
}

/// A variable that must be empty if this run is to have no axes.
fn optional_axes(axes: &Axes) -> Option<Var> {
    match axes {
        Axes::Product(inner) if least_rank(inner) == 0 => inner.iter().find_map(optional_axes),
        _ => axes_of(axes),
    }
}
