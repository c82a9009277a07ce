//! The call that is being written, with its type as far as the arguments so far decide it.
//!
//! Inference gives up on a call that has an error, and defaults the numbers of an unfinished one, so
//! the function's scheme is laid over the arguments anew.

use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode, SyntaxToken};
use syntax::{TextRange, TextSize};

use super::hover::{documentation, prefix_form};
use super::place::{self, Checked};
use crate::assist::{Call, active_argument};
use crate::futhark::hir::{Expr, ExprId, Literal, Prim};
use crate::futhark::modules;
use crate::futhark::ty::{Arg, Fold, Matcher, Param, Scheme, Size, Substitution, Ty, Var, VarId};
use crate::{Db, File};

/// A longer argument isn't quoted as a size.
const MAX_QUOTED: usize = 24;

pub struct Application<'a> {
    checked: &'a Checked<'a>,
    function: ExprId,
    scheme: Scheme,
    /// By parameter. The one that is being written has none.
    arguments: Vec<Option<ExprId>>,
    active: usize,
}

pub fn at(db: &dyn Db, file: File, offset: TextSize) -> Option<Call> {
    let touched = place::token_at(db, file, offset)?;
    let token = match touched.kind() {
        SyntaxKind::Comment | SyntaxKind::DocComment => return None,
        SyntaxKind::Whitespace => place::code_before(db, file, offset)?,
        _ => touched,
    };
    let checked = Checked::new(db, place::item_of(db, file, &token)?)?;
    let is_boundary = |node: &SyntaxNode| node.kind() == SyntaxKind::LetExpr;
    let mut around = token.parent_ancestors().take_while(|node| !is_boundary(node));
    let mut offset = offset;
    let application = around.find_map(|node| {
        // To the calls around a bracket that is still open, the cursor is inside it.
        if is_unclosed(&node) {
            offset = offset.min(node.text_range().end());
        }
        Application::written(&checked, &node, offset)
    })?;
    Some(application.display())
}

fn is_unclosed(node: &SyntaxNode) -> bool {
    use SyntaxKind::{LBrace, LBracket, LParen, RBrace, RBracket, RParen};
    let [first, last] =
        [node.first_child_or_token(), node.last_child_or_token()].map(|it| it.map(|it| it.kind()));
    matches!(first, Some(LParen | LBracket | LBrace))
        && !matches!(last, Some(RParen | RBracket | RBrace))
}

impl<'a> Application<'a> {
    /// The call that a node is, or that a lone name begins, if it takes an argument at the offset.
    fn written(checked: &'a Checked<'a>, node: &SyntaxNode, offset: TextSize) -> Option<Self> {
        let is_argument = node.parent().is_some_and(|it| it.kind() == SyntaxKind::ApplyExpr);
        let parts: Vec<_> = match ast::Expr::cast(node.clone())? {
            ast::Expr::Apply(_) => node.children().filter_map(ast::Expr::cast).collect(),
            ast::Expr::Name(name) if !is_argument => vec![ast::Expr::Name(name)],
            _ => return None,
        };
        let ranges: Vec<_> = parts.iter().map(|part| part.syntax().text_range()).collect();
        let (function, arguments) = ranges.split_first().filter(|(it, _)| it.end() < offset)?;
        let active = active_argument(arguments.iter().copied(), offset);
        let mut arguments: Vec<_> = arguments.iter().map(|range| checked.expr_at(*range)).collect();
        match ranges.get(active + 1) {
            Some(next) if next.start() <= offset => arguments[active] = None,
            _ => arguments.insert(active, None),
        }
        let mut application = Self::new(checked, checked.expr_at(*function)?, arguments, active)?;
        application.take_piped(node);
        Some(application)
    }

    /// The call whose next argument would follow a token.
    pub fn after(checked: &'a Checked<'a>, token: &SyntaxToken, offset: TextSize) -> Option<Self> {
        let end = token.text_range().end();
        let atoms = token.parent_ancestors().take_while(|node| node.text_range().end() == end);
        let atom = atoms.filter(|node| ast::Expr::can_cast(node.kind())).find(|node| {
            node.kind() == SyntaxKind::NameExpr
                || node.parent().is_some_and(|it| it.kind() == SyntaxKind::ApplyExpr)
        })?;
        let call = atom.parent().filter(|it| it.kind() == SyntaxKind::ApplyExpr).unwrap_or(atom);
        Self::written(checked, &call, offset.max(end + TextSize::of(' ')))
    }

    /// The call of an operator that has its left operand.
    pub fn infix(checked: &'a Checked<'a>, operator: ExprId, left: ExprId) -> Option<Self> {
        Self::new(checked, operator, vec![Some(left), None], 1)
    }

    fn new(
        checked: &'a Checked<'a>,
        function: ExprId,
        arguments: Vec<Option<ExprId>>,
        active: usize,
    ) -> Option<Self> {
        let plain = || Scheme::plain(checked.inference.expr(function).clone());
        let scheme = declared(checked, function).cloned().unwrap_or_else(plain);
        (active < scheme.ty.arrows().count()).then_some(Self {
            checked,
            function,
            scheme,
            arguments,
            active,
        })
    }

