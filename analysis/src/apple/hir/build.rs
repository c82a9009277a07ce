//! From the syntax tree to the HIR, resolving names on the way.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use syntax::apple::SyntaxKind::*;
use syntax::apple::ast::{self, Application, Step};
use syntax::apple::{Builtin, Form, Number, SyntaxNode, number};
use syntax::{TextRange, TextSize};

use super::{Binding, BindingId, Expr, ExprId, Hir, Mode, Pattern, foreign};
use crate::with_stack;
use crate::{Db, Diagnostic, Edit, File, Span};

/// Each guess at a misspelt name looks at every name in scope, so only the first few get one.
const MAX_GUESSES: usize = 20;

pub(super) fn file(hir: &mut Hir, db: &dyn Db, file: File, scope: &[BindingId]) -> ExprId {
    let parse = file.parse(db);
    let faults = parse.errors.iter().map(|error| error.range).collect();
    let mut builder = Builder {
        hir,
        file,
        faults,
        names: FxHashMap::default(),
        implicit: Vec::new(),
        draws: 0,
        explained: FxHashSet::default(),
    };
    scope.iter().for_each(|&binding| builder.enter(binding));
    let root = ast::root(parse);
    builder.child(&root, 0)
}

pub(super) struct Builder<'h> {
    pub(super) hir: &'h mut Hir,
    file: File,
    /// The syntax errors, in source order.
    faults: Vec<TextRange>,
    /// The bindings in scope under each name, innermost last.
    names: FxHashMap<SmolStr, Vec<BindingId>>,
    /// The parameters of the enclosing right sections.
    implicit: Vec<BindingId>,
    /// How many sources of random numbers have been met.
    draws: usize,
    /// The unknown names that are a part of some construct of another language.
    explained: FxHashSet<TextRange>,
}

