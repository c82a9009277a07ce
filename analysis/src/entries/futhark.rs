//! Futhark's entries, as declarations at the end of a file.

use itertools::Itertools;
use rowan::Language as _;
use syntax::Parse;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode, parse, parse_expression};

use super::words::words;
use super::{Dialect, Entry, EntryKind, LAST_RESULT, Transcript, whole};
use crate::futhark::hir::{self, DefKind, Namespace};
use crate::futhark::{definition_diagnostics, infer, modules, names};
use crate::navigate::embedded::HOST_NAME;
use crate::{Db, Diagnostic, File, Language, Span, TextRange};

const DECLARING: [&str; 7] = ["def", "entry", "type", "module", "open", "import", "local"];

pub(super) struct Futhark;

impl Dialect for Futhark {
    fn classify(&self, text: &str) -> Option<Entry> {
        let first = *words(Language::Futhark, text).first()?;
        let file = parse(text);
        let declarations = ast::SourceFile::from_green(file.green).decls().collect_vec();
        if first == "let"
            && let Some(bindings) = bindings(text)
        {
            let is_function = matches!(bindings[..], [ast::Binding::Function(_)]);
            let kind = if is_function { EntryKind::Definition } else { EntryKind::Binding };
            return Some(Entry { kind, names: bindings.iter().flat_map(bound).unique().collect() });
        }
        // A `let` that is neither an expression nor a binding gets the better message as a declaration.
        let is_broken_let = first == "let" && !words(Language::Futhark, text).contains(&"in");
        let has_attribute = first.starts_with('#') && file.errors.is_empty();
        (DECLARING.contains(&first) || is_broken_let || has_attribute).then(|| {
            let are_values = declarations.iter().all(|it| matches!(it, ast::Decl::Value(_)));
            let kind = if are_values { EntryKind::Definition } else { EntryKind::Declaration };
            Entry { kind, names: declarations.iter().filter_map(|it| name(it.syntax())).collect() }
        })
    }

    fn load(&self, db: &dyn Db, file: File, out: &mut Transcript) {
        out.enclose(db, "", whole(db, file), "\n");
    }

    fn define(&self, db: &dyn Db, at: Span, entry: &Entry, out: &mut Transcript) {
        match (entry.kind, &entry.names[..]) {
            (EntryKind::Definition | EntryKind::Declaration, _) => out.enclose(db, "", at, "\n"),
            (EntryKind::Expression, []) => {
                out.enclose(db, &format!("def {HOST_NAME} = ("), at, "\n)\n")
            }
            (EntryKind::Expression, _) => {
                out.enclose(db, &format!("def {LAST_RESULT} = "), at, "\n")
            }
            (EntryKind::Binding, _) if parse(&at.file.text(db)[at.range]).errors.is_empty() => {
                out.enclose(db, "", at, "\n")
            }
            (EntryKind::Binding, names) => {
                let values = names.iter().map(|name| format!(", {}", spelt(name))).join("");
                let fields = names.iter().zip(1..);
                let mut fields =
                    fields.map(|(name, at)| format!("def {} = {HOST_NAME}.{at}\n", spelt(name)));
                let after = format!("\nin ((){values})\n{}}}\n", fields.join(""));
                out.enclose(db, &format!("open {{ local def {HOST_NAME} = "), at, &after);
            }
        }
    }

    fn declare(&self, name: &str, ty: &str, _: &[usize], out: &mut Transcript) -> TextRange {
        out.write("def ");
        let range = out.write(name);
        out.write(&format!(" : {ty} = ???\n"));
        range
    }

    fn around_binding(&self, names: &[String]) -> (&'static str, String) {
        ("", format!("\nin ({})", names.iter().map(|name| spelt(name)).join(", ")))
    }

    fn is_keyword(&self, kind: rowan::SyntaxKind) -> bool {
        (SyntaxKind::AssertKw..=SyntaxKind::WithKw)
            .contains(&syntax::futhark::Futhark::kind_from_raw(kind))
    }

