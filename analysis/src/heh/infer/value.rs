//! Abstract values. Each stands for all that an expression may give if it gives anything.

use std::ops::Deref;
use std::sync::Arc;

use super::number::{Number, Term};
use crate::heh::Ordinal;
use crate::heh::hir::{BindingId, ExprId};
use crate::heh::partition::Block;

/// The most elements that are tracked one by one.
pub const MAX_ITEMS: usize = 64;

#[derive(Clone, PartialEq)]
pub struct Value {
    pub shape: Shape,
    /// Covers every element.
    pub element: Scalar,
    pub detail: Detail,
    pub is_lazy: bool,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Axes(Vec<Number>),
    /// Of any rank. It may be known to be the shape of a name.
    Unknown(Option<BindingId>),
}

/// What a scalar may be. If it may be nothing, it's never computed.
#[derive(Clone, Default, PartialEq)]
pub struct Scalar {
    pub ordinal: Option<Number>,
    /// Inside, the truth if it's certain.
    pub boolean: Option<Option<bool>>,
    /// Inside, the function if it's certain.
    pub function: Option<Option<Shared<Closure>>>,
    /// The parameter that it is, or is an element of. Its uses tell what that parameter is for.
    pub source: Option<BindingId>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Detail {
    #[default]
    None,
    /// In row-major order.
    Items(Arc<[Scalar]>),
    /// The items of a literal, none of which has a known rank.
    Unranked(Shared<Vec<Value>>),
    Imap(Shared<Imap>),
    /// It's the value of a name, of which little else is known.
    Name(BindingId),
    /// It's the shape of such a name.
    ShapeOf(BindingId),
}

/// Directly nested lambdas, and the arguments that they have so far.
pub struct Closure {
    pub code: Shared<Delayed>,
    pub arguments: Vec<Value>,
}

/// An imap whose parts are known, so that one element can be looked at alone.
pub struct Imap {
    pub code: Delayed,
    pub blocks: Vec<Block>,
}

/// A lambda or an imap, and what it has captured.
pub struct Delayed {
    pub expr: ExprId,
    pub captured: Vec<(BindingId, Value)>,
    /// The name by which a lambda knows itself.
    pub own: Option<BindingId>,
}

/// Equal only to itself.
pub struct Shared<T>(Arc<T>);

impl Value {
    pub fn unknown() -> Self {
        Self { shape: Shape::Unknown(None), ..Scalar::any().into() }
    }

    /// A parameter, before any call.
    pub fn parameter(binding: BindingId) -> Self {
        let element = Scalar { source: Some(binding), ..Scalar::any() };
        Self { element, ..Self::unknown() }.called(binding)
    }

    /// Lets what isn't known of it be spoken of by a name.
    pub fn called(mut self, binding: BindingId) -> Self {
        match &mut self.shape {
            Shape::Unknown(name @ None) if self.detail == Detail::None => {
                (*name, self.detail) = (Some(binding), Detail::Name(binding));
            }
            Shape::Axes(axes) if axes.is_empty() => {
                self.element.ordinal =
                    self.element.ordinal.map(|it| it.called(Term::Name(binding)));
            }
            _ => {}
        }
        self
    }

    pub fn array(axes: Vec<Number>, element: Scalar) -> Self {
        Self { shape: Shape::Axes(axes), ..element.into() }
    }

    pub fn of_items(axes: Vec<Number>, items: Vec<Scalar>) -> Self {
        let element = items.iter().fold(Scalar::default(), |all, item| all.join(item, false));
        let detail =
            if items.len() <= MAX_ITEMS { Detail::Items(items.into()) } else { Detail::None };
        Self { detail, ..Self::array(axes, element) }
    }

    pub fn vector(entries: Vec<Number>) -> Self {
        let length = Number::exactly(entries.len().into());
        Self::of_items(vec![length], entries.into_iter().map(Scalar::ordinal).collect())
    }

    pub fn axes(&self) -> Option<&[Number]> {
        match &self.shape {
            Shape::Axes(axes) => Some(axes),
            Shape::Unknown(_) => None,
        }
    }

    /// The function that it's sure to be.
    pub fn closure(&self) -> Option<&Closure> {
        self.element
            .function
            .as_ref()?
            .as_deref()
            .filter(|_| self.axes().is_some_and(<[_]>::is_empty))
    }

