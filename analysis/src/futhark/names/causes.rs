//! Unknown names that have a cause other than a misspelling.

use itertools::Itertools;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode, sign_name};
use syntax::{TextRange, TextSize};

use super::{PathError, find};
use crate::futhark::hir::{self, DefId, Fault, Namespace, Operator};
use crate::{Db, Diagnostic, Edit, Span};

/// In `t*-2`, the operator is `*-`.
pub fn joined_sign(db: &dyn Db, def: DefId, span: Span) -> Option<Diagnostic> {
    let name = &span.file.text(db)[span.range];
    let (operator, sign) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let sign = sign_name(sign)?;
    let is_known = Operator::from_name(operator).is_some()
        || find(db, def, Namespace::Term, &operator.into()).found().is_some();
    let message = format!("the {sign} has joined `{operator}`, and there is no operator `{name}`");
    let space = Edit::insertion(span.range.start() + TextSize::of(operator), " ");
    is_known.then(|| {
        Diagnostic::error("unknown-name", span, message)
            .with_fix(format!("Put a space before the {sign}"), vec![space])
    })
}

/// How Futhark writes an operator of another language.
pub fn own_spelling(operator: &str) -> Option<&'static str> {
    match operator {
        "/=" | "<>" | "!==" => Some("!="),
        "=>" => Some(">="),
        "=<" => Some("<="),
        "===" => Some("=="),
        _ => None,
    }
}

/// A size or a type parameter that a heading uses and doesn't declare.
pub struct Undeclared {
    /// The function, spec or type whose heading it is.
    owner: SyntaxNode,
    /// Every such name of that heading, at its first use, and as it would be declared.
    all: Vec<(TextRange, String)>,
    range: TextRange,
    is_size: bool,
}

impl Undeclared {
    pub fn at(db: &dyn Db, def: DefId, span: Span) -> Option<Self> {
        let (root, text) = (hir::syntax_node(db, def)?, span.file.text(db));
        let uses = hir::spans(db, def).faults().map(|(it, _)| it.range);
        let earlier =
            uses.filter(|it| it.start() < span.range.start() && text[*it] == text[span.range]);
        let mut headings = earlier.chain([span.range]).filter_map(|it| heading_around(&root, it));
        let (owner, is_size) =
            headings.find(|(owner, _)| owner.text_range().contains_range(span.range))?;
        let unknown = hir::spans(db, def).faults().filter(|(it, fault)| {
            owner.text_range().contains_range(it.range)
                && matches!(fault, Fault::Path(PathError::Unknown { module: None, .. }))
        });
        let declared = unknown.filter_map(|(Span { range, .. }, _)| {
            let (_, is_size) = heading_around(&root, range).filter(|it| it.0 == owner)?;
            let name = &text[range];
            Some((range, if is_size { format!("[{name}]") } else { format!("'{name}") }))
        });
        let all = declared.unique_by(|(_, text)| text.clone()).collect();
        Some(Self { owner, all, range: span.range, is_size })
    }

    /// The first use of a name speaks for the rest.
    pub fn is_repeated(&self) -> bool {
        self.all.iter().all(|(range, _)| *range != self.range)
    }

    pub fn explain(&self, diagnostic: Diagnostic) -> Diagnostic {
        let is_head = |it: &SyntaxNode| {
            it.kind() == SyntaxKind::Name || ast::GenericParam::can_cast(it.kind())
        };
        let Some(head) = self
            .owner
            .children()
            .take_while(|it| !ast::Pat::can_cast(it.kind()))
            .filter(is_head)
            .last()
        else {
            return diagnostic;
        };
        let declared = self.all.iter().map(|(_, text)| text).join(" ");
        let what = if self.is_size { "a size" } else { "a type parameter" };
        let edit = Edit::insertion(head.text_range().end(), format!(" {declared}"));
        diagnostic
            .with_hint(format!("{what} is declared after the name of its definition: `{declared}`"))
            .with_fix(format!("Declare `{declared}`"), vec![edit])
    }
}

/// The definition whose heading has this name in a type, and whether the name stands as a size.
/// Of types, only a single letter is taken for a parameter.
fn heading_around(root: &SyntaxNode, name: TextRange) -> Option<(SyntaxNode, bool)> {
    use SyntaxKind::*;
    let element = root.text_range().contains_range(name).then(|| root.covering_element(name))?;
    let is_owner = |it: &SyntaxNode| {
        matches!(it.kind(), ValueDecl | LetFunction | ValueSpec | TypeDecl | TypeSpec)
    };
    let owner = element.ancestors().find(is_owner)?;
    let way = element.ancestors().take_while(|it| *it != owner).map(|it| it.kind()).collect_vec();
    let is_size = way.contains(&Size);
    let is_parameter = is_size || name.len() == TextSize::new(1) && way.contains(&NameType);
    (is_parameter && !ast::Expr::can_cast(*way.last()?)).then_some((owner, is_size))
}
