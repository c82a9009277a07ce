//! Structured values. The IR has only scalars and arrays of them, so a layout says how those leaves
//! make up what the user sees.

use compiler::ir::{Prim, Scalar, Value};
use smol_str::SmolStr;

/// Leaves come in order of a walk from left to right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Scalar(Prim),
    /// Each leaf of the element gains a leading axis.
    Array(Box<Layout>),
    /// The empty tuple has one `bool` leaf, so that an array of them has a length.
    Tuple(Vec<Layout>),
    /// One field or more.
    Record(Vec<(SmolStr, Layout)>),
    /// An integer leaf with the constructor's position, and then every constructor's payload.
    Sum(Vec<(SmolStr, Vec<Layout>)>),
    /// Has no leaves. `ty` is in the language's notation, and `text` is what to print for the value.
    Function {
        ty: String,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub layout: Layout,
    pub leaves: Vec<Value>,
}

/// A part of a value, which can be taken apart further.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub layout: &'a Layout,
    leaves: &'a [Value],
    /// How many leading axes of each leaf are already indexed, and the row-major position in them.
    depth: usize,
    position: usize,
}

pub enum Contents<'a> {
    Scalar(Scalar),
    /// The length. See [`Part::item`].
    Array(usize),
    Tuple(Vec<Part<'a>>),
    Record(Vec<(&'a str, Part<'a>)>),
    Sum(&'a str, Vec<Part<'a>>),
    Function {
        ty: &'a str,
        text: &'a str,
    },
}

