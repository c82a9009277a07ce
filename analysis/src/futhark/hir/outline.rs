//! Reads the item tree from a file's skeleton, and notes which of its nodes each item is.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};

use super::skeleton::{Bone, bones_of, file_skeleton};
use super::{Block, DefId, DefKind, Item, ItemTree, Member, Name, Parent};
use crate::with_stack;
use crate::{Db, File};

pub(super) struct Outline {
    pub tree: Arc<ItemTree>,
    pub places: FxHashMap<DefId, Place>,
}

/// Indices into the file's [bones](super::bones).
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub node: usize,
    /// The node that has the item's name as a child.
    pub namer: Option<usize>,
}

#[salsa::tracked(no_eq)]
pub(super) fn outline(db: &dyn Db, file: File) -> Outline {
    let green = &file_skeleton(db, file).0;
    let mut reader = Reader {
        db,
        bones: bones_of(green),
        tree: ItemTree::default(),
        places: FxHashMap::default(),
        occurrences: FxHashMap::default(),
    };
    let source = ast::SourceFile::from_green(green.clone());
    reader.tree.top_level = reader.declarations(Parent::File(file), source.decls());
    Outline { tree: Arc::new(reader.tree), places: reader.places }
}

/// The index of an item's node among its file's [bones](super::bones).
pub fn bone_of(db: &dyn Db, file: File, def: DefId) -> Option<usize> {
    Some(outline(db, file).places.get(&def)?.node)
}

struct Reader<'db> {
    db: &'db dyn Db,
    bones: Vec<Bone>,
    tree: ItemTree,
    places: FxHashMap<DefId, Place>,
    occurrences: FxHashMap<(Parent, DefKind, Name), u32>,
}

