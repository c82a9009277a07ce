//! Where lowering starts: an expression, a selection in an editor, or an entry point.

use analysis::focus::Focus;
use analysis::futhark::application::{Call, Callee};
use analysis::futhark::hir;
use analysis::futhark::modules::{Env, Global};
use analysis::futhark::names;
use analysis::futhark::ty::{Param, Ty};
use analysis::{Db, Diagnostic, File, OpenNumbers, Span, TextRange};
use compiler::ir::{Atom, Body, Builder, Program, Site, Var};

use super::arguments::{as_declared, call, call_in_module, calls_for, checked};
use super::context::{Code, Lowerer, Result};
use super::global::{reject, require_outside_prelude, require_sound};
use super::inputs::{Input, parameters};
use super::lift::lift;
use super::selection::selected;
use super::types::Type;
use super::value::Value;
use crate::request::{Error, Layout, Lowered, LoweredInput, Probe, Request, Subject, site_at};

/// An entry point, as a program that takes its parameters' leaves.
pub struct Entry {
    pub program: Program,
    pub parameters: Vec<(String, Layout)>,
    pub result: Layout,
    /// Those of its traces, by key.
    pub probes: Vec<(Probe, Layout)>,
    /// Whether it has a fold that only a run can [judge](crate::Engine::broken_laws).
    pub has_doubtful_fold: bool,
}

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered> {
    request.subject.scope().into_iter().try_for_each(|file| require_outside_prelude(db, file))?;
    let lowered = match request.subject {
        Subject::Expression { source, .. } => expression(db, source, request, numbers),
        Subject::Selection(span) => selected(db, span.into(), request, numbers),
        Subject::Focus(Focus { typed: Some(source), .. }) if request.arguments.is_empty() => {
            alone(db, call_in_module(db, source, request), request)
        }
        Subject::Focus(Focus { typed: Some(source), span, .. }) => {
            let in_module = || call_in_module(db, source, request);
            applied(db, in_module(), request).or_else(|error| {
                let (call, env) = in_module();
                applied(db, (as_declared(db, call, span, &request.variables), env), request)
                    .or(Err(error))
            })
        }
        Subject::Focus(focus) => selected(db, focus, request, numbers),
    };
    blame_program(db, request.subject.scope(), lowered)
}

pub fn entry(db: &dyn Db, file: File, name: &str) -> Result<Entry> {
    let Some(def) = names::entry_point(db, file, name) else {
        let span = Span { file, range: TextRange::default() };
        return Err(Diagnostic::error(
            "cannot-evaluate",
            span,
            format!("there is no entry point `{name}`"),
        )
        .into());
    };
    require_sound(db, def)?;
    blame_program(db, Some(file), Lowerer::new(db, def, Env::ROOT).entry())
}

/// A fault outside every definition, such as a module that lacks its type, shows up only as
/// something that lowering didn't expect.
fn blame_program<T>(db: &dyn Db, file: Option<File>, result: Result<T>) -> Result<T> {
    if let (Err(Error::Internal(_)), Some(file)) = (&result, file) {
        reject(analysis::reachable_errors(db, file))?;
    }
    result
}

fn expression(
    db: &dyn Db,
    source: File,
    request: &Request,
    numbers: OpenNumbers,
) -> Result<Lowered> {
    if request.arguments.is_empty() && request.mentions.is_empty() {
        let def = hir::expression(db, source, request.subject.scope());
        require_sound(db, def)?;
        let mut this = Lowerer::new(db, def, Env::ROOT);
        this.receive(&request.kept);
        let ty = &this.code().types.scheme.ty;
        return this.marking(request.marking)?.finish(&[], ty, |this, _| this.own_definition());
    }
    if request.arguments.is_empty() {
        return alone(
            db,
            (call(Callee::Written(source), request, OpenNumbers::Integers), Env::ROOT),
            request,
        );
    }
    applied(db, (call(Callee::Written(source), request, numbers), Env::ROOT), request)
}

