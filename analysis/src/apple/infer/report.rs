//! Puts a failed unification into words, with the origin of both sides and a likely way out.

use syntax::apple::Builtin;

use super::{Inferrer, MAX_RANK, MAX_TYPE_DEPTH, MAX_TYPE_SIZE};
use crate::apple::hir::{BindingId, Expr, ExprId, Mode};
use crate::apple::ty::{Axes, Class, Length, Mismatch, Printer, Sort, Ty};
use crate::{Diagnostic, Edit, Span};

/// What asked for the expected type.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Of this function.
    Argument(ExprId),
    Annotation(Span),
    Condition,
    /// After this first branch.
    Branch(ExprId),
    /// After this first item.
    Item(ExprId),
    Input(BindingId),
}

impl Inferrer<'_> {
    pub(super) fn mismatch(
        &mut self,
        mismatch: &Mismatch,
        expected: &Ty,
        at: ExprId,
        demand: Demand,
    ) {
        let (span, found, who) = (self.hir.span(at), self.types.of_expr(at), self.demander(demand));
        let mut printer = Printer::new(&self.types.table);
        let [wanted, given] = [expected, &found].map(|ty| self.phrase(&mut printer, ty));
        let error = |code, message: String| Diagnostic::error(code, span, message);
        let plainly =
            || error("type-mismatch", format!("{who} needs {wanted}, but this is {given}"));
        let mut diagnostic = match mismatch {
            Mismatch::Type if is_int_and_float(&self.types.table.resolve(expected), &found) => {
                plainly().with_hint(
                    "numbers aren't converted for you: `ℝ` makes a float, and `⌊` an integer",
                )
            }
            Mismatch::Type => plainly(),
            // It is the argument that has the class, and the parameter that isn't in it.
            Mismatch::Class(..) if matches!(found, Ty::Var(_)) => plainly(),
            Mismatch::Class(class, ty) => {
                let (members, ty) = (members(*class), printer.ty(ty));
                error("class-mismatch", format!("{who} needs {members}, but gets `{ty}`"))
            }
            Mismatch::Field(number, ty) => error(
                "missing-field",
                format!("{} has no field {number}", self.phrase(&mut printer, ty)),
            ),
            Mismatch::Infinite => {
                error("infinite-type", "this would need a type that contains itself".into())
            }
            Mismatch::Rank(a, b) => {
                let message = format!("{who} needs {}, but gets {}", rank(a), rank(b));
                let origins =
                    [a, b].map(|shape| shape.iter().find_map(|axes| axes.length()?.origin));
                with_origins(error("rank-mismatch", message), origins, [rank(a), rank(b)])
            }
            Mismatch::Length(a, b) => self.length_mismatch(&mut printer, [a, b], &who, span),
        };
        diagnostic = self.with_way_out(diagnostic, mismatch, demand);
        if diagnostic.related.is_empty() {
            diagnostic = self.with_demand(diagnostic, demand);
        }
        self.diagnostics.push(diagnostic.with_label(format!("expected {wanted}, found {given}")));
    }

    fn length_mismatch(
        &self,
        printer: &mut Printer<'_>,
        lengths: [&Length; 2],
        who: &str,
        span: Span,
    ) -> Diagnostic {
        let [a, b] = lengths.map(|length| printer.length(length));
        let wanted = match self.least(lengths[0]) {
            Some(least) => format!("a length of at least {least}"),
            None => format!("a length of {a}"),
        };
        let diagnostic = match lengths.iter().any(|length| self.is_existential(length)) {
            true => Diagnostic::error(
                "unknown-length",
                span,
                format!("{who} needs {wanted}, but gets {b}"),
            )
            .with_hint(
                "a length with `#` is known only at run time, so it matches nothing but itself",
            ),
            false => Diagnostic::error(
                "size-mismatch",
                span,
                format!("{who} needs {wanted}, but gets {b}"),
            ),
        };
        with_origins(
            diagnostic,
            lengths.map(|length| length.origin),
            [a, b].map(|text| format!("length {text}")),
        )
    }

    /// `k`, for a length `i + k`.
    fn least(&self, length: &Length) -> Option<u64> {
        let (_, constant) = length.terms().find(|(product, _)| product.is_empty())?;
        let (var, factor) = length.beyond(&Length::constant(constant)).as_multiple()?;
        (factor == 1 && self.types.table[var].sort == Sort::Length).then_some(constant)
    }

    fn is_existential(&self, length: &Length) -> bool {
        length.vars().any(|var| self.types.table[var].sort == Sort::Existential)
    }

    fn with_way_out(
        &self,
        diagnostic: Diagnostic,
        mismatch: &Mismatch,
        demand: Demand,
    ) -> Diagnostic {
        let Demand::Argument(function) = demand else { return diagnostic };
        let replace = |diagnostic: Diagnostic, with: Builtin| {
            let edit = Edit { range: self.hir.span(function).range, text: with.glyph().into() };
            diagnostic.with_fix(format!("Check at run time, with `{}`", with.glyph()), vec![edit])
        };
        let is_unknown =
            matches!(mismatch, Mismatch::Length(_, found) if self.is_existential(found));
        match (mismatch, self.hir.builtin(function)) {
            (_, Some(Builtin::First)) if is_unknown => replace(diagnostic, Builtin::TryFirst),
            (_, Some(Builtin::Last)) if is_unknown => replace(diagnostic, Builtin::TryLast),
            (_, Some(Builtin::Tail)) if is_unknown => replace(diagnostic, Builtin::TryTail),
            (_, Some(Builtin::Init)) if is_unknown => replace(diagnostic, Builtin::TryInit),
            (_, Some(Builtin::Fold)) if is_unknown => diagnostic.with_hint("a seed allows an empty array: `f/ₒ z v`"),
            (_, Some(Builtin::Scan)) if is_unknown => diagnostic.with_hint("a seed allows an empty array: `f Λₒ z v`"),
            (Mismatch::Rank(expected, _), _) if expected.is_empty() => {
                diagnostic.with_hint("nothing is broadcast: map with `f'v`, or zip with `` f`u v ``")
            }
            (Mismatch::Rank(expected, found), Some(Builtin::Map | Builtin::Zip)) if expected.len() < found.len() => {
                diagnostic.with_hint("to reach each element, use `` f`{0} m ``; to take rows, annotate `f`'s parameter")
            }
            _ if self.is_monomorphic_function(function) => {
                diagnostic.with_hint("all uses of a `←` or `⟜` binding share one type; those of a `⇐` binding needn't")
            }
            _ => diagnostic,
        }
    }

    fn is_monomorphic_function(&self, function: ExprId) -> bool {
        let Expr::Local(binding) = *self.hir.expr(function) else { return false };
        matches!(self.hir.bindings[binding].definition, Some((Mode::Lazy | Mode::Strict, _)))
    }

    fn with_demand(&self, diagnostic: Diagnostic, demand: Demand) -> Diagnostic {
        match demand {
            Demand::Annotation(span) => diagnostic.with_related(span, "the annotation"),
            Demand::Branch(first) => {
                diagnostic.with_related(self.hir.span(first), "the first branch")
            }
            Demand::Item(first) => diagnostic.with_related(self.hir.span(first), "the first item"),
            Demand::Argument(_) | Demand::Condition | Demand::Input(_) => diagnostic,
        }
    }

    fn demander(&self, demand: Demand) -> String {
        match demand {
            Demand::Argument(function) => self.quoted(function).unwrap_or("the function".into()),
            Demand::Annotation(_) => "the annotation".into(),
            Demand::Condition => "a condition".into(),
            Demand::Branch(_) => "the conditional".into(),
            Demand::Item(_) => "the array".into(),
            Demand::Input(param) => format!("`{}`", self.hir.bindings[param].name),
        }
    }

    /// A name or builtin as the user wrote it.
    fn quoted(&self, expr: ExprId) -> Option<String> {
        let Span { file, range } = self.hir.span(expr);
        let text = &file.text(self.db)[range];
        let is_short =
            matches!(self.hir.expr(expr), Expr::Local(_) | Expr::Primitive(_)) && !text.is_empty();
        is_short
            .then(|| if text.contains('`') { format!("`` {text} ``") } else { format!("`{text}`") })
    }

    /// A type in a sentence. A variable means little to a reader, so its class stands in.
    fn phrase(&self, printer: &mut Printer<'_>, ty: &Ty) -> String {
        let table = &self.types.table;
        match table.resolve(ty) {
            Ty::Var(var) if table[var].classes.contains(&Class::Num) => "a number".into(),
            _ => format!("`{}`", printer.ty(ty)),
        }
    }

    pub(super) fn not_a_function(
        &mut self,
        function: ExprId,
        taken: &[ExprId],
        ty: &Ty,
        extra: ExprId,
    ) {
        let who = self.quoted(function).unwrap_or("this".into());
        let ty = self.phrase(&mut Printer::new(&self.types.table), ty);
        let message = match taken.len() {
            0 => format!("{who} is {ty}, not a function, but is given an argument"),
            _ => format!("{who} is given too many arguments: it already has its result, {ty}"),
        };
        let error = Diagnostic::error("not-a-function", self.hir.span(function), message);
        self.diagnostics
            .push(error.with_related(self.hir.span(extra), "this argument has nothing to take it"));
    }

    pub(super) fn existential_parameter(&mut self, origin: Span, program: &Ty) {
        let ty = Printer::new(&self.types.table).qualified(program);
        let message = "a parameter of the program must have this length, which no caller can know";
        self.diagnostics.push(
            Diagnostic::error("unknown-length", origin, message)
                .with_hint(format!("the program's type is `{ty}`")),
        );
    }

    pub(super) fn too_large(&mut self, expr: ExprId) {
        let limits = format!("{MAX_RANK} axes, {MAX_TYPE_DEPTH} levels or {MAX_TYPE_SIZE} parts");
        let message = format!("this has a type of more than {limits}");
        self.diagnostics.push(Diagnostic::error("type-limit", self.hir.span(expr), message));
    }
}

fn with_origins(
    diagnostic: Diagnostic,
    origins: [Option<Span>; 2],
    facts: [String; 2],
) -> Diagnostic {
    let known = origins.into_iter().zip(facts).filter_map(|(origin, fact)| Some((origin?, fact)));
    known.fold(diagnostic, |diagnostic, (origin, fact)| {
        diagnostic.with_related(origin, format!("{fact} comes from here"))
    })
}

fn rank(shape: &[Axes]) -> String {
    match shape.iter().filter_map(Axes::length).count() {
        _ if shape.is_empty() => "a scalar".into(),
        _ if matches!(shape, [Axes::Product(_)]) => "rank 1 at most".into(),
        known if known == shape.len() => format!("rank {known}"),
        known => format!("rank {known} or more"),
    }
}

fn members(class: Class) -> &'static str {
    match class {
        Class::Num | Class::Ord => "a number",
        Class::Eq => "something that can be compared",
        Class::Bits => "an integer or a boolean",
        Class::Element => "an element",
    }
}

fn is_int_and_float(a: &Ty, b: &Ty) -> bool {
    matches!((a, b), (Ty::Int | Ty::Count(_), Ty::Float) | (Ty::Float, Ty::Int | Ty::Count(_)))
}
