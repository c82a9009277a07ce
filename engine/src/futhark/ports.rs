//! The types of an entry point as a caller from outside sees them: with no sizes, and by the names
//! that the program writes.

use analysis::futhark::hir::{
    self, Body, Pat, PatId, Root, TypeArg, TypeExpr, TypeExprId, TypeName,
};
use analysis::futhark::ty::{Ty, Unique, tuple_field};
use analysis::futhark::{infer, names};
use analysis::{Db, File};
use itertools::Itertools;

use super::request::{Entry, entry};
use crate::request::{Error, Layout};

pub struct Port {
    pub name: String,
    pub def: hir::DefId,
    /// Each with whether a call consumes it.
    pub inputs: Vec<(PortType, bool)>,
    /// With whether it's unique.
    pub output: (PortType, bool),
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PortType {
    pub name: String,
    pub layout: Layout,
    pub parts: Parts,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Parts {
    Primitive,
    /// Its rows.
    Array(Box<PortType>),
    /// Or a tuple.
    Record(Vec<(String, PortType)>),
    Sum(Vec<(String, Vec<PortType>)>),
    /// A module hides them.
    Opaque,
}

/// How the program writes a type, if it does.
#[derive(Clone, Copy)]
enum Written<'db> {
    Type(&'db Body, TypeExprId),
    Pattern(&'db Body, PatId),
    Nowhere,
}

/// Every entry point of a file, lowered, in alphabetical order.
pub fn ports(db: &dyn Db, file: File) -> Result<Vec<Port>, Error> {
    let members = hir::item_tree(db, file).top_level.members.iter();
    let names = members.map(|member| member.def.name(db)).sorted().dedup();
    let port = |def: hir::DefId| {
        let (name, body) = (def.name(db).to_string(), hir::body(db, def));
        let entry = entry(db, file, &name)?;
        let Root::Value { function, .. } = &body.root else {
            return Err(Error::Internal(format!("the entry point `{name}` is no value")));
        };
        let (mut ty, mut inputs, mut is_unique) =
            (&infer::infer(db, def).scheme.ty, Vec::new(), false);
        for (position, (_, layout)) in entry.parameters.iter().enumerate() {
            let Ty::Function(arrow) = ty else { break };
            let written = function.params.get(position).map(|&it| Written::Pattern(body, it));
            let input = port_type(db, written.unwrap_or(Written::Nowhere), &arrow.param, layout);
            inputs.push((input, arrow.consumes));
            (ty, is_unique) = (&arrow.result, arrow.unique == Unique::All);
        }
        let result = function.result.filter(|_| inputs.len() == function.params.len());
        let written = result.map_or(Written::Nowhere, |it| Written::Type(body, it));
        let output = (port_type(db, written, ty, &entry.result), is_unique);
        Ok(Port { name, def, inputs, output, entry })
    };
    names.filter_map(|name| names::entry_point(db, file, name)).map(port).collect()
}

impl PortType {
    /// For a primitive or an array of them, whose name is always its structure.
    pub fn plain(prim: compiler::ir::Prim, rank: usize) -> PortType {
        let (name, layout) = (prim.name().into(), Layout::Scalar(prim));
        PortType { name, layout, parts: Parts::Primitive }.array(rank)
    }

    pub fn array(self, rank: usize) -> PortType {
        (0..rank).fold(self, |row, _| PortType {
            name: format!("[]{}", row.atom()),
            layout: row.layout.clone().array(1),
            parts: Parts::Array(row.into()),
        })
    }

    /// What is inside all the outer arrays, and how many those are.
    pub fn element(&self) -> (&PortType, usize) {
        let Parts::Array(row) = &self.parts else { return (self, 0) };
        let (element, rank) = row.element();
        (element, rank + 1)
    }

    fn atom(&self) -> String {
        let is_bracketed = self.name.starts_with(['(', '{', '[']);
        if is_bracketed || !self.name.contains([' ', '#']) {
            self.name.clone()
        } else {
            format!("({})", self.name)
        }
    }
}

fn port_type(db: &dyn Db, written: Written<'_>, ty: &Ty, layout: &Layout) -> PortType {
    let (given_name, written) = written.resolved(db);
    if let Ty::Abstract(hidden, ..) = ty {
        let name = given_name.unwrap_or_else(|| hidden.qualified_name(db).to_string());
        return PortType { name, layout: layout.clone(), parts: Parts::Opaque };
    }
    let field = |name: &str, layout: &Layout| {
        let part = port_type(db, written.field(name), ty.field(name).unwrap_or(&Ty::Error), layout);
        (name.to_owned(), part)
    };
    let (name, parts) = match layout {
        Layout::Scalar(prim) => return PortType::plain(*prim, 0),
        Layout::Array(row) => {
            let row_ty = if let Ty::Array(_, row) = ty { row } else { &Ty::Error };
            let array = port_type(db, written.row(), row_ty, row).array(1);
            if array.element().0.parts == Parts::Primitive {
                return array;
            }
            (array.name, array.parts)
        }
        Layout::Tuple(all) => {
            let fields = all.iter().enumerate().map(|(at, it)| field(&tuple_field(at), it));
            let fields = fields.collect_vec();
            (format!("({})", fields.iter().map(|it| &it.1.name).join(", ")), Parts::Record(fields))
        }
        Layout::Record(all) => {
            let fields = all.iter().map(|(name, it)| field(name, it)).collect_vec();
            let listed = fields.iter().map(|(name, it)| format!("{name}: {}", it.name)).join(", ");
            (format!("{{{listed}}}"), Parts::Record(fields))
        }
        Layout::Sum(all) => {
            let variant = |(name, payload): &(hir::Name, Vec<Layout>)| {
                let part = |(at, layout)| {
                    let ty =
                        ty.payload(name).and_then(|it: &[Ty]| it.get(at)).unwrap_or(&Ty::Error);
                    port_type(db, written.payload(name, at), ty, layout)
                };
                (name.to_string(), payload.iter().enumerate().map(part).collect_vec())
            };
            let variants = all.iter().map(variant).collect_vec();
            let mut listed = variants.iter().map(|(name, payload)| {
                [format!("#{name}")].into_iter().chain(payload.iter().map(PortType::atom)).join(" ")
            });
            (listed.join(" | "), Parts::Sum(variants))
        }
        Layout::Function { ty, .. } => (ty.clone(), Parts::Opaque),
    };
    PortType { name: given_name.unwrap_or(name), layout: layout.clone(), parts }
}

impl<'db> Written<'db> {
    /// The name of an abbreviation, and the structure that is written behind any name. One that takes
    /// a type has no name, as it would stand for several.
    fn resolved(self, db: &'db dyn Db) -> (Option<String>, Written<'db>) {
        match self {
            Written::Pattern(body, pat) if let Pat::Ascribe { ty, .. } = body[pat] => {
                Written::Type(body, ty).resolved(db)
            }
            Written::Type(body, id) => match &body[id] {
                TypeExpr::Unique(ty) | TypeExpr::Exists { ty, .. } => {
                    Written::Type(body, *ty).resolved(db)
                }
                TypeExpr::Named { name: TypeName::Global(name), args } => {
                    let body = hir::body(db, name.def(db));
                    let behind = match body.root {
                        Root::Type { definition: Some(id), .. } => {
                            Written::Type(body, id).resolved(db).1
                        }
                        _ => Written::Nowhere,
                    };
                    let takes_types = args.iter().any(|arg| matches!(arg, TypeArg::Type(_)));
                    let name = name.qualified_name(db).to_string() + &" []".repeat(args.len());
                    ((!takes_types).then_some(name), behind)
                }
                _ => (None, self),
            },
            _ => (None, self),
        }
    }

    fn row(self) -> Self {
        match self {
            Written::Type(body, id) if let TypeExpr::Array { element, .. } = body[id] => {
                Written::Type(body, element)
            }
            _ => Written::Nowhere,
        }
    }

    fn field(self, name: &str) -> Self {
        fn find<Id: Copy>(fields: &[(hir::Name, Id)], name: &str) -> Option<Id> {
            fields.iter().find(|it| it.0 == name).map(|it| it.1)
        }
        let position = name.parse().unwrap_or(usize::MAX);
        let found = match self {
            Written::Type(body, id) => match &body[id] {
                TypeExpr::Tuple(parts) => parts.get(position).copied(),
                TypeExpr::Record(fields) => find(fields, name),
                _ => None,
            }
            .map(|id| Written::Type(body, id)),
            Written::Pattern(body, id) => match &body[id] {
                Pat::Tuple(parts) => parts.get(position).copied(),
                Pat::Record(fields) => find(fields, name),
                _ => None,
            }
            .map(|id| Written::Pattern(body, id)),
            Written::Nowhere => None,
        };
        found.unwrap_or(Written::Nowhere)
    }

    fn payload(self, constructor: &str, position: usize) -> Self {
        let Written::Type(body, id) = self else { return Written::Nowhere };
        let TypeExpr::Sum(all) = &body[id] else { return Written::Nowhere };
        let found = all.iter().find(|it| it.0 == constructor).and_then(|it| it.1.get(position));
        found.map_or(Written::Nowhere, |&id| Written::Type(body, id))
    }
}
