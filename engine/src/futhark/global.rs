//! Top-level names: finds the definition behind each, through any modules, and instantiates it.

use std::rc::Rc;

use analysis::futhark::hir::{self, DefId};
use analysis::futhark::modules::{self, Global};
use analysis::futhark::ty::Arg;
use analysis::futhark::{self, infer, names};
use analysis::{Db, Diagnostic, File, Span, TextRange};

use super::closure::{Callee, Source};
use super::context::{Code, Key, Lowerer, Result};
use super::types::Generics;
use super::value::Value;
use crate::request::Error;

/// A few lines can make exponentially many modules, each with constants of its own to find.
const STEPS_FOR_A_CONSTANT: usize = 10;

impl<'db> Lowerer<'db> {
    /// The value of a name, where `args` stand for the parameters of the type that its user sees.
    pub fn global(&mut self, global: Global, args: &[Arg]) -> Result<Value> {
        let db = self.db;
        let Some(target) = modules::link(db, self.code().env, global) else {
            let name = global.qualified_name(db);
            let message = format!("`{name}` has no definition until its module is given one");
            return Err(self.error("cannot-evaluate", message));
        };
        if let Some(site) = modules::mismatch_behind(db, self.code().env, global) {
            reject(modules::diagnostics(db, site))?;
        }
        if let Some(constant) = self.constants.get(&target) {
            return Ok(constant.clone());
        }
        self.require_sound(target.def(db))?;
        let code = Code::new(db, target.def(db), target.env(db));
        let function = code.function().ok_or_else(|| self.unexpected("a name that is no value"))?;
        if function.params.is_empty() {
            self.steps += STEPS_FOR_A_CONSTANT;
            self.bound_expansion(code)?;
        }
        let params = &code.types.scheme.params;
        let generics = match global.def(db) == code.def {
            true => self.generics(params, args),
            false => self.generics_behind(global, args, code)?,
        };
        let source = Source { code, function, parent: None, generics };
        match (function.params.is_empty(), params.is_empty()) {
            (true, true) => self.constant(target, &source),
            (true, false) => self.call(&source, &[]),
            (false, _) => Ok(self.closure(Callee::Source(Rc::new(source)))),
        }
    }

    /// A definition behind a module type has generics of its own, perhaps more than its spec has.
    /// They are found by laying its type over the spec's.
    fn generics_behind(&mut self, spec: Global, args: &[Arg], code: Code<'db>) -> Result<Generics> {
        let own = &code.types.scheme;
        if own.params.is_empty()
            && names::is_prelude(self.db, spec.def(self.db).file(self.db))
            && code.spans.is_none()
        {
            return Ok(Vec::new());
        }
        let seen = modules::value_scheme(self.db, spec);
        let generics = self.generics(&seen.params, args);
        let outside = self.new_scope(self.code(), None);
        let wanted = self.within(outside, |this| {
            this.assume(&generics);
            this.ty(&seen.ty)
        });
        let inside = self.new_scope(code, None);
        let fits = self.within(inside, |this| {
            let pattern = this.ty(&own.ty);
            this.learn(&pattern, &wanted);
            this.ty(&own.ty).agrees_with(&wanted)
        });
        if !fits {
            return Err(self.unexpected("a definition that lacks the type of its spec"));
        }
        let vars = own.params.iter().map(|param| param.var().id);
        Ok(vars
            .filter_map(|var| Some((var, self.lookup(inside, &Key::Var(var))?.clone())))
            .collect())
    }

    /// Computed once, in the prologue, however many uses it has and wherever they are.
    fn constant(&mut self, name: Global, source: &Source<'db>) -> Result<Value> {
        let site = std::mem::take(&mut self.ir.site);
        let is_unsafe = std::mem::replace(&mut self.is_unsafe, false);
        let lowered = self.nested(Vec::new(), |this| this.expand(source, &[]));
        (self.ir.site, self.is_unsafe) = (site, is_unsafe);
        let (body, value) = lowered?;
        self.prologue.extend(body.stmts);
        self.constants.insert(name, value.clone());
        Ok(value)
    }

    fn require_sound(&mut self, def: DefId) -> Result<()> {
        match self.sound.insert(def) && !names::is_prelude(self.db, def.file(self.db)) {
            true => require_sound(self.db, def),
            false => Ok(()),
        }
    }
}

pub fn require_sound(db: &dyn Db, def: DefId) -> Result<()> {
    reject(errors(db, def))?;
    require_whole_types(db, def)
}

/// Generated code trusts the sizes in types. A broken type agrees with any other, so a definition
/// that uses one is no safer than a broken one.
pub fn require_whole_types(db: &dyn Db, def: DefId) -> Result<()> {
    match (infer::infer(db, def).has_broken_type(), def.parent(db)) {
        (false, _) => Ok(()),
        (true, hir::Parent::Expression { context, .. }) => {
            reject(context.map(|file| analysis::reachable_errors(db, file)).unwrap_or_default())
        }
        (true, parent) => reject(analysis::reachable_errors(db, parent.file(db))),
    }
}

/// What stands in the prelude's files sees its unchecked operations, which only the prelude may use.
pub fn require_outside_prelude(db: &dyn Db, file: File) -> Result<()> {
    if !names::is_prelude(db, file) {
        return Ok(());
    }
    let span = Span { file, range: TextRange::default() };
    let message = "nothing can be evaluated inside the prelude; call it from a file of your own";
    Err(Diagnostic::error("cannot-evaluate", span, message).into())
}

/// The errors of one definition, in its syntax too.
pub fn errors(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let whole = def.span(db);
    let is_declared = !matches!(def.parent(db), hir::Parent::Expression { .. });
    let syntax = whole.file.parse(db).errors.iter();
    let own = syntax.filter(|error| is_declared && whole.range.contains_range(error.range));
    let mut errors: Vec<_> = own.map(|error| Diagnostic::from_syntax(whole.file, error)).collect();
    errors
        .extend(futhark::definition_diagnostics(db, def).into_iter().filter(Diagnostic::is_error));
    errors
}

pub fn reject(errors: Vec<Diagnostic>) -> Result<()> {
    if errors.is_empty() { Ok(()) } else { Err(Error::Program(errors)) }
}
