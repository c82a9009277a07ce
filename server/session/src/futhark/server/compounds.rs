//! Records and sums, put together from variables and taken apart into them.

use engine::futhark::{Parts, PortType};
use engine::ir::{Array, Prim, Scalar, Value};
use engine::{Contents, Layout};
use itertools::Itertools;

use super::{Reply, Server, Variable, types};
use crate::futhark::entry::type_of;

impl Server<'_> {
    pub(super) fn fields(&self, ty: &str) -> Reply {
        let fields = types::fields(&self.ty(ty)?)?;
        Ok(fields.into_iter().map(|(name, ty)| format!("{name} {}", ty.name)).collect())
    }

    /// Or an array of records, from an array for each field.
    pub(super) fn new_record(&mut self, new: &str, ty: &str, fields: &[&str]) -> Reply {
        let ty = self.ty(ty)?;
        let wanted = types::fields(&ty)?;
        let leaves = self.leaves_of(fields, &wanted.iter().map(|it| &it.1).collect_vec())?.concat();
        let leaves = if wanted.is_empty() { blank(&ty.layout) } else { leaves };
        self.define(new, Variable::checked(ty, leaves)?)
    }

    pub(super) fn project(&mut self, new: &str, record: &str, field: &str) -> Reply {
        let found = self.variable(record)?.fields()?.into_iter().find(|it| it.0 == field);
        self.define(new, found.ok_or(format!("`{record}` has no field `{field}`"))?.1)
    }

    pub(super) fn variants(&self, ty: &str) -> Reply {
        let lines = |(name, payload): &(String, Vec<PortType>)| {
            [name.clone()]
                .into_iter()
                .chain(payload.iter().map(|it| format!("- {}", it.name)))
                .collect_vec()
        };
        Ok(variants(&self.ty(ty)?)?.iter().flat_map(lines).collect())
    }

    pub(super) fn construct(&mut self, new: &str, ty: &str, name: &str, payload: &[&str]) -> Reply {
        let ty = self.ty(ty)?;
        let all = variants(&ty)?;
        let tag = all.iter().position(|it| it.0 == name);
        let tag = tag.ok_or(format!("{} has no constructor `{name}`", ty.name))?;
        let given = self.leaves_of(payload, &all[tag].1.iter().collect_vec())?.concat();
        let (mut leaves, start) = (blank(&ty.layout), payload_start(all, tag));
        leaves[0] = Value::Scalar(Scalar::from_bits(Prim::U8, tag as u64));
        leaves.splice(start..start + given.len(), given);
        self.define(new, Variable { ty, leaves })
    }
}

impl Variable {
    /// For leaves that came from outside. Generated code trusts what is checked here.
    pub(super) fn checked(ty: PortType, leaves: Vec<Value>) -> Result<Variable, String> {
        for (leaf, wanted) in leaves.iter().zip(blank(&ty.layout)) {
            if leaf.ty() != wanted.ty() {
                return Err(format!("expected {}, found {}", wanted.ty(), type_of(leaf)));
            }
        }
        check_parts(&ty.layout, &leaves, 0)?;
        Ok(Variable { ty, leaves })
    }

    pub(super) fn fields(&self) -> Result<Vec<(String, Variable)>, String> {
        let (names, types): (Vec<_>, Vec<_>) = types::fields(&self.ty)?.into_iter().unzip();
        Ok(names.into_iter().zip(self.parts(0, &types)).collect())
    }

    /// The constructor's name, and its payload.
    pub(super) fn variant(&self) -> Result<(String, Vec<Variable>), String> {
        let (all, tag) = (variants(&self.ty)?, self.leaves[0].get(0).bits() as usize);
        Ok((all[tag].0.clone(), self.parts(payload_start(all, tag), &all[tag].1)))
    }

    /// For each leaf, whether it means anything. Those of a sum's other constructors don't.
    pub(super) fn in_use(&self) -> Vec<bool> {
        fn mark(part: engine::Part<'_>, is_used: bool, out: &mut Vec<bool>) {
            match (part.layout, part.contents()) {
                (Layout::Sum(all), Contents::Sum(chosen, _)) => {
                    out.push(is_used);
                    let owners =
                        all.iter().flat_map(|(name, payload)| payload.iter().map(move |_| name));
                    owners
                        .zip(part.fields())
                        .for_each(|(name, it)| mark(it, is_used && name == chosen, out));
                }
                _ if part.fields().is_empty() => {
                    out.extend(vec![is_used; part.layout.leaf_count()])
                }
                _ => part.fields().into_iter().for_each(|it| mark(it, is_used, out)),
            }
        }
        let mut out = Vec::new();
        mark(self.data().part(), true, &mut out);
        out
    }

    fn parts(&self, start: usize, types: &[PortType]) -> Vec<Variable> {
        let mut leaves = self.leaves[start..].iter().cloned();
        let part = |ty: &PortType| Variable {
            ty: ty.clone(),
            leaves: leaves.by_ref().take(ty.layout.leaf_count()).collect(),
        };
        types.iter().map(part).collect()
    }
}

/// Zeros, and arrays with no elements.
pub fn blank(layout: &Layout) -> Vec<Value> {
    let (element, rank) = layout.element();
    let leaf = |prim| match rank {
        0 => Value::Scalar(Scalar::zero(prim)),
        _ => Value::Array(Array::zeros(prim, vec![0; rank])),
    };
    let own = match element {
        Layout::Scalar(prim) => Some(leaf(*prim)),
        Layout::Sum(_) => Some(leaf(Prim::U8)),
        Layout::Tuple(fields) if fields.is_empty() => Some(leaf(Prim::Bool)),
        _ => None,
    };
    let inner = members(element).into_iter().flat_map(|it| blank(&it.clone().array(rank)));
    own.into_iter().chain(inner).collect()
}

/// That the leaves of each array agree on its length, and that each tag names a constructor.
fn check_parts(layout: &Layout, leaves: &[Value], depth: usize) -> Result<(), String> {
    let mut rest = leaves;
    match layout {
        Layout::Array(row) => {
            return match leaves.iter().map(|leaf| leaf.shape()[depth]).all_equal() {
                true => check_parts(row, leaves, depth + 1),
                false => Err("the fields' arrays differ in shape".into()),
            };
        }
        Layout::Sum(all) if leaves[0].scalars().any(|tag| tag.bits() >= all.len() as u64) => {
            return Err("it names a constructor that the type lacks".into());
        }
        Layout::Sum(_) => rest = &leaves[1..],
        _ => {}
    }
    members(layout).into_iter().try_for_each(|member| {
        let own;
        (own, rest) = rest.split_at(member.leaf_count());
        check_parts(member, own, depth)
    })
}

fn members(layout: &Layout) -> Vec<&Layout> {
    match layout {
        Layout::Tuple(fields) => fields.iter().collect(),
        Layout::Record(fields) => fields.iter().map(|it| &it.1).collect(),
        Layout::Sum(all) => all.iter().flat_map(|it| &it.1).collect(),
        _ => Vec::new(),
    }
}

fn variants(ty: &PortType) -> Result<&[(String, Vec<PortType>)], String> {
    match &ty.parts {
        Parts::Sum(all) => Ok(all),
        _ => Err(format!("{} is not a sum type", ty.name)),
    }
}

fn payload_start(all: &[(String, Vec<PortType>)], tag: usize) -> usize {
    1 + all[..tag].iter().flat_map(|it| &it.1).map(|it| it.layout.leaf_count()).sum::<usize>()
}
