//! The types and shapes of the inputs that are to be generated.

use analysis::Db;
use analysis::apple::ty::{Axes, Class, Length, Table, Ty};
use analysis::apple::{Evaluation, Given};
use analysis::focus::Focus;

use super::given;
use crate::evaluate::{Argument, Data, GENERATED_LENGTH};
use crate::ir::{Prim, Scalar, Value};

pub fn templates(db: &dyn Db, focus: Focus, arguments: &[Option<Argument>]) -> Vec<Option<Data>> {
    let known: Vec<Option<Given>> = arguments.iter().map(|it| it.as_ref().map(given)).collect();
    let (table, types) = Evaluation::input_types(db, focus, &known);
    let open = types.iter().zip(arguments).map(|(ty, given)| given.is_none().then_some(ty));
    open.map(|ty| template(&table, ty?, &[])).collect()
}

/// Zeros of this type, inside arrays of this shape. A function has none.
fn template(table: &Table, ty: &Ty, shape: &[usize]) -> Option<Data> {
    let leaf = |element: Scalar| {
        let value = Value::from_scalars(element.prim(), shape.to_vec(), [element]);
        Data { layout: Data::from(Value::Scalar(element)).layout, leaves: vec![value] }
    };
    let tuple = |fields: &mut dyn Iterator<Item = Ty>| {
        fields.map(|field| template(table, &field, shape)).collect::<Option<_>>().map(Data::tuple)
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
            let extents =
                axes.iter().map(|axis: &Axes| axis.length().map_or(GENERATED_LENGTH, length));
            let whole: Vec<usize> = shape.iter().copied().chain(extents).collect();
            let Data { layout, leaves } = template(table, &element, &whole)?;
            Some(Data { layout: layout.array(axes.len()), leaves })
        }
        Ty::Function(..) | Ty::Error => None,
    }
}

fn length(length: &Length) -> usize {
    let term = |(vars, coefficient): (&[_], u64)| {
        GENERATED_LENGTH.saturating_pow(vars.len() as u32).saturating_mul(coefficient as usize)
    };
    length.terms().map(term).fold(0, usize::saturating_add)
}
