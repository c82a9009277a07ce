//! Arithmetic notation for a [`Machine`], so that a method reads as its formula does.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Sub};
use std::ptr::NonNull;

use crate::{Format, Machine, Operation};

/// A value, and the machine that it belongs to.
pub struct Handle<'m, M, V> {
    machine: NonNull<M>,
    borrow: PhantomData<&'m mut M>,
    pub value: V,
}

pub type Number<'m, M> = Handle<'m, M, <M as Machine>::Float>;

pub struct Condition<'m, M: Machine>(pub Handle<'m, M, M::Mask>);

/// The coefficients of a polynomial, for each format.
pub struct Fit {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

/// A number, or a constant that is rounded to the format.
pub trait Operand<M: Machine>: Copy {
    fn on(self, machine: &mut M) -> M::Float;
}

impl<M: Machine> Operand<M> for f64 {
    #[inline(always)]
    fn on(self, machine: &mut M) -> M::Float {
        machine.with_bits(machine.format().bits(self))
    }
}

impl<M: Machine> Operand<M> for Number<'_, M> {
    #[inline(always)]
    fn on(self, _: &mut M) -> M::Float {
        self.value
    }
}

impl<M, V: Copy> Copy for Handle<'_, M, V> {}

impl<M, V: Copy> Clone for Handle<'_, M, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for Condition<'_, M> {}

impl<M: Machine> Clone for Condition<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'m, M, V> Handle<'m, M, V> {
    #[inline(always)]
    pub fn new(machine: &'m mut M, value: V) -> Self {
        Handle { machine: machine.into(), borrow: PhantomData, value }
    }

    /// Another value of the same machine.
    #[inline(always)]
    pub fn beside<W>(&self, value: W) -> Handle<'m, M, W> {
        Handle { machine: self.machine, borrow: PhantomData, value }
    }

    #[inline(always)]
    fn machine(&mut self) -> &mut M {
        // SAFETY: the handles share an exclusive borrow, on one thread. This file uses each
        // reference for one call, and makes no other reference meanwhile.
        unsafe { self.machine.as_mut() }
    }
}

/// Calls a method of the machine on operands, and wraps the result.
macro_rules! call {
    ($handle:expr, $method:ident($($plain:expr),*; $($operand:ident),*)) => {{
        let mut handle = $handle;
        $(let $operand = $operand.on(handle.machine());)*
        let value = handle.machine().$method($($plain,)* $($operand),*);
        handle.beside(value)
    }};
}

macro_rules! operators {
    ($($trait:ident $method:ident $operation:ident,)*) => {$(
        impl<M: Machine, B: Operand<M>> $trait<B> for Number<'_, M> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: B) -> Self {
                call!(self, apply(Operation::$operation, self.value; other))
            }
        }

        impl<'m, M: Machine> $trait<Number<'m, M>> for f64 {
            type Output = Number<'m, M>;

            #[inline(always)]
            fn $method(self, other: Number<'m, M>) -> Number<'m, M> {
                other.constant(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
    Div div Div,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
}

impl<M: Machine> Neg for Number<'_, M> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self ^ -0.0
    }
}

impl<M: Machine> BitAnd for Condition<'_, M> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Condition(call!(self.0, both(self.0.value, other.0.value;)))
    }
}

impl<M: Machine> BitOr for Condition<'_, M> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Condition(call!(self.0, either(self.0.value, other.0.value;)))
    }
}

impl<'m, M: Machine> Condition<'m, M> {
    #[inline(always)]
    pub fn select(self, yes: impl Operand<M>, no: impl Operand<M>) -> Number<'m, M> {
        call!(self.0, select(self.0.value; yes, no))
    }
}

impl<'m, M: Machine> Number<'m, M> {
    #[inline(always)]
    pub fn format(mut self) -> &'static Format {
        self.machine().format()
    }

    #[inline(always)]
    pub fn constant(self, number: f64) -> Self {
        self.with_bits(self.format().bits(number))
    }

    #[inline(always)]
    pub fn with_bits(self, bits: u64) -> Self {
        call!(self, with_bits(bits;))
    }

    #[inline(always)]
    pub fn add_bits(self, other: impl Operand<M>) -> Self {
        call!(self, apply(Operation::AddBits, self.value; other))
    }

    #[inline(always)]
    pub fn fma(self, times: impl Operand<M>, plus: impl Operand<M>) -> Self {
        call!(self, fma(self.value; times, plus))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        call!(self, sqrt(self.value;))
    }

    #[inline(always)]
    pub fn shift(self, count: i32) -> Self {
        call!(self, shift(self.value, count;))
    }

    #[inline(always)]
    pub fn less(self, other: impl Operand<M>) -> Condition<'m, M> {
        Condition(call!(self, less(self.value; other)))
    }

    #[inline(always)]
    pub fn greater(self, other: f64) -> Condition<'m, M> {
        self.constant(other).less(self)
    }

    #[inline(always)]
    pub fn equal(self, other: impl Operand<M>) -> Condition<'m, M> {
        Condition(call!(self, equal(self.value; other)))
    }

    #[inline(always)]
    pub fn at_most(self, limit: f64) -> Self {
        self.less(limit).select(self, limit)
    }

    #[inline(always)]
    pub fn at_least(self, limit: f64) -> Self {
        self.greater(limit).select(self, limit)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self & self.with_bits(self.format().bits(-0.0) - 1)
    }

    #[inline(always)]
    pub fn times_sign(self, signed: Self) -> Self {
        self ^ (signed & -0.0)
    }

    #[inline(always)]
    pub fn has_sign_bit(self) -> Condition<'m, M> {
        ((self & -0.0) | 1.0).less(0.0)
    }

    /// The integer nearest to `self * factor`: plus `offset` in the low bits of a float, and as a float.
    #[inline(always)]
    pub fn nearest_multiple(self, factor: f64, offset: f64) -> (Self, Self) {
        let rounder = self.constant(self.format().rounder() + offset);
        let rounded = self.fma(factor, rounder);
        (rounded, rounded - rounder)
    }

    /// The power of two whose biased exponent is in the low bits.
    #[inline(always)]
    pub fn power_of_two(self) -> Self {
        self.shift(self.format().fraction_bits)
    }

    /// By Horner's rule in `x²`, for the odd and even terms apart, which halves the chain of waits.
    #[inline(always)]
    pub fn polynomial(self, fit: &Fit) -> Self {
        let (terms, square) = (self.format().choose(fit.single, fit.double), self * self);
        square.every_other(&terms[1..]).fma(self, square.every_other(terms))
    }

    /// The polynomial whose coefficients are the first, third and so on.
    #[inline(always)]
    pub fn every_other(self, terms: &[f64]) -> Self {
        let last = (terms.len() - 1) / 2;
        let mut sum = self.constant(terms[2 * last]);
        for at in (0..last).rev() {
            sum = sum.fma(self, terms[2 * at]);
        }
        sum
    }
}
