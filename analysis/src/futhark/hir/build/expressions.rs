//! Expressions. The syntax tree's chains are flat, and are built here by loops.

use syntax::futhark::SyntaxKind;
use syntax::futhark::literal::Literal as Written;

use super::names::segments;
use super::*;
use crate::with_stack;

impl Builder<'_> {
    pub(super) fn expr_or_missing(
        &mut self,
        expr: Option<ast::Expr>,
        around: &SyntaxNode,
    ) -> ExprId {
        self.optional_expr(expr).unwrap_or_else(|| self.add_expr(Expr::Missing, end_of(around)))
    }

    pub(super) fn optional_expr(&mut self, expr: Option<ast::Expr>) -> Option<ExprId> {
        expr.map(|expr| with_stack(|| self.expr(&expr)))
    }

    fn exprs_of(&mut self, exprs: impl Iterator<Item = ast::Expr>) -> Vec<ExprId> {
        exprs.filter_map(|expr| self.optional_expr(Some(expr))).collect()
    }

    fn expr(&mut self, expr: &ast::Expr) -> ExprId {
        let (node, range) = (expr.syntax(), expr.syntax().text_range());
        let part = |this: &mut Self, expr| this.expr_or_missing(expr, node);
        let wrapped = |this: &mut Self, inner| {
            this.source.wrappers.push((range, inner));
            inner
        };
        let built = match expr {
            ast::Expr::Name(it) => {
                let value = self.value(&segments(it.name()), node);
                return self.unless_dotted(value, node);
            }
            ast::Expr::Access(it) => {
                let value = self.access(it);
                return self.unless_dotted(value, node);
            }
            ast::Expr::Binary(it) => return self.binary(it),
            ast::Expr::Update(it) => return self.updates(it),
            ast::Expr::If(it) => return self.conditional(it),
            ast::Expr::Paren(it) => {
                let inner = part(self, it.inner());
                return wrapped(self, inner);
            }
            ast::Expr::Open(it) => {
                let inner = self.local_open(it);
                return wrapped(self, inner);
            }
            ast::Expr::OperatorSection(it) => {
                let left = self.optional_expr(it.left());
                let operator = self.operator(it.operator(), node);
                match (left, self.optional_expr(it.right())) {
                    (None, None) => return wrapped(self, operator),
                    (Some(left), Some(right)) => Expr::Binary { operator, left, right },
                    (left, right) => Expr::Section { operator, left, right },
                }
            }
            ast::Expr::Attribute(it) => {
                match (it.attribute().and_then(attribute), part(self, it.expr())) {
                    (Some(attribute), expr) => Expr::Attributed { attribute, expr },
                    (None, expr) => return expr,
                }
            }
            ast::Expr::Literal(it) => match it.value() {
                Some(Written::String(text)) => Expr::String(text.into_bytes().into()),
                written => written.as_ref().and_then(literal).map_or(Expr::Missing, Expr::Literal),
            },
            ast::Expr::Hole(it) => self.hole(it.syntax()),
            ast::Expr::Tuple(it) => match self.exprs_of(it.elements()) {
                // A tuple that is being typed: `(a,`.
                elements if elements.len() == 1 => Expr::Missing,
                elements => Expr::Tuple(elements),
            },
            ast::Expr::Array(it) => Expr::Array(self.exprs_of(it.elements())),
            ast::Expr::Record(it) => self.record(it),
            ast::Expr::PathSection(it) => Expr::PathSection(self.path(it.path())),
            ast::Expr::Constructor(it) => {
                Expr::Constructor { name: it.name().into(), payload: self.exprs_of(it.payload()) }
            }
            ast::Expr::Apply(it) => Expr::Apply {
                function: part(self, it.function()),
                args: self.exprs_of(it.arguments()),
            },
            ast::Expr::Prefix(it) => match it.op() {
                ast::PrefixOp::Negate => Expr::Negate(part(self, it.operand())),
                ast::PrefixOp::Not => Expr::Not(part(self, it.operand())),
            },
            ast::Expr::Range(it) => self.range(it),
            ast::Expr::Ascribe(it) => {
                Expr::Ascribe { expr: part(self, it.expr()), ty: self.whole_type(it.ty(), node) }
            }
            ast::Expr::Coerce(it) => {
                Expr::Coerce { expr: part(self, it.expr()), ty: self.whole_type(it.ty(), node) }
            }
            ast::Expr::Let(it) => self.scoped(range, |this| Expr::Let {
                statements: it.bindings().filter_map(|binding| this.statement(&binding)).collect(),
                body: part(this, it.body()),
            }),
            ast::Expr::Lambda(_) => Expr::Lambda(self.function(node)),
            ast::Expr::Loop(it) => self.scoped(range, |this| this.repetition(it)),
            ast::Expr::Match(it) => Expr::Match {
                scrutinee: part(self, it.scrutinee()),
                cases: it.cases().map(|case| self.case(&case)).collect(),
            },
            ast::Expr::Assert(it) => {
                Expr::Assert { condition: part(self, it.condition()), body: part(self, it.body()) }
            }
        };
        self.add_expr(built, range)
    }

    fn record(&mut self, record: &ast::RecordExpr) -> Expr {
        let fields = record.fields().filter_map(|field| {
            let name = field.name()?.token();
            let value = match field.is_shorthand() {
                true => self.value(std::slice::from_ref(&name), field.syntax()),
                false => self.expr_or_missing(field.value(), field.syntax()),
            };
            Some((name.text().into(), name.text_range(), value))
        });
        let fields = fields.collect();
        Expr::Record(self.distinct("field", fields))
    }

    fn range(&mut self, range: &ast::RangeExpr) -> Expr {
        Expr::Range {
            start: self.expr_or_missing(range.start(), range.syntax()),
            second: self.optional_expr(range.second()),
            end: self.expr_or_missing(range.end(), range.syntax()),
            kind: match range.end_kind() {
                Some(ast::RangeEnd::Below) => RangeKind::UpTo,
                Some(ast::RangeEnd::Above) => RangeKind::DownTo,
                Some(ast::RangeEnd::Inclusive) | None => RangeKind::Inclusive,
            },
        }
    }

    fn binary(&mut self, chain: &ast::BinaryExpr) -> ExprId {
        let node = chain.syntax();
        let operand = |this: &mut Self, expr: Option<ast::Expr>, before: &SyntaxNode| {
            let range = expr.as_ref().map_or(end_of(before), |expr| expr.syntax().text_range());
            (this.expr_or_missing(expr, before), range)
        };
        let mut operands = vec![operand(self, chain.first(), node)];
        let mut operators = Vec::new();
        for (operator, right) in chain.rest() {
            operators.push(self.operator(Some(operator.clone()), node));
            operands.push(operand(self, right, operator.syntax()));
        }
        let leans_right = chain.is_right_associative();
        if leans_right {
            operands.reverse();
            operators.reverse();
        }
        let (mut id, mut range) = operands[0];
        for (operator, &(next, next_range)) in operators.into_iter().zip(&operands[1..]) {
            let (left, right) = if leans_right { (next, id) } else { (id, next) };
            range = range.cover(next_range);
            id = self.add_expr(Expr::Binary { operator, left, right }, range);
        }
        id
    }

    fn conditional(&mut self, chain: &ast::IfExpr) -> ExprId {
        let branches = chain.branches().map(|branch| {
            let node = branch.syntax();
            let condition = self.expr_or_missing(branch.condition(), node);
            (condition, self.expr_or_missing(branch.value(), node), node.text_range())
        });
        let branches: Vec<_> = branches.collect();
        let last = self.expr_or_missing(chain.otherwise(), chain.syntax());
        branches.into_iter().rfold(last, |otherwise, (condition, then, range)| {
            self.add_expr(
                Expr::If { condition, then, otherwise },
                range.cover(end_of(chain.syntax())),
            )
        })
    }

    fn access(&mut self, access: &ast::AccessExpr) -> ExprId {
        let mut id = self.expr_or_missing(access.base(), access.syntax());
        for step in access.path().iter().flat_map(ast::Path::steps) {
            let expr = match self.step(&step) {
                Step::Field(name) => Expr::Field { record: id, name },
                Step::Index(indices) => Expr::Index { array: id, indices },
            };
            id = self.add_expr(expr, through(access.syntax(), step.syntax()));
        }
        id
    }

    fn updates(&mut self, chain: &ast::UpdateExpr) -> ExprId {
        let mut target = self.expr_or_missing(chain.base(), chain.syntax());
        for update in chain.updates() {
            let expr = self.update(target, update.path(), update.value(), update.syntax());
            target = self.add_expr(expr, through(chain.syntax(), update.syntax()));
        }
        target
    }

    fn update(
        &mut self,
        target: ExprId,
        path: Option<ast::Path>,
        value: Option<ast::Expr>,
        node: &SyntaxNode,
    ) -> Expr {
        let (path, value) = (self.path(path), self.expr_or_missing(value, node));
        if path.is_empty() {
            return self.unfinished(target, node);
        }
        Expr::Update { target, path, value }
    }

    fn path(&mut self, path: Option<ast::Path>) -> Vec<Step> {
        path.iter().flat_map(ast::Path::steps).map(|step| self.step(&step)).collect()
    }

    fn step(&mut self, step: &ast::Step) -> Step {
        match step {
            ast::Step::Field(name) => Step::Field(name.token().text().into()),
            ast::Step::Slice(slice) => {
                Step::Index(slice.dimensions().map(|it| self.subscript(&it)).collect())
            }
        }
    }

    fn subscript(&mut self, dimension: &ast::Dimension) -> Subscript {
        match dimension {
            ast::Dimension::Index(it) => {
                Subscript::At(self.expr_or_missing(it.expr(), it.syntax()))
            }
            ast::Dimension::Range(it) => Subscript::Slice {
                start: self.optional_expr(it.start()),
                end: self.optional_expr(it.end()),
                stride: self.optional_expr(it.stride()),
            },
        }
    }

    /// Leaves its names in scope.
    fn statement(&mut self, binding: &ast::Binding) -> Option<Statement> {
        let node = binding.syntax();
        Some(match binding {
            ast::Binding::Value(it) => {
                let value = self.expr_or_missing(it.value(), node);
                let value = self.unless_broken(value, node);
                let group = self.next_binding();
                let sizes = self.sizes(it.sizes(), group);
                Statement::Value { sizes, pat: self.binding_pat(it.pat(), node, group), value }
            }
            ast::Binding::Function(it) => {
                let function = self.function(node);
                let name =
                    self.bind(&it.name()?.token(), BindingKind::Function, self.next_binding());
                Statement::Function { name, function }
            }
            ast::Binding::Update(it) => {
                let name = it.name()?.token();
                let target = self.value(std::slice::from_ref(&name), node);
                let update = self.update(target, it.path(), it.value(), node);
                let value = self.add_expr(update, name.text_range().cover(end_of(node)));
                let binding = self.bind(&name, BindingKind::Variable, self.next_binding());
                let pat = self.add_pat(Pat::Bind(binding), name.text_range());
                Statement::Value { sizes: Vec::new(), pat, value }
            }
        })
    }

    /// A half-typed value keeps its own types for the editor, but gives none to its name.
    fn unless_broken(&mut self, value: ExprId, binding: &SyntaxNode) -> ExprId {
        if !damage(self.db, self.def).is_in_let(binding) {
            return value;
        }
        let unfinished = self.unfinished(value, binding);
        self.add_expr(unfinished, end_of(binding))
    }

    /// `p.` is a field that isn't written yet, so its context says nothing of `p`.
    fn unless_dotted(&mut self, value: ExprId, node: &SyntaxNode) -> ExprId {
        if node.last_token().is_none_or(|last| last.kind() != SyntaxKind::Dot) {
            return value;
        }
        let unfinished = self.unfinished(value, node);
        self.add_expr(unfinished, node.text_range())
    }

    /// Something half typed, of which one part has a type, and is asked for none.
    fn unfinished(&mut self, part: ExprId, whole: &SyntaxNode) -> Expr {
        Expr::Apply { function: self.add_expr(Expr::Missing, end_of(whole)), args: vec![part] }
    }

    fn case(&mut self, case: &ast::Case) -> Case {
        let node = case.syntax();
        self.scoped(node.text_range(), |this| Case {
            pat: this.lenient_pat(case.pat(), node),
            body: this.expr_or_missing(case.body(), node),
        })
    }

    fn repetition(&mut self, it: &ast::LoopExpr) -> Expr {
        let node = it.syntax();
        let initial = match it.has_initial() {
            true => self.expr_or_missing(it.initial(), node),
            false => self.pat_as_expr(it.pat(), node),
        };
        // Only a `while` sees the loop's own parameters.
        let (counted, condition) = match it.form() {
            Some(ast::LoopForm::Below(form)) => (Some(self.counter(&form)), None),
            Some(ast::LoopForm::In(form)) => {
                let array = self.expr_or_missing(form.array(), node);
                (Some(LoopForm::ForIn { pat: self.lenient_pat(form.pat(), node), array }), None)
            }
            Some(ast::LoopForm::While(form)) => (None, form.condition()),
            None => (None, None),
        };
        let pat = self.lenient_pat(it.pat(), node);
        let form = counted.unwrap_or_else(|| LoopForm::While {
            condition: self.expr_or_missing(condition, node),
        });
        Expr::Loop { pat, initial, form, body: self.expr_or_missing(it.body(), node) }
    }

    fn counter(&mut self, form: &ast::ForBelow) -> LoopForm {
        let bound = self.expr_or_missing(form.bound(), form.syntax());
        let name = form
            .counter()
            .and_then(|pat| pat.syntax().first_token())
            .or(form.syntax().first_token());
        let name = name.expect("a loop form starts at its keyword");
        LoopForm::For {
            counter: self.bind(&name, BindingKind::Variable, self.next_binding()),
            bound,
        }
    }
}

/// From the start of a chain to the end of one of its links.
fn through(chain: &SyntaxNode, link: &SyntaxNode) -> TextRange {
    TextRange::new(chain.text_range().start(), link.text_range().end())
}
