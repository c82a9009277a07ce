//! From the syntax tree to the HIR, resolving names on the way.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use syntax::TextRange;
use syntax::heh::SyntaxKind::*;
use syntax::heh::{SyntaxNode, ast, numeral};

use super::{Binder, Binding, BindingId, Expr, ExprId, Hir, Imap, Lambda, Node, Operator, Part};
use crate::futhark::names::nearest;
use crate::heh::{Builtin, Ordinal};
use crate::{Db, Diagnostic, Edit, File, Span, with_stack};

/// Each guess at a misspelt name looks at every name in scope, so only the first few get one.
const MAX_GUESSES: usize = 20;

pub(super) fn file(hir: &mut Hir, db: &dyn Db, file: File, scope: &[BindingId]) -> ExprId {
    let mut builder = Builder { hir, file, names: FxHashMap::default(), captures: Vec::new() };
    scope.iter().for_each(|&binding| builder.enter(binding));
    builder.child(&ast::root(file.parse(db)), 0)
}

struct Builder<'h> {
    hir: &'h mut Hir,
    file: File,
    /// The bindings in scope under each name, innermost last, each with how many delayed bodies
    /// enclose it.
    names: FxHashMap<SmolStr, Vec<(BindingId, usize)>>,
    /// For each enclosing lambda or imap, the outer names that it has used so far.
    captures: Vec<IndexSet<BindingId>>,
}

