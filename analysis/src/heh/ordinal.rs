//! The ordinals below ω^ω, in Cantor normal form. A finite one needs no allocation.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use syntax::heh::MAX_NUMERAL;
use syntax::heh::ast::Operator;

/// The derived order is the ordinals' own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ordinal {
    /// At most [`Ordinal::MAX_COEFFICIENT`].
    Finite(u64),
    Infinite(Terms),
}

/// Falling exponents, the first above 0, and no coefficient of 0. One pointer wide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Terms(Arc<Vec<Term>>);

/// `ω^exponent * coefficient`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    exponent: u64,
    coefficient: u64,
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    Overflow,
    TooManyTerms,
    Negative,
    DivisionByZero,
}

impl Undefined {
    /// The operands come as they are to be written.
    pub fn message(self, left: String, operator: Operator, right: String) -> String {
        let reason = match self {
            Self::Overflow => {
                format!("overflows: the largest number is {}", Ordinal::MAX_COEFFICIENT)
            }
            Self::TooManyTerms => {
                return format!(
                    "the result of `{}` has over {} terms",
                    operator.symbol(),
                    Ordinal::MAX_TERMS
                );
            }
            Self::Negative => "subtracts a larger ordinal from a smaller".into(),
            Self::DivisionByZero => "divides by zero".into(),
        };
        format!("{left} {} {right} {reason}", operator.symbol())
    }
}

type Outcome = Result<Ordinal, Undefined>;

impl Ordinal {
    pub const ZERO: Self = Self::Finite(0);
    pub const ONE: Self = Self::Finite(1);
    pub const MAX_COEFFICIENT: u64 = MAX_NUMERAL;
    /// Squaring doubles the number of terms, so a short loop could otherwise fill the memory.
    pub const MAX_TERMS: usize = 10_000;

    pub fn omega() -> Self {
        Self::Infinite(Terms(Arc::new(vec![Term { exponent: 1, coefficient: 1 }])))
    }

    #[inline]
    pub fn finite(&self) -> Option<u64> {
        match self {
            Self::Finite(n) => Some(*n),
            Self::Infinite(_) => None,
        }
    }

    pub fn is_finite(&self) -> bool {
        self.finite().is_some()
    }

    pub fn is_zero(&self) -> bool {
        self.finite() == Some(0)
    }

    pub fn is_limit(&self) -> bool {
        !self.is_finite() && self.split().1 == 0
    }

    /// The limit or 0, and the natural number, whose sum this is.
    pub fn split(&self) -> (Self, u64) {
        match self {
            Self::Finite(n) => (Self::ZERO, *n),
            Self::Infinite(Terms(terms)) => match terms.split_last() {
                Some((Term { exponent: 0, coefficient }, rest)) => {
                    (Self::Infinite(Terms(Arc::new(rest.to_vec()))), *coefficient)
                }
                _ => (self.clone(), 0),
            },
        }
    }

    /// The ordinal just below, which 0 and the limits lack.
    pub fn predecessor(&self) -> Option<Self> {
        let (limit, rest) = self.split();
        limit.plus(&Self::Finite(rest.checked_sub(1)?)).ok()
    }

    /// With parentheses, if it's written with an operator.
    pub fn as_operand(&self) -> String {
        let text = self.to_string();
        if text.contains(['+', '*']) { format!("({text})") } else { text }
    }

    /// The result of an operator that isn't a comparison.
    #[inline]
    pub fn apply(&self, operator: Operator, other: &Self) -> Outcome {
        match operator {
            Operator::Add => self.plus(other),
            Operator::Subtract => self.minus(other),
            Operator::Multiply => self.times(other),
            Operator::Divide => Ok(self.divided_by(other)?.0),
            _ => Ok(self.divided_by(other)?.1),
        }
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Outcome {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => bounded(a.checked_add(*b)).map(Self::Finite),
            _ => self.infinite_sum(other),
        }
    }

