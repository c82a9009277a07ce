//! Messages about names: unknown, misused or defined twice, and imports that lead nowhere.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode};
use syntax::{TextRange, TextSize};

use super::causes::{Undeclared, joined_sign, own_spelling};
use super::suggest::{defined_later, names_in, qualified_names};
use super::{
    ImportError, PathError, import, is_prelude, resolve, resolve_module, suggest, visible,
};
use crate::futhark::hir::{
    self, Block, DefId, DefKind, Fault, Item, Name, Namespace, Parent, Root,
};
use crate::futhark::modules::{self, Global};
use crate::futhark::older_prelude;
use crate::project::FutharkVersion;
use crate::{Db, Diagnostic, Edit, File, Span};

/// Each guess reads every name in scope, so only this many in a file get one.
const GUESSES: usize = 20;

/// Collects the messages of one file.
pub struct Reporter<'db> {
    db: &'db dyn Db,
    file: File,
    guesses_left: usize,
    importable: OnceCell<Vec<Name>>,
    unparsed: OnceCell<FxHashSet<Name>>,
}

impl<'db> Reporter<'db> {
    pub fn new(db: &'db dyn Db, file: File) -> Self {
        Self {
            db,
            file,
            guesses_left: GUESSES,
            importable: OnceCell::new(),
            unparsed: OnceCell::new(),
        }
    }

    /// Whether [`Reporter::item`] could have anything to say, whatever the rest of the file holds.
    pub fn objects_to(db: &'db dyn Db, def: DefId) -> bool {
        let unparsed = OnceCell::from(FxHashSet::default());
        !Self { guesses_left: 0, unparsed, ..Self::new(db, def.file(db)) }.item(def).is_empty()
    }

    pub fn item(&mut self, def: DefId) -> Vec<Diagnostic> {
        let db = self.db;
        let mut found = match hir::item(db, def) {
            Item::Block(block) => self.duplicates(block),
            Item::ModulePath(path) => match resolve_module(db, def, path) {
                Ok(module) if is_intrinsics(db, module) && !is_prelude(db, self.file) => {
                    let message = "`intrinsics` can't be used as a module, but only as in `intrinsics.acc_write`";
                    vec![Diagnostic::error("prelude-import", def.span(db), message)]
                }
                resolved => self.path(def, resolved).into_iter().collect(),
            },
            Item::ModuleTypePath(path) => {
                self.path(def, resolve(db, def, Namespace::ModuleType, path)).into_iter().collect()
            }
            Item::Import(path) => self.import(def, path).into_iter().collect(),
            _ => Vec::new(),
        };
        if def.has_body(db) {
            found.extend(self.nested_entry(def).into_iter().chain(self.reserved_operators(def)));
            found.extend(
                hir::spans(db, def)
                    .faults()
                    .filter_map(|(span, fault)| self.fault(def, span, fault)),
            );
        }
        found
    }

    /// A `local` definition may share its name, and anything may shadow what was opened.
    pub fn duplicates(&self, block: &Block) -> Vec<Diagnostic> {
        let db = self.db;
        let mut seen = FxHashMap::default();
        let repeats = block.members.iter().filter(|member| !member.is_local).filter_map(
            |&hir::Member { def, .. }| {
                let name = Some(def.name(db)).filter(|name| !name.is_empty())?;
                let first = *seen.entry((def.kind(db).namespace()?, name)).or_insert(def);
                (first != def).then(|| {
                    Diagnostic::error(
                        "duplicate-definition",
                        def.name_span(db),
                        format!("`{name}` is defined twice"),
                    )
                    .with_related(first.name_span(db), "first defined here")
                })
            },
        );
        repeats.collect()
    }

    fn nested_entry(&self, def: DefId) -> Option<Diagnostic> {
        let (db, name) = (self.db, def.name(self.db));
        let is_entry = matches!(hir::body(db, def).root, Root::Value { is_entry: true, .. });
        (is_entry && matches!(def.parent(db), Parent::Def(_))).then(|| {
            let message = format!("the entry point `{name}` can't be inside a module");
            Diagnostic::error("nested-entry", def.name_span(db), message)
                .with_hint("use `def` here, and call it from an `entry` at the top level")
        })
    }