impl Builder<'_> {
    fn span(&self, range: TextRange) -> Span {
        Span { file: self.file, range }
    }

    fn add(&mut self, expr: Expr, range: TextRange) -> ExprId {
        self.hir.nodes.alloc(Node { expr, span: self.span(range), outer: range })
    }

    fn cover(&self, first: ExprId, last: ExprId) -> TextRange {
        self.hir.nodes[first].outer.cover(self.hir.nodes[last].outer)
    }

    /// The `n`th expression in a node. Only past the nesting limit can there be none.
    fn child(&mut self, parent: &SyntaxNode, n: usize) -> ExprId {
        match ast::exprs(parent).nth(n) {
            Some(child) => self.expr(&child),
            None => self.add(Expr::Broken(Vec::new()), TextRange::empty(parent.text_range().end())),
        }
    }

    fn children(&mut self, parent: &SyntaxNode) -> Vec<ExprId> {
        ast::exprs(parent).map(|child| self.expr(&child)).collect()
    }

    fn expr(&mut self, node: &SyntaxNode) -> ExprId {
        with_stack(|| {
            let expr = match node.kind() {
                PARENS => {
                    let inner = self.child(node, 0);
                    self.hir.nodes[inner].outer = node.text_range();
                    return inner;
                }
                CHAIN => return self.chain(node),
                SELECTION => return self.selection(node),
                CONDITIONAL => return self.conditional(node),
                BLOCK => return self.block(node),
                NAME_REF | APPLICATION => return self.application(node),
                LITERAL => literal(node),
                ARRAY => Expr::Array(self.children(node)),
                SHAPE => Expr::Shape(self.child(node, 0)),
                ISLIM => Expr::IsLimit(self.child(node, 0)),
                LAMBDA => self.lambda(node),
                IMAP => self.imap(node),
                _ => Expr::Broken(Vec::new()),
            };
            self.add(expr, node.text_range())
        })
    }

    /// Groups by precedence, without recursion.
    fn chain(&mut self, node: &SyntaxNode) -> ExprId {
        let mut waiting = Vec::<(ExprId, Operator)>::new();
        let mut right = self.child(node, 0);
        for next in ast::operators(node).zip(ast::exprs(node).skip(1)).map(Some).chain([None]) {
            let loosest = next.as_ref().map_or(0, |(operator, _)| operator.precedence());
            while let Some((left, operator)) = waiting.pop_if(|it| it.1.precedence() >= loosest) {
                right = self.add(Expr::Binary { operator, left, right }, self.cover(left, right));
            }
            if let Some((operator, operand)) = next {
                waiting.push((right, operator));
                right = self.expr(&operand);
            }
        }
        right
    }

    fn selection(&mut self, node: &SyntaxNode) -> ExprId {
        let first = self.child(node, 0);
        ast::exprs(node).skip(1).fold(first, |array, index| {
            let index = self.expr(&index);
            self.add(Expr::Select { array, index }, self.cover(array, index))
        })
    }

    fn conditional(&mut self, node: &SyntaxNode) -> ExprId {
        let starts = ast::tokens(node).filter(|token| token.kind() == IF_KW);
        let mut parts = self.children(node);
        let Some(last) = parts.pop() else { return self.child(node, 0) };
        let arms = starts.zip(parts.into_iter().tuples()).collect_vec();
        arms.into_iter().rfold(last, |otherwise, (keyword, (condition, then))| {
            let range = keyword.text_range().cover_offset(node.text_range().end());
            self.add(Expr::If { condition, then, otherwise }, range)
        })
    }

    fn block(&mut self, node: &SyntaxNode) -> ExprId {
        let end = node.text_range().end();
        let define = |definition: SyntaxNode| {
            let range = definition.text_range();
            let binding = self.bind(&definition, Binder::Parameter, range.cover_offset(end));
            let value = self.child(&definition, 0);
            self.hir.bindings[binding].binder = Binder::Letrec { value, range };
            (binding, value, range.cover_offset(end))
        };
        let definitions = ast::children(node, BINDING).map(define).collect_vec();
        let body = self.child(node, 0);
        definitions.into_iter().rfold(body, |body, (binding, value, range)| {
            self.leave(binding);
            self.add(Expr::Letrec { binding, value, body }, range)
        })
    }

    fn lambda(&mut self, node: &SyntaxNode) -> Expr {
        let ((parameter, body), captures) = self.delayed(|this| {
            let parameter = this.bind(node, Binder::Parameter, node.text_range());
            let body = this.child(node, 0);
            this.leave(parameter);
            (parameter, body)
        });
        Expr::Lambda(Lambda { parameter, body, captures })
    }

    fn imap(&mut self, node: &SyntaxNode) -> Expr {
        let frame = self.child(node, 0);
        let cell = ast::exprs(node).nth(1).map(|cell| self.expr(&cell));
        let with_bounds = |part: SyntaxNode| {
            let has_bounds = ast::exprs(&part).count() > 1;
            (has_bounds.then(|| [0, 1].map(|n| self.child(&part, n))), part)
        };
        let parts = ast::children(node, PART).map(with_bounds).collect_vec();
        let (parts, captures) = self.delayed(|this| {
            parts.into_iter().map(|(bounds, part)| this.part(&part, bounds)).collect_vec()
        });
        let heading =
            self.span(self.hir.nodes[frame].outer.cover_offset(node.text_range().start()));
        match parts.is_empty() {
            true => Expr::Broken(std::iter::once(frame).chain(cell).collect()),
            false => Expr::Imap(Imap { frame, cell, parts, heading, captures }),
        }
    }

    fn part(&mut self, node: &SyntaxNode, bounds: Option<[ExprId; 2]>) -> Part {
        let range = node.text_range();
        let colon = ast::tokens(node).find(|token| token.kind() == COLON);
        let middle = colon.map_or(range.end(), |colon| colon.text_range().start());
        let index = self.bind(node, Binder::Index, TextRange::new(middle, range.end()));
        let body = self.child(node, if bounds.is_some() { 2 } else { 0 });
        self.leave(index);
        Part { bounds, index, body, generator: self.span(TextRange::new(range.start(), middle)) }
    }

    /// Also takes a lone name, as that may be a built-in without its arguments.
    fn application(&mut self, node: &SyntaxNode) -> ExprId {
        if let Some((builtin, name, arguments)) = builtin_call(node) {
            let arguments = arguments.iter().map(|argument| self.expr(argument)).collect();
            return self.builtin(builtin, name, arguments, node.text_range());
        }
        if node.kind() == NAME_REF {
            return self.name(node);
        }
        let mut arguments = self.children(node);
        let expr = match ast::children(node, ERROR).next() {
            None if arguments.len() > 1 => Expr::Apply { function: arguments.remove(0), arguments },
            _ => Expr::Broken(arguments),
        };
        self.add(expr, node.text_range())
    }

    fn builtin(
        &mut self,
        builtin: Builtin,
        name: TextRange,
        mut arguments: Vec<ExprId>,
        range: TextRange,
    ) -> ExprId {
        let further = arguments.split_off(builtin.parameters().len().min(arguments.len()));
        let expr = match (builtin, &arguments[..]) {
            (Builtin::Reduce, &[function, start, array]) => Expr::Reduce { function, start, array },
            (Builtin::Filter, &[predicate, vector]) => Expr::Filter { predicate, vector },
            _ => {
                let message = format!(
                    "`{}` must be written with all its arguments: `{}`",
                    builtin.name(),
                    builtin.usage()
                );
                let error = Diagnostic::error("missing-arguments", self.span(name), message);
                self.hir.diagnostics.push(error.with_hint("to pass it on, wrap it in a lambda"));
                Expr::Broken(arguments.clone())
            }
        };
        let Some(&last) = arguments.last().filter(|_| !further.is_empty()) else {
            return self.add(expr, range);
        };
        let function = self.add(expr, self.hir.nodes[last].outer.cover_offset(range.start()));
        self.add(Expr::Apply { function, arguments: further }, range)
    }

    fn name(&mut self, node: &SyntaxNode) -> ExprId {
        let (name, range) = (node.to_string(), node.text_range());
        let mention = self.hir.mentions.iter().find(|&&it| self.hir[it].span == self.span(range));
        let named = self.names.get(&*name).and_then(|found| found.last().copied());
        let Some((binding, depth)) = named.or(mention.map(|&it| (it, 0))) else {
            self.unknown_name(&name, range);
            return self.add(Expr::Broken(Vec::new()), range);
        };
        for captures in self.captures[depth..].iter_mut().rev() {
            if !captures.insert(binding) {
                break;
            }
        }
        let id = self.add(Expr::Name(binding), range);
        self.hir.bindings[binding].uses.push(id);
        id
    }

    fn unknown_name(&mut self, name: &str, range: TextRange) {
        if name.starts_with('@') {
            return self.hir.diagnostics.push(crate::data::misplaced(self.span(range)));
        }
        let mut error =
            Diagnostic::error("unknown-name", self.span(range), format!("unknown name `{name}`"));
        if name == "let" {
            error = error.with_hint("Heh has only `letrec`");
        }
        if let Some(text) = if name == "let" { Some("letrec".into()) } else { self.guess(name) } {
            error = error
                .with_hint(format!("did you mean `{text}`?"))
                .with_fix(format!("Write `{text}`"), vec![Edit { range, text }]);
        }
        self.hir.diagnostics.push(error);
    }

    fn guess(&self, name: &str) -> Option<String> {
        if self.hir.diagnostics.len() >= MAX_GUESSES {
            return None;
        }
        let words =
            ["reduce", "filter", "omega", "islim", "true", "false"].map(SmolStr::new_static);
        let visible = self.names.iter().filter_map(|(name, found)| Some((found.last()?.0, name)));
        let visible = visible.sorted().map(|(_, name)| name);
        nearest(name, words.iter().chain(visible)).map(SmolStr::to_string)
    }

    /// Builds what runs later, and gives the outer names that it uses.
    fn delayed<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (T, Vec<BindingId>) {
        self.captures.push(IndexSet::new());
        let built = build(self);
        (built, self.captures.pop().into_iter().flatten().collect())
    }

    /// Brings the name that `parent` binds into scope.
    fn bind(&mut self, parent: &SyntaxNode, binder: Binder, scope: TextRange) -> BindingId {
        let node = ast::children(parent, NAME).next();
        let name = node.as_ref().map(|node| node.to_string().into()).unwrap_or_default();
        let range = node.map_or(TextRange::empty(scope.start()), |node| node.text_range());
        let binding = Binding { name, span: self.span(range), binder, scope, uses: Vec::new() };
        let id = self.hir.bindings.alloc(binding);
        self.enter(id);
        id
    }

    fn enter(&mut self, binding: BindingId) {
        let name = self.hir[binding].name.clone();
        self.names.entry(name).or_default().push((binding, self.captures.len()));
    }

    fn leave(&mut self, binding: BindingId) {
        self.names.get_mut(&self.hir[binding].name).and_then(Vec::pop);
    }
}

fn literal(node: &SyntaxNode) -> Expr {
    match node.first_token().map(|token| token.kind()) {
        Some(OMEGA) => Expr::Ordinal(Ordinal::omega()),
        Some(TRUE_KW) => Expr::Boolean(true),
        Some(FALSE_KW) => Expr::Boolean(false),
        _ => numeral(&node.to_string())
            .map_or(Expr::Broken(Vec::new()), |n| Expr::Ordinal(Ordinal::Finite(n))),
    }
}

/// The built-in at the head of an application, its place, and its arguments, whatever parentheses
/// group them.
fn builtin_call(node: &SyntaxNode) -> Option<(Builtin, TextRange, Vec<SyntaxNode>)> {
    let inward = |node: &SyntaxNode| match node.kind() {
        PARENS | APPLICATION => ast::exprs(node).next(),
        _ => None,
    };
    let spine = std::iter::successors(Some(node.clone()), inward).collect_vec();
    let head = spine.last().filter(|head| head.kind() == NAME_REF)?;
    let builtin = Builtin::named(head.first_token()?.text())?;
    let arguments = spine.iter().rev().flat_map(|node| ast::exprs(node).skip(1));
    Some((builtin, head.text_range(), arguments.collect()))
}
