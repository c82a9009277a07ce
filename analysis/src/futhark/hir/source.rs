//! The way back from the HIR to the text. Whoever reads it runs again after every edit, so it's for
//! rendering messages and answering the editor.

use la_arena::ArenaMap;
use syntax::futhark::SyntaxNode;
use syntax::{GreenNode, TextRange, TextSize};

use super::{BindingId, DefId, ExprId, Parent, PatId, TypeExprId, build, outline};
use crate::futhark::modules::Global;
use crate::futhark::names::PathError;
use crate::{Db, File, Span};

/// Where an item stands in its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    green: GreenNode,
    pub range: TextRange,
    /// All of `range`, for an item without a name.
    pub name: TextRange,
}

/// Ranges are from the start of the definition.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct BodySource {
    pub exprs: ArenaMap<ExprId, TextRange>,
    pub pats: ArenaMap<PatId, TextRange>,
    pub types: ArenaMap<TypeExprId, TextRange>,
    pub bindings: ArenaMap<BindingId, TextRange>,
    pub scopes: ArenaMap<BindingId, TextRange>,
    /// Parentheses and local opens, with the expression that each holds.
    pub wrappers: Vec<(TextRange, ExprId)>,
    pub references: Vec<Reference>,
    pub faults: Vec<(TextRange, Fault)>,
}

/// One use of a name. Each part of a qualified name is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Local(BindingId),
    Global(Global),
}

/// A mistake in the names of one body. Its range is that of the name at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Path(PathError),
    ModuleAsValue,
    UnderscoreUse,
    /// `what` is a word such as "field". `first` is from the start of the definition.
    Duplicate {
        what: &'static str,
        first: TextRange,
    },
    /// A loop without an initial value has a pattern that can't be read as one.
    LoopPattern,
}

/// The places of one body's parts.
#[derive(Clone, Copy)]
pub struct Spans<'db> {
    file: File,
    origin: &'db Origin,
    source: &'db BodySource,
}

pub fn spans(db: &dyn Db, def: DefId) -> Spans<'_> {
    Spans { file: def.file(db), origin: origin(db, def), source: &build::build(db, def).1 }
}

/// The item's tree and places as if it were alone in its file. Whoever reads only these isn't run
/// again when the item moves.
pub fn detached(db: &dyn Db, def: DefId) -> (SyntaxNode, Spans<'_>) {
    let (origin, source) = (detached_origin(db, def), &build::build(db, def).1);
    (SyntaxNode::new_root(origin.green.clone()), Spans { file: def.file(db), origin, source })
}

#[salsa::tracked]
fn detached_origin(db: &dyn Db, def: DefId) -> Origin {
    Origin::new(&SyntaxNode::new_root(green(db, def).clone()), None)
}

#[salsa::tracked]
pub fn origin(db: &dyn Db, def: DefId) -> Origin {
    if let Parent::Expression { file, .. } = def.parent(db) {
        let root = SyntaxNode::new_root(syntax::futhark::parse_expression(file.text(db)).green);
        return Origin::new(&root, None);
    }
    let file = def.file(db);
    let found = outline::outline(db, file).origins.get(&def).cloned();
    // A key outlives its definition, and a stale query may still ask about it.
    found.unwrap_or_else(|| {
        Origin::new(&SyntaxNode::new_root(syntax::futhark::parse("").green), None)
    })
}

/// The item's own tree, which stays the same while the text around it changes.
#[salsa::tracked]
pub fn green(db: &dyn Db, def: DefId) -> GreenNode {
    origin(db, def).green.clone()
}

/// The item's node in the tree of its file.
pub fn syntax_node(db: &dyn Db, def: DefId) -> Option<SyntaxNode> {
    let origin = origin(db, def);
    let root = SyntaxNode::new_root(def.file(db).parse(db).green.clone());
    let covering = root
        .text_range()
        .contains_range(origin.range)
        .then(|| root.covering_element(origin.range))?;
    covering.ancestors().find(|node| node.green().kind() == origin.green.kind())
}

impl Origin {
    pub(super) fn new(node: &SyntaxNode, name: Option<TextRange>) -> Self {
        let range = node.text_range();
        Self { green: node.green().to_owned(), range, name: name.unwrap_or(range) }
    }
}

impl DefId {
    /// Where its name is written.
    pub fn name_span(self, db: &dyn Db) -> Span {
        Span { file: self.file(db), range: origin(db, self).name }
    }

    pub fn span(self, db: &dyn Db) -> Span {
        Span { file: self.file(db), range: origin(db, self).range }
    }
}

impl<'db> Spans<'db> {
    pub fn whole(self) -> Span {
        Span { file: self.file, range: self.origin.range }
    }

    pub fn name(self) -> Span {
        Span { file: self.file, range: self.origin.name }
    }

    pub fn expr(self, id: ExprId) -> Span {
        self.place(self.source.exprs[id])
    }

    pub fn pat(self, id: PatId) -> Span {
        self.place(self.source.pats[id])
    }

    pub fn ty(self, id: TypeExprId) -> Span {
        self.place(self.source.types[id])
    }

    pub fn binding(self, id: BindingId) -> Span {
        self.place(self.source.bindings[id])
    }

    /// Every expression, and each again with the parentheses around it.
    pub fn exprs(self) -> impl Iterator<Item = (TextRange, ExprId)> + use<'db> {
        let bare = self.source.exprs.iter().map(|(id, range)| (*range, id));
        bare.chain(self.source.wrappers.iter().copied())
            .map(move |(range, id)| (self.place(range).range, id))
    }

    pub fn references(self) -> impl Iterator<Item = Reference> + use<'db> {
        self.source
            .references
            .iter()
            .map(move |it| Reference { range: self.place(it.range).range, ..*it })
    }

    /// The local names in scope at an offset, outermost first.
    pub fn bindings_at(self, offset: TextSize) -> impl Iterator<Item = BindingId> + use<'db> {
        let scopes = self.source.scopes.iter();
        scopes
            .filter(move |(_, range)| self.place(**range).range.contains_inclusive(offset))
            .map(|(id, _)| id)
    }

    pub fn faults(self) -> impl Iterator<Item = (Span, &'db Fault)> {
        self.source.faults.iter().map(move |(range, fault)| (self.place(*range), fault))
    }

    /// The span of a range that counts from the start of the definition.
    pub fn place(self, range: TextRange) -> Span {
        Span { file: self.file, range: range + self.origin.range.start() }
    }
}
