//! What happens before reverse mode walks backward: the code is brought into the forms that have
//! rules, and what those need to know about its arrays is worked out.

mod buffers;
mod folds;
mod identity;
mod normalise;
mod scans;
mod scatters;
mod shapes;
mod strips;
mod tangents;
mod windows;

use std::rc::Rc;

pub use buffers::Buffers;
pub use folds::{Field, field, renamed};
pub use identity::Alias;
use identity::Identities;
use indexmap::IndexMap;
use normalise::Normaliser;
pub use normalise::is_light;
use rustc_hash::FxHashSet;
use shapes::Shapes;

use crate::differentiate::Pass;
use crate::differentiate::activity::Activities;
use crate::differentiate::flow::Mode;
use crate::ir::{Atom, Body, Builder, FunctionId, Type, Var};

/// About the operand of a derivative, and the functions that it differentiates.
pub struct Facts {
    pub marks: Marks,
    pub shapes: Shapes,
    pub buffers: Buffers,
    pub identities: Identities,
}

#[derive(Default)]
pub struct Marks {
    /// The first results of the custom derivatives that were made to steer this one.
    pub steering: FxHashSet<Var>,
    /// The indices of the loops that keep only their state.
    pub checkpoints: FxHashSet<Var>,
    /// The arrays that exist only to be read by a backward part.
    pub tapes: FxHashSet<Var>,
}

/// Gives the operand's new form. The activities hold those of its callees. Nothing if the pass has failed.
pub fn prepare(pass: &mut Pass, operand: &Body) -> Option<(Body, Facts, Activities)> {
    let mut original = Activities::new(Mode::Reverse, IndexMap::new());
    let mut varying = original.of_operand(pass, operand)?;
    varying.0.extend(original.in_callees());

    let mut normaliser = Normaliser::new(pass, varying);
    let mut operand = normaliser.body(operand.clone(), false);
    let normalised = |(id, body)| (id, normaliser.body(Rc::unwrap_or_clone(body), true));
    let mut callees: IndexMap<FunctionId, Body> =
        original.bodies.into_iter().map(normalised).collect();
    let marks = normaliser.marks;

    let builder = &mut pass.builder;
    let mut shapes = Shapes::default();
    shapes.measure(builder, &mut operand);
    callees.values_mut().for_each(|body| shapes.measure(builder, body));
    let buffers = Buffers::new(&operand, &callees, &marks);
    let mut identities = Identities::default();
    let mut trace =
        |body: &mut Body, repeats| identities.trace(builder, &mut shapes, &buffers, body, repeats);
    trace(&mut operand, false);
    callees.values_mut().for_each(|body| trace(body, true));

    let callees = callees.into_iter().map(|(id, body)| (id, Rc::new(body))).collect();
    let facts = Facts { marks, shapes, buffers, identities };
    Some((operand, facts, Activities::new(Mode::Reverse, callees)))
}

/// The element that reads each of these arrays.
pub fn reader(builder: &mut Builder, arrays: &[Atom]) -> Body {
    builder.body([Type::I64], |builder, index| read_all(builder, arrays, index))
}

fn read_all(builder: &mut Builder, arrays: &[Atom], at: &[Atom]) -> Vec<Atom> {
    arrays.iter().map(|&array| builder.index(array, at)).collect()
}

/// Whether these indices are in bounds.
pub fn is_inside(builder: &mut Builder, array: Atom, at: &[Atom]) -> Atom {
    let check = |(axis, &index)| {
        let extent = builder.extent(array, axis);
        builder.in_bounds(index, extent)
    };
    let checks: Vec<Atom> = at.iter().enumerate().map(check).collect();
    builder.all(checks)
}
