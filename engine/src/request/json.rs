//! Values as JSON, the same in every language.

use compiler::ir::{Prim, Scalar};
use serde_json::{Value as Json, json};

use super::{Contents, Part};

impl Part<'_> {
    pub fn to_json(self) -> Json {
        let list = |parts: Vec<Part<'_>>| parts.into_iter().map(Part::to_json).collect::<Json>();
        match self.contents() {
            Contents::Scalar(scalar) => scalar_json(scalar),
            Contents::Array(length) => {
                (0..length).map(|index| self.item(index).to_json()).collect()
            }
            Contents::Tuple(fields) => list(fields),
            Contents::Record(fields) => {
                fields.into_iter().map(|(name, field)| (name, field.to_json())).collect()
            }
            Contents::Sum(name, payload) => json!({ format!("#{name}"): list(payload) }),
            Contents::Function { .. } => json!({ "function": true }),
        }
    }
}

fn scalar_json(scalar: Scalar) -> Json {
    match scalar.prim() {
        Prim::Bool => scalar.to_bool().into(),
        prim if prim.is_signed() => scalar.to_i64().into(),
        prim if prim.is_unsigned() => scalar.bits().into(),
        _ if !scalar.to_f64().is_finite() => scalar.to_string().into(),
        Prim::F64 => scalar.to_f64().into(),
        // By way of its own shortest digits, so that `0.1f32` isn't 0.10000000149011612.
        _ => scalar.to_string().parse::<f64>().unwrap_or(f64::NAN).into(),
    }
}