    fn reserved_operators(&self, def: DefId) -> impl Iterator<Item = Diagnostic> {
        let db = self.db;
        let is_reserved = |name: &Name| name == "&&" || name == "||";
        let own = (def.kind(db) == DefKind::Value && is_reserved(def.name(db)))
            .then(|| def.name_span(db));
        let locals =
            hir::body(db, def).bindings.iter().filter(move |(_, it)| is_reserved(&it.name));
        own.into_iter().chain(locals.map(move |(id, _)| hir::spans(db, def).binding(id))).map(
            |span| {
                let message = format!("`{}` can't be redefined", self.text(span));
                Diagnostic::error("may-not-be-redefined", span, message)
                    .with_hint("it may skip its right operand, which no function can")
            },
        )
    }

    fn fault(&mut self, def: DefId, span: Span, fault: &Fault) -> Option<Diagnostic> {
        let name = self.text(span);
        Some(match fault {
            Fault::Path(error) => return self.path_error(def, span, *error),
            Fault::ModuleAsValue => Diagnostic::error(
                "module-as-value",
                span,
                format!("`{name}` is a module, not a value"),
            ),
            Fault::UnderscoreUse => {
                let message =
                    format!("`{name}` can't be used, for its underscore says that it isn't");
                Diagnostic::error("underscore-use", span, message)
                    .with_hint("remove the underscore from its name")
            }
            Fault::Duplicate { what, first } => Diagnostic::error(
                "duplicate-name",
                span,
                format!("the {what} `{name}` appears twice"),
            )
            .with_related(hir::spans(self.db, def).place(*first), "first here"),
            Fault::Data => crate::data::misplaced(span),
            Fault::LoopPattern => Diagnostic::error(
                "loop-pattern",
                span,
                "this part of the loop's pattern gives no initial value",
            )
            .with_hint("write the initial value after the pattern: `loop pattern = value`"),
        })
    }

    fn path(&mut self, def: DefId, resolved: Result<Global, PathError>) -> Option<Diagnostic> {
        let error = resolved.err()?;
        let (PathError::Unknown { segment, .. } | PathError::NotAModule { segment }) = error else {
            return None;
        };
        let range = *path_segments(self.db, def).get(segment)?;
        self.path_error(def, Span { file: self.file, range }, error)
    }

    fn path_error(&mut self, def: DefId, span: Span, error: PathError) -> Option<Diagnostic> {
        let name = self.text(span);
        match error {
            PathError::Silent => None,
            PathError::Unknown { .. } if self.may_be_unparsed(def, name) => None,
            PathError::NotAModule { .. } => Some(Diagnostic::error(
                "not-a-module",
                span,
                format!("`{name}` is a value, not a module"),
            )),
            PathError::Unknown { namespace, module: None, .. } => {
                self.unknown(def, span, namespace)
            }
            PathError::Unknown { namespace, module: Some(module), .. } => {
                Some(self.not_a_member(span, namespace, module))
            }
        }
    }

    fn unknown(&mut self, def: DefId, span: Span, namespace: Namespace) -> Option<Diagnostic> {
        let db = self.db;
        if self.guesses_left == 0 || !def.has_body(db) {
            return Some(self.misspelt(def, span, namespace));
        }
        match Undeclared::at(db, def, span) {
            Some(undeclared) if undeclared.is_repeated() => None,
            Some(undeclared) => Some(undeclared.explain(self.misspelt(def, span, namespace))),
            None => joined_sign(db, def, span)
                .or_else(|| {
                    older_prelude::removed(db, span).filter(|_| namespace == Namespace::Term)
                })
                .or_else(|| Some(self.misspelt(def, span, namespace))),
        }
    }

