//! Gives a file's contents the type that is wanted, if that holds the same numbers. Where no type of
//! that form would, the data stays as it is, and the checker shows both types.

use analysis::data::Wanted;
use engine::ir::{Array, Prim, Scalar, Value, element_count};
use engine::{Data, Layout};
use itertools::Itertools;

use super::Contents;
use crate::formats::{Field, table};

/// How many names a message lists.
const MOST_LISTED: usize = 12;

type Column<'a> = (&'a Field, &'a Value);
type Fitted = Result<Data, String>;

/// `field` picks one column. Without records, a lone column is a vector.
pub fn fit(contents: &Contents, field: Option<&str>, wanted: &Wanted, has_records: bool) -> Fitted {
    match (contents, field) {
        (Contents::Fields(fields, values), _) => {
            let columns = fields.iter().zip(values).collect_vec();
            match (field, &columns[..]) {
                (Some(name), _) => column(find(&columns, name)?, wanted),
                (None, &[only]) if !has_records => column(only, wanted),
                (None, _) => table(&columns, wanted),
            }
        }
        (_, Some(name)) => Err(format!("it has no header, and so no column `{name}`")),
        (Contents::Grid(matrix), _) => match *matrix.shape() {
            [count, 1] | [1, count] if depth(wanted) < 2 && !is_tuples(wanted) => {
                array(&reshaped(matrix, vec![count]), wanted)
            }
            _ => array(matrix, wanted),
        },
        _ => match (contents.values(), wanted) {
            ([only], _) => array(only, wanted),
            (several, Wanted::Tuple(parts)) if parts.len() == several.len() => several
                .iter()
                .zip(parts)
                .map(|(it, part)| array(it, part))
                .try_collect()
                .map(Data::tuple),
            (several, _) => Ok(Data::tuple(several.iter().cloned().map(Data::from).collect())),
        },
    }
}

/// The type of the numbers, if it's known whether they are whole.
pub fn element(wanted: &Wanted) -> Option<Prim> {
    let mut prims = allowed(wanted);
    let first = prims.next()?;
    prims.all(|prim| prim.is_float() == first.is_float()).then_some(first)
}

/// The matrix with these vectors of one length as its columns.
pub fn stacked(columns: &[Value]) -> Result<Value, String> {
    let prims = columns.iter().map(|it| it.ty().prim()).unique().collect_vec();
    let all_as = |prim| columns.iter().map(|it| converted(it, prim)).collect::<Result<Vec<_>, _>>();
    let columns = match prims[..] {
        [_] => columns.to_vec(),
        _ => all_as(Prim::F64).or_else(|error| all_as(Prim::I64).or(Err(error)))?,
    };
    let (prim, width) = (columns[0].ty().prim(), columns.len());
    let mut matrix = Array::zeros(prim, vec![columns[0].shape()[0], width]);
    let sources = columns.iter().map(bytes).collect_vec();
    for (row, cells) in matrix.bytes_mut().chunks_exact_mut(width * prim.bytes()).enumerate() {
        for (cell, source) in cells.chunks_exact_mut(prim.bytes()).zip(&sources) {
            cell.copy_from_slice(&source[row * prim.bytes()..][..prim.bytes()]);
        }
    }
    Ok(Value::Array(matrix))
}

