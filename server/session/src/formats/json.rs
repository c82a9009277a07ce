//! Values as JSON, the same in every language. They are written as they are walked, so a large one
//! needs no memory of its own.

use std::io::{self, Write};

use engine::ir::{Prim, Scalar};
use engine::{Contents, Count, LazyValue, Part, Previewed};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::printing::Printed;

/// Anything of the engine's, in its JSON form.
pub struct Json<T>(pub T);

/// What `--json` prints.
#[derive(Serialize)]
struct Typed<V, E> {
    #[serde(rename = "type")]
    ty: String,
    value: V,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shape: Vec<E>,
}

/// The item at a row-major position among the axes that a lazy value's preview has before `rest`.
struct PreviewItem<'a> {
    value: &'a dyn LazyValue,
    rest: &'a [usize],
    position: usize,
}

pub fn write_data(printed: Printed<'_>, out: &mut impl Write) -> io::Result<()> {
    let part = printed.data.part();
    write_line(&Typed { ty: printed.ty(), value: Json(part), shape: part.shape().to_vec() }, out)
}

pub fn write_lazy(value: &dyn LazyValue, out: &mut impl Write) -> io::Result<()> {
    write_line(&Typed { ty: value.ty(), value: Json(value), shape: shape(value) }, out)
}

/// As a tree, for what is small enough to go in an answer.
pub fn tree<T>(value: T) -> Value
where
    Json<T>: Serialize,
{
    serde_json::to_value(Json(value)).expect("every key is a string")
}

fn write_line(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

fn shape(value: &dyn LazyValue) -> Vec<Json<Count>> {
    value.axes().into_iter().map(|axis| Json(axis.extent)).collect()
}

impl Serialize for Json<Part<'_>> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.contents() {
            Contents::Scalar(scalar) => Json(scalar).serialize(out),
            Contents::Array(length) => out.collect_seq((0..length).map(|at| Json(self.0.item(at)))),
            Contents::Tuple(fields) => out.collect_seq(fields.into_iter().map(Json)),
            Contents::Record(fields) => {
                out.collect_map(fields.into_iter().map(|(name, field)| (name, Json(field))))
            }
            Contents::Sum(name, payload) => {
                let payload: Vec<_> = payload.into_iter().map(Json).collect();
                out.collect_map([(format_args!("#{name}"), payload)])
            }
            Contents::Function { .. } => function(out),
        }
    }
}

impl Serialize for Json<Scalar> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Json(scalar) = *self;
        match scalar.prim() {
            Prim::Bool => out.serialize_bool(scalar.to_bool()),
            prim if prim.is_signed() => out.serialize_i64(scalar.to_i64()),
            prim if prim.is_unsigned() => out.serialize_u64(scalar.bits()),
            _ if !scalar.to_f64().is_finite() => out.collect_str(&scalar),
            Prim::F64 => out.serialize_f64(scalar.to_f64()),
            // By way of its own shortest digits, so that `0.1f32` isn't 0.10000000149011612.
            _ => out.serialize_f64(scalar.to_string().parse().unwrap_or(f64::NAN)),
        }
    }
}

impl Serialize for Json<Count> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Count::Finite(count) => out.serialize_u64(*count),
            Count::Infinite(ordinal) => out.serialize_str(ordinal),
        }
    }
}

impl Serialize for Json<&dyn LazyValue> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Json(value) = *self;
        let items = PreviewItem { value, rest: value.preview_shape(), position: 0 };
        if value.is_preview_whole() {
            return items.serialize(out);
        }
        let mut object = out.serialize_map(Some(2))?;
        object.serialize_entry("shape", &shape(value))?;
        object.serialize_entry("prefix", &items)?;
        object.end()
    }
}

impl Serialize for PreviewItem<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let PreviewItem { value, rest, position } = *self;
        if let Some((&count, rest)) = rest.split_first() {
            let item = |at| PreviewItem { value, rest, position: position * count + at };
            return out.collect_seq((0..count).map(item));
        }
        match value.previewed(position) {
            Some(Previewed::Ordinal(count)) => Json(count).serialize(out),
            Some(Previewed::Boolean(truth)) => out.serialize_bool(truth),
            Some(Previewed::Function) => function(out),
            None => out.serialize_none(),
        }
    }
}

fn function<S: Serializer>(out: S) -> Result<S::Ok, S::Error> {
    out.collect_map([("function", true)])
}

#[cfg(test)]
mod tests {
    use analysis::{Database, Db, Language};
    use engine::{Engine, Outcome, Request, Subject};
    use serde_json::json;

    #[test]
    fn an_infinite_array_is_its_shape_and_a_prefix() {
        let db = Database::default();
        let text = "imap [ω * 2 + 3] {_(i): if i.[0] = 20 then 1 / 0 else i.[0] + 1";
        let source = db.scratch_file("a.heh".as_ref(), Language::Heh, text);
        let subject = Subject::Expression { source, scope: None };
        let request = Request::of(subject);
        let Ok(Outcome::Lazy(value)) = Engine::default().observe(&db, &request, &mut ()) else {
            panic!("it isn't lazy")
        };
        assert_eq!(
            super::tree(&*value),
            json!({"shape": ["ω*2+3"], "prefix": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]})
        );
    }
}
