//! A selection in an editor, as a function of its inputs: the way to it, and the probes on it.

use analysis::focus::Focus;
use analysis::futhark::hir::{self, BindingId, DefId, ExprId, PatId};
use analysis::futhark::ide::{self, Approach, Observation, Selection};
use analysis::futhark::ty::{Ty, VarId};
use analysis::{Db, Diagnostic, OpenNumbers, Span};
use compiler::ir::{Atom, FailureKind, Op};

use super::context::{Lowerer, Result};
use super::global::{errors, reject, require_outside_prelude};
use super::inputs::{Input, parameters};
use super::value::Value;
use crate::request::{Error, Layout, Lowered, NOT_TAKEN, Probe, ProbeKind, Request, Spans};

/// A lowerer inside the selection's definition, with nothing bound yet.
pub struct Start<'db> {
    pub lowerer: Lowerer<'db>,
    pub selection: Selection<'db>,
    pub inputs: Vec<Input>,
    pub result: &'db Ty,
}

pub fn start(db: &dyn Db, focus: Focus) -> Result<Start<'_>> {
    require_outside_prelude(db, focus.span.file)?;
    let selection = ide::selection(db, focus).map_err(|reason| refusal(focus, reason))?;
    // An error in the rest of the enclosing definition doesn't stop a selection.
    let mut errors = errors(db, selection.def);
    errors.retain(|it| {
        selection.reached.iter().any(|range| range.intersect(it.span.range).is_some())
    });
    reject(errors)?;
    if selection.inputs.iter().any(|input| input.ty.has_error()) {
        reject(analysis::reachable_errors(db, focus.span.file))?;
    }
    let lowerer = Lowerer::new(db, selection.def, selection.env);
    let (further, result) = parameters(lowerer.code().types.expr(selection.expr));
    let mut further = further.into_iter().map(|input| input.var);
    let inputs = selection.inputs.iter().map(|input| Input {
        name: input.name.to_string(),
        ty: input.ty.clone(),
        generic_ty: input.generic_ty.clone(),
        var: input.binding.map(VarId::Local).or_else(|| further.next()?),
    });
    Ok(Start { inputs: inputs.collect(), lowerer, selection, result })
}

pub fn selected(
    db: &dyn Db,
    focus: Focus,
    request: &Request,
    numbers: OpenNumbers,
) -> Result<Lowered> {
    let Start { lowerer: mut this, selection, inputs, result } = start(db, focus)?;
    if let Some(input) = inputs.get(request.arguments.len()) {
        return Err(refusal(focus, format!("`{}` needs a value", input.name)));
    }
    let place = Span { range: selection.range, ..focus.span };
    let (values, types) = this.supplied_for(&inputs, request, place, numbers)?;
    let named: Vec<BindingId> = selection.inputs.iter().filter_map(|it| it.binding).collect();
    this.marking(request.marking)?.finish(&values, result, |this, values| {
        let (values, proofs) = this.accept(&inputs, values)?;
        this.learn_types(&inputs, &types);
        this.observe(&selection, &named);
        let value = this.approach(&selection.approach, &mut |this| {
            let target = this.expr(selection.expr)?;
            this.apply(&target, &values[named.len()..])
        })?;
        let is_wanted = !matches!(selection.observation, Observation::Iterations(_));
        let value = if is_wanted { value } else { Value::tuple([]) };
        Ok(this.guard(&value, &proofs))
    })
}

pub fn refusal(focus: Focus, message: String) -> Error {
    Diagnostic::error("cannot-evaluate", focus.span, message).into()
}