fn table(columns: &[Column<'_>], wanted: &Wanted) -> Fitted {
    let lengths = || columns.iter().map(|it| it.1.shape().first());
    match (wanted, columns) {
        (Wanted::Array(row) | Wanted::Elements(row), _) if is_rows(wanted) => {
            let Data { layout, leaves } =
                record(columns, row, |it| Wanted::Array(it.clone().into()))?;
            if !leaves.iter().map(|it| it.shape().first()).all_equal()
                || leaves[0].shape().is_empty()
            {
                return Err("its arrays differ in length, so they make no rows".into());
            }
            Ok(Data { layout: of_one_row(layout).array(1), leaves })
        }
        (Wanted::Array(_) | Wanted::Elements(_) | Wanted::Scalar(_), &[only])
            if depth(wanted) < 2 || only.1.shape().len() != 1 =>
        {
            column(only, wanted)
        }
        (Wanted::Array(inner), _) if matches!(**inner, Wanted::Scalar(_)) => {
            Err(format!("one column is wanted here: after a dot, name one of {}", listed(columns)))
        }
        (Wanted::Array(_) | Wanted::Elements(_), _) => {
            let numbers = &Wanted::Array(Wanted::Scalar(Vec::new()).into());
            let vectors: Vec<Data> = columns.iter().map(|&it| column(it, numbers)).try_collect()?;
            if !lengths().all_equal() || columns.iter().any(|it| it.1.shape().len() != 1) {
                return Err(format!(
                    "its arrays make no matrix: after a dot, name one of {}",
                    listed(columns)
                ));
            }
            array(&stacked(&vectors.into_iter().flat_map(|it| it.leaves).collect_vec())?, wanted)
        }
        _ => record(columns, wanted, Wanted::clone),
    }
}

/// `of_column` says what a column must be, for its field to be as wanted.
fn record(columns: &[Column<'_>], wanted: &Wanted, of_column: fn(&Wanted) -> Wanted) -> Fitted {
    let fields = match wanted {
        Wanted::Tuple(parts) if parts.len() == columns.len() => {
            let parts = columns.iter().zip(parts).map(|(&it, part)| column(it, &of_column(part)));
            return parts.try_collect().map(Data::tuple);
        }
        Wanted::Record { fields, .. } => &fields[..],
        _ => &[],
    };
    fields.iter().try_for_each(|(name, _)| find(columns, name).map(drop))?;
    let asked =
        |it: &Field| fields.iter().find(|(name, _)| *name == it.name).map(|it| of_column(&it.1));
    let is_closed = matches!(wanted, Wanted::Record { is_open: false, .. });
    let kept = columns.iter().filter(|it| !is_closed || asked(it.0).is_some());
    let field =
        |&it: &Column<'_>| Ok((it.0.name.clone(), column(it, &asked(it.0).unwrap_or_default())?));
    kept.map(field).try_collect().map(Data::record)
}

fn column((field, value): Column<'_>, wanted: &Wanted) -> Fitted {
    let is_bytes = value.ty().prim() == Prim::U8 && value.shape().len() == 2;
    let wants_text = is_bytes && depth(wanted) == 2 && element(wanted) == Some(Prim::U8);
    let wants_numbers =
        matches!(wanted, Wanted::Array(inner) if matches!(**inner, Wanted::Scalar(_)));
    match (&field.doubt, table::text_at(value, 0)) {
        (Some(doubt), _) if !wants_text => Err(doubt.clone()),
        (_, Some(text)) if is_bytes && wants_numbers => {
            let start = text.chars().take(40).collect::<String>();
            Err(format!("`{}` holds text, such as {start:?}, but numbers are wanted", field.name))
        }
        _ => array(value, wanted).map_err(|reason| format!("in `{}`, {reason}", field.name)),
    }
}

fn array(value: &Value, wanted: &Wanted) -> Fitted {
    let parts = match wanted {
        Wanted::Array(row) | Wanted::Elements(row) => row,
        _ => wanted,
    };
    match (value.shape(), parts) {
        (&[count], Wanted::Tuple(parts)) if parts.len() == count && depth(wanted) == 0 => {
            let scalars =
                value.scalars().zip(parts).map(|(it, part)| array(&Value::Scalar(it), part));
            scalars.try_collect().map(Data::tuple)
        }
        (&[rows, width], Wanted::Tuple(parts)) if parts.len() == width && width > 0 => {
            let cells = |at| (0..rows).map(move |row| value.get(row * width + at));
            let column = |at| {
                let field = Field { name: tables::field_name("", at), doubt: None };
                (field, Value::from_scalars(value.ty().prim(), vec![rows], cells(at)))
            };
            let columns = (0..width).map(column).collect_vec();
            table(&columns.iter().map(|(field, value)| (field, value)).collect_vec(), wanted)
        }
        ([1], _) if matches!(wanted, Wanted::Scalar(_)) => {
            array(&Value::Scalar(value.get(0)), wanted)
        }
        (shape, _) => {
            let own = value.ty().prim();
            let alike = allowed(wanted).find_or_first(|prim| prim.is_float() == own.is_float());
            let has_rank = shape.len() == depth(wanted) || has_any_rank(wanted);
            match alike.filter(|_| has_rank && !allowed(wanted).contains(&own)) {
                Some(prim) => converted(value, prim).map(Data::from),
                None => Ok(value.clone().into()),
            }
        }
    }
}

/// A float may be rounded to a narrower one. Nothing else may change.
fn converted(value: &Value, prim: Prim) -> Result<Value, String> {
    let own = value.ty().prim();
    if own == prim {
        return Ok(value.clone());
    }
    let whole = |it: Scalar| match it.prim().is_float() {
        true => Some(it.to_f64()).filter(|it| it.fract() == 0.0).map(|it| it as i128),
        false => Some(it.to_i128()),
    };
    let is_kept = |old: Scalar, new: Scalar| match own.is_float() && prim.is_float() {
        true => old.to_f64().is_finite() == new.to_f64().is_finite(),
        false => whole(old).is_some() && whole(old) == whole(new),
    };
    let new =
        Value::from_scalars(prim, value.shape().into(), value.scalars().map(|it| it.convert(prim)));
    let changed =
        value.scalars().zip(new.scalars()).find_position(|&(old, new)| !is_kept(old, new));
    match changed {
        None => Ok(new),
        Some((position, (old, _))) => {
            let (mut index, shape) = (Vec::new(), value.shape());
            (0..shape.len()).for_each(|axis| {
                index.push(position / element_count(&shape[axis + 1..]) % shape[axis])
            });
            let place = if index.is_empty() { String::new() } else { format!(" at {index:?}") };
            let empty = if old.prim().is_float() && old.to_f64().is_nan() {
                " or an empty cell"
            } else {
                ""
            };
            Err(format!("`{prim}` is wanted, which can't hold the {own} {old}{empty}{place}"))
        }
    }
}

fn find<'a>(columns: &[Column<'a>], name: &str) -> Result<Column<'a>, String> {
    let found = columns.iter().find(|it| it.0.name == name);
    found.copied().ok_or_else(|| format!("it has no `{name}`, only {}", listed(columns)))
}