impl Reader<'_> {
    /// Adds an item, whose parts `read` adds as its children.
    fn add(
        &mut self,
        parent: impl Into<Parent>,
        kind: DefKind,
        name: Option<ast::Name>,
        node: &SyntaxNode,
        read: impl FnOnce(&mut Self, DefId) -> Item,
    ) -> DefId {
        let (parent, namer) = (parent.into(), name.as_ref().and_then(|it| it.syntax().parent()));
        let name = name.map_or_else(Name::default, |name| name.token().text().into());
        let count = self.occurrences.entry((parent, kind, name.clone())).or_default();
        let def = DefId::new(self.db, parent, kind, name, *count);
        *count += 1;
        let item = with_stack(|| read(self, def));
        self.tree.items.insert(def, Arc::new(item));
        let place = Place { node: self.index(node), namer: namer.map(|it| self.index(&it)) };
        self.places.insert(def, place);
        def
    }

    fn index(&self, node: &SyntaxNode) -> usize {
        let first = self.bones.partition_point(|it| it.range.start() < node.text_range().start());
        let mut later = self.bones[first..].iter();
        let found = later.position(|it| std::ptr::eq(&*it.green, node.green()));
        first + found.expect("no item is inside a closed node")
    }

    fn block(&self, members: Vec<Member>) -> Block {
        let mut block = Block::default();
        for member in members {
            block.push(member, member.def.kind(self.db), member.def.name(self.db).clone());
        }
        block
    }

    fn declarations(&mut self, parent: Parent, decls: ast::AstChildren<ast::Decl>) -> Block {
        let members = decls.map(|decl| Member {
            is_local: decl.is_local() || matches!(decl, ast::Decl::Import(_)),
            def: self.declaration(parent, &decl),
        });
        let members = members.collect();
        self.block(members)
    }

    fn declaration(&mut self, parent: Parent, decl: &ast::Decl) -> DefId {
        let node = decl.syntax();
        let open = |this: &mut Self, module| {
            this.add(parent, DefKind::Open, None, node, |this, def| {
                Item::Binding(this.module(def, module, node))
            })
        };
        match decl {
            ast::Decl::Value(it) => {
                self.add(parent, DefKind::Value, it.name(), node, |_, _| Item::Leaf)
            }
            ast::Decl::Type(it) => {
                self.add(parent, DefKind::Type, it.name(), node, |_, _| Item::Leaf)
            }
            ast::Decl::Module(it) => {
                self.add(parent, DefKind::Module, it.name(), node, |this, def| {
                    Item::Binding(this.parametric(def, &mut it.params(), it.sig(), it.body(), node))
                })
            }
            ast::Decl::ModuleType(it) => {
                self.typed(parent, DefKind::ModuleType, it.name(), it.sig(), node)
            }
            ast::Decl::Open(it) => open(self, it.module()),
            ast::Decl::Import(it) => open(self, it.module().map(ast::ModuleExpr::Import)),
        }
    }

    /// An item that stands for a module type.
    fn typed(
        &mut self,
        parent: impl Into<Parent>,
        kind: DefKind,
        name: Option<ast::Name>,
        sig: Option<ast::Sig>,
        node: &SyntaxNode,
    ) -> DefId {
        self.add(parent, kind, name, node, |this, def| {
            Item::Binding(this.module_type(def, sig, node))
        })
    }

    /// `params : result = body`, where only the body is required.
    fn parametric(
        &mut self,
        parent: DefId,
        params: &mut dyn Iterator<Item = ast::ModuleParam>,
        result: Option<ast::Sig>,
        body: Option<ast::ModuleExpr>,
        node: &SyntaxNode,
    ) -> DefId {
        match (params.next(), result) {
            (Some(param), result) => {
                self.add(parent, DefKind::Abstraction, None, node, |this, def| {
                    let parameter = this.typed(
                        def,
                        DefKind::Parameter,
                        param.name(),
                        param.sig(),
                        param.syntax(),
                    );
                    Item::Abstraction {
                        parameter,
                        body: this.parametric(def, params, result, body, node),
                    }
                })
            }
            (None, Some(result)) => self.ascription(parent, body, Some(result), node),
            (None, None) => self.module(parent, body, node),
        }
    }

    fn ascription(
        &mut self,
        parent: DefId,
        module: Option<ast::ModuleExpr>,
        sig: Option<ast::Sig>,
        node: &SyntaxNode,
    ) -> DefId {
        self.node(parent, node, |this, def| Item::Ascribe {
            module_type: this.module_type(def, sig, node),
            module: this.module(def, module, node),
        })
    }

    fn node(
        &mut self,
        parent: DefId,
        node: &SyntaxNode,
        read: impl FnOnce(&mut Self, DefId) -> Item,
    ) -> DefId {
        self.add(parent, DefKind::Node, None, node, read)
    }

    fn module(
        &mut self,
        parent: DefId,
        expr: Option<ast::ModuleExpr>,
        around: &SyntaxNode,
    ) -> DefId {
        let Some(expr) = expr else { return self.node(parent, around, |_, _| Item::Missing) };
        let node = expr.syntax();
        match &expr {
            ast::ModuleExpr::Name(it) => {
                self.node(parent, node, |_, _| Item::ModulePath(path(it.name())))
            }
            ast::ModuleExpr::Paren(it) => self.module(parent, it.inner(), node),
            ast::ModuleExpr::Struct(it) => {
                self.add(parent, DefKind::Structure, None, node, |this, def| {
                    Item::Block(this.declarations(def.into(), it.decls()))
                })
            }
            ast::ModuleExpr::Import(it) => {
                self.node(parent, node, |_, _| it.path().map_or(Item::Missing, Item::Import))
            }
            ast::ModuleExpr::Apply(it) => self.application(parent, it.parts().collect(), node),
            ast::ModuleExpr::Ascribe(it) => self.ascription(parent, it.module(), it.sig(), node),
            ast::ModuleExpr::Lambda(it) => {
                self.parametric(parent, &mut it.param().into_iter(), it.sig(), it.body(), node)
            }
        }
    }

    fn application(
        &mut self,
        parent: DefId,
        mut parts: Vec<ast::ModuleExpr>,
        node: &SyntaxNode,
    ) -> DefId {
        let last = parts.pop();
        if parts.is_empty() {
            return self.module(parent, last, node);
        }
        self.node(parent, node, |this, def| Item::Apply {
            function: this.application(def, parts, node),
            argument: this.module(def, last, node),
        })
    }

    fn module_type(&mut self, parent: DefId, sig: Option<ast::Sig>, around: &SyntaxNode) -> DefId {
        let Some(sig) = sig else { return self.node(parent, around, |_, _| Item::Missing) };
        let node = sig.syntax();
        match &sig {
            ast::Sig::Name(it) => {
                self.node(parent, node, |_, _| Item::ModuleTypePath(path(it.name())))
            }
            ast::Sig::Paren(it) => self.module_type(parent, it.inner(), node),
            ast::Sig::Specs(it) => self.add(parent, DefKind::Signature, None, node, |this, def| {
                let members =
                    it.specs().map(|spec| Member { def: this.spec(def, &spec), is_local: false });
                let members = members.collect();
                Item::Block(this.block(members))
            }),
            ast::Sig::With(it) => self.refined(parent, it, it.refinements().collect()),
            ast::Sig::Arrow(it) => {
                self.add(parent, DefKind::Abstraction, None, node, |this, def| {
                    let parameter =
                        this.typed(def, DefKind::Parameter, it.param_name(), it.param(), node);
                    Item::Abstraction { parameter, body: this.module_type(def, it.result(), node) }
                })
            }
        }
    }

    fn refined(
        &mut self,
        parent: DefId,
        with: &ast::WithSig,
        mut refinements: Vec<ast::Refinement>,
    ) -> DefId {
        let Some(last) = refinements.pop() else {
            return self.module_type(parent, with.sig(), with.syntax());
        };
        self.add(parent, DefKind::Refinement, None, last.syntax(), |this, def| Item::Refine {
            module_type: this.refined(def, with, refinements),
            path: path(last.name()),
        })
    }

    fn spec(&mut self, parent: DefId, spec: &ast::Spec) -> DefId {
        let node = spec.syntax();
        match spec {
            ast::Spec::Value(it) => {
                self.add(parent, DefKind::ValueSpec, it.name(), node, |_, _| Item::Leaf)
            }
            ast::Spec::Type(it) => {
                let item = if it.is_abstract() { Item::AbstractType } else { Item::Leaf };
                self.add(parent, DefKind::TypeSpec, it.name(), node, |_, _| item)
            }
            ast::Spec::Module(it) => {
                self.typed(parent, DefKind::ModuleSpec, it.name(), it.sig(), node)
            }
            ast::Spec::Include(it) => self.typed(parent, DefKind::Include, None, it.sig(), node),
        }
    }
}

fn path(name: Option<ast::QualName>) -> Vec<Name> {
    name.iter().flat_map(ast::QualName::segments).map(|token| token.text().into()).collect()
}
