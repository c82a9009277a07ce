//! The [marks](crate::request::Mark) of a Futhark program: where a run can stop, and what is in scope.

use analysis::Span;
use analysis::futhark::hir::{self, BindingId, DefId, Expr, ExprId, Statement};
use analysis::futhark::ide;
use analysis::futhark::ty::{Ty, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closure::Source;
use super::context::{Code, Key, Lowerer, Result, ScopeId, Slot};
use super::selection::refusal;
use super::types::{Extent, Type};
use super::value::Value;
use crate::request::{Frame, Mark, MarkKind, Marking, Shown, Spans, Variable, unshadowed};

pub struct Marker {
    pub marks: Vec<Mark>,
    /// If there is none, every step is marked.
    selected: Option<Selected>,
    /// The prelude's too.
    calls: Vec<Call>,
    steps: FxHashMap<DefId, FxHashSet<ExprId>>,
}

struct Selected {
    def: DefId,
    expr: ExprId,
    inputs: Vec<Option<BindingId>>,
}

struct Call {
    scope: ScopeId,
    callee: Callee,
    /// There is none for a constant, or for the body of an IR function.
    from: Option<Span>,
}

enum Callee {
    Named(String),
    /// It's written in this scope.
    Lambda(ScopeId),
}

impl<'db> Lowerer<'db> {
    pub fn marking(mut self, marking: Option<Marking>) -> Result<Self> {
        let selected = match marking {
            None => return Ok(self),
            Some(Marking::Folds) => {
                self.folds.marks = Some(Vec::new());
                return Ok(self);
            }
            Some(Marking::Steps) => None,
            Some(Marking::Selection { focus, .. }) => {
                let it = ide::selection(self.db, focus).map_err(|reason| refusal(focus, reason))?;
                let inputs = it.inputs.iter().map(|input| input.binding).collect();
                Some(Selected { def: it.def, expr: it.expr, inputs })
            }
        };
        let callee = Callee::Named(self.code().def.name(self.db).to_string());
        let calls = vec![Call { scope: self.scope, callee, from: None }];
        self.marker =
            Some(Marker { marks: Vec::new(), selected, calls, steps: Default::default() });
        Ok(self)
    }

    pub fn before_call(&mut self, source: &Source<'db>, scope: ScopeId) {
        let Some(marker) = &mut self.marker else { return };
        let Source { code, function, parent, .. } = *source;
        let own_name = |statement: &Statement| match statement {
            Statement::Function { name, function: it } if it.body == function.body => {
                Some(Callee::Named(code.body[*name].name.to_string()))
            }
            _ => None,
        };
        let callee = match parent {
            None => Callee::Named(code.def.name(self.db).to_string()),
            Some(parent) => {
                code.body.statements().find_map(own_name).unwrap_or(Callee::Lambda(parent))
            }
        };
        marker.calls.push(Call { scope, callee, from: self.ir.site.spans().next() });
    }

    pub fn after_call(&mut self, source: &Source<'db>) {
        let Some(marker) = &mut self.marker else { return };
        let from = marker.calls.pop().and_then(|call| call.from);
        if let (Some(from), Some(_), None) = (from, source.code.spans, &marker.selected) {
            self.mark(MarkKind::Stack, from, Shown::default());
        }
    }

    pub fn before_expr(&mut self, expr: ExprId) {
        let code = self.code();
        let Some(marker) = self.marker.as_mut().filter(|it| it.selected.is_none()) else { return };
        if let Some(spans) = code.spans
            && marker.steps.entry(code.def).or_insert_with(|| steps(code)).contains(&expr)
        {
            let is_typed = code.def.name(self.db).is_empty();
            let kind = if is_typed { MarkKind::Stack } else { MarkKind::Step };
            self.mark(kind, spans.expr(expr), Shown::default());
        }
    }

    pub fn mark_break(&mut self) {
        let place = self.ir.site.spans().next();
        if let Some(place) =
            place.filter(|_| self.marker.as_ref().is_some_and(|it| it.selected.is_none()))
        {
            self.mark(MarkKind::Break, place, Shown::default());
        }
    }

    pub fn mark_visit(&mut self, expr: ExprId, value: &Value) {
        let code = self.code();
        let selected = self.marker.as_ref().and_then(|marker| marker.selected.as_ref());
        let Some(selected) = selected.filter(|it| (it.def, it.expr) == (code.def, expr)) else {
            return;
        };
        let mut shown = Shown::default();
        let layout = self.layout(value, code.types.expr(expr));
        let value = shown.variable("it", layout, value.leaves());
        let inputs = selected.inputs.iter().map(|&it| self.shown(self.scope, it?, &mut shown));
        let kind = MarkKind::Visit { value, inputs: inputs.collect() };
        self.mark(kind, hir::spans(self.db, code.def).expr(expr), shown);
    }

    fn mark(&mut self, kind: MarkKind, mut at: Span, mut shown: Shown) {
        let Some(mut marker) = self.marker.take() else { return };
        let (mut frames, mut depth, mut written_in) = (Vec::<Frame>::new(), 0, None);
        for call in marker.calls.iter().rev() {
            let code = self.code_of(call.scope);
            if let Some(spans) = code.spans {
                depth += 1;
                let name = match &call.callee {
                    Callee::Named(name) => name.clone(),
                    Callee::Lambda(_) if code.def.name(self.db).is_empty() => String::new(),
                    Callee::Lambda(_) => format!("λ in {}", code.def.name(self.db)),
                };
                match frames.last_mut().filter(|_| written_in == Some(call.scope)) {
                    Some(lambda) => lambda.name = name,
                    None => {
                        let bindings = spans.bindings_at(at.range.start());
                        let visible = unshadowed(bindings.map(|it| (&*code.body[it].name, it)));
                        let variables = visible
                            .into_iter()
                            .filter_map(|(_, binding)| self.shown(call.scope, binding, &mut shown));
                        let variables = variables.collect();
                        let instance = Some(code.env.into());
                        frames.push(Frame { name, whole: spans.whole(), at, instance, variables });
                    }
                }
                written_in =
                    if let Callee::Lambda(scope) = call.callee { Some(scope) } else { None };
            }
            let Some(from) = call.from else { break };
            at = from;
        }
        shown.emit(Mark { kind, frames, depth }, &mut marker.marks, &mut self.ir);
        self.marker = Some(marker);
    }

    fn shown(&self, scope: ScopeId, binding: BindingId, shown: &mut Shown) -> Option<Variable> {
        let value = match self.lookup(scope, &Key::Var(VarId::Local(binding)))? {
            Slot::Value(value) if Type::of(value).is_data() => value.clone(),
            Slot::Size(Extent::Known(size)) => Value::Leaf(*size),
            _ => return None,
        };
        let name = &self.code_of(scope).body[binding].name;
        Some(shown.variable(name, self.layout(&value, &Ty::Error), value.leaves()))
    }
}

/// The expressions that a debugger stops before: each `let`'s value, and each body and arm.
fn steps(code: Code<'_>) -> FxHashSet<ExprId> {
    let mut steps: FxHashSet<ExprId> = code.function().map(|it| it.body).into_iter().collect();
    for expr in code.body.exprs.values() {
        match expr {
            Expr::Let { statements, body } => {
                steps.insert(*body);
                steps.extend(statements.iter().map(|statement| match statement {
                    Statement::Value { value, .. } => *value,
                    Statement::Function { function, .. } => function.body,
                }));
            }
            Expr::Lambda(function) => steps.extend([function.body]),
            Expr::Loop { body, .. } => steps.extend([*body]),
            Expr::If { then, otherwise, .. } => steps.extend([*then, *otherwise]),
            Expr::Match { cases, .. } => steps.extend(cases.iter().map(|case| case.body)),
            _ => {}
        }
    }
    steps.retain(|&step| !matches!(code.body[step], Expr::Let { .. } | Expr::Lambda(_)));
    steps
}