fn listed(columns: &[Column<'_>]) -> String {
    let names = columns.iter().take(MOST_LISTED).map(|it| format!("`{}`", it.0.name));
    names.chain((columns.len() > MOST_LISTED).then(|| "…".into())).join(", ")
}

/// Whether it's an array whose elements could be a table's rows.
fn is_rows(wanted: &Wanted) -> bool {
    let (Wanted::Array(row) | Wanted::Elements(row)) = wanted else { return false };
    matches!(**row, Wanted::Any | Wanted::Tuple(_) | Wanted::Record { .. })
}

fn is_tuples(wanted: &Wanted) -> bool {
    layers(wanted).skip(1).any(|it| matches!(it, Wanted::Tuple(_)))
}

fn layers(wanted: &Wanted) -> impl Iterator<Item = &Wanted> {
    std::iter::successors(Some(wanted), |it| match it {
        Wanted::Array(inner) | Wanted::Elements(inner) => Some(inner),
        _ => None,
    })
}

/// How many axes are certain.
fn depth(wanted: &Wanted) -> usize {
    layers(wanted).filter(|it| matches!(it, Wanted::Array(_))).count()
}

fn has_any_rank(wanted: &Wanted) -> bool {
    layers(wanted).any(|it| matches!(it, Wanted::Elements(_)))
}

fn allowed(wanted: &Wanted) -> impl Iterator<Item = Prim> {
    let names = match layers(wanted).last() {
        Some(Wanted::Scalar(names)) => &names[..],
        _ => &[],
    };
    names.iter().copied().filter_map(Prim::from_name)
}

/// Takes a record or a tuple of arrays.
fn of_one_row(columns: Layout) -> Layout {
    match columns {
        Layout::Array(element) => *element,
        Layout::Tuple(all) => Layout::Tuple(all.into_iter().map(of_one_row).collect()),
        Layout::Record(all) => {
            Layout::Record(all.into_iter().map(|(name, it)| (name, of_one_row(it))).collect())
        }
        other => other,
    }
}

fn reshaped(value: &Value, shape: Vec<usize>) -> Value {
    let mut array = Array::zeros(value.ty().prim(), shape);
    array.bytes_mut().copy_from_slice(bytes(value));
    Value::Array(array)
}

fn bytes(value: &Value) -> &[u8] {
    match value {
        Value::Array(array) => array.bytes(),
        Value::Scalar(_) => &[],
    }
}