    fn misspelt(&mut self, def: DefId, span: Span, namespace: Namespace) -> Diagnostic {
        let (db, name) = (self.db, Name::from(self.text(span)));
        let mut diagnostic = Diagnostic::error(
            "unknown-name",
            span,
            format!("unknown {} `{name}`", noun(namespace)),
        );
        if !self.may_guess() {
            return diagnostic;
        }
        if let Some(operator) = own_spelling(&name) {
            return respell(diagnostic, [operator.into()]);
        }
        if let Some(later) = defined_later(db, def, namespace, &name) {
            let has_params = || matches!(&hir::body(db, def).root, Root::Value { function, .. } if !function.params.is_empty());
            let message = if later == def
                && def.has_body(db)
                && has_params()
                && namespace == Namespace::Term
                && def.version(db) == FutharkVersion::V0_25
            {
                "`skald.toml` selects Futhark 0.25, where a function can't call itself"
            } else if later == def {
                "a definition without parameters can't use itself"
            } else {
                "it's defined here, but only earlier definitions can be used"
            };
            return diagnostic.with_related(later.name_span(db), message);
        }
        let globals = visible(db, def);
        let mut candidates = names_in(&globals, namespace);
        if namespace == Namespace::Type {
            candidates.extend(hir::Prim::ALL.iter().map(|prim| prim.name().into()));
        }
        if def.has_body(db) {
            let locals = hir::spans(db, def)
                .bindings_at(span.range.start())
                .map(|id| &hir::body(db, def)[id]);
            candidates
                .extend(locals.filter(|it| it.namespace() == namespace).map(|it| it.name.clone()));
        }
        if let Some(path) = suggest::provider(db, self.file, self.importable(), namespace, &name) {
            let edit = Edit {
                range: TextRange::empty(self.first_item()),
                text: format!("import \"{path}\"\n"),
            };
            diagnostic = diagnostic
                .with_hint(format!("`{path}.fut` defines it"))
                .with_fix(format!("Import \"{path}\""), vec![edit]);
        }
        let qualified = qualified_names(db, &globals, namespace, &name, self.text(def.span(db)));
        respell(
            diagnostic,
            suggest::nearest(&name, &candidates).cloned().into_iter().chain(qualified),
        )
    }

    fn not_a_member(&mut self, span: Span, namespace: Namespace, module: Global) -> Diagnostic {
        let (db, name, owner) = (self.db, self.text(span), module.name(self.db));
        let value = modules::module_of(db, module);
        if value.abstraction(db).is_some() {
            let message =
                format!("`{owner}` is a parametric module, and has no members until it's applied");
            return Diagnostic::error("module-is-parametric", span, message)
                .with_hint(format!("apply it first: `module applied = {owner} argument`"));
        }
        let message = format!(
            "the module `{owner}` has no {} `{name}`",
            noun(namespace).replace("name", "member")
        );
        let diagnostic = Diagnostic::error("unknown-name", span, message);
        if is_intrinsics(db, module) {
            return diagnostic.with_hint(
                "of the reference's `intrinsics`, skald has only accumulators and flat indexing",
            );
        }
        if let Some(hidden) = modules::hidden_member(db, value, namespace, &name.into()) {
            return diagnostic.with_related(
                hidden.def(db).name_span(db),
                "it's defined here, but is `local` or left out of the module type",
            );
        }
        let candidates = if self.may_guess() {
            names_in(&modules::members(db, value), namespace)
        } else {
            Vec::new()
        };
        respell(diagnostic, suggest::nearest(name, &candidates).cloned())
    }

    fn import(&mut self, def: DefId, path: &str) -> Option<Diagnostic> {
        let db = self.db;
        let missing = match import(db, self.file, path) {
            Ok(file) => return self.needless_import(def, file),
            Err(ImportError::Unreadable(file)) if is_prelude(db, file) => {
                let message = "the prelude's unchecked operations can't be imported";
                return Some(Diagnostic::error("prelude-import", def.span(db), message));
            }
            Err(ImportError::Unreadable(file)) => file,
            Err(ImportError::Cycle(file)) => {
                let how = if file == self.file {
                    "is this file"
                } else {
                    "imports this file, directly or not"
                };
                return Some(Diagnostic::error(
                    "import-cycle",
                    def.span(db),
                    format!("`{path}.fut` {how}"),
                ));
            }
        };
        let diagnostic = Diagnostic::error(
            "import-not-found",
            def.span(db),
            format!("can't import `{path}.fut`"),
        )
        .with_label(missing.unreadable(db).clone().unwrap_or_default());
        let fetching = crate::project::how_to_fetch(db, missing.path(db));
        let diagnostic = fetching.into_iter().fold(diagnostic, Diagnostic::with_hint);
        let near = self.may_guess().then(|| suggest::nearest(path, self.importable())).flatten();
        Some(match path.strip_suffix(".fut").or(near.map(Name::as_str)) {
            Some(meant) => respell(diagnostic, [format!("import \"{meant}\"").into()]),
            None => diagnostic,
        })
    }

