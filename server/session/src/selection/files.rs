//! An input that comes from a file: NumPy's, Futhark's data in text or binary, or an expression.

use std::path::Path;

use analysis::{Db, File, Input};
use engine::ir::{Prim, Value};
use engine::{Argument, Data};

use crate::formats::futhark::{BadValue, Reader};
use crate::formats::npy;
use crate::futhark::test::contents;

/// `name` starts from the folder of `source`.
pub fn argument(db: &dyn Db, source: File, input: &Input, name: &Path) -> Result<Argument, String> {
    let path = source.path(db).parent().unwrap_or(Path::new("")).join(name);
    read(db, source, input, &path)
        .map_err(|reason| format!("can't read `{}` from {}: {reason}", input.name, path.display()))
}

fn read(db: &dyn Db, source: File, input: &Input, path: &Path) -> Result<Argument, String> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
        return npy::read(path).map(Argument::Data).map_err(|error| format!("{error:#}"));
    }
    let bytes = contents(path).map_err(|error| error.to_string())?;
    // Read by its own suffixes, data of the wrong type is named in the message about it.
    let data =
        values(&bytes, element_type(&input.ty)).or_else(|bad| values(&bytes, None).or(Err(bad)));
    let is_source = |text: &&str| !text.contains('\u{2}');
    match (data, std::str::from_utf8(&bytes).ok().filter(is_source)) {
        (Ok(values), _) if values.is_empty() => Err("it holds no value".into()),
        (Ok(values), _) => Ok(match <[Value; 1]>::try_from(values) {
            Ok([only]) => Argument::Data(only),
            Err(several) => {
                Argument::Compound(Data::tuple(several.into_iter().map(Data::from).collect()))
            }
        }),
        (Err(_), Some(text)) => {
            let text = text.trim_start_matches('\u{feff}');
            Ok(Argument::Source(db.scratch_file(path, source.language(db), text)))
        }
        (Err(bad), None) => Err(bad.located(&bytes)),
    }
}

fn values(bytes: &[u8], wanted: Option<Prim>) -> Result<Vec<Value>, BadValue> {
    let mut reader = Reader::new(bytes);
    std::iter::from_fn(|| (!reader.is_done()).then(|| reader.value(wanted))).collect()
}

/// What a number without a suffix is read as: the last word of the input's type.
fn element_type(ty: &str) -> Option<Prim> {
    match ty.rsplit([']', ' ']).next()? {
        "float" => Some(Prim::F64),
        "int" => Some(Prim::I64),
        name => Prim::from_name(name),
    }
}