impl Builder<'_> {
    pub(super) fn span(&self, range: TextRange) -> Span {
        Span { file: self.file, range }
    }

    pub(super) fn error(
        &mut self,
        code: &'static str,
        range: TextRange,
        message: impl Into<String>,
    ) {
        self.hir.diagnostics.push(Diagnostic::error(code, self.span(range), message));
    }

    pub(super) fn has_fault(&self, range: TextRange) -> bool {
        let first = self.faults.partition_point(|fault| fault.end() < range.start());
        self.faults.get(first).is_some_and(|fault| fault.start() <= range.end())
    }

    fn add(&mut self, expr: Expr, range: TextRange) -> ExprId {
        self.draws += usize::from(match &expr {
            Expr::Primitive(primitive) => primitive.builtin == Builtin::Random,
            Expr::Local(binding) => self.hir.bindings[*binding].draws,
            _ => false,
        });
        self.hir.add(expr, self.span(range))
    }

    /// The `n`th expression in a node, which the parser may have found missing.
    fn child(&mut self, parent: &SyntaxNode, n: usize) -> ExprId {
        self.optional(ast::exprs(parent).nth(n), parent.text_range().end())
    }

    fn optional(&mut self, node: Option<SyntaxNode>, otherwise_at: TextSize) -> ExprId {
        match node {
            Some(node) => self.expr(&node),
            None => self.add(Expr::Broken(Vec::new()), TextRange::empty(otherwise_at)),
        }
    }

    fn expr(&mut self, node: &SyntaxNode) -> ExprId {
        let id = with_stack(|| self.form(node));
        self.hir.nodes[id].outer = node.text_range();
        id
    }

    fn form(&mut self, node: &SyntaxNode) -> ExprId {
        let broken = || Expr::Broken(Vec::new());
        let expr = match node.kind() {
            PARENS if ast::children(node, ERROR).next().is_none() => return self.child(node, 0),
            CHAIN => return self.chain(node),
            APPLICATION => return self.application(node),
            PROJECTION => return self.projection(node),
            LEFT_SECTION => return self.left_section(node),
            RIGHT_SECTION => self.right_section(node),
            HOLE => self.implicit.last().map_or_else(broken, |&param| Expr::Local(param)),
            NAME_REF => self.name(node).map_or_else(broken, Expr::Local),
            LITERAL => literal(&node.to_string()).unwrap_or_else(broken),
            BUILTIN => self.primitive(node).map_or_else(broken, Expr::Primitive),
            LAMBDA => self.lambda(node),
            DFN => self.dfn(node),
            BLOCK => self.block(node),
            CONDITIONAL => {
                let [condition, then, otherwise] = [0, 1, 2].map(|n| self.child(node, n));
                Expr::If { condition, then, otherwise }
            }
            kind => {
                let parts: Vec<_> = ast::exprs(node).map(|part| self.expr(&part)).collect();
                // An error may have been reported outside the node, or silenced by an earlier one.
                let is_whole = !parts.is_empty() && !self.has_fault(node.text_range());
                match kind {
                    TUPLE if is_whole => Expr::Tuple(parts),
                    ARRAY if is_whole => Expr::Array(parts),
                    PARENS | TUPLE | ARRAY => Expr::Broken(parts),
                    _ => broken(),
                }
            }
        };
        self.add(expr, node.text_range())
    }

    fn chain(&mut self, node: &SyntaxNode) -> ExprId {
        let mut operands = Vec::<ExprId>::new();
        for step in ast::postfix(node) {
            let next = match step {
                Step::Operand(operand) => self.optional(operand, node.text_range().end()),
                Step::Operator(operator) => {
                    let args = operands.split_off(operands.len() - 2);
                    let range = self.hir.nodes[args[0]].outer.cover(self.hir.nodes[args[1]].outer);
                    let function = self.expr(&operator);
                    self.add(Expr::Apply { function, args }, range)
                }
            };
            operands.push(next);
        }
        operands[0]
    }

    fn application(&mut self, node: &SyntaxNode) -> ExprId {
        let Application { items, range, annotations } = Application::new(node);
        let mut parts = Vec::new();
        for item in &items {
            let expr = self.expr(&item.expr);
            parts.push(self.annotated(expr, &item.annotations));
        }
        let wanted =
            match parts.first().and_then(|&first| self.hir.builtin(first)).map(Builtin::form) {
                Some(Form::Adverb(operands)) if items[0].expr.kind() == BUILTIN => operands + 2,
                Some(Form::Outer) => 4,
                _ => 1,
            };
        let is_foreign = items.iter().any(|item| self.explained.contains(&item.expr.text_range()));
        let applied = match parts[..] {
            _ if is_foreign => self.add(Expr::Broken(parts), range),
            _ if parts.len() < wanted || ast::children(node, ERROR).next().is_some() => {
                self.add(Expr::Broken(parts), range)
            }
            [only] => only,
            _ => self.add(Expr::Apply { function: parts[0], args: parts[1..].to_vec() }, range),
        };
        self.annotated(applied, &annotations)
    }

    fn annotated(&mut self, expr: ExprId, annotations: &[SyntaxNode]) -> ExprId {
        annotations.iter().fold(expr, |expr, annotation| {
            let span = self.span(annotation.text_range());
            let annotated = match self.annotation(annotation) {
                Some(ty) => Expr::Annotated { expr, ty, span },
                None => Expr::Broken(vec![expr]),
            };
            self.add(annotated, self.hir.nodes[expr].outer.cover(span.range))
        })
    }

    fn projection(&mut self, node: &SyntaxNode) -> ExprId {
        let mut children = node.children();
        let tuple = self.optional(children.next(), node.text_range().start());
        children.fold(tuple, |tuple, field| {
            let function = self.expr(&field);
            let range = node.text_range().start()..field.text_range().end();
            self.add(
                Expr::Apply { function, args: vec![tuple] },
                TextRange::new(range.start, range.end),
            )
        })
    }

    fn left_section(&mut self, node: &SyntaxNode) -> ExprId {
        let parts: Vec<_> = node.children().map(|part| self.expr(&part)).collect();
        match parts[..] {
            [operator] => operator,
            [left, function] => {
                self.add(Expr::Apply { function, args: vec![left] }, node.text_range())
            }
            _ => self.add(Expr::Broken(parts), node.text_range()),
        }
    }

    fn right_section(&mut self, node: &SyntaxNode) -> Expr {
        let param = self.declare("x", opening(node), TextRange::default(), None);
        self.implicit.push(param);
        let body = self.child(node, 0);
        self.implicit.pop();
        Expr::Lambda { param: Pattern::Name(param), body }
    }

    fn lambda(&mut self, node: &SyntaxNode) -> Expr {
        let pattern = ast::children(node, TUPLE_PATTERN).next();
        let names = ast::children(pattern.as_ref().unwrap_or(node), NAME);
        let params: Vec<_> = names.map(|name| self.bind(&name, node.text_range(), None)).collect();
        let body = self.child(node, 0);
        self.leave(&params);
        match (pattern, params.first()) {
            (Some(_), _) => Expr::Lambda { param: Pattern::Fields(params), body },
            (None, Some(&param)) => Expr::Lambda { param: Pattern::Name(param), body },
            (None, None) => Expr::Broken(vec![body]),
        }
    }

    fn dfn(&mut self, node: &SyntaxNode) -> Expr {
        let [x, y] =
            ["x", "y"].map(|name| self.declare(name, opening(node), node.text_range(), None));
        self.enter(x);
        self.enter(y);
        let mut body = self.child(node, 0);
        self.leave(&[x, y]);
        if self.hir.bindings[y].is_used {
            // Its span leaves out the bracket, so that a selection of the dfn means the outer lambda.
            let range = TextRange::empty(opening(node).end());
            body = self.add(Expr::Lambda { param: Pattern::Name(y), body }, range);
        }
        Expr::Lambda { param: Pattern::Name(x), body }
    }

    fn block(&mut self, node: &SyntaxNode) -> Expr {
        let mut bindings = Vec::new();
        for binding in ast::children(node, BINDING) {
            let Some(name) = ast::children(&binding, NAME).next() else { continue };
            let mode = [(STRICT_ARROW, Mode::Strict), (POLYMORPHIC_ARROW, Mode::Polymorphic)]
                .into_iter()
                .find(|&(arrow, _)| ast::tokens(&binding, arrow).next().is_some())
                .map_or(Mode::Lazy, |(_, mode)| mode);
            let draws_before = self.draws;
            let mut value = self.child(&binding, 0);
            if ast::children(&binding, ERROR).next().is_some() {
                value = self.add(Expr::Broken(vec![value]), self.hir.span(value).range);
            }
            let scope = TextRange::new(binding.text_range().end(), node.text_range().end());
            let id = self.bind(&name, scope, Some((mode, value)));
            self.hir.bindings[id].draws = self.draws > draws_before;
            bindings.push(id);
        }
        let body = self.child(node, 0);
        self.leave(&bindings);
        Expr::Block { bindings, body }
    }

    fn bind(
        &mut self,
        name: &SyntaxNode,
        scope: TextRange,
        definition: Option<(Mode, ExprId)>,
    ) -> BindingId {
        let text = name.to_string();
        if matches!(&*text, "x" | "y") && name.ancestors().any(|node| node.kind() == DFN) {
            let message =
                format!("`{text}` is the parameter of the dfn around it, and can't be rebound");
            self.error("reserved-name", name.text_range(), message);
        }
        let binding = self.declare(&text, name.text_range(), scope, definition);
        self.enter(binding);
        binding
    }

    fn declare(
        &mut self,
        name: &str,
        range: TextRange,
        scope: TextRange,
        definition: Option<(Mode, ExprId)>,
    ) -> BindingId {
        let span = self.span(range);
        self.hir.bindings.alloc(Binding {
            name: name.into(),
            span,
            definition,
            scope,
            is_used: false,
            draws: false,
        })
    }

    fn enter(&mut self, binding: BindingId) {
        self.names.entry(self.hir.bindings[binding].name.clone()).or_default().push(binding);
    }

    fn leave(&mut self, bindings: &[BindingId]) {
        for &binding in bindings {
            self.names.get_mut(&self.hir.bindings[binding].name).and_then(Vec::pop);
        }
    }

    fn name(&mut self, node: &SyntaxNode) -> Option<BindingId> {
        let name = node.to_string();
        if name.starts_with('@') {
            let span = self.span(node.text_range());
            let found =
                self.hir.mentions.iter().copied().find(|&it| self.hir.bindings[it].span == span);
            self.hir.diagnostics.extend(found.is_none().then(|| crate::data::misplaced(span)));
            return found;
        }
        let binding = self.names.get(&*name).and_then(|bindings| bindings.last()).copied();
        match binding {
            Some(binding) => self.hir.bindings[binding].is_used = true,
            None => self.unknown_name(&name, node),
        }
        binding
    }

    fn unknown_name(&mut self, name: &str, node: &SyntaxNode) {
        let range = node.text_range();
        let mut error =
            Diagnostic::error("unknown-name", self.span(range), format!("unknown name `{name}`"));
        let defines_it =
            |binding: &SyntaxNode| binding.first_token().is_some_and(|token| token.text() == name);
        let Some(token) = node.first_token().filter(|_| !self.explained.contains(&range)) else {
            return;
        };
        if name == "if" {
            let words;
            (error, words) = foreign::conditional(error, &token);
            self.explained.extend(words.into_iter().chain([range]));
        } else if let Some(at) = foreign::bare_exponent(&token) {
            error.message =
                "a number with an exponent needs a decimal point, as in `1.0e-3`".into();
            error = error.with_fix("Insert `.0`", vec![Edit::insertion(at, ".0")]);
            self.explained.insert(range);
        } else if node.ancestors().any(|node| node.kind() == BINDING && defines_it(&node)) {
            error = error.with_hint("a binding can't use itself: repeat with `^:` or `gen.`");
        } else if matches!(name, "x" | "y") {
            error = error.with_hint("`x` and `y` are bound between the brackets of a dfn: `[x+y]`");
        } else if let Some(text) = self.guess(name) {
            let title = format!("Write `{text}`");
            error = error
                .with_hint(format!("did you mean `{text}`?"))
                .with_fix(title, vec![Edit { range, text }]);
        }
        self.hir.diagnostics.push(error);
    }

    /// The builtin that a name describes, or else the nearest name in scope.
    fn guess(&self, name: &str) -> Option<String> {
        if let Some(glyph) = foreign::spelling(name) {
            return Some(glyph.into());
        }
        if self.hir.diagnostics.len() >= MAX_GUESSES {
            return None;
        }
        let visible = self.names.iter().filter(|(_, bindings)| !bindings.is_empty());
        let (distance, nearest) =
            visible.map(|(other, _)| (strsim::osa_distance(name, other), other)).min()?;
        (distance <= name.chars().count() / 3).then(|| nearest.to_string())
    }
}

fn opening(node: &SyntaxNode) -> TextRange {
    TextRange::at(node.text_range().start(), 1.into())
}

fn literal(text: &str) -> Option<Expr> {
    Some(match text {
        "#t" | "#f" => Expr::Boolean(text == "#t"),
        _ => match number(text)? {
            Number::Integer(value) => Expr::Integer(value),
            Number::Float(value) => Expr::Float(value),
        },
    })
}