impl<'db> Lowerer<'db> {
    /// Follows the steps, and then lowers the `end`.
    fn approach(
        &mut self,
        steps: &[Approach<'db>],
        end: &mut dyn FnMut(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        for (position, step) in steps.iter().enumerate() {
            let mut rest = |this: &mut Self| {
                analysis::with_stack(|| this.approach(&steps[position + 1..], end))
            };
            match *step {
                Approach::Statement(statement) => self.statement(statement)?,
                Approach::Branch { condition, holds } => {
                    let condition = self.scalar(condition)?;
                    let is_taken = self.is(condition, holds);
                    return self.only_if(is_taken, rest);
                }
                Approach::Case { scrutinee, cases } => {
                    let value = self.expr(scrutinee)?;
                    let mut conditions = Vec::new();
                    for (position, case) in cases.iter().enumerate() {
                        let fits = self.fits(case.pat, &value)?;
                        conditions.push(self.is(fits, position + 1 == cases.len()));
                    }
                    let is_taken = self.ir.all(conditions);
                    return self.only_if(is_taken, |this| {
                        this.bind_pattern(cases[cases.len() - 1].pat, &value)?;
                        rest(this)
                    });
                }
            }
        }
        end(self)
    }

    fn is(&mut self, condition: Atom, holds: bool) -> Atom {
        if holds { condition } else { self.ir.unary(compiler::ir::UnaryOp::Not, condition) }
    }

    /// A branch whose other way ends the run with [`NOT_TAKEN`].
    fn only_if(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let (then, value) = self.nested(Vec::new(), then)?;
        let (otherwise, _) = self.nested(Vec::new(), |this| {
            let proof =
                this.ir.check(FailureKind::BranchNotTaken, Atom::bool(false), NOT_TAKEN, &[]);
            Ok(value.map_leaves(&mut |leaf| {
                let empty = this.ir.zeros(leaf.ty().prim(), &vec![Atom::i64(0); leaf.ty().rank()]);
                this.ir.guarded(empty, &[proof])
            }))
        })?;
        let leaves = self.ir.emit(Op::Branch { condition, then, otherwise });
        Ok(self.measure_all(&value.with_leaves(&mut leaves.into_iter())))
    }

    /// From here on, puts in the probes that the selection wants.
    fn observe(&mut self, selection: &Selection<'_>, parameters: &[BindingId]) {
        self.observed = Some((selection.def, selection.observation));
        match selection.observation {
            Observation::Nothing => {}
            // Known even if lowering finds that nothing reaches it.
            Observation::Iterations(expr) => {
                self.probes
                    .insert((self.selection_probe(selection.def, expr), Layout::Tuple(Vec::new())));
            }
            Observation::Bindings => {
                parameters.iter().for_each(|&name| self.probe_binding(name, ProbeKind::Parameter))
            }
        }
    }

    fn selection_probe(&self, def: DefId, expr: ExprId) -> Probe {
        let span = hir::spans(self.db, def).expr(expr);
        Probe { span, kind: ProbeKind::Selection { repeats: true }, name: String::new() }
    }

    pub fn after_expr(&mut self, expr: ExprId, value: &Value) {
        self.mark_visit(expr, value);
        if let Value::Array(..) = value {
            self.note_lengths(value, |spans| spans.expr(expr));
        }
        let code = self.code();
        if self.observed == Some((code.def, Observation::Iterations(expr))) {
            self.probe(self.selection_probe(code.def, expr), value, code.types.expr(expr));
        }
    }

    pub fn after_let(&mut self, pat: PatId) {
        self.probe_bindings(|body| body.bindings_of(pat), ProbeKind::Let);
    }

    /// At the start of a loop's body.
    pub fn after_loop_header(&mut self, state: PatId, form: hir::LoopForm) {
        let own = |body: &hir::Body| match form {
            hir::LoopForm::For { counter, .. } => vec![counter],
            hir::LoopForm::ForIn { pat, .. } => body.bindings_of(pat),
            hir::LoopForm::While { .. } => Vec::new(),
        };
        self.probe_bindings(|body| [own(body), body.bindings_of(state)].concat(), ProbeKind::Loop);
    }

    fn probe_bindings(&mut self, bindings: impl Fn(&hir::Body) -> Vec<BindingId>, kind: ProbeKind) {
        let code = self.code();
        if self.observed == Some((code.def, Observation::Bindings)) {
            bindings(code.body).into_iter().for_each(|it| self.probe_binding(it, kind));
        }
    }

    fn probe_binding(&mut self, binding: BindingId, kind: ProbeKind) {
        let code = self.code();
        let span = hir::spans(self.db, code.def).binding(binding);
        if let Ok(value) = self.variable(VarId::Local(binding))
            && !matches!(value, Value::Function(_))
        {
            let value = value.map_leaves(&mut |leaf| self.ir.with_own_name(leaf));
            self.bind(binding, value.clone());
            let probe = Probe { span, kind, name: code.body[binding].name.to_string() };
            self.probe(probe, &value, code.types.binding(binding));
        }
    }

    /// The program's own `trace`, at the innermost place that is the user's.
    pub fn trace(&mut self, tag: &str, value: &Value, ty: &Ty) {
        let place = self.ir.site.spans().next();
        let span = place.unwrap_or_else(|| self.code().def.name_span(self.db));
        self.probe(Probe { span, kind: ProbeKind::Trace, name: tag.into() }, value, ty);
    }

    fn probe(&mut self, probe: Probe, value: &Value, ty: &Ty) {
        let (key, _) = self.probes.insert_full((probe, self.layout(value, ty)));
        self.ir.emit(Op::Probe { key: key as u32, values: value.leaves() });
    }
}
