//! The type of each builtin, with fresh variables.

use std::cell::RefCell;

use syntax::apple::Builtin::{self, *};

use crate::Span;
use crate::apple::hir::Primitive;
use crate::apple::ty::Ty::{Bool, Float, Int};
use crate::apple::ty::{Axes, Class, Length, Shape, Sort, Table, Ty, flattened, reversed};

/// `ty!(a, b => c)` is `a → b → c`.
macro_rules! ty {
    ($($param:expr),+ => $result:expr) => { Ty::function([$($param.clone()),+], $result.clone()) };
}

pub(in crate::apple) fn of(table: &mut Table, primitive: &Primitive, span: Span) -> Ty {
    let fresh = Fresh { table: RefCell::new(table), span };
    match primitive.builtin {
        Field => {
            let field = fresh.any();
            let fields = primitive.numbers.iter().map(|&number| (number, field.clone()));
            ty!(fresh.table.borrow_mut().open_tuple(fields) => field)
        }
        Windows | Convolve => fresh.windows(&primitive.numbers),
        Rank => fresh.rank(&primitive.cells),
        _ => fresh
            .scalar(primitive)
            .or_else(|| fresh.by_items(primitive))
            .unwrap_or_else(|| fresh.by_elements(primitive)),
    }
}

struct Fresh<'t> {
    table: RefCell<&'t mut Table>,
    span: Span,
}