    /// The reference compiler allows the prelude's files only in module expressions.
    fn needless_import(&self, def: DefId, imported: File) -> Option<Diagnostic> {
        let db = self.db;
        if !is_prelude(db, imported) || is_prelude(db, self.file) {
            return None;
        }
        let range =
            ast::ImportDecl::cast(hir::syntax_node(db, def)?.parent()?)?.syntax().text_range();
        let diagnostic =
            Diagnostic::error("prelude-import", def.span(db), "the prelude is imported already");
        Some(diagnostic.with_fix("Remove the import", vec![Edit { range, text: String::new() }]))
    }

    fn may_guess(&mut self) -> bool {
        self.guesses_left.checked_sub(1).map(|left| self.guesses_left = left).is_some()
    }

    fn importable(&self) -> &[Name] {
        self.importable.get_or_init(|| suggest::importable_paths(self.db, self.file))
    }

    /// Whether the name is in text that the parser had to skip, which may well have bound it.
    fn may_be_unparsed(&self, def: DefId, name: &str) -> bool {
        if matches!(def.parent(self.db), Parent::Expression { .. }) {
            return false;
        }
        let skipped = self.unparsed.get_or_init(|| {
            let errors = &self.file.parse(self.db).errors;
            let near_error = |range: TextRange| {
                let next = errors.partition_point(|error| error.range.end() < range.start());
                errors.get(next).is_some_and(|error| error.range.start() <= range.end())
            };
            let closed = hir::bones(self.db, self.file).iter().filter(|bone| bone.is_closed());
            let roots = closed.filter_map(|bone| {
                let is_stray = bone.green.kind().0 == SyntaxKind::Error as u16;
                (is_stray || near_error(bone.range))
                    .then(|| SyntaxNode::new_root(bone.green.clone()))
            });
            let nodes = roots.flat_map(|root| root.descendants());
            let skipped = nodes.filter(|node| node.kind() == SyntaxKind::Error);
            let tokens = skipped.flat_map(|node| node.children_with_tokens());
            tokens.filter_map(|it| Some(it.into_token()?.text().into())).collect()
        });
        skipped.contains(name)
    }

    /// Where an import can go without parting a definition from its comment.
    fn first_item(&self) -> TextSize {
        let first = hir::item_tree(self.db, self.file).top_level.members.first();
        match first.filter(|member| member.def.kind(self.db) == DefKind::Open) {
            Some(member) => member.def.span(self.db).range.start(),
            None if self.file.text(self.db).starts_with('\u{feff}') => TextSize::of('\u{feff}'),
            None => 0.into(),
        }
    }

    fn text(&self, span: Span) -> &'db str {
        &self.file.text(self.db)[span.range]
    }
}

/// Where each name of a module path, a module type path or a refinement is written.
pub fn path_segments(db: &dyn Db, def: DefId) -> Vec<TextRange> {
    let name =
        hir::syntax_node(db, def).and_then(|node| node.children().find_map(ast::QualName::cast));
    name.iter().flat_map(ast::QualName::segments).map(|token| token.text_range()).collect()
}

fn is_intrinsics(db: &dyn Db, module: Global) -> bool {
    let def = module.def(db);
    def.name(db) == "intrinsics" && is_prelude(db, def.file(db))
}

fn noun(namespace: Namespace) -> &'static str {
    match namespace {
        Namespace::Term => "name",
        Namespace::Type => "type",
        Namespace::ModuleType => "module type",
    }
}

/// Offers each spelling in the place of what the diagnostic marks.
fn respell(mut diagnostic: Diagnostic, spellings: impl IntoIterator<Item = Name>) -> Diagnostic {
    let spellings: Vec<Name> = spellings.into_iter().collect();
    if !spellings.is_empty() {
        diagnostic =
            diagnostic.with_hint(format!("did you mean `{}`?", spellings.iter().join("` or `")));
    }
    for spelling in spellings {
        let edit = Edit { range: diagnostic.span.range, text: spelling.to_string() };
        diagnostic = diagnostic.with_fix(format!("Change to `{spelling}`"), vec![edit]);
    }
    diagnostic
}
