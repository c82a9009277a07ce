//! Probes on an Apple program. A value is seen when it's first needed, so one that never is stays unseen.

use analysis::apple::hir::ExprId;
use analysis::apple::{Evaluation, Observation};
use compiler::ir::Op;
use rustc_hash::FxHashMap;

use super::{Lowerer, Value};
use crate::request::{Probe, ProbeKind};

/// The expressions whose values are wanted.
pub(super) fn wanted(Evaluation { hir, observation, .. }: &Evaluation) -> FxHashMap<ExprId, Probe> {
    match observation {
        Observation::Nothing => FxHashMap::default(),
        &Observation::Part { expr, repeats } => {
            let kind = ProbeKind::Selection { repeats };
            FxHashMap::from_iter([(
                expr,
                Probe { span: hir.span(expr), kind, name: String::new() },
            )])
        }
        Observation::Bindings { bindings, .. } => {
            let probes = bindings.iter().map(|&id| &hir.bindings[id]).filter_map(|binding| {
                let name = binding.name.to_string();
                Some((
                    binding.definition?.1,
                    Probe { span: binding.span, kind: ProbeKind::Let, name },
                ))
            });
            probes.collect()
        }
    }
}

impl Lowerer<'_> {
    /// For hover to show.
    pub(super) fn note_lengths(&mut self, expr: ExprId, value: &Value) {
        let Value::Data(data) = value else { return };
        let array = data.atoms().first().copied().filter(|atom| atom.ty().rank() > 0);
        self.measurable.extend(array.map(|array| (self.hir.span(expr), vec![array])));
    }

    /// Gives the value to go on with.
    pub(super) fn probe(&mut self, probe: Probe, value: Value) -> Value {
        let Value::Data(data) = value else { return value };
        let data = data.with_atoms(data.atoms().into_iter().map(|atom| self.b.with_own_name(atom)));
        let (key, _) = self.probes.insert_full((probe, data.layout.clone()));
        self.b.emit(Op::Probe { key: key as u32, values: data.atoms() });
        // Like a check, it must not run where its value isn't certain to be needed.
        self.scopes.top().effects.can_fail = true;
        data.into()
    }
}
