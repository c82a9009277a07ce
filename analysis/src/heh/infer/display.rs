//! Abstract values as text: `ord = ω+1`, `[ω, 2]bool`, `[..s]ord -> [..s]ord`, `[n]ord, n <= 3`.

use itertools::Itertools;

use super::Shapes;
use super::number::{Number, Term};
use super::uses::{Kind, Usage};
use super::value::{Closure, Scalar, Shape, Value};
use crate::heh::Ordinal;
use crate::heh::hir::{BindingId, Hir};
use crate::heh::partition::listed;

/// What nothing is known of.
pub const UNKNOWN: &str = "?";
/// How many functions deep a function's result is shown.
const MAX_NESTING: usize = 3;
/// The most axes that are spelt out for a parameter.
const MAX_AXES: usize = 8;

/// Writes one signature. It makes up letters for the axes that have no name.
pub struct Printer<'a> {
    hir: &'a Hir,
    shapes: &'a Shapes,
    /// The letter for an axis of a parameter or, without an axis, for its whole shape.
    letters: Vec<((BindingId, Option<usize>), String)>,
    /// What is known of the other letters.
    conditions: Vec<String>,
    nesting: usize,
}

impl<'a> Printer<'a> {
    pub fn new(hir: &'a Hir, shapes: &'a Shapes) -> Self {
        Self { hir, shapes, letters: Vec::new(), conditions: Vec::new(), nesting: 0 }
    }

    /// With the value itself if that is known and short.
    pub fn signature(mut self, value: &Value) -> String {
        let ty = self.ty(value);
        let constant = constant(value).map(|constant| format!(" = {constant}")).unwrap_or_default();
        std::iter::once(ty + &constant).chain(self.conditions).join(", ")
    }

    /// The kind and the shape alone.
    pub fn ty(&mut self, value: &Value) -> String {
        if let Some(name) = value.name().filter(|&name| self.shapes.usages.contains_idx(name)) {
            return self.parameter(name);
        }
        let element = self.kinds(&value.element, value.axes().is_some_and(<[_]>::is_empty));
        match &value.shape {
            Shape::Axes(axes) if axes.is_empty() => element,
            Shape::Axes(axes) => listed(axes.iter().map(|axis| self.axis(axis))) + &element,
            Shape::Unknown(Some(name)) if value.name().is_none() => self.shape_of(*name) + &element,
            Shape::Unknown(_) if element == UNKNOWN => element,
            Shape::Unknown(_) => format!("[..]{element}"),
        }
    }

    pub fn binding(mut self, binding: BindingId) -> String {
        let shapes = self.shapes;
        self.ty(&shapes.bindings[binding])
    }

    /// The axes of an array of known rank, as its signature has them.
    pub fn extents(mut self, value: &Value) -> Option<Vec<String>> {
        Some(
            value
                .axes()
                .filter(|axes| !axes.is_empty())?
                .iter()
                .map(|axis| self.axis(axis))
                .collect(),
        )
    }

    /// `[0] <= i < [ω]`, if each entry has a bound.
    pub fn index_range(&self, name: &str, index: &Value) -> Option<String> {
        let entries = index.items()?.iter().map(|item| {
            let entry = item.ordinal.as_ref()?;
            Some((&entry.low, entry.below.as_ref()?))
        });
        let (lower, upper): (Vec<_>, Vec<_>) = entries.collect::<Option<_>>()?;
        Some(format!("{} <= {name} < {}", listed(lower), listed(upper)))
    }

    /// Each parameter that a function still lacks, with its type, and the result. The first take their
    /// axes from the `given` arguments.
    pub fn arrow(
        &mut self,
        closure: &Closure,
        given: &[&Value],
    ) -> (Vec<(BindingId, String)>, String) {
        let (mut parameters, body) = self.hir.uncurried(closure.code.expr);
        parameters.drain(..closure.arguments.len());
        let mut typed = Vec::new();
        for (position, parameter) in parameters.into_iter().enumerate() {
            let given = given.get(position).filter(|given| given.axes().is_some());
            typed.push((
                parameter,
                match given {
                    Some(given) => self.supplied(parameter, given),
                    None => self.introduced(parameter),
                },
            ));
        }
        self.nesting += 1;
        let result = self.shapes.exprs.get(body).map_or(UNKNOWN.into(), |result| self.ty(result));
        self.nesting -= 1;
        (typed, result)
    }

