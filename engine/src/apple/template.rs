//! The types and shapes of the inputs that are to be generated.

use analysis::apple::Evaluation;
use analysis::apple::ty::{Axes, Class, Length, Table, Ty};
use analysis::focus::Focus;
use analysis::{Db, OpenNumbers};
use compiler::ir::{Prim, Scalar, Value};

use super::supplies;
use crate::request::{Argument, Data, Mention};

pub fn templates(
    db: &dyn Db,
    focus: Focus,
    arguments: &[Option<Argument>],
    mentions: &[Mention],
    open_length: usize,
) -> Vec<Option<Data>> {
    let supplies = supplies(arguments.iter().map(Option::as_ref), mentions);
    let evaluation = Evaluation::of_selection(db, focus, &supplies, OpenNumbers::Integers);
    let (table, types) = evaluation.input_types();
    let open = types.iter().zip(arguments).map(|(ty, given)| given.is_none().then_some(ty));
    open.map(|ty| template(table, ty?, &[], open_length)).collect()
}

/// Zeros of this type, inside arrays of this shape. A function has none.
fn template(table: &Table, ty: &Ty, shape: &[usize], open_length: usize) -> Option<Data> {
    let length = |length: &Length| evaluated(length, open_length);
    let leaf = |element: Scalar| {
        let value = Value::from_scalars(element.prim(), shape.to_vec(), [element]);
        Data { layout: Data::from(Value::Scalar(element)).layout, leaves: vec![value] }
    };
    let tuple = |fields: &mut dyn Iterator<Item = Ty>| {
        fields
            .map(|field| template(table, &field, shape, open_length))
            .collect::<Option<_>>()
            .map(Data::tuple)
    };
    match table.resolve(ty) {
        Ty::Int => Some(leaf(Scalar::zero(Prim::I64))),
        Ty::Count(count) => Some(leaf(Scalar::from_i64(Prim::I64, length(&count) as i64))),
        Ty::Float => Some(leaf(Scalar::zero(Prim::F64))),
        Ty::Bool => Some(leaf(Scalar::zero(Prim::Bool))),
        Ty::Var(var) => match table[var].fields.last_key_value() {
            Some((&last, _)) => {
                let field = |number| table[var].fields.get(&number).cloned().unwrap_or(Ty::Float);
                tuple(&mut (1..=last.max(2)).map(field))
            }
            None if table[var].classes.contains(&Class::Bits) => {
                Some(leaf(Scalar::zero(Prim::I64)))
            }
            None => Some(leaf(Scalar::zero(Prim::F64))),
        },
        Ty::Tuple(fields) => tuple(&mut fields.iter().cloned()),
        Ty::Array(axes, element) => {
            let extents = axes.iter().map(|axis: &Axes| axis.length().map_or(open_length, length));
            let whole: Vec<usize> = shape.iter().copied().chain(extents).collect();
            let Data { layout, leaves } = template(table, &element, &whole, open_length)?;
            Some(Data { layout: layout.array(axes.len()), leaves })
        }
        Ty::Function(..) | Ty::Error => None,
    }
}

fn evaluated(length: &Length, open_length: usize) -> usize {
    let term = |(vars, coefficient): (&[_], u64)| {
        open_length.saturating_pow(vars.len() as u32).saturating_mul(coefficient as usize)
    };
    length.terms().map(term).fold(0, usize::saturating_add)
}
