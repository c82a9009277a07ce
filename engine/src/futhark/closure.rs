//! Functions as static values. Applying one lowers its body, so none is left in the IR.

use std::rc::Rc;

use analysis::futhark::hir::{self, Operator};
use analysis::futhark::ty::{Arg, VarId};
use compiler::ir::{Atom, FailureKind, Site};

use super::context::{Code, Key, Lowerer, Result, ScopeId, Slot};
use super::select::Step;
use super::types::{Extent, Generics, Type};
use super::value::Value;
use crate::request::Spans;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClosureId(usize);

#[derive(Clone)]
pub struct Closure<'db> {
    callee: Callee<'db>,
    /// Those supplied so far, which are too few.
    args: Vec<Value>,
    /// Where the program last named or applied it, if it is a top-level function.
    named_at: Option<Site>,
}

#[derive(Clone)]
pub enum Callee<'db> {
    Source(Rc<Source<'db>>),
    Operator(Operator),
    /// An operator and its right operand.
    RightSection(Value, Value),
    Path(Rc<[Step]>),
    /// A function that an `assert` guards, and an atom that depends on that check.
    Guarded(Value, Atom),
    /// A function that is never reached, such as a hole, and the type of its result.
    Blank(Type),
}

/// A function written in Futhark, at one use of it.
#[derive(Clone)]
pub struct Source<'db> {
    pub code: Code<'db>,
    pub function: &'db hir::Function,
    /// Where a local function or a lambda stands.
    pub parent: Option<ScopeId>,
    pub generics: Generics,
}

impl Source<'_> {
    /// Whether it is one of the prelude's functions that have a hole as their body.
    pub fn is_intrinsic(&self) -> bool {
        self.code.spans.is_none() && self.code.body[self.function.body] == hir::Expr::Hole
    }
}

impl Callee<'_> {
    fn arity(&self) -> usize {
        match self {
            Callee::Source(source) => source.function.params.len(),
            Callee::Operator(_) => 2,
            Callee::RightSection(..) | Callee::Path(_) | Callee::Guarded(..) | Callee::Blank(_) => {
                1
            }
        }
    }
}

impl<'db> Lowerer<'db> {
    pub fn closure(&mut self, callee: Callee<'db>) -> Value {
        self.store(Closure { callee, args: Vec::new(), named_at: None })
    }

    fn store(&mut self, mut closure: Closure<'db>) -> Value {
        if let Callee::Source(source) = &closure.callee
            && source.parent.is_none()
            && self.code().spans.is_some()
            && !source.is_intrinsic()
        {
            closure.named_at = Some(self.ir.site.clone());
        }
        self.closures.push(closure);
        Value::Function(ClosureId(self.closures.len() - 1))
    }

    pub fn local_function(&mut self, function: &'db hir::Function) -> Value {
        let (code, parent) = (self.code(), Some(self.scope));
        self.closure(Callee::Source(Rc::new(Source {
            code,
            function,
            parent,
            generics: Vec::new(),
        })))
    }

    /// A local name's value at one use, which matters if it's a function with generics.
    pub fn instantiate_local(&mut self, var: VarId, value: Value, args: &[Arg]) -> Value {
        if let (VarId::Local(name), Value::Function(id), [_, ..]) = (var, &value, args)
            && let Some(scheme) = self.code().types.local_function(name)
            && let Callee::Source(source) = self.closures[id.0].callee.clone()
        {
            let generics = self.generics(&scheme.params, args);
            return self.closure(Callee::Source(Rc::new(Source { generics, ..(*source).clone() })));
        }
        value
    }

    pub fn apply(&mut self, function: &Value, mut args: &[Value]) -> Result<Value> {
        let mut value = function.clone();
        while !args.is_empty() {
            let Value::Function(id) = value else {
                return Err(self.unexpected("another value in place of a function"));
            };
            let mut closure = self.closures[id.0].clone();
            let arity = closure.callee.arity();
            let (taken, rest) = args.split_at(args.len().min(arity - closure.args.len()));
            closure.args.extend_from_slice(taken);
            args = rest;
            value = match closure.args.len() == arity {
                true => self.complete(&closure)?,
                false => self.store(closure),
            };
        }
        Ok(value)
    }

    fn complete(&mut self, closure: &Closure<'db>) -> Result<Value> {
        let result = self.invoke_where_named(closure)?;
        if let Callee::Source(source) = &closure.callee
            && let Some(span) = closure.named_at.as_ref().and_then(|site| site.spans().next())
        {
            self.after_fold(source, span, &closure.args)?;
        }
        Ok(result)
    }

    /// A call that the prelude makes, as for `x |> trace`, belongs where the program names the function.
    fn invoke_where_named(&mut self, closure: &Closure<'db>) -> Result<Value> {
        let Some(site) = closure.named_at.clone().filter(|_| self.code().spans.is_none()) else {
            return self.invoke(&closure.callee, &closure.args);
        };
        let outer = std::mem::replace(&mut self.ir.site, site);
        let result = self.invoke(&closure.callee, &closure.args);
        self.ir.site = outer;
        result
    }

    fn invoke(&mut self, callee: &Callee<'db>, args: &[Value]) -> Result<Value> {
        match callee {
            Callee::Source(source) => self.call(source, args),
            Callee::Operator(operator) => self.operator(*operator, &args[0], &args[1]),
            Callee::RightSection(operator, right) => {
                self.apply(operator, &[args[0].clone(), right.clone()])
            }
            Callee::Path(steps) => self.follow(&args[0], steps),
            Callee::Guarded(function, passed) => {
                let proof =
                    self.ir.check(FailureKind::Assertion, *passed, "the assertion is false", &[]);
                let result = self.apply(function, args)?;
                Ok(self.guard(&result, &[proof]))
            }
            Callee::Blank(result) => self.blank(result),
        }
    }

    /// Lowers the function's body here, with these arguments.
    pub fn expand(&mut self, source: &Source<'db>, args: &[Value]) -> Result<Value> {
        let scope = self.enter(source, args)?;
        let caller = std::mem::replace(&mut self.caller, self.ir.site.clone());
        self.before_call(source, scope);
        let result = self.within(scope, |this| match source.is_intrinsic() {
            true => this.intrinsic(source.function, args),
            false => this.expr(source.function.body),
        });
        self.after_call(source);
        self.caller = caller;
        result
    }

    /// The scope of one call. The arguments' own shapes are the cheapest source of its generics;
    /// the checker's account of the use supplies the rest.
    pub fn enter(&mut self, source: &Source<'db>, args: &[Value]) -> Result<ScopeId> {
        let scope = self.new_scope(source.code, source.parent);
        self.within(scope, |this| {
            for (&param, arg) in source.function.params.iter().zip(args) {
                this.bind_pattern(param, arg)?;
            }
            this.assume(&source.generics);
            source.generics.iter().try_for_each(|(var, _)| this.compute_size_parameter(*var))
        })?;
        Ok(scope)
    }

    /// Once for the call, so that sizes built on sizes don't multiply the work.
    fn compute_size_parameter(&mut self, var: VarId) -> Result<()> {
        if let Some(Slot::Size(extent)) = self.lookup(self.scope, &Key::Var(var)).cloned()
            && let Some(atom) = self.force(&extent)?
        {
            self.set(Key::Var(var), Slot::Size(Extent::Known(atom)));
        }
        Ok(())
    }
}