    /// What its uses say of a parameter.
    fn parameter(&self, name: BindingId) -> String {
        let usage = self.usage(name);
        let kind = usage.kind.map_or(UNKNOWN, Kind::name);
        match usage.rank {
            Some(0) => kind.into(),
            None if !usage.is_array => UNKNOWN.into(),
            _ => self.axes_of(name, |_| "_".into(), "") + kind,
        }
    }

    /// For a message.
    pub fn described(mut self, value: &Value) -> String {
        match value.axes() {
            Some([]) if value.element.kinds().eq([Kind::Function]) => "a function".into(),
            Some([]) if let Some(constant) = constant(value) => constant,
            Some([]) if value.element.kinds().eq([Kind::Ordinal]) => "an ordinal".into(),
            Some([]) if value.element.kinds().eq([Kind::Boolean]) => "a boolean".into(),
            Some([]) => "a scalar of another kind".into(),
            Some(axes) => format!("an array of shape {}", self.numbers(axes)),
            None => format!("`{}`", self.ty(value)),
        }
    }

    pub fn numbers(&self, numbers: &[Number]) -> String {
        listed(numbers.iter().map(|number| self.number(number)))
    }

    pub fn number(&self, number: &Number) -> String {
        self.bound(number, 0)
    }

    /// With parentheses if it has an operator.
    pub fn operand(&self, number: &Number) -> String {
        self.bound(number, u8::MAX)
    }

    fn bound(&self, number: &Number, precedence: u8) -> String {
        match (number.exact(), &number.term) {
            (Some(ordinal), _) => self.term(&Term::Constant(ordinal.clone()), precedence),
            (_, Some(term)) => self.term(term, precedence),
            _ => UNKNOWN.into(),
        }
    }

    fn term(&self, term: &Term, precedence: u8) -> String {
        let name = |binding: &BindingId| &self.hir[*binding].name;
        match term {
            Term::Constant(ordinal) if precedence > 0 => ordinal.as_operand(),
            Term::Constant(ordinal) => ordinal.to_string(),
            Term::Name(binding) => name(binding).to_string(),
            Term::Axis(array, axis) if let Some(letter) = self.letter(*array, Some(*axis)) => {
                letter
            }
            Term::Axis(array, axis) => format!("|{}|.[{axis}]", name(array)),
            Term::Entry(vector, position) => format!("{}.[{position}]", name(vector)),
            Term::Binary(operator, left, right) => {
                let own = operator.precedence();
                let text = format!(
                    "{} {} {}",
                    self.term(left, own),
                    operator.symbol(),
                    self.term(right, own + 1)
                );
                if own < precedence { format!("({text})") } else { text }
            }
        }
    }

    /// One that lies a finite way above a limit, or above 0, gets a letter for that way.
    fn axis(&mut self, axis: &Number) -> String {
        let (limit, least) = axis.low.split();
        let spread = axis.below.as_ref().and_then(|below| below.minus(&limit).ok());
        let is_known = axis.exact().is_some() || axis.term.is_some();
        let Some(spread) = spread.filter(|spread| !is_known && *spread <= Ordinal::omega()) else {
            return self.number(axis);
        };
        let letter = self.fresh("nmkpqr");
        let from = if least > 0 { format!("{least} <= ") } else { String::new() };
        self.conditions.push(match spread.predecessor() {
            Some(most) => format!("{from}{letter} <= {most}"),
            None => format!("{from}{letter} < ω"),
        });
        if limit.is_zero() { letter } else { format!("{limit}+{letter}") }
    }

    fn kinds(&mut self, scalar: &Scalar, is_alone: bool) -> String {
        let kinds = scalar.kinds().collect_vec();
        match (&kinds[..], &scalar.function) {
            ([_], Some(Some(closure))) if is_alone && self.nesting < MAX_NESTING => {
                self.function(closure)
            }
            ([kind], _) => kind.name().into(),
            ([a, b], _) => format!("({} | {})", a.name(), b.name()),
            _ => {
                scalar.source.and_then(|it| self.usage(it).kind).map_or(UNKNOWN, Kind::name).into()
            }
        }
    }

