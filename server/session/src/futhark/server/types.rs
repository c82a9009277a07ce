//! The types that a client can name: those of the entry points, and all their parts.

use std::collections::BTreeMap;

use engine::futhark::{Parts, Port, PortType};
use engine::ir::Prim;

use super::Server;

pub fn of(ports: &[Port]) -> BTreeMap<String, PortType> {
    let own = ports.iter().flat_map(|port| port.inputs.iter().chain([&port.output]));
    let (mut pending, mut all): (Vec<_>, _) =
        (own.map(|it| it.0.clone()).collect(), BTreeMap::new());
    while let Some(ty) = pending.pop() {
        if all.contains_key(&ty.name) {
            continue;
        }
        pending.extend(fields(&ty).into_iter().flatten().map(|(_, field)| field));
        match &ty.parts {
            Parts::Array(_) => pending.push(ty.element().0.clone()),
            Parts::Sum(variants) => pending.extend(variants.iter().flat_map(|it| it.1.clone())),
            Parts::Primitive | Parts::Record(_) | Parts::Opaque => {}
        }
        all.insert(ty.name.clone(), ty);
    }
    all
}

pub fn kind(ty: &PortType) -> &'static str {
    match ty.parts {
        Parts::Primitive => "primitive",
        Parts::Array(_) => "array",
        Parts::Record(_) => "record",
        Parts::Sum(_) => "sum",
        Parts::Opaque => "opaque",
    }
}

/// Those of an array of records are arrays.
pub fn fields(ty: &PortType) -> Result<Vec<(String, PortType)>, String> {
    let (PortType { parts: Parts::Record(fields), .. }, rank) = ty.element() else {
        return Err(format!("{} is not a record", ty.name));
    };
    Ok(fields.iter().map(|(name, field)| (name.clone(), field.clone().array(rank))).collect())
}

impl Server<'_> {
    /// Any array of primitives is known, whether or not the program uses it.
    pub(super) fn ty(&self, name: &str) -> Result<PortType, String> {
        let element = name.trim_start_matches("[]");
        let rank = u8::try_from((name.len() - element.len()) / "[]".len()).ok();
        let plain = Prim::from_name(element).zip(rank);
        let plain = plain.map(|(prim, rank)| PortType::plain(prim, rank.into()));
        plain.or_else(|| self.types.get(name).cloned()).ok_or(format!("there is no type `{name}`"))
    }
}
