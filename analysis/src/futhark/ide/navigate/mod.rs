//! Futhark's symbols and their uses.

mod declarations;
mod instances;
mod labels;
mod marks;
mod occurrences;
mod spelling;
mod test_code;
mod types;

use std::path::Path;

use rowan::Language as _;
use syntax::futhark::SyntaxKind;
use syntax::futhark::ast::{self, AstNode};
use syntax::{TextRange, TextSize};

use super::{Futhark, cursor};
use crate::futhark::hir::{self, DefId, Item, Target};
use crate::futhark::names::{self, ImportError, Reporter};
use crate::futhark::{flow, modules};
use crate::navigate::embedded::{Host, Snippet};
use crate::navigate::{Import, Layout, Navigation, Occurrence, OutlineItem, Symbol, Wanted};
use crate::{Db, Diagnostic, File, Span};

impl Navigation for Futhark {
    fn occurrences(&self, db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence> {
        occurrences::wanted(db, file, wanted)
    }

    fn outline_items(&self, db: &dyn Db, file: File) -> Vec<OutlineItem> {
        declarations::of_file(db, file)
    }

    fn spelling(&self, db: &dyn Db, renamed: &[Occurrence], name: &str) -> Result<String, String> {
        spelling::checked(db, renamed, name)
    }

    fn layout(&self, kind: rowan::SyntaxKind) -> Layout {
        use SyntaxKind::*;
        match syntax::futhark::Futhark::kind_from_raw(kind) {
            Whitespace => Layout::Space,
            Comment | DocComment => Layout::Comment,
            ValueDecl | TypeDecl | ModuleDecl | ModuleTypeDecl | OpenDecl | ValueSpec
            | TypeSpec | ModuleSpec | StructModule | SpecsSig | RecordType | TupleType
            | RecordPat | TuplePat | ParenExpr | TupleExpr | ArrayExpr | RecordExpr | OpenExpr
            | LetValue | LetFunction | LetUpdate | LambdaExpr | LoopExpr | MatchExpr | Case
            | IfExpr => Layout::Block,
            _ => Layout::Other,
        }
    }

    fn hosts(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Host> {
        test_code::hosts(db, file, offset)
    }

    fn test_code(&self, db: &dyn Db, file: File) -> Vec<Snippet> {
        test_code::snippets(db, file)
    }

    fn affixes(&self, db: &dyn Db, renamed: &Occurrence, _: &str) -> (String, String) {
        spelling::affixes(db, renamed)
    }

    fn ties(&self, db: &dyn Db, file: File, name: &str) -> Vec<(Symbol, Symbol)> {
        let pairs = sites(db, file).iter().flat_map(|&site| modules::implementations(db, site));
        let symbol = |def| occurrences::symbol(db, def);
        let named = pairs.filter(|(spec, _)| spec.name(db) == name);
        named.map(|&(spec, member)| (symbol(spec), symbol(member))).collect()
    }

    fn naming_errors(&self, db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Diagnostic> {
        let mut reporter = Reporter::new(db, file);
        let mut errors = reporter.duplicates(&hir::item_tree(db, file).top_level);
        errors.extend(
            occurrences::holders(db, file, wanted).into_iter().flat_map(|def| reporter.item(def)),
        );
        errors
    }

    fn type_definitions(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Span> {
        cursor::at(db, file, offset).map(|it| types::definitions(db, &it)).unwrap_or_default()
    }

    fn implementations(
        &self,
        db: &dyn Db,
        files: &[File],
        file: File,
        offset: TextSize,
    ) -> Vec<Span> {
        match cursor::at(db, file, offset).map(|it| it.subject) {
            Some(cursor::Subject::Global(global)) => instances::of(db, files, global),
            _ => Vec::new(),
        }
    }

    fn consumed(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<TextRange> {
        let mut ranges = Vec::new();
        for def in cursor::items_in(db, file, range).into_iter().filter(|def| def.has_body(db)) {
            let consumed = flow::consumed(db, def);
            if consumed.is_empty() {
                continue;
            }
            let spans = hir::spans(db, def);
            let is_consumed =
                |target| matches!(target, Target::Local(it) if consumed.contains(&it));
            ranges.extend(consumed.iter().map(|&binding| spans.binding(binding).range));
            ranges
                .extend(spans.references().filter(|it| is_consumed(it.target)).map(|it| it.range));
        }
        ranges
    }

    fn written_imports(&self, db: &dyn Db, file: File) -> Vec<Import> {
        let items = hir::item_tree(db, file).items.iter();
        let mut imports: Vec<_> = items.filter_map(|(&def, item)| import(db, def, item)).collect();
        imports.sort_by_key(|import| import.whole.start());
        imports
    }

    fn import_path(&self, path: &Path) -> Option<String> {
        let path = path.to_str()?.strip_suffix(".fut")?.replace(std::path::MAIN_SEPARATOR, "/");
        Some(path.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

/// The places where a module must have a module type.
#[salsa::tracked(returns(deref))]
fn sites(db: &dyn Db, file: File) -> Vec<DefId> {
    let items = hir::item_tree(db, file).items.iter();
    let sites =
        items.filter(|(_, item)| matches!(***item, Item::Ascribe { .. } | Item::Apply { .. }));
    sites.map(|(&def, _)| def).collect()
}

fn import(db: &dyn Db, def: DefId, item: &Item) -> Option<Import> {
    let Item::Import(path) = item else { return None };
    let (Ok(target) | Err(ImportError::Unreadable(target) | ImportError::Cycle(target))) =
        names::import(db, def.file(db), path);
    let node = ast::ImportModule::cast(hir::syntax_node(db, def)?)?;
    let token = node.path_token()?;
    let inside = token.text().strip_prefix('"')?.strip_suffix('"')?;
    let path = TextRange::at(token.text_range().start() + TextSize::of('"'), TextSize::of(inside));
    Some(Import { whole: node.syntax().text_range(), path, target })
}
