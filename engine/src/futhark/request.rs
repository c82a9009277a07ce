//! Where lowering starts: an expression, a selection in an editor, or an entry point.

use analysis::focus::Focus;
use analysis::futhark::application::Callee;
use analysis::futhark::hir::{self, DefKind};
use analysis::futhark::modules::{Env, Global};
use analysis::futhark::ty::{Param, Ty};
use analysis::futhark::{ide, names};
use analysis::{Db, Diagnostic, File, OpenNumbers, Span, TextRange};
use compiler::ir::{Atom, Body, Builder, Program, Site, Var};

use super::arguments::checked;
use super::context::{Code, Lowerer, Result};
use super::global::{reject, require_outside_prelude, require_sound};
use super::inputs::{Input, parameters};
use super::lift::lift;
use super::selection::selected;
use super::types::Type;
use super::value::Value;
use crate::request::{
    Argument, Error, Layout, Lowered, LoweredInput, Probe, Request, Subject, site_at,
};

/// An entry point, as a program that takes its parameters' leaves.
pub struct Entry {
    pub program: Program,
    pub parameters: Vec<(String, Layout)>,
    pub result: Layout,
    /// Those of its traces, by key.
    pub probes: Vec<(Probe, Layout)>,
}

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered> {
    request.subject.scope().into_iter().try_for_each(|file| require_outside_prelude(db, file))?;
    let arguments = &request.arguments;
    let lowered = match request.subject {
        Subject::Expression { source, scope } => expression(db, source, scope, arguments, numbers),
        Subject::Selection(span) => selected(db, span.into(), arguments, numbers),
        Subject::Focus(focus @ Focus { typed: Some(source), .. }) => in_module(db, source, focus),
        Subject::Focus(focus) => selected(db, focus, arguments, numbers),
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
    scope: Option<File>,
    arguments: &[Argument],
    numbers: OpenNumbers,
) -> Result<Lowered> {
    if arguments.is_empty() {
        let def = hir::expression(db, source, scope);
        require_sound(db, def)?;
        let this = Lowerer::new(db, def, Env::ROOT);
        let ty = &this.code().types.scheme.ty;
        return this.finish(&[], ty, |this, _| this.own_definition());
    }
    let application = checked(db, &Callee::Written(source), arguments, (scope, None), numbers)?;
    let mut this = Lowerer::new(db, application.def, Env::ROOT);
    this.ir.site = site_at(application.origin(application.def.span(db)), &Site::default());
    this.application = Some(application);
    let (function, _) = this.applied()?;
    let values = this.supplied(arguments)?;
    let ty = &this.code().types.scheme.ty;
    this.finish(&values, ty, |this, values| {
        let function = this.expr(function)?;
        this.apply(&function, values)
    })
}

fn in_module(db: &dyn Db, source: File, focus: Focus) -> Result<Lowered> {
    let (inside, env) = ide::structure_around(db, focus).unzip();
    let def = hir::application_in(db, source, Some(focus.span.file), inside, OpenNumbers::Integers);
    require_sound(db, def)?;
    let this = Lowerer::new(db, def, env.unwrap_or(Env::ROOT));
    let code = this.code();
    let body =
        code.function().ok_or_else(|| this.unexpected("an expression that is no value"))?.body;
    this.finish(&[], &code.types.scheme.ty, |this, _| this.expr(body))
}

impl Lowerer<'_> {
    /// The definition that lowering started in, with its generics standing for themselves.
    fn own_definition(&mut self) -> Result<Value> {
        let code = self.code();
        let args: Vec<_> = code.types.scheme.params.iter().map(Param::to_arg).collect();
        self.global(Global::of(self.db, code.def), &args)
    }

    /// The arguments of the application that is the current code.
    fn supplied(&mut self, arguments: &[Argument]) -> Result<Vec<Value>> {
        let (_, exprs) = self.applied()?;
        exprs.iter().zip(arguments).map(|(&expr, argument)| self.given(expr, argument)).collect()
    }

    /// The values of these inputs, and the types that the checker found for them.
    pub fn supplied_for(
        &mut self,
        inputs: &[Input],
        arguments: &[Argument],
        place: Span,
        numbers: OpenNumbers,
    ) -> Result<(Vec<Value>, Vec<Type>)> {
        if inputs.is_empty() {
            return Ok(Default::default());
        }
        let Code { def, env, .. } = self.code();
        let inside = def.ancestors(self.db).find(|it| it.kind(self.db) == DefKind::Structure);
        let check = |ty: fn(&Input) -> &Ty, inside| {
            let inputs = inputs.iter().map(|input| (input.name.as_str(), ty(input))).collect();
            let scope = (Some(place.file), inside);
            checked(self.db, &Callee::Inputs(inputs, place), arguments, scope, numbers)
        };
        // In a parametric module, an argument is written either for this instance or for any.
        let application = match env {
            Env::ROOT => check(|it| &it.ty, inside)?,
            _ => check(|it| &it.ty, None)
                .or_else(|error| check(|it| &it.generic_ty, inside).or(Err(error)))?,
        };
        let scope = self.new_scope(Code::new(self.db, application.def, env), None);
        self.application = Some(application);
        self.within(scope, |this| {
            let values = this.supplied(arguments)?;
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
        Ok(Entry { program: self.into_program(params, value.leaves()), parameters, result, probes })
    }

    /// The open body as a whole program.
    pub fn into_program(self, params: Vec<Var>, results: Vec<Atom>) -> Program {
        let mut builder = self.close(&mut Body::default());
        let body = builder.end(params, results);
        let main = builder.declare("main");
        builder.define(main, body);
        builder.finish(main)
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
        Ok(Lowered { builder: self.close(&mut function), inputs, function, result, probes })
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