    /// The `x` with `other + x = self`.
    #[inline]
    pub fn minus(&self, other: &Self) -> Outcome {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => {
                a.checked_sub(*b).map(Self::Finite).ok_or(Undefined::Negative)
            }
            _ => self.infinite_difference(other),
        }
    }

    #[inline]
    pub fn times(&self, other: &Self) -> Outcome {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => bounded(a.checked_mul(*b)).map(Self::Finite),
            _ => self.infinite_product(other),
        }
    }

    /// The `x` and `r` with `self = other * x + r` and `r < other`.
    #[inline]
    pub fn divided_by(&self, other: &Self) -> Result<(Self, Self), Undefined> {
        match (self, other) {
            (_, Self::Finite(0)) => Err(Undefined::DivisionByZero),
            (Self::Finite(a), Self::Finite(b)) => Ok((Self::Finite(a / b), Self::Finite(a % b))),
            _ => self.infinite_division(other),
        }
    }

    fn infinite_sum(&self, other: &Self) -> Outcome {
        let (mut sum, mut right) = (self.terms(), other.terms());
        let Some(lead) = right.first_mut() else { return Ok(self.clone()) };
        sum.retain(|term| term.exponent >= lead.exponent);
        if let Some(shared) = sum.pop_if(|term| term.exponent == lead.exponent) {
            lead.coefficient = bounded(lead.coefficient.checked_add(shared.coefficient))?;
        }
        sum.append(&mut right);
        Self::from_terms(sum)
    }

    fn infinite_difference(&self, other: &Self) -> Outcome {
        if self < other {
            return Err(Undefined::Negative);
        }
        let (mut left, right) = (self.terms(), other.terms());
        let shared = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
        if let (Some(a), Some(b)) = (left.get_mut(shared), right.get(shared))
            && a.exponent == b.exponent
        {
            a.coefficient -= b.coefficient;
        }
        Self::from_terms(left.split_off(shared))
    }

    fn infinite_product(&self, other: &Self) -> Outcome {
        let left = self.terms();
        let Some((lead, rest)) = left.split_first() else { return Ok(Self::ZERO) };
        let mut product = Vec::new();
        for Term { exponent, coefficient } in other.terms() {
            if exponent > 0 {
                let exponent = bounded(lead.exponent.checked_add(exponent))?;
                product.push(Term { exponent, coefficient });
            } else {
                let coefficient = bounded(lead.coefficient.checked_mul(coefficient))?;
                product.push(Term { coefficient, ..*lead });
                product.extend(rest);
            }
        }
        Self::from_terms(product)
    }

    fn infinite_division(&self, other: &Self) -> Result<(Self, Self), Undefined> {
        let (mut quotient, divisor) = (self.terms(), other.terms());
        let lead = divisor[0];
        let low = quotient.split_off(quotient.partition_point(|it| it.exponent > lead.exponent));
        quotient.iter_mut().for_each(|term| term.exponent -= lead.exponent);
        let level = low.first().filter(|term| term.exponent == lead.exponent);
        let mut times = level.map_or(0, |term| term.coefficient / lead.coefficient);
        let low = Self::from_terms(low)?;
        // The leading coefficients decide, unless they divide exactly and the lower terms tip it.
        if other.times(&Self::Finite(times))? > low {
            times -= 1;
        }
        let remainder = low.minus(&other.times(&Self::Finite(times))?)?;
        Ok((Self::from_terms(quotient)?.plus(&Self::Finite(times))?, remainder))
    }

    fn terms(&self) -> Vec<Term> {
        match self {
            Self::Finite(0) => Vec::new(),
            Self::Finite(n) => vec![Term { exponent: 0, coefficient: *n }],
            Self::Infinite(Terms(terms)) => terms.to_vec(),
        }
    }

    fn from_terms(terms: Vec<Term>) -> Outcome {
        match terms[..] {
            [] => Ok(Self::ZERO),
            [Term { exponent: 0, coefficient }] => Ok(Self::Finite(coefficient)),
            _ if terms.len() > Self::MAX_TERMS => Err(Undefined::TooManyTerms),
            _ => Ok(Self::Infinite(Terms(Arc::new(terms)))),
        }
    }
}

#[inline]
fn bounded(result: Option<u64>) -> Result<u64, Undefined> {
    result.filter(|&n| n <= Ordinal::MAX_COEFFICIENT).ok_or(Undefined::Overflow)
}

impl From<usize> for Ordinal {
    fn from(count: usize) -> Self {
        Self::Finite(count as u64)
    }
}

impl fmt::Display for Ordinal {
    /// `ω^2*3+ω+4`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = match self {
            Self::Finite(n) => return write!(f, "{n}"),
            Self::Infinite(Terms(terms)) => terms,
        };
        for (position, term) in terms.iter().enumerate() {
            f.write_str(if position > 0 { "+" } else { "" })?;
            match term.exponent {
                0 => write!(f, "{}", term.coefficient)?,
                1 => f.write_str("ω")?,
                exponent => write!(f, "ω^{exponent}")?,
            }
            if term.exponent > 0 && term.coefficient > 1 {
                write!(f, "*{}", term.coefficient)?;
            }
        }
        Ok(())
    }
}

