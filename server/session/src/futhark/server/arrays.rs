//! Arrays of any element, built, read and written one element at a time.

use engine::futhark::PortType;
use engine::ir::{Array, Value, element_count};
use itertools::{Itertools, izip};

use super::{Reply, Server, Variable, compounds};

const IRREGULAR: &str = "the elements of an array must all have one shape";

impl Server<'_> {
    /// `words` are the extents, and then the elements, row by row.
    pub(super) fn new_array(&mut self, new: &str, ty: &str, words: &[&str]) -> Reply {
        let ty = self.ty(ty)?;
        let (element, rank) = element(&ty)?;
        let (extents, names) =
            words.split_at_checked(rank).ok_or(format!("expected {rank} extents"))?;
        let (shape, count) = (numbers(extents)?, names.len());
        if element_count(&shape) != count {
            return Err(format!("expected {} elements, found {count}", element_count(&shape)));
        }
        let given = self.leaves_of(names, &vec![element; count])?;
        let in_use: Vec<_> =
            names.iter().map(|it| self.variable(it).map(Variable::in_use)).try_collect()?;
        let stacked = |(at, blank): (usize, Value)| {
            let used =
                izip!(0.., &given, &in_use).filter(|it| it.2[at]).map(|it| (it.0, &it.1[at]));
            let used = used.collect_vec();
            let cell = used.first().map_or(blank.shape(), |it| it.1.shape());
            let mut array = Array::zeros(blank.ty().prim(), [&shape, cell].concat());
            for (position, leaf) in &used {
                if leaf.shape() != cell {
                    return Err(IRREGULAR.to_owned());
                }
                put(&mut array, *position, leaf);
            }
            Ok(Value::Array(array))
        };
        let leaves =
            compounds::blank(&element.layout).into_iter().enumerate().map(stacked).try_collect()?;
        self.define(new, Variable { ty, leaves })
    }

    pub(super) fn set(&mut self, name: &str, value: &str, index: &[&str]) -> Reply {
        let array = self.variable(name)?;
        let ((element, rank), position) = (element(&array.ty)?, array.position(index)?);
        let (given, in_use) =
            (self.leaves_of(&[value], &[element])?.concat(), self.variable(value)?.in_use());
        let fits = |(leaf, given, is_used): (&Value, &Value, &bool)| {
            !is_used || leaf.shape()[rank..] == *given.shape()
        };
        if !izip!(&array.leaves, &given, &in_use).all(fits) {
            return Err(IRREGULAR.into());
        }
        let leaves = self.variables.get_mut(name).into_iter().flat_map(|it| &mut it.leaves);
        for (leaf, given, is_used) in izip!(leaves, &given, in_use) {
            if let (Value::Array(array), true) = (leaf, is_used) {
                put(array, position, given);
            }
        }
        Ok(Vec::new())
    }

    pub(super) fn zip(&mut self, new: &str, ty: &str, fields: &[&str]) -> Reply {
        element(&self.ty(ty)?)?;
        self.new_record(new, ty, fields)
    }

    pub(super) fn unzip(&mut self, name: &str, new: &[&str]) -> Reply {
        let array = self.variable(name)?;
        element(&array.ty)?;
        self.define_all(new, array.fields()?.into_iter().map(|it| it.1).collect())
    }
}

impl Variable {
    pub(super) fn shape(&self) -> Result<&[usize], String> {
        Ok(&self.leaves[0].shape()[..element(&self.ty)?.1])
    }

    pub(super) fn index(&self, index: &[&str]) -> Result<Variable, String> {
        let ((ty, rank), position) = (element(&self.ty)?, self.position(index)?);
        let cell = |leaf: &Value| {
            let (shape, count) = (&leaf.shape()[rank..], element_count(&leaf.shape()[rank..]));
            let scalars = (0..count).map(|at| leaf.get(position * count + at));
            Value::from_scalars(leaf.ty().prim(), shape.into(), scalars)
        };
        Ok(Variable { ty: ty.clone(), leaves: self.leaves.iter().map(cell).collect() })
    }

    /// Of an element, in row-major order.
    fn position(&self, index: &[&str]) -> Result<usize, String> {
        let (index, shape) = (numbers(index)?, self.shape()?);
        if index.len() != shape.len() || index.iter().zip(shape).any(|(at, extent)| at >= extent) {
            return Err(format!("the index {index:?} is out of bounds for the shape {shape:?}"));
        }
        Ok(index.iter().zip(shape).fold(0, |flat, (at, extent)| flat * extent + at))
    }
}

/// The element type and the rank.
pub fn element(ty: &PortType) -> Result<(&PortType, usize), String> {
    Some(ty.element()).filter(|it| it.1 > 0).ok_or(format!("{} is not an array", ty.name))
}

fn put(array: &mut Array, position: usize, cell: &Value) {
    let width = array.prim().bytes();
    let slots =
        array.bytes_mut()[position * cell.scalars().len() * width..].chunks_exact_mut(width);
    for (slot, scalar) in slots.zip(cell.scalars()) {
        slot.copy_from_slice(&scalar.bits().to_le_bytes()[..width]);
    }
}

fn numbers(words: &[&str]) -> Result<Vec<usize>, String> {
    let number = |word: &&str| {
        let number = word.parse::<i64>().ok().and_then(|it| usize::try_from(it).ok());
        number.ok_or(format!("expected a number from 0, found `{word}`"))
    };
    words.iter().map(number).collect()
}
