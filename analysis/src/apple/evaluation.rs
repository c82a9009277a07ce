//! A program or selection, checked together with its arguments, which decide the types it left open.

use rowan::NodeOrToken;
use syntax::apple::{SyntaxKind, ast};

use super::hir::{Binding, BindingId, Expr, ExprId, Hir, Mode};
use super::infer::{Inferrer, Types};
use super::selection::{Focused, PROGRAM};
use super::supplies::{self, Given, Supplies};
use super::ty::{Table, Ty};
use super::{Checked, check};
use crate::data::Wanted;
use crate::focus::{Focus, Reach};
use crate::{Db, Diagnostic, File, OpenNumbers, Span};

/// All that lowering needs, in the order in which it is evaluated.
pub struct Evaluation {
    pub hir: Hir,
    pub types: Types,
    /// The definitions that the arguments use.
    pub outer: Vec<BindingId>,
    pub arguments: Vec<ExprId>,
    /// What stands for each kept value, each mention of a data file, and each argument that is data.
    pub data: Vec<ExprId>,
    /// The enclosing parameters, which take the first arguments.
    pub params: Vec<BindingId>,
    /// The other definitions that the subject uses.
    pub inner: Vec<BindingId>,
    /// It is applied to the remaining arguments.
    pub subject: ExprId,
    /// That application, which has the type of the result.
    pub result: ExprId,
    pub observation: Observation,
    /// If there are any, it can't be lowered.
    pub errors: Vec<Diagnostic>,
}

/// What is wanted of an evaluation, beside its result.
pub enum Observation {
    Nothing,
    /// Each value of this part of the subject, and no result.
    Part {
        expr: ExprId,
        repeats: bool,
    },
    /// The value of each argument, whose parameter is written at this place, and of each binding.
    Bindings {
        parameters: Vec<(String, Span)>,
        bindings: Vec<BindingId>,
    },
}

/// What is to be evaluated.
struct Subject {
    /// The program whose top-level bindings it sees.
    context: Option<ExprId>,
    expr: ExprId,
    /// Its file, if it's all of one.
    whole: Option<File>,
    /// Those of its inputs, if it's a selection.
    names: Vec<String>,
}

impl Evaluation {
    /// The expression in `source`, which sees the top-level bindings of `scope`.
    pub fn of_expression(
        db: &dyn Db,
        source: File,
        scope: Option<File>,
        given: &Supplies,
        numbers: OpenNumbers,
    ) -> Self {
        let mut hir = Hir::default();
        given.declare_mentions(&mut hir);
        let kept: Vec<ExprId> =
            given.kept.iter().map(|(name, ty)| hir.add(Expr::Given(ty.clone()), *name)).collect();
        let context = scope.map(|file| match source.text(db).contains(PROGRAM) {
            true => with_program(db, &mut hir, file),
            false => hir.add_file(db, file, &[]),
        });
        for binding in hir.bindings.values_mut() {
            let value = kept.iter().find(|&&value| hir.nodes[value].span == binding.span);
            binding.definition = value.map(|&value| (Mode::Lazy, value)).or(binding.definition);
        }
        let visible = context.map(|root| hir.top_level(root)).unwrap_or_default();
        let expr = hir.add_file(db, source, &visible);
        let subject = Subject { context, expr, whole: Some(source), names: Vec::new() };
        let evaluation = Self::new(db, hir, subject, given, numbers);
        Evaluation { data: [kept, evaluation.data].concat(), ..evaluation }
    }

    pub fn of_selection(db: &dyn Db, focus: Focus, given: &Supplies, numbers: OpenNumbers) -> Self {
        let file = focus.span.file;
        let checked = check(db, file);
        let Focused { selected, subject, repeats } = checked.focused(file.text(db), focus);
        let observation = match focus.reach {
            Reach::Call => checked.bindings_in(subject),
            _ if selected != subject => Observation::Part { expr: selected, repeats },
            _ => Observation::Nothing,
        };
        let (mut hir, whole) = (checked.hir.clone(), (subject == checked.root).then_some(file));
        given.declare_mentions(&mut hir);
        let names = checked.inputs(subject).into_iter().map(|input| input.name).collect();
        let subject = Subject { context: Some(checked.root), expr: subject, whole, names };
        Evaluation { observation, ..Self::new(db, hir, subject, given, numbers) }
    }