impl FromStr for Ordinal {
    type Err = String;

    /// Reads what [`fmt::Display`] writes. Spaces are allowed, and `omega` or `w` for `ω`.
    fn from_str(text: &str) -> Result<Self, String> {
        let plain = text.replace("omega", "w").replace('ω', "w").replace(' ', "");
        let sum =
            plain.split('+').try_fold(Self::ZERO, |sum, term| sum.plus(&read_term(term)?).ok());
        sum.ok_or_else(|| format!("`{text}` is not an ordinal such as 7 or ω*2+1"))
    }
}

fn read_term(text: &str) -> Option<Ordinal> {
    let number = syntax::heh::numeral;
    let Some(rest) = text.strip_prefix('w') else { return number(text).map(Ordinal::Finite) };
    let (power, coefficient) = rest.split_once('*').unwrap_or((rest, "1"));
    let exponent = if power.is_empty() { 1 } else { number(power.strip_prefix('^')?)? };
    let power = Ordinal::from_terms(vec![Term { exponent, coefficient: 1 }]).ok()?;
    power.times(&Ordinal::Finite(number(coefficient)?)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(rng: &mut fastrand::Rng) -> Ordinal {
        let exponents = (0..rng.u64(..4)).rev();
        let terms = exponents.map(|exponent| Term { exponent, coefficient: rng.u64(..5) });
        Ordinal::from_terms(terms.filter(|term| term.coefficient > 0).collect())
            .expect("it is short")
    }

    #[test]
    fn arithmetic_is_not_commutative() {
        use Operator::*;
        let read = |text: &str| text.parse::<Ordinal>().expect("it is an ordinal");
        for (a, operator, b, expected) in [
            ("1", Add, "ω", "ω"),
            ("ω+3", Add, "ω+4", "ω*2+4"),
            ("2", Multiply, "ω", "ω"),
            ("ω*2+3", Multiply, "4", "ω*8+3"),
            ("ω+1", Multiply, "ω+1", "ω^2+ω+1"),
            ("ω+5", Subtract, "2", "ω+5"),
            ("ω+5", Subtract, "ω", "5"),
            ("ω+5", Divide, "2", "ω+2"),
            ("ω*2", Divide, "ω+1", "1"),
            ("ω*2", Remainder, "ω+1", "ω"),
        ] {
            let result = read(a).apply(operator, &read(b)).map(|it| it.to_string());
            assert_eq!(result, Ok(expected.into()), "{a} {operator:?} {b}");
        }
    }

    #[test]
    fn the_laws_hold() -> Result<(), Undefined> {
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..3000 {
            let [a, b, c] = [(); 3].map(|()| random(&mut rng));
            assert_eq!(a.plus(&b)?.plus(&c), a.plus(&b.plus(&c)?));
            assert_eq!(a.times(&b)?.times(&c), a.times(&b.times(&c)?));
            assert_eq!(a.times(&b.plus(&c)?), a.times(&b)?.plus(&a.times(&c)?));
            assert_eq!(a.plus(&b)?.minus(&a).as_ref(), Ok(&b));
            assert_eq!(a.minus(&b).is_err(), a < b);
            assert_eq!(a.plus(&b)?.cmp(&a.plus(&c)?), b.cmp(&c));
            assert_eq!(a.is_limit(), !a.is_zero() && a.predecessor().is_none());
            assert_eq!(a.to_string().parse().as_ref(), Ok(&a));
            if !b.is_zero() {
                let (quotient, remainder) = a.divided_by(&b)?;
                assert!(remainder < b);
                assert_eq!(b.times(&quotient)?.plus(&remainder)?, a);
            }
        }
        Ok(())
    }

    #[test]
    fn no_coefficient_wraps() {
        let largest = Ordinal::Finite(Ordinal::MAX_COEFFICIENT);
        assert_eq!(largest.plus(&Ordinal::ONE), Err(Undefined::Overflow));
        assert_eq!(largest.times(&largest), Err(Undefined::Overflow));
        let many = Ordinal::omega().times(&largest).expect("it fits");
        assert_eq!(many.plus(&Ordinal::omega()), Err(Undefined::Overflow));
    }
}