impl Fresh<'_> {
    fn scalar(&self, primitive: &Primitive) -> Option<Ty> {
        let unary = |t: Ty| ty!(t => t);
        let binary = |t: Ty| ty!(t, t => t);
        let test = |t: Ty| ty!(t, t => Bool);
        let powers = |t: Ty| ty!(t, Int => t);
        Some(match primitive.builtin {
            Add | Subtract | Multiply => binary(self.of_class(Class::Num)),
            Divide | Power => binary(Float),
            Quotient | Remainder | ShiftLeft | ShiftRight => binary(Int),
            IntegerPower => powers(self.of_class(Class::Num)),
            Exponential | Reciprocal | Log | Sqrt | Sin | Cos | Tan => unary(Float),
            Negate | Abs => unary(self.of_class(Class::Num)),
            Max | Min => binary(self.of_class(Class::Ord)),
            Floor => ty!(Float => Int),
            ToFloat => ty!(Int => Float),
            Less | AtMost | Greater | AtLeast => test(self.of_class(Class::Ord)),
            Equal | NotEqual => test(self.of_class(Class::Eq)),
            And | Or | Xor => binary(self.of_class(Class::Bits)),
            Not => unary(self.of_class(Class::Bits)),
            Even | Odd => ty!(Int => Bool),
            _ => return None,
        })
    }

    /// The builtins whose type variables may stand for arrays.
    fn by_items(&self, primitive: &Primitive) -> Option<Ty> {
        let [a, b, c] = [(); 3].map(|()| self.any());
        let [i, j] = [(); 2].map(|()| self.length());
        let vector = |length: &Length, item: &Ty| Ty::vector(length.clone(), item.clone());
        let some = |item: &Ty| vector(&self.existential(), item);
        Some(match primitive.builtin {
            Compose => ty!(ty!(b => c), ty!(a => b), a => c),
            Range => ty!(Int, Int, Int => some(&Int)),
            Linspace => ty!(Float, Float, Ty::Count(i.clone()) => vector(&i, &Float)),
            Replicate => ty!(Int, a => some(&a)),
            Generate => ty!(a, ty!(a => a), Int => some(&a)),
            Recurrence => ty!(a, a, ty!(a, a => a), Int => some(&a)),
            Cons | Snoc => ty!(a, vector(&i, &a) => vector(&plus(&i, 1), &a)),
            Concatenate => ty!(vector(&i, &a), vector(&j, &a) => vector(&i.plus(&j), &a)),
            Map => ty!(ty!(a => b), vector(&i, &a) => vector(&i, &b)),
            Zip => ty!(ty!(a, b => c), vector(&i, &a), vector(&i, &b) => vector(&i, &c)),
            Iterate => ty!(ty!(a => a), Int, a => a),
            Filter => ty!(ty!(a => Bool), vector(&i, &a) => some(&a)),
            Indices => ty!(ty!(a => Bool), vector(&i, &a) => some(&Int)),
            Find => ty!(ty!(a => Bool), vector(&i, &a) => Int),
            _ => return None,
        })
    }

    /// The builtins that see every axis of their operands.
    fn by_elements(&self, primitive: &Primitive) -> Ty {
        let (a, b, t) = (self.of_class(Class::Element), self.any(), self.of_class(Class::Num));
        let [i, j, k] = [(); 3].map(|()| self.length());
        let (s, more) = (self.shape(), plus(&i, 1));
        let shaped = |element: &Ty| Ty::array(s.clone(), element.clone());
        let items = |length: &Length, element: &Ty| Ty::vector(length.clone(), shaped(element));
        let matrix = |m: &Length, n: &Length, t: &Ty| {
            Ty::vector(m.clone(), Ty::vector(n.clone(), t.clone()))
        };
        let (item, any, nonempty, combine) =
            (shaped(&a), items(&i, &a), items(&more, &a), ty!(a, a => a));
        match primitive.builtin {
            Identity => matrix(&i, &i, &t),
            Random => ty!(t, t => shaped(&t)),
            Size => ty!(item => Int),
            Builtin::Length => ty!(any => Ty::Count(i)),
            First | Last => ty!(nonempty => item),
            TryFirst | TryLast => ty!(any => item),
            Tail | Init => ty!(nonempty => any),
            TryTail | TryInit => ty!(any => items(&self.existential(), &a)),
            Index => ty!(any, Int => item),
            Rotate => ty!(Int, any => any),
            Cycle => ty!(any, Int => items(&self.existential(), &a)),
            Reverse => ty!(any => any),
            Transpose => ty!(item => Ty::array(reversed(&s), a)),
            Flatten => ty!(item => Ty::array(flattened(s.clone()), a)),
            Enclose => ty!(item => items(&Length::constant(1).at(self.span), &a)),
            Diagonal => ty!(matrix(&i, &i, &a) => Ty::vector(i.clone(), a.clone())),
            MatrixProduct => ty!(matrix(&i, &j, &t), matrix(&j, &k, &t) => matrix(&i, &k, &t)),
            MatrixVector => {
                ty!(matrix(&i, &j, &t), Ty::vector(j.clone(), t.clone()) => Ty::vector(i, t))
            }
            Fold => ty!(combine, nonempty => item),
            FoldFrom | FoldRight => ty!(combine, a, any => item),
            FoldAll => ty!(combine, a, item => a),
            Scan => ty!(combine, nonempty => nonempty),
            ScanFrom => ty!(ty!(b, a => b), b, any => items(&more, &b)),
            Successive => ty!(ty!(a, a => b), nonempty => items(&i, &b)),
            OuterProduct => {
                let (other, rest) = (self.of_class(Class::Element), self.shape());
                let table = shaped(&Ty::array(rest.clone(), b.clone()));
                ty!(ty!(a, other => b), item, Ty::array(rest, other.clone()) => table)
            }
            other => unreachable!("{other:?} has its type from an earlier group"),
        }
    }

    fn windows(&self, sizes: &[u32]) -> Ty {
        let (cell, result) = (Ty::array(self.shape(), self.of_class(Class::Element)), self.any());
        let slack: Vec<Length> = sizes.iter().map(|_| self.length()).collect();
        let over = |axis: &dyn Fn(&Length, u64) -> Length, element: &Ty| {
            let shape =
                slack.iter().zip(sizes).map(|(slack, &size)| Axes::One(axis(slack, size.into())));
            Ty::array(shape.collect(), element.clone())
        };
        let window = over(&|_, size| Length::constant(size).at(self.span), &cell);
        ty!(ty!(window => result), over(&plus, &cell) => over(&|slack, _| plus(slack, 1), &result))
    }

    fn rank(&self, cells: &[Vec<usize>]) -> Ty {
        // The frame's first axes are named, as far as any argument has one before a cell's axis.
        let framed = |cell: &Vec<usize>| cell.last().map_or(0, |last| last + 1 - cell.len());
        let named = cells.iter().map(framed).max().unwrap_or(0);
        let frame: Shape =
            (0..named).map(|_| Axes::One(self.length())).chain(self.shape()).collect();
        let argument = |cell: &Vec<usize>| {
            let element = self.of_class(Class::Element);
            let inside: Shape = cell.iter().map(|_| Axes::One(self.length())).collect();
            let mut whole = frame.clone();
            cell.iter().zip(&inside).for_each(|(&axis, length)| whole.insert(axis, length.clone()));
            (Ty::array(inside, element.clone()), Ty::array(whole, element))
        };
        let (params, arrays): (Vec<Ty>, Vec<Ty>) = cells.iter().map(argument).unzip();
        let result = self.any();
        ty!(Ty::function(params, result.clone()) => Ty::function(arrays, Ty::array(frame, result)))
    }

    fn any(&self) -> Ty {
        self.table.borrow_mut().fresh_type(&[])
    }

    fn of_class(&self, class: Class) -> Ty {
        self.table.borrow_mut().fresh_type(&[class])
    }

    fn shape(&self) -> Shape {
        vec![Axes::Var(self.table.borrow_mut().fresh(Sort::Shape))]
    }

    fn length(&self) -> Length {
        Length::var(self.table.borrow_mut().fresh(Sort::Length)).at(self.span)
    }

    fn existential(&self) -> Length {
        Length::var(self.table.borrow_mut().existential(self.span)).at(self.span)
    }
}

fn plus(length: &Length, constant: u64) -> Length {
    length.plus(&Length::constant(constant))
}
