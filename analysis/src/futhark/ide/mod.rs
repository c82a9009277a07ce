//! Futhark's side of the language interface.

mod assist;
mod call;
mod cursor;
mod navigate;
mod selection;
#[cfg(test)]
mod tests;

use syntax::TextRange;

use super::hir::{self, DefKind, Prim};
use super::modules::{self, Env, Global};
use super::ty::Ty;
use super::{infer, names};
use crate::focus::{Applied, Enclosing, Example, Focus, InstanceSources};
use crate::{Db, Definition, Diagnostic, File, Input, LanguageSupport, Span, Unit};
pub use selection::{
    Approach, Observation, Selection, SelectionInput, selection, structure_around,
};

pub struct Futhark;

impl LanguageSupport for Futhark {
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        super::file_diagnostics(db, file)
    }

    fn diagnostics_around(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Diagnostic> {
        super::report::messages(db, file, cursor::items_in(db, file, range).into_iter())
    }

    fn imports(&self, db: &dyn Db, file: File) -> Vec<File> {
        names::imports(db, file).to_vec()
    }

    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition> {
        let values = hir::definitions(db, file).iter().filter(|def| def.kind(db) == DefKind::Value);
        let usable = values.filter(|def| !def.name(db).is_empty());
        let listed = usable.map(|&def| {
            let scheme = infer::signature(db, def);
            let (params, result) = uncurried(&scheme.ty);
            // The types of a module's parameter are floats more often than not.
            let is_abstract = |ty: &Ty| ty.any(&mut |part| matches!(part, Ty::Abstract(..)));
            let may_be_float = |ty: &Ty| has_floats(ty) || def.is_parametric(db) && is_abstract(ty);
            Definition {
                name: Global::of(db, def).qualified_name(db),
                name_range: def.name_span(db).range,
                range: def.span(db).range,
                ty: scheme.display_type(db),
                has_inputs: !params.is_empty(),
                differentiable: params.into_iter().any(may_be_float) && may_be_float(result),
            }
        });
        listed.collect()
    }

    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String> {
        self.unit_in(db, Span { file, range }.into())
    }

    fn unit_in(&self, db: &dyn Db, focus: Focus) -> Result<Unit, String> {
        let Selection { range, inputs, .. } = selection(db, focus)?;
        let inputs = inputs
            .iter()
            .map(|input| Input { name: input.name.to_string(), ty: input.ty.display(db) });
        Ok(Unit { range, inputs: inputs.collect() })
    }

    fn definition_around(&self, db: &dyn Db, span: Span) -> Option<TextRange> {
        Some(selection::definition_at(db, span).ok()?.0.span(db).range)
    }

    fn enclosing(&self, db: &dyn Db, focus: Focus) -> Option<Enclosing> {
        Some(call::enclosing(db, &selection(db, focus).ok()?))
    }

    fn example(&self, db: &dyn Db, span: Span, source: File) -> Option<Example> {
        call::example(db, selection::definition_at(db, span).ok()?.0, source)
    }

    fn is_in_module(&self, db: &dyn Db, span: Span) -> bool {
        structure_around(db, span.into()).is_some()
    }

    fn instance(
        &self,
        db: &dyn Db,
        span: Span,
        sources: &InstanceSources<'_>,
    ) -> Result<Option<Applied>, String> {
        let around = structure_around(db, span.into()).map(|it| it.0);
        around.filter(|it| it.is_parametric(db)).map(|it| sources.choose(db, it)).transpose()
    }
}

fn implementation(db: &dyn Db, global: Global) -> Global {
    modules::link(db, Env::ROOT, global).unwrap_or(global)
}

fn uncurried(mut ty: &Ty) -> (Vec<&Ty>, &Ty) {
    let mut params = Vec::new();
    while let Ty::Function(arrow) = ty {
        params.push(&arrow.param);
        ty = &arrow.result;
    }
    (params, ty)
}

fn has_floats(ty: &Ty) -> bool {
    match ty {
        Ty::Prim(prim) => matches!(prim, Prim::F16 | Prim::F32 | Prim::F64),
        Ty::Function(_) => false,
        _ => ty.children().into_iter().any(has_floats),
    }
}