    /// A parameter is named if the result speaks of it.
    fn function(&mut self, closure: &Closure) -> String {
        let (parameters, result) = self.arrow(closure, &[]);
        let shapes = result.split('[').skip(1).filter_map(|it| it.split(']').next()).join(" ");
        let words = shapes.split(|c: char| !c.is_alphanumeric() && c != '_').collect_vec();
        let parameters = parameters.into_iter().map(|(parameter, ty)| {
            let name = self.hir[parameter].name.as_str();
            if !name.is_empty() && words.contains(&name) { format!("({name}: {ty})") } else { ty }
        });
        parameters.chain([result.clone()]).join(" -> ")
    }

    fn shape_of(&self, name: BindingId) -> String {
        let written = &self.hir[name].name;
        self.axes_of(name, |axis| format!("|{written}|.[{axis}]"), &format!("|{written}|"))
    }

    /// The shape that a name is used with, in letters where it has them.
    fn axes_of(
        &self,
        name: BindingId,
        unlettered: impl Fn(usize) -> String,
        whole: &str,
    ) -> String {
        let lettered = (0..).take_while(|&axis| self.letter(name, Some(axis)).is_some()).count();
        match self
            .usage(name)
            .rank
            .max(Some(lettered).filter(|&it| it > 0))
            .filter(|&rank| rank <= MAX_AXES)
        {
            Some(0) => String::new(),
            Some(rank) => listed(
                (0..rank)
                    .map(|axis| self.letter(name, Some(axis)).unwrap_or_else(|| unlettered(axis))),
            ),
            None => format!("[..{}]", self.letter(name, None).as_deref().unwrap_or(whole)),
        }
    }

    fn supplied(&mut self, parameter: BindingId, argument: &Value) -> String {
        let axes =
            argument.axes().unwrap_or_default().iter().map(|axis| self.operand(axis)).collect_vec();
        self.letters.extend((0..).map(|axis| (parameter, Some(axis))).zip(axes));
        self.ty(argument)
    }

    fn introduced(&mut self, parameter: BindingId) -> String {
        let usage = self.usage(parameter);
        let axes = match usage.rank {
            Some(rank) => (0..rank.min(MAX_AXES)).map(Some).collect(),
            None => Vec::from_iter(usage.is_array.then_some(None)),
        };
        for axis in axes {
            let letter = self.fresh(if axis.is_some() { "nmkpqr" } else { "stuv" });
            self.letters.push(((parameter, axis), letter));
        }
        self.parameter(parameter)
    }

    fn letter(&self, name: BindingId, axis: Option<usize>) -> Option<String> {
        self.letters.iter().find(|(key, _)| *key == (name, axis)).map(|(_, letter)| letter.clone())
    }

    /// One that neither this signature nor any term of the file can mean otherwise.
    fn fresh(&self, alphabet: &str) -> String {
        let is_free = |letter: &String| {
            !self.shapes.letters.contains(letter.as_str())
                && self.letters.iter().all(|(_, taken)| taken != letter)
                && self.conditions.iter().all(|it| it.split(' ').all(|word| word != letter))
        };
        let numbered = (1..).map(|number| format!("{}{number}′", &alphabet[..1]));
        alphabet.chars().map(String::from).chain(numbered).find(is_free).unwrap_or_default()
    }

    fn usage(&self, name: BindingId) -> Usage {
        self.shapes.usage(name)
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["ord", "bool", "fn"][self as usize]
    }
}

impl Scalar {
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        let ordinal = self.ordinal.as_ref().map(|_| Kind::Ordinal);
        let function = self.function.as_ref().map(|_| Kind::Function);
        [ordinal, self.boolean.map(|_| Kind::Boolean), function].into_iter().flatten()
    }

    fn constant(&self) -> Option<String> {
        match self.kinds().exactly_one().ok()? {
            Kind::Ordinal => self.ordinal.as_ref()?.exact().map(Ordinal::to_string),
            Kind::Boolean => self.boolean?.map(|truth| truth.to_string()),
            Kind::Function => None,
        }
    }
}

/// Of a scalar, or of a vector that is short enough to be a shape.
fn constant(value: &Value) -> Option<String> {
    match value.axes()? {
        [] => value.element.constant(),
        [_] => {
            let items = value.items().filter(|items| (1..=4).contains(&items.len()))?;
            items.iter().map(Scalar::constant).collect::<Option<Vec<_>>>().map(listed)
        }
        _ => None,
    }
}