/// How a language writes values and their types.
pub trait Notation: Sync {
    /// With the actual extents: `[3]f64`, `Vec 3 float`.
    fn type_text(&self, part: Part<'_>) -> String;

    /// Writes the value, and stops at the first error: that's how a long one is cut short.
    fn write_value(&self, part: Part<'_>, out: &mut dyn std::fmt::Write) -> std::fmt::Result;
}

impl Layout {
    pub fn array(self, rank: usize) -> Layout {
        (0..rank).fold(self, |element, _| Layout::Array(Box::new(element)))
    }

    /// What is inside all the outer arrays, and how many those are.
    pub fn element(&self) -> (&Layout, usize) {
        match self {
            Layout::Array(inner) => {
                let (element, rank) = inner.element();
                (element, rank + 1)
            }
            _ => (self, 0),
        }
    }

    /// Those of a record, or of a tuple under their numbers.
    pub fn named_fields(&self) -> Vec<(String, &Layout)> {
        match self {
            Layout::Tuple(fields) => {
                fields.iter().enumerate().map(|(at, field)| (at.to_string(), field)).collect()
            }
            Layout::Record(fields) => {
                fields.iter().map(|(name, field)| (name.to_string(), field)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The way to each leaf, with `[]` for each axis.
    pub fn paths(&self) -> Vec<String> {
        let within = |step: String, part: &Layout| {
            part.paths().into_iter().map(move |rest| format!("{step}{rest}"))
        };
        let fields = self.named_fields();
        match self {
            Layout::Array(element) => within("[]".into(), element).collect(),
            Layout::Sum(constructors) => {
                let payloads = constructors.iter().flat_map(|(name, payload)| {
                    let parts = payload.iter().enumerate();
                    parts.flat_map(move |(number, part)| within(format!("#{name}.{number}"), part))
                });
                [String::new()].into_iter().chain(payloads).collect()
            }
            _ if fields.is_empty() => vec![String::new(); self.leaf_count()],
            _ => fields.into_iter().flat_map(|(name, it)| within(format!(".{name}"), it)).collect(),
        }
    }

    pub fn leaf_count(&self) -> usize {
        match self {
            Layout::Scalar(_) => 1,
            Layout::Array(element) => element.leaf_count(),
            Layout::Tuple(fields) if fields.is_empty() => 1,
            Layout::Tuple(fields) => fields.iter().map(Layout::leaf_count).sum(),
            Layout::Record(fields) => fields.iter().map(|(_, field)| field.leaf_count()).sum(),
            Layout::Sum(constructors) => {
                1 + constructors
                    .iter()
                    .flat_map(|(_, payload)| payload)
                    .map(Layout::leaf_count)
                    .sum::<usize>()
            }
            Layout::Function { .. } => 0,
        }
    }
}

impl Data {
    pub fn tuple(fields: Vec<Data>) -> Data {
        let (layouts, leaves): (Vec<Layout>, Vec<Vec<Value>>) =
            fields.into_iter().map(|field| (field.layout, field.leaves)).unzip();
        let leaves = if layouts.is_empty() {
            vec![Value::Scalar(Scalar::zero(Prim::Bool))]
        } else {
            leaves.concat()
        };
        Data { layout: Layout::Tuple(layouts), leaves }
    }

    /// Takes one field or more.
    pub fn record(fields: Vec<(String, Data)>) -> Data {
        let (layouts, leaves): (Vec<(SmolStr, Layout)>, Vec<Vec<Value>>) = fields
            .into_iter()
            .map(|(name, field)| ((name.into(), field.layout), field.leaves))
            .unzip();
        Data { layout: Layout::Record(layouts), leaves: leaves.concat() }
    }

    pub fn part(&self) -> Part<'_> {
        Part { layout: &self.layout, leaves: &self.leaves, depth: 0, position: 0 }
    }

    /// How many scalars it holds, counting each empty row as one.
    pub fn size(&self) -> usize {
        let size = |leaf: &Value| {
            leaf.shape().iter().fold(1, |size: usize, &n| size.saturating_mul(n.max(1)))
        };
        self.leaves.iter().map(size).fold(0, usize::saturating_add)
    }
}

impl From<Value> for Data {
    fn from(value: Value) -> Data {
        Data {
            layout: Layout::Scalar(value.ty().prim()).array(value.ty().rank()),
            leaves: vec![value],
        }
    }
}

impl<'a> Part<'a> {
    pub fn contents(self) -> Contents<'a> {
        match self.layout {
            Layout::Scalar(_) => Contents::Scalar(self.leaves[0].get(self.position)),
            Layout::Array(_) => Contents::Array(self.length()),
            Layout::Tuple(_) => Contents::Tuple(self.fields()),
            Layout::Record(fields) => Contents::Record(
                fields.iter().map(|(name, _)| name.as_str()).zip(self.fields()).collect(),
            ),
            Layout::Sum(constructors) => {
                let tag = self.leaves[0].get(self.position).to_i64() as usize;
                let tag = tag.min(constructors.len() - 1);
                let before = constructors[..tag].iter().map(|(_, payload)| payload.len()).sum();
                let (name, payload) = &constructors[tag];
                Contents::Sum(name, self.fields()[before..][..payload.len()].to_vec())
            }
            Layout::Function { ty, text } => Contents::Function { ty, text },
        }
    }

    /// An item of an array. Item 0 of an empty one has a shape and fields, but no contents.
    pub fn item(self, index: usize) -> Part<'a> {
        let Layout::Array(layout) = self.layout else { return self };
        Part {
            layout,
            depth: self.depth + 1,
            position: self.position * self.length() + index,
            ..self
        }
    }

    /// The fields of a tuple or record, or the payloads of all of a sum's constructors.
    pub fn fields(self) -> Vec<Part<'a>> {
        let (mut next, layouts): (usize, Vec<&Layout>) = match self.layout {
            Layout::Tuple(fields) => (0, fields.iter().collect()),
            Layout::Record(fields) => (0, fields.iter().map(|(_, field)| field).collect()),
            Layout::Sum(constructors) => {
                (1, constructors.iter().flat_map(|(_, payload)| payload).collect())
            }
            _ => (0, Vec::new()),
        };
        let field = |layout: &'a Layout| {
            let leaves = &self.leaves[next..][..layout.leaf_count()];
            next += leaves.len();
            Part { layout, leaves, ..self }
        };
        layouts.into_iter().map(field).collect()
    }

    /// The extents of the outer arrays; none for anything else.
    pub fn shape(self) -> &'a [usize] {
        let rank = self.layout.element().1;
        self.leaves.first().map_or(&[], |leaf| &leaf.shape()[self.depth..][..rank])
    }

    /// The whole leaf, for a scalar or an array of scalars that is in no other array.
    pub fn as_value(self) -> Option<&'a Value> {
        (self.depth == 0 && matches!(self.layout.element().0, Layout::Scalar(_)))
            .then(|| &self.leaves[0])
    }

    fn length(self) -> usize {
        self.shape().first().copied().unwrap_or(0)
    }
}