    pub fn exact_shape(&self) -> Option<Vec<Ordinal>> {
        exact(self.axes()?)
    }

    /// Each element, if they are tracked.
    pub fn items(&self) -> Option<&[Scalar]> {
        match (&self.detail, self.axes()?) {
            (Detail::Items(items), _) => Some(items),
            (_, []) => Some(std::slice::from_ref(&self.element)),
            (_, axes) => axes.iter().any(|axis| axis.count() == Some(0)).then_some(&[]),
        }
    }

    pub fn surely_has_elements(&self) -> bool {
        self.axes().is_some_and(|axes| axes.iter().all(|axis| !axis.low.is_zero()))
    }

    pub fn is_surely_infinite(&self) -> bool {
        self.axes().is_some_and(|axes| axes.iter().any(|axis| !axis.low.is_finite()))
    }

    /// See [`Number::join`].
    pub fn join(&self, other: &Self, widen: bool) -> Self {
        let shape = match (self.axes(), other.axes()) {
            _ if self.shape == other.shape => self.shape.clone(),
            (Some(a), Some(b)) if a.len() == b.len() => {
                Shape::Axes(a.iter().zip(b).map(|(a, b)| a.join(b, widen)).collect())
            }
            _ => Shape::Unknown(None),
        };
        let detail = match (&self.detail, &other.detail) {
            _ if self.shape != other.shape => Detail::None,
            (Detail::Items(a), Detail::Items(b)) => {
                Detail::Items(a.iter().zip(&**b).map(|(a, b)| a.join(b, widen)).collect())
            }
            (a, b) if a == b => a.clone(),
            _ => Detail::None,
        };
        let element = self.element.join(&other.element, widen);
        Self { shape, element, detail, is_lazy: self.is_lazy && other.is_lazy }
    }
}

impl From<Scalar> for Value {
    fn from(element: Scalar) -> Self {
        Self { shape: Shape::Axes(Vec::new()), element, detail: Detail::None, is_lazy: false }
    }
}

impl Scalar {
    pub fn any() -> Self {
        Self { ordinal: Some(Number::ANY), boolean: Some(None), function: Some(None), source: None }
    }

    pub fn ordinal(number: Number) -> Self {
        Self { ordinal: Some(number), ..Self::default() }
    }

    pub fn boolean(truth: Option<bool>) -> Self {
        Self { boolean: Some(truth), ..Self::default() }
    }

    pub fn closure(code: Shared<Delayed>, arguments: Vec<Value>) -> Self {
        Self { function: Some(Some(Shared::new(Closure { code, arguments }))), ..Self::default() }
    }

    pub fn is_nothing(&self) -> bool {
        self.ordinal.is_none() && self.boolean.is_none() && self.function.is_none()
    }

    pub fn join(&self, other: &Self, widen: bool) -> Self {
        fn either<T: Clone>(a: &Option<T>, b: &Option<T>, both: impl Fn(&T, &T) -> T) -> Option<T> {
            a.as_ref().zip(b.as_ref()).map(|(a, b)| both(a, b)).or_else(|| a.clone().or(b.clone()))
        }
        fn same<T: Clone + PartialEq>(a: &Option<T>, b: &Option<T>) -> Option<T> {
            a.clone().filter(|_| a == b)
        }
        Self {
            ordinal: either(&self.ordinal, &other.ordinal, |a, b| a.join(b, widen)),
            boolean: either(&self.boolean, &other.boolean, same),
            function: either(&self.function, &other.function, same),
            source: self.source.or(other.source),
        }
    }

    /// Without what is true only of one index among many.
    pub fn generalised(self) -> Self {
        let ordinal = self.ordinal.map(|number| Number { term: None, ..number });
        Self { ordinal, function: self.function.map(|_| None), ..self }
    }
}

impl Drop for Delayed {
    /// Each of a long chain of definitions may hold the one before.
    fn drop(&mut self) {
        crate::with_stack(|| self.captured.clear());
    }
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub fn exact(numbers: &[Number]) -> Option<Vec<Ordinal>> {
    numbers.iter().map(|number| number.exact().cloned()).collect()
}
