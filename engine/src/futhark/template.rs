//! The types and shapes of the inputs that are to be generated. Sizes are expressions, which may use
//! the other inputs and any definition, so finding them is a small program of its own. It checks
//! the shapes of the given inputs too.

use analysis::focus::Focus;
use analysis::futhark::ty::{Ty, VarId};
use analysis::{Db, OpenNumbers, Span};
use compiler::ir::{Atom, Prim};

use super::context::{Key, Lowerer, Result, Slot};
use super::inputs::Input;
use super::selection::{Start, start};
use super::types::{Extent, Type};
use super::value::Value;
use crate::request::{Argument, Data, Engine, Layout, Mention, Request, Subject};

pub fn templates(
    engine: &mut Engine,
    db: &dyn Db,
    focus: Focus,
    given: &[Option<Argument>],
    mentions: &[Mention],
    length: usize,
) -> Result<Vec<Option<Data>>> {
    let Start { lowerer: mut this, selection, inputs, .. } = start(db, focus)?;
    let place = Span { range: selection.range, ..focus.span };
    let (known, arguments) = super::arguments::known(&inputs, given);
    let request =
        &Request { arguments, mentions: mentions.into(), ..Request::of(Subject::Focus(focus)) };
    let (values, types) = this.supplied_for(&known, request, place, OpenNumbers::Floats)?;
    let (_, proofs) = this.accept(&known, &values)?;
    this.learn_types(&known, &types);

    let sizes: Vec<VarId> =
        inputs.iter().flat_map(|it| it.ty.free_sizes()).map(|it| it.id).collect();
    let (mut layouts, mut leaves) = (Vec::<Option<Layout>>::new(), Vec::new());
    for (input, given) in inputs.iter().zip(given) {
        let template = if given.is_none() { this.template(input, &sizes, length)? } else { None };
        layouts.push(template.as_ref().map(|value| this.layout(value, &input.ty)));
        leaves.extend(template.iter().flat_map(Value::leaves));
    }
    leaves.push(this.ir.guarded(Atom::bool(true), &proofs));
    let program = this.into_program(Vec::new(), leaves);
    let mut leaves = engine.compile(db, program, place)?.on(request).run(db, &[])?.into_iter();
    let mut data = |layout: Layout| Data {
        leaves: leaves.by_ref().take(layout.leaf_count()).collect(),
        layout,
    };
    Ok(layouts.into_iter().map(|layout| layout.map(&mut data)).collect())
}

impl Lowerer<'_> {
    /// Zeros for an input, unless it holds a function. One of the `sizes`, the variables that types
    /// mention, gets its final value.
    fn template(
        &mut self,
        input: &Input,
        sizes: &[VarId],
        open_size: usize,
    ) -> Result<Option<Value>> {
        let length = Atom::i64(open_size as i64);
        let mut open = Vec::new();
        input.ty.any(&mut |part| {
            if let Ty::Param(var, _) = part {
                open.push((var.id, Slot::Type(Type::Leaf(Prim::F64))));
            }
            false
        });
        let free = input.ty.free_sizes().into_iter();
        open.extend(free.map(|var| (var.id, Slot::Size(Extent::Known(length)))));
        self.assume(&open);

        let ty = self.ty(&input.ty);
        if !ty.is_data() {
            return Ok(None);
        }
        let mut forced = Vec::new();
        for extent in ty.extents() {
            forced.push(Extent::Known(self.force(&extent)?.unwrap_or(length)));
        }
        let mut forced = forced.into_iter();
        let mut value =
            self.blank(&ty.map_extents(&mut |_| forced.next().unwrap_or(Extent::Unknown)))?;
        if let Some(var) = input.var.filter(|var| sizes.contains(var)) {
            // An array that was given may have decided it already.
            value = self.variable(var).unwrap_or_else(|_| {
                value.map_leaves(&mut |leaf| {
                    let (prim, shape) = (leaf.ty().prim(), self.ir.shape(leaf));
                    let number = if shape.is_empty() { open_size as f64 } else { 1.0 };
                    self.ir.tabulate(&shape, &mut |_, _| Atom::number(prim, number))
                })
            });
            self.set(Key::Var(var), Slot::Value(value.clone()));
        }
        Ok(Some(value))
    }
}
