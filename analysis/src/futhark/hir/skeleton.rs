//! A file's tree with its definitions closed. The outline is read from that alone, so an edit inside
//! a definition costs the others only a new offset.

use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use rowan::{GreenNodeData, Language, NodeOrToken};
use syntax::futhark::{Futhark, SyntaxKind};
use syntax::{GreenNode, TextRange, TextSize};

use crate::{Db, File};

/// Equal to another if they differ only in spaces, comments and the insides of closed nodes. Whoever
/// reads one must depend on nothing else.
#[derive(Clone)]
pub struct Skeleton(pub(super) GreenNode);

/// One node of a skeleton. It has the same index in every equal skeleton.
#[derive(Clone)]
pub struct Bone {
    pub green: GreenNode,
    pub range: TextRange,
}

#[salsa::tracked]
pub fn file_skeleton(db: &dyn Db, file: File) -> Skeleton {
    Skeleton(file.parse(db).green.clone())
}

#[salsa::tracked(no_eq)]
pub fn bones(db: &dyn Db, file: File) -> Arc<Vec<Bone>> {
    Arc::new(bones_of(&file.parse(db).green))
}

/// In source order, each node before its children.
pub(super) fn bones_of(root: &GreenNodeData) -> Vec<Bone> {
    fn add(node: &GreenNodeData, mut start: TextSize, bones: &mut Vec<Bone>) {
        bones.push(Bone { green: node.to_owned(), range: TextRange::at(start, node.text_len()) });
        for child in node.children().take_while(|_| !is_closed(node)) {
            if let NodeOrToken::Node(child) = child {
                add(child, start, bones);
            }
            start += child.text_len();
        }
    }
    let mut bones = Vec::new();
    add(root, 0.into(), &mut bones);
    bones
}

impl Bone {
    pub fn is_closed(&self) -> bool {
        is_closed(&self.green)
    }

    /// Whether both are the very same node, which a reparse has left alone.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        std::ptr::eq::<GreenNodeData>(&*self.green, &*other.green)
    }
}

impl PartialEq for Skeleton {
    fn eq(&self, other: &Self) -> bool {
        are_alike(&self.0, &other.0)
    }
}

fn are_alike(a: &GreenNodeData, b: &GreenNodeData) -> bool {
    let agree = |pair| match pair {
        EitherOrBoth::Both(NodeOrToken::Node(a), NodeOrToken::Node(b)) => are_alike(a, b),
        EitherOrBoth::Both(a, b) => a == b,
        _ => false,
    };
    std::ptr::eq(a, b) || a.kind() == b.kind() && visible(a).zip_longest(visible(b)).all(agree)
}

/// The children that the outline may read.
fn visible(
    node: &GreenNodeData,
) -> impl Iterator<Item = NodeOrToken<&GreenNodeData, &rowan::GreenTokenData>> {
    let (is_closed, owner) = (is_closed(node), Futhark::kind_from_raw(node.kind()));
    node.children().filter(move |child| match child {
        NodeOrToken::Node(_) if !is_closed => true,
        _ => match Futhark::kind_from_raw(child.kind()) {
            _ if owner == SyntaxKind::Error => false,
            SyntaxKind::Name | SyntaxKind::LocalKw => true,
            SyntaxKind::Equals if owner == SyntaxKind::TypeSpec => true,
            kind => !is_closed && !kind.is_trivia(),
        },
    })
}

fn is_closed(node: &GreenNodeData) -> bool {
    use SyntaxKind::{Error, TypeDecl, TypeSpec, ValueDecl, ValueSpec};
    matches!(
        Futhark::kind_from_raw(node.kind()),
        ValueDecl | TypeDecl | ValueSpec | TypeSpec | Error
    )
}