    /// The type that the subject gives each of its inputs, once the arguments have had their say.
    pub fn input_types(&self) -> (&Table, Vec<Ty>) {
        let enclosing = self.params.iter().map(|&param| self.types.of_binding(param));
        let own = self.types.of_expr(self.subject);
        (&self.types.table, enclosing.chain(own.uncurried().0.into_iter().cloned()).collect())
    }

    /// What is asked of each mention of a data file.
    pub fn wanted(&self) -> Vec<Wanted> {
        let types = self.hir.mentions.iter().map(|&it| self.types.of_binding(it));
        types.map(|ty| supplies::wanted(&self.types.table, &ty)).collect()
    }

    fn new(
        db: &dyn Db,
        mut hir: Hir,
        subject: Subject,
        given: &Supplies,
        numbers: OpenNumbers,
    ) -> Self {
        let Subject { context, expr: subject, whole, names } = subject;
        let span = hir.span(subject);
        let visible = context.map(|root| hir.top_level(root)).unwrap_or_default();
        let added = given.add_arguments(db, &mut hir, visible, &names, span);
        let arguments = &added.values;
        let (_, outer) = hir.needs(arguments);
        let (params, mut inner) = hir.needs(&[subject]);
        inner.retain(|binding| outer.binary_search(binding).is_err());
        let applied = arguments.get(params.len()..).unwrap_or_default();
        let result = hir.add(Expr::Apply { function: subject, args: applied.to_vec() }, span);

        let mut inferrer = Inferrer::new(db, &hir);
        context.into_iter().for_each(|root| drop(inferrer.expr(root)));
        match whole {
            Some(_) => inferrer.program(subject),
            None => inferrer.start_inputs(),
        }
        let in_program = inferrer.error_count();
        added.shared.iter().for_each(|&binding| inferrer.binding(binding));
        params.iter().zip(arguments).for_each(|(&param, &value)| inferrer.supply(param, value));
        inferrer.expr(result);
        if numbers == OpenNumbers::Floats {
            arguments.iter().for_each(|&argument| inferrer.prefer_floats(argument));
        }
        let (types, mut errors) = inferrer.finish();
        let in_inputs = errors.split_off(in_program);
        let lacking = params.get(arguments.len()).map(|&param| {
            let message = format!("this needs a value for `{}`", hir.bindings[param].name);
            vec![Diagnostic::error("cannot-evaluate", span, message)]
        });

        let evaluation = Evaluation {
            hir,
            types,
            outer,
            arguments: added.values,
            data: added.data,
            params,
            inner,
            subject,
            result,
            observation: Observation::Nothing,
            errors: Vec::new(),
        };
        let files: Vec<File> =
            whole.into_iter().chain(given.arguments.iter().filter_map(Given::source)).collect();
        let errors = lacking
            .unwrap_or_else(|| [evaluation.relevant(db, errors, &files), in_inputs].concat());
        Evaluation { errors, ..evaluation }
    }