    fn items(&self, parse: &Parse) -> Vec<(Vec<String>, TextRange)> {
        let item = |declaration: ast::Decl| {
            let node = declaration.syntax();
            let members = node.descendants().filter_map(ast::Decl::cast);
            let mut names = members.filter_map(|it| name(it.syntax())).collect_vec();
            // What uses a member of `open sorting ints` depends on `ints` too.
            if let ast::Decl::Open(_) = declaration {
                let modules = node.descendants().filter_map(ast::NameModule::cast);
                names.extend(modules.map(|it| it.syntax().to_string().trim().to_owned()));
            }
            (names, node.text_range())
        };
        ast::SourceFile::from_green(parse.green.clone()).decls().map(item).collect()
    }

    /// Those of the items there alone, so that the rest isn't checked, and a name can be defined again.
    fn diagnostics(&self, db: &dyn Db, Span { file, range }: Span) -> Vec<Diagnostic> {
        let errors = file.parse(db).errors.iter().filter(|it| range.contains(it.range.start()));
        let errors = errors.map(|error| Diagnostic::from_syntax(file, error)).collect_vec();
        if !errors.is_empty() {
            return errors;
        }
        let overlaps = |own: TextRange| own.intersect(range).is_some_and(|it| !it.is_empty());
        let items = hir::item_tree(db, file).items.keys();
        let items = items.filter(|def| overlaps(def.span(db).range));
        items.flat_map(|&def| definition_diagnostics(db, def)).collect()
    }
}

/// The members of the module that `path` names at the end of a file, as a module type lists them.
pub fn module_type(db: &dyn Db, file: File, path: &str) -> Option<String> {
    let from = hir::expression(db, db.scratch_file("".as_ref(), Language::Futhark, ""), Some(file));
    let path = path.split('.').map(hir::Name::from).collect_vec();
    let module = modules::module_of(db, names::resolve_module(db, from, &path).ok()?);
    let members = modules::members(db, module).into_iter();
    let lines = members.map(|((namespace, name), member)| {
        let def = member.def(db);
        match (namespace, def.kind(db)) {
            (Namespace::Type, DefKind::Type) if def.is_parametric(db) => format!("type {name}"),
            (Namespace::Type, DefKind::Type) => {
                let scheme = &infer::type_definition(db, def).scheme;
                format!("type {name}{} = {}", scheme.display_params(), scheme.display_type(db))
            }
            (Namespace::Type, _) => format!("type {name}"),
            (Namespace::ModuleType, _) => format!("module type {name}"),
            (_, kind) if kind.is_module() => format!("module {name}"),
            _ => format!("val {}", modules::value_scheme(db, member).display(db, &spelt(&name))),
        }
    });
    Some(format!("{{\n{}}}", lines.sorted().map(|line| format!("  {line}\n")).join("")))
}

/// Those of a `let` that lacks only its `in`.
fn bindings(text: &str) -> Option<Vec<ast::Binding>> {
    let completed = parse_expression(&format!("{text}\nin ()"));
    let is_whole = completed.errors.is_empty() && !parse_expression(text).errors.is_empty();
    match ast::ExprRoot::from_green(completed.green).expr()? {
        ast::Expr::Let(chain) if is_whole => Some(chain.bindings().collect()),
        _ => None,
    }
}

fn bound(binding: &ast::Binding) -> Vec<String> {
    let ast::Binding::Value(binding) = binding else {
        return Vec::from_iter(name(binding.syntax()));
    };
    let sizes = binding.sizes().filter_map(|size| name(size.syntax()));
    let parts = binding.pat().into_iter().flat_map(|pat| pat.syntax().descendants());
    let names = parts.filter_map(|node| match ast::FieldPat::cast(node.clone()) {
        Some(field) if field.pat().is_none() => Some(field.name()?.syntax().to_string()),
        _ => name(ast::NamePat::cast(node)?.syntax()),
    });
    sizes.chain(names).filter(|name| !name.starts_with('_')).collect()
}

fn name(node: &SyntaxNode) -> Option<String> {
    Some(node.children().find_map(ast::Name::cast)?.token().text().into())
}

/// An operator goes in parentheses.
fn spelt(name: &str) -> String {
    match name.starts_with(|it: char| it.is_alphabetic() || it == '_') {
        true => name.into(),
        false => format!("({name})"),
    }
}
