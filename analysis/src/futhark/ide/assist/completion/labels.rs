//! Fields and constructors. No declaration owns one, so they come from the types at hand.

use itertools::Itertools;
use syntax::futhark::SyntaxKind;
use syntax::futhark::ast::{self, AstNode};

use super::Completer;
use crate::assist::{Candidate, CompletionKind, Details, Fit};
use crate::futhark::hir::Namespace;
use crate::futhark::ty::{Ty, Var, VarId};
use crate::futhark::{modules, names};

/// How many of the nearest abbreviations are searched for labels.
const MAX_SEARCHED: usize = 200;

impl<'db> Completer<'db> {
    /// A lambda is written before the array that decides its parameter, so a record of unknown type
    /// is offered the fields of every record at hand.
    pub(super) fn fields_of(&self, record: &Ty) -> Vec<Candidate<'db>> {
        let is_unknown = record.any(&mut |part| {
            matches!(part, Ty::Error | Ty::Param(Var { id: VarId::Fresh(_), .. }, _))
        });
        let others = if is_unknown { self.types_at_hand() } else { Vec::new() };
        let all = others.into_iter().chain([record]).flat_map(|ty| self.fields(ty, &[]));
        all.unique_by(|candidate| candidate.label.clone()).collect()
    }

    fn fields(&self, record: &Ty, left_out: &[String]) -> Vec<Candidate<'db>> {
        let Ty::Record(fields) = record else { return Vec::new() };
        let wanted = fields.iter().filter(|(name, _)| !left_out.iter().any(|it| it == name));
        let candidates = wanted.map(|(name, ty)| {
            let details =
                Details { kind: CompletionKind::Field, ..self.value(&[], ty, self.display(ty)) };
            Candidate::new(name.clone(), move |_| details.clone())
        });
        candidates.collect()
    }

    /// After `with`, or where a record's next field is named.
    pub(super) fn fields_to_write(&self) -> Vec<Candidate<'db>> {
        let found = || {
            let (checked, node) = (self.checked.as_ref()?, self.previous.parent()?);
            if self.previous.kind() == SyntaxKind::WithKw {
                let target = ast::UpdateExpr::cast(node.parent()?)?.base()?;
                return Some(self.fields_of(checked.type_of(target.syntax())?));
            }
            let record = ast::RecordExpr::cast(node)
                .filter(|_| self.previous.kind() != SyntaxKind::RBrace)?;
            let written = record.fields().filter(|field| {
                !field.is_shorthand()
                    || field.syntax().text_range().end() <= self.previous.text_range().start()
            });
            let written = written.filter_map(|it| Some(it.name()?.token().text().to_owned()));
            Some(self.fields(&checked.expected_of(record.syntax())?, &written.collect_vec()))
        };
        found().unwrap_or_default()
    }

    pub(super) fn expected_constructors(&self) -> Vec<Candidate<'db>> {
        self.expected.iter().flat_map(|ty| self.constructors_of(ty, Fit::Exact)).collect()
    }

    /// Those of the expected type or, where none is known, of the sums in scope.
    pub(super) fn constructors(&self) -> Vec<Candidate<'db>> {
        if matches!(self.expected, Some(Ty::Sum(_))) {
            return self.expected_constructors();
        }
        let all =
            self.types_at_hand().into_iter().flat_map(|ty| self.constructors_of(ty, Fit::Unknown));
        all.unique_by(|candidate| candidate.label.clone()).collect()
    }

    /// Those of the local names or their elements, then those that are declared, nearest first.
    fn types_at_hand(&self) -> Vec<&'db Ty> {
        let locals = self.checked.iter().flat_map(|checked| {
            self.locals().into_iter().map(|(_, id)| checked.inference.binding(id).shape().1)
        });
        let visible = names::visible(self.db, self.def).into_iter().rev();
        let types = visible.filter(|((namespace, _), _)| *namespace == Namespace::Type);
        let types = types
            .take(MAX_SEARCHED)
            .map(|(_, it)| &modules::type_definition(self.db, it).scheme.ty);
        locals.filter(|ty| !ty.has_error()).chain(types).collect()
    }

    fn constructors_of(&self, sum: &Ty, fit: Fit) -> Vec<Candidate<'db>> {
        let Ty::Sum(constructors) = sum else { return Vec::new() };
        let candidates = constructors.iter().map(|(name, payload)| {
            let ty = payload
                .iter()
                .rfold(sum.clone(), |result, part| Ty::function(part.clone(), result));
            let details = Details {
                kind: CompletionKind::Constructor,
                ty: self.display(&ty),
                fit,
                ..Details::default()
            };
            Candidate::new(format!("#{name}"), move |_| details.clone())
        });
        candidates.collect()
    }

    fn display(&self, ty: &Ty) -> String {
        self.checked.as_ref().map_or_else(|| ty.display(self.db), |it| it.names.display(ty))
    }
}
