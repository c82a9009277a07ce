//! What files declare: as a tree for one file, and as a list to search for the workspace.

use std::cmp::Reverse;

use itertools::Itertools;
use syntax::TextRange;

use super::{SymbolKind, language};
use crate::{Db, File};

/// A search gives the best so many. Editors search again as the query grows.
pub const MAX_WORKSPACE_SYMBOLS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineItem {
    /// Never empty.
    pub name: String,
    pub kind: SymbolKind,
    /// Its type or its parameters, on one line.
    pub detail: Option<String>,
    pub range: TextRange,
    /// Within `range`.
    pub name_range: TextRange,
    pub children: Vec<OutlineItem>,
}

/// An item of some file's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub file: File,
    pub name: String,
    pub kind: SymbolKind,
    pub detail: Option<String>,
    /// The names of the items around it, joined by dots.
    pub container: Option<String>,
    pub range: TextRange,
    pub name_range: TextRange,
}

/// In source order.
#[salsa::tracked(returns(deref))]
pub fn outline(db: &dyn Db, file: File) -> Vec<OutlineItem> {
    let mut items = language(db, file).outline_items(db, file);
    items.sort_by_key(|item| (item.range.start(), Reverse(item.range.end())));
    // From the last to the first, each item adopts the finished ones that it covers.
    let mut finished = Vec::<OutlineItem>::new();
    for mut item in items.into_iter().rev() {
        while let Some(child) = finished.pop_if(|next| item.range.contains_range(next.range)) {
            item.children.push(child);
        }
        finished.push(item);
    }
    finished.reverse();
    finished
}

/// The declarations whose name has the query's letters in order, in either case, best first. A
/// query with a dot is matched against qualified names.
pub fn workspace_symbols(db: &dyn Db, workspace: &[File], query: &str) -> Vec<Declaration> {
    let query = query.trim();
    let (lowered, is_qualified) = (query.to_lowercase(), query.contains('.'));
    let mut found = Vec::new();
    for &file in workspace.iter().unique() {
        visit(outline(db, file), &mut Vec::new(), &mut |path| {
            let name = &path[path.len() - 1].name;
            let text = if is_qualified { qualified(path) } else { name.clone() };
            if let Some(distance) = distance(&lowered, &text.to_lowercase()) {
                found.push(((distance, text != query, name.len()), file, path.to_vec()));
            }
        });
    }
    found.sort_by_key(|(rank, ..)| *rank);
    let best = found.iter().take(MAX_WORKSPACE_SYMBOLS);
    best.filter_map(|(_, file, path)| Declaration::at(*file, path)).collect()
}

/// Calls `each` with the path to every item.
fn visit<'a>(
    items: &'a [OutlineItem],
    path: &mut Vec<&'a OutlineItem>,
    each: &mut impl FnMut(&[&'a OutlineItem]),
) {
    for item in items {
        path.push(item);
        each(path);
        visit(&item.children, path, each);
        path.pop();
    }
}

/// How loosely a name matches, if it does.
fn distance(query: &str, name: &str) -> Option<usize> {
    let mut rest = name.chars();
    let is_scattered = query.chars().all(|wanted| rest.any(|it| it == wanted));
    [name == query, name.starts_with(query), name.contains(query), is_scattered]
        .into_iter()
        .position(|holds| holds)
}

fn qualified(path: &[&OutlineItem]) -> String {
    path.iter().map(|item| &item.name).join(".")
}

/// The items around a range, outermost first.
pub(super) fn path_to(db: &dyn Db, file: File, range: TextRange) -> Vec<&OutlineItem> {
    fn around(items: &[OutlineItem], range: TextRange) -> Option<&OutlineItem> {
        let earlier = items.partition_point(|item| item.range.start() <= range.start());
        items[..earlier].last().filter(|item| item.range.contains_range(range))
    }
    let outermost = around(outline(db, file), range);
    std::iter::successors(outermost, |item| around(&item.children, range)).collect()
}

impl Declaration {
    /// The last item of a path.
    pub(super) fn at(file: File, path: &[&OutlineItem]) -> Option<Self> {
        let (item, around) = path.split_last()?;
        Some(Self {
            file,
            name: item.name.clone(),
            kind: item.kind,
            detail: item.detail.clone(),
            container: (!around.is_empty()).then(|| qualified(around)),
            range: item.range,
            name_range: item.name_range,
        })
    }
}
