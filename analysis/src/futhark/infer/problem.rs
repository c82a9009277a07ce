//! A message without positions, so that moving text doesn't make a definition be checked again.

use super::repair::{Repair, Trial};
use crate::futhark::hir::{self, BindingId, DefId, ExprId, PatId, TypeExprId};
use crate::{Db, Diagnostic, Severity, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Problem {
    severity: Severity,
    pub(super) code: &'static str,
    pub(super) place: Place,
    message: String,
    label: Option<String>,
    related: Vec<(Place, String)>,
    hints: Vec<String>,
    pub(super) repairs: Vec<Repair>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Expr(ExprId),
    Pat(PatId),
    Type(TypeExprId),
    Binding(BindingId),
    /// The name of the definition.
    Name,
}

impl Problem {
    fn new(severity: Severity, code: &'static str, place: Place, message: String) -> Self {
        Self {
            severity,
            code,
            place,
            message,
            label: None,
            related: Vec::new(),
            hints: Vec::new(),
            repairs: Vec::new(),
        }
    }

    pub(super) fn error(code: &'static str, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, place, message.into())
    }

    pub(super) fn warning(code: &'static str, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, place, message.into())
    }

    pub(super) fn note(code: &'static str, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, place, message.into())
    }

    pub(super) fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Each place gets one label, the first.
    pub(super) fn related(mut self, place: Place, message: impl Into<String>) -> Self {
        if place != self.place && self.related.iter().all(|(other, _)| *other != place) {
            self.related.push((place, message.into()));
        }
        self
    }

    pub(super) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(super) fn repair(mut self, repair: Option<Repair>) -> Self {
        self.repairs.extend(repair);
        self
    }

    /// With this message, if there is one, in place of its own and the places that explain that.
    pub(super) fn reworded(self, message: Option<&str>) -> Self {
        match message {
            Some(message) => Self { message: message.into(), related: Vec::new(), ..self },
            None => self,
        }
    }

    pub(super) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(super) fn render(
        &self,
        db: &dyn Db,
        def: DefId,
        mut helps: impl FnMut(&Trial) -> bool,
    ) -> Diagnostic {
        let mut diagnostic =
            Diagnostic::new(self.severity, self.code, self.place.span(db, def), &self.message);
        diagnostic.label.clone_from(&self.label);
        diagnostic.hints.clone_from(&self.hints);
        for (place, message) in &self.related {
            diagnostic = diagnostic.with_related(place.span(db, def), message);
        }
        // A fix that has been tried and works makes the guesses beside it pointless.
        let (guesses, others): (Vec<_>, Vec<_>) = self.repairs.iter().partition(|it| it.is_guess());
        let mut passing = |mut repairs: Vec<_>| {
            repairs.retain(|repair: &&Repair| repair.trial.as_ref().is_none_or(&mut helps));
            repairs
        };
        let proven = passing(others);
        for repair in if proven.is_empty() { passing(guesses) } else { proven } {
            if let Some(edits) = repair.change.edits(db, def) {
                diagnostic = diagnostic.with_fix(&repair.title, edits);
            }
        }
        diagnostic
    }
}

impl Place {
    pub(super) fn span(self, db: &dyn Db, def: DefId) -> Span {
        let spans = hir::spans(db, def);
        match self {
            Self::Expr(expr) => spans.expr(expr),
            Self::Pat(pat) => spans.pat(pat),
            Self::Type(ty) => spans.ty(ty),
            Self::Binding(binding) => spans.binding(binding),
            Self::Name => spans.name(),
        }
    }
}
