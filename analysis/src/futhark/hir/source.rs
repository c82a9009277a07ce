//! The way back from the HIR to the text. Whoever reads it runs again after every edit, so it's for
//! rendering messages and answering the editor.

use la_arena::ArenaMap;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};
use syntax::{GreenNode, SyntaxError, TextRange, TextSize};

use super::{BindingId, Bone, DefId, ExprId, Parent, PatId, TypeExprId, bones, build, outline};
use crate::futhark::modules::Global;
use crate::futhark::names::PathError;
use crate::{Db, Span};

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
    /// The mention of a data file, in a program.
    Data,
}

/// The places of one body's parts.
#[derive(Clone, Copy)]
pub struct Spans<'db> {
    db: &'db dyn Db,
    def: DefId,
    source: &'db BodySource,
    is_detached: bool,
}

/// A query comes to depend on where the definition stands only once it asks for a span.
pub fn spans(db: &dyn Db, def: DefId) -> Spans<'_> {
    Spans { db, def, source: &build::build(db, def).1, is_detached: false }
}

/// The item's tree and places as if it were alone in its file. Whoever reads only these isn't run
/// again when the item moves.
pub fn detached(db: &dyn Db, def: DefId) -> (SyntaxNode, Spans<'_>) {
    (SyntaxNode::new_root(green(db, def).clone()), Spans { is_detached: true, ..spans(db, def) })
}

/// The item's own tree, which stays the same while the text around it changes.
pub fn green(db: &dyn Db, def: DefId) -> &GreenNode {
    &source(db, def).green
}

#[salsa::tracked]
pub fn origin(db: &dyn Db, def: DefId) -> Origin {
    let (Bone { green, range }, namer) = locate(db, def);
    let name = namer.and_then(|Bone { green, range }| {
        let name = SyntaxNode::new_root(green).children().find_map(ast::Name::cast)?;
        Some(name.token().text_range() + range.start())
    });
    Origin { green, range, name: name.unwrap_or(range) }
}

/// A definition's own text, which stays the same while the text around it changes.
#[derive(PartialEq, Eq)]
pub(super) struct Source {
    pub green: GreenNode,
    /// Its syntax errors, from its start.
    pub errors: Vec<TextRange>,
}

#[salsa::tracked]
pub(super) fn source(db: &dyn Db, def: DefId) -> Source {
    let (Bone { green, range }, _) = locate(db, def);
    let errors = match def.parent(db) {
        Parent::Expression { .. } => Vec::new(),
        parent => errors_within(&parent.file(db).parse(db).errors, range).collect(),
    };
    Source { green, errors }
}

/// The errors of grammar in a range, counted from its start.
pub fn errors_within(errors: &[SyntaxError], range: TextRange) -> impl Iterator<Item = TextRange> {
    let later = &errors[errors.partition_point(|error| error.range.start() < range.start())..];
    let inside = later.iter().take_while(move |error| range.contains_range(error.range));
    inside
        .filter(|it| [SyntaxError::SYNTAX, SyntaxError::TOO_DEEP].contains(&it.code))
        .map(move |it| it.range - range.start())
}

/// An item's node, and the one that has its name.
fn locate(db: &dyn Db, def: DefId) -> (Bone, Option<Bone>) {
    let alone =
        |green: GreenNode| (Bone { range: TextRange::up_to(green.text_len()), green }, None);
    let file = match def.parent(db) {
        Parent::Expression { file, .. } => {
            return alone(syntax::futhark::parse_expression(file.text(db)).green);
        }
        parent => parent.file(db),
    };
    // A key outlives its definition, and a stale query may still ask about it.
    let Some(place) = outline::outline(db, file).places.get(&def) else {
        return alone(syntax::futhark::parse("").green);
    };
    let bones = bones(db, file);
    (bones[place.node].clone(), place.namer.map(|namer| bones[namer].clone()))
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
        self.place(TextRange::up_to(green(self.db, self.def).text_len()))
    }

    pub fn name(self) -> Span {
        if self.is_detached { self.whole() } else { self.def.name_span(self.db) }
    }

    pub fn expr(self, id: ExprId) -> Span {
        self.place(self.source.exprs[id])
    }

    /// With any parentheses around it.
    pub fn outer(self, id: ExprId) -> TextRange {
        let wrappers = self.source.wrappers.iter().filter(|(_, inner)| *inner == id);
        wrappers.fold(self.source.exprs[id], |range, it| range.cover(it.0)) + self.start()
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
        let start = self.start();
        bare.chain(self.source.wrappers.iter().copied()).map(move |(range, id)| (range + start, id))
    }

    pub fn references(self) -> impl Iterator<Item = Reference> + use<'db> {
        let start = self.start();
        self.source.references.iter().map(move |it| Reference { range: it.range + start, ..*it })
    }

    /// The local names in scope at an offset, outermost first.
    pub fn bindings_at(self, offset: TextSize) -> impl Iterator<Item = BindingId> + use<'db> {
        let (scopes, start) = (self.source.scopes.iter(), self.start());
        scopes
            .filter(move |(_, range)| (**range + start).contains_inclusive(offset))
            .map(|(id, _)| id)
    }

    pub fn faults(self) -> impl Iterator<Item = (Span, &'db Fault)> {
        self.source.faults.iter().map(move |(range, fault)| (self.place(*range), fault))
    }

    /// The span of a range that counts from the start of the definition.
    pub fn place(self, range: TextRange) -> Span {
        Span { file: self.def.file(self.db), range: range + self.start() }
    }

    fn start(self) -> TextSize {
        if self.is_detached { 0.into() } else { origin(self.db, self.def).range.start() }
    }
}
