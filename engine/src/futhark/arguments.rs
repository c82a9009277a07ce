//! A request's arguments, as the checker takes them.

use analysis::futhark::application::{Application, Callee, Operand};
use analysis::futhark::hir::{self, DefId};
use analysis::futhark::ty::{Size, Ty};
use analysis::{Db, File, OpenNumbers};

use super::context::Result;
use super::global::require_whole_types;
use crate::request::{Argument, Error, Layout, Part};

/// The arguments see the definitions of a file, and before them those of one of its structures.
pub fn checked(
    db: &dyn Db,
    callee: &Callee<'_>,
    arguments: &[Argument],
    scope: (Option<File>, Option<DefId>),
    numbers: OpenNumbers,
) -> Result<Application> {
    let operands: Vec<Operand> = arguments.iter().map(operand).collect();
    let application =
        Application::check(db, callee, &operands, scope, numbers).map_err(Error::Program)?;
    require_whole_types(db, application.def)?;
    Ok(application)
}

fn operand(argument: &Argument) -> Operand {
    match argument {
        Argument::Source(file) => Operand::Written(*file),
        _ => Operand::Data(argument.data().map_or(Ty::Error, |data| type_of(data.part()))),
    }
}

fn type_of(part: Part<'_>) -> Ty {
    let mut fields = part.fields().into_iter().map(type_of);
    match part.layout {
        Layout::Scalar(prim) => hir::Prim::from_name(prim.name()).map_or(Ty::Error, Ty::Prim),
        Layout::Array(_) => Ty::array(Size::int(part.shape()[0] as i128), type_of(part.item(0))),
        Layout::Tuple(_) => Ty::tuple(fields),
        Layout::Record(names) => Ty::record(names.iter().map(|it| it.0.clone()).zip(fields)),
        Layout::Sum(constructors) => {
            Ty::sum(constructors.iter().map(|(name, payload)| {
                (name.clone(), fields.by_ref().take(payload.len()).collect())
            }))
        }
        Layout::Function { .. } => Ty::Error,
    }
}