    /// The errors of every kind in these files, and in the parts of others that are reached.
    fn relevant(
        &self,
        db: &dyn Db,
        type_errors: Vec<Diagnostic>,
        files: &[File],
    ) -> Vec<Diagnostic> {
        let definitions =
            self.outer.iter().chain(&self.inner).filter_map(|&id| self.hir.bindings[id].definition);
        let reached: Vec<Span> = definitions
            .map(|(_, value)| value)
            .chain([self.subject])
            .map(|id| self.reach(id))
            .collect();
        let parsed: indexmap::IndexSet<File> =
            reached.iter().map(|span| span.file).chain(files.iter().copied()).collect();
        let syntax_errors = parsed.into_iter().flat_map(|file| {
            file.parse(db).errors.iter().map(move |error| Diagnostic::from_syntax(file, error))
        });
        let all = syntax_errors.chain(self.hir.diagnostics.iter().cloned()).chain(type_errors);
        let touches = |at: Span, span: &Span| {
            span.file == at.file && span.range.intersect(at.range).is_some()
        };
        all.filter(|error| {
            files.contains(&error.span.file) || reached.iter().any(|span| touches(error.span, span))
        })
        .collect()
    }

    fn reach(&self, expr: ExprId) -> Span {
        Span { range: self.hir.nodes[expr].outer, ..self.hir.span(expr) }
    }

    /// The subject and its arguments on one line, with each dfn written as a lambda.
    pub fn text(&self, db: &dyn Db) -> String {
        let applied = &self.arguments[self.params.len()..];
        match self.expanded(db, self.subject) {
            alone if applied.is_empty() => alone,
            function => applied.iter().fold(format!("({function})"), |text, &arg| {
                format!("{text} ({})", self.expanded(db, arg))
            }),
        }
    }

    fn expanded(&self, db: &dyn Db, expr: ExprId) -> String {
        if matches!(self.hir.expr(expr), Expr::Given(_)) {
            return "…".into();
        }
        let Span { file, range } = self.reach(expr);
        let dyadic =
            self.hir.bindings.values().filter(|binding| binding.name == "y" && binding.is_used);
        let dyadic: rustc_hash::FxHashSet<Span> = dyadic.map(|binding| binding.span).collect();
        let tokens =
            ast::root(file.parse(db)).descendants_with_tokens().filter_map(NodeOrToken::into_token);
        let mut text = String::new();
        for token in tokens.filter(|token| range.contains_range(token.text_range())) {
            let in_dfn = token.parent().is_some_and(|parent| parent.kind() == SyntaxKind::DFN);
            text += match token.kind() {
                SyntaxKind::WHITESPACE | SyntaxKind::COMMENT if text.ends_with(' ') => "",
                SyntaxKind::WHITESPACE | SyntaxKind::COMMENT => " ",
                SyntaxKind::L_BRACKET
                    if dyadic.contains(&Span { file, range: token.text_range() }) =>
                {
                    "(λx. λy. "
                }
                SyntaxKind::L_BRACKET if in_dfn => "(λx. ",
                SyntaxKind::R_BRACKET if in_dfn => ")",
                _ => token.text(),
            };
        }
        text
    }
}

/// The file's expression, after a binding of [`PROGRAM`] to a copy of it.
fn with_program(db: &dyn Db, hir: &mut Hir, file: File) -> ExprId {
    let (copy, body) = (hir.add_file(db, file, &[]), hir.add_file(db, file, &[]));
    let span = hir.span(copy);
    let program = hir.bindings.alloc(Binding {
        name: PROGRAM.into(),
        span,
        definition: Some((Mode::Lazy, copy)),
        scope: span.range,
        is_used: true,
        draws: false,
    });
    hir.add(Expr::Block { bindings: vec![program], body }, span)
}

impl Checked {
    fn bindings_in(&self, definition: ExprId) -> Observation {
        let Hir { bindings, nodes, .. } = &self.hir;
        let places = self.hir.leading_patterns(definition).into_iter().map(|pattern| {
            pattern.bindings().first().map_or(nodes[definition].span, |&name| bindings[name].span)
        });
        let names = self.inputs(definition).into_iter().map(|input| input.name);
        let inside = bindings.iter().filter(|(_, binding)| {
            binding.definition.is_some()
                && nodes[definition].outer.contains_range(binding.span.range)
        });
        Observation::Bindings {
            parameters: names.zip(places).collect(),
            bindings: inside.map(|(id, _)| id).collect(),
        }
    }
}