/// An expression that is a function of the request's arguments.
fn applied(db: &dyn Db, call: (Call<'_>, Env), request: &Request) -> Result<Lowered> {
    let mut this = Lowerer::applying(db, call, request)?;
    let (function, _) = this.applied()?;
    let values = this.supplied()?;
    let ty = &this.code().types.scheme.ty;
    this.marking(request.marking)?.finish(&values, ty, |this, values| {
        let function = this.expr(function)?;
        this.apply(&function, values)
    })
}

/// An expression without arguments.
fn alone(db: &dyn Db, call: (Call<'_>, Env), request: &Request) -> Result<Lowered> {
    let this = Lowerer::applying(db, call, request)?;
    let body = this.own_body()?;
    let ty = &this.code().types.scheme.ty;
    this.marking(request.marking)?.finish(&[], ty, |this, _| this.expr(body))
}

impl<'db> Lowerer<'db> {
    fn applying(db: &'db dyn Db, (call, env): (Call<'_>, Env), request: &Request) -> Result<Self> {
        let application = checked(db, &call)?;
        let mut this = Lowerer::new(db, application.def, env);
        this.ir.site = site_at(application.origin(application.def.span(db)), &Site::default());
        this.take_data(application, request);
        Ok(this)
    }

    /// The definition that lowering started in, with its generics standing for themselves.
    fn own_definition(&mut self) -> Result<Value> {
        let code = self.code();
        let args: Vec<_> = code.types.scheme.params.iter().map(Param::to_arg).collect();
        self.global(Global::of(self.db, code.def), &args)
    }

    fn own_body(&self) -> Result<hir::ExprId> {
        let function = self.code().function();
        Ok(function.ok_or_else(|| self.unexpected("an expression that is no value"))?.body)
    }

    /// The arguments of the application that is the current code, after the `let`s of those that others use.
    fn supplied(&mut self) -> Result<Vec<Value>> {
        let (body, mut expr) = (self.code().body, self.own_body()?);
        while let hir::Expr::Let { statements, body } = &body[expr] {
            statements.iter().try_for_each(|statement| self.statement(statement))?;
            expr = *body;
        }
        self.applied()?.1.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// The values of these inputs, and the types that the checker found for them.
    pub fn supplied_for(
        &mut self,
        inputs: &[Input],
        request: &Request,
        place: Span,
        numbers: OpenNumbers,
    ) -> Result<(Vec<Value>, Vec<Type>)> {
        if inputs.is_empty() {
            return Ok(Default::default());
        }
        let (db, code) = (self.db, self.code());
        let (likeliest, other) = calls_for(db, code, (inputs, place), request, numbers);
        let application = checked(db, &likeliest)
            .or_else(|error| other.and_then(|it| checked(db, &it).ok()).ok_or(error))?;
        let scope = self.new_scope(Code::new(db, application.def, code.env), None);
        self.take_data(application, request);
        self.within(scope, |this| {
            let values = this.supplied()?;
            Ok((values, this.applied()?.1.into_iter().map(|expr| this.type_of(expr)).collect()))
        })
    }

    fn entry(mut self) -> Result<Entry> {
        let (inputs, ty) = parameters(&self.code().types.scheme.ty);
        let mut values = Vec::new();
        for input in &inputs {
            let ty = self.ty(&input.ty);
            if !ty.is_data() {
                return Err(
                    self.error("bad-input", format!("no value can be read for `{}`", input.name))
                );
            }
            let leaves = self.placeholder(&ty, 0)?;
            values.push(self.measure_all(&leaves));
        }
        let layouts = inputs
            .iter()
            .zip(&values)
            .map(|(it, value)| (it.name.clone(), self.layout(value, &it.ty)));
        let parameters = layouts.collect();
        let (args, proofs) = self.accept(&inputs, &values)?;
        // Nothing in the program makes this call.
        self.ir.site = Site::default();
        let function = self.own_definition()?;
        let value = self.apply(&function, &args)?;
        let value = self.guard(&value, &proofs);
        let result = self.layout(&value, ty);
        let params = values.iter().flat_map(Value::leaves).filter_map(Atom::as_var).collect();
        let probes = self.probes.drain(..).collect();
        let has_doubtful_fold = self.folds.any_is_doubtful;
        Ok(Entry {
            program: self.into_program(params, value.leaves()),
            parameters,
            result,
            probes,
            has_doubtful_fold,
        })
    }

    /// The open body as a whole program.
    pub fn into_program(self, params: Vec<Var>, results: Vec<Atom>) -> Program {
        self.close(&mut Body::default()).into_program(params, results)
    }

    /// Makes the request's function, whose parameters take the place of the inputs' leaves.
    pub fn finish(
        mut self,
        inputs: &[Value],
        ty: &Ty,
        lower: impl FnOnce(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Lowered> {
        let mut params = Vec::new();
        let values: Vec<Value> =
            inputs.iter().map(|it| self.parameter_like(it, &mut params)).collect();
        let (mut function, value) = self.nested(params, |this| lower(this, &values))?;
        let input = |value: &Value| LoweredInput {
            layout: self.layout(value, &Ty::Error),
            atoms: value.leaves(),
        };
        let (inputs, result) = (inputs.iter().map(input).collect(), self.layout(&value, ty));
        let probes = self.probes.drain(..).collect();
        let marks = self.marker.take().map(|marker| marker.marks).unwrap_or_default();
        let marks = self.folds.marks.take().unwrap_or(marks);
        let (measurable, has_doubtful_fold) =
            (std::mem::take(&mut self.measurable), self.folds.any_is_doubtful);
        Ok(Lowered {
            builder: self.close(&mut function),
            inputs,
            function,
            result,
            probes,
            marks,
            measurable,
            has_doubtful_fold,
        })
    }

    /// Puts the constants ahead of the open body, and closes the functions that it and `inner` call.
    fn close(mut self, inner: &mut Body) -> Builder {
        let mut outer = self.ir.end(Vec::new(), Vec::new());
        outer.stmts.splice(0..0, self.prologue);
        lift(&mut self.ir, &self.outlines.functions(), &mut [&mut outer, inner]);
        self.ir.begin();
        outer.stmts.into_iter().for_each(|stmt| self.ir.push(stmt));
        self.ir.site = Site::default();
        self.ir
    }
}