    /// In `xs |> f a`, the last argument is there already.
    fn take_piped(&mut self, call: &SyntaxNode) -> Option<()> {
        let operator = call.prev_sibling().filter(|it| it.kind() == SyntaxKind::Operator)?;
        let left = left_operand(self.checked, operator.text_range())
            .filter(|_| operator.text() == "|>")?
            .1;
        let count = self.scheme.ty.arrows().count();
        (self.arguments.len() < count).then(|| {
            self.arguments.resize(count - 1, None);
            self.arguments.push(Some(left));
        })
    }

    /// The type of the argument that is being written. What is undecided in it is an error.
    pub fn expected(&self) -> Option<Ty> {
        let open = |param: &Param| match param {
            Param::Type(..) => Arg::Type(Ty::Error),
            Param::Size(_) => Arg::Size(Size::any()),
        };
        self.filled(open).arrows().nth(self.active).map(|arrow| arrow.param.clone())
    }

    fn display(&self) -> Call {
        let Checked { db, body, names, .. } = self.checked;
        let (db, ty) = (*db, self.filled(Param::to_arg));
        let (name, ty, documentation) = match body[self.function] {
            Expr::Global(it) => {
                (it.qualified_name(db), names.of_global(it, &ty), documentation(db, it))
            }
            Expr::Local(it) => (body[it].name.to_string(), names.of_local(it, &ty), None),
            _ => (String::new(), names.inferred(&ty), None),
        };
        let result = ty.arrows().last().map(|arrow| arrow.display_result(db));
        Call {
            head: if name.is_empty() { name } else { format!("{}: ", prefix_form(&name)) },
            parameters: ty.arrows().map(|arrow| arrow.display_param(db)).collect(),
            separator: " -> ",
            tail: format!(" -> {}", result.unwrap_or_default()),
            active: self.active,
            documentation,
        }
    }

    /// The function's type, with `open` for each of its parameters that no argument decides.
    fn filled(&self, open: impl Fn(&Param) -> Arg) -> Ty {
        let given = || {
            let pairs = self.scheme.ty.arrows().zip(&self.arguments);
            pairs.filter_map(|(arrow, argument)| Some((arrow, (*argument)?)))
        };
        let mut matcher = Matcher::of(&self.scheme.params);
        let (guessed, firm): (Vec<_>, Vec<_>) = given().partition(|(_, it)| self.is_guessed(*it));
        let is_whole = given().count() + 1 >= self.scheme.ty.arrows().count() && !firm.is_empty();
        for (arrow, argument) in firm.into_iter().chain(guessed.into_iter().filter(|_| is_whole)) {
            matcher.ty(&arrow.param, self.checked.inference.expr(argument));
        }
        let arg = |param: &Param| matcher.arg(param.var()).cloned().unwrap_or_else(|| open(param));
        let mut substitution =
            Substitution::of(self.scheme.params.iter().map(|it| (it.var(), arg(it))));
        for (arrow, argument) in given() {
            if let Some((name, size)) = arrow.name.as_ref().zip(size_of(self.checked, argument)) {
                substitution.insert(name, Arg::Size(size));
            }
        }
        substitution.ty(&self.scheme.ty)
    }

    /// Whether an argument may have its type only for want of the others.
    fn is_guessed(&self, argument: ExprId) -> bool {
        let is_flexible = match self.checked.body[argument] {
            Expr::Literal(Literal::Int { suffix, .. } | Literal::Float { suffix, .. }) => {
                suffix.is_none()
            }
            Expr::Builtin(_) | Expr::Lambda(_) | Expr::Section { .. } | Expr::PathSection(_) => {
                true
            }
            Expr::Negate(operand) => return self.is_guessed(operand),
            _ => false,
        };
        let ty = self.checked.inference.expr(argument);
        is_flexible
            && ty.any(&mut |part| {
                matches!(
                    part,
                    Ty::Prim(Prim::I32 | Prim::F64) | Ty::Param(Var { id: VarId::Fresh(_), .. }, _)
                )
            })
    }
}

/// The scheme of a name that may be polymorphic.
pub fn declared<'db>(checked: &Checked<'db>, name: ExprId) -> Option<&'db Scheme> {
    match checked.body[name] {
        Expr::Global(it) if it.def(checked.db) == checked.def => Some(&checked.inference.scheme),
        Expr::Global(it) => Some(modules::value_scheme(checked.db, it)),
        Expr::Local(it) => checked.inference.local_function(it),
        _ => None,
    }
}

/// The operator that is written at a range, and all that stands to its left.
pub fn left_operand(checked: &Checked<'_>, range: TextRange) -> Option<(ExprId, ExprId)> {
    checked.body.exprs.values().find_map(|expr| match *expr {
        Expr::Binary { operator, left, .. } if checked.spans.expr(operator).range == range => {
            Some((operator, left))
        }
        _ => None,
    })
}

/// An argument as it would stand in a size.
pub fn size_of(checked: &Checked<'_>, argument: ExprId) -> Option<Size> {
    let text = &checked.text()[checked.spans.expr(argument).range];
    match checked.body[argument] {
        Expr::Missing => None,
        Expr::Literal(Literal::Int { value, .. }) => Some(Size::int(value)),
        Expr::Local(binding) => Some(Size::var(Var::local(checked.body, binding))),
        _ if text.len() > MAX_QUOTED || text.contains('\n') => None,
        _ => {
            let name = if text.contains(' ') { format!("({text})") } else { text.to_owned() };
            Some(Size::var(Var { id: VarId::Fresh(u32::MAX), name: name.into() }))
        }
    }
}
