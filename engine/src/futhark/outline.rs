//! Decides which calls stay calls in the IR.
//!
//! A function is expanded where it's called, which keeps its sizes and constants in view. Doing so
//! always would be exponential. So once an expansion has proved costly, further calls with the same
//! static signature share one IR function, as the calls of a recursive function must.

use analysis::futhark::hir::{DefId, ExprId};
use analysis::futhark::modules::Env;
use compiler::ir::{self, Atom, FunctionId, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closure::{ClosureId, Source};
use super::context::{Code, Lowerer, Result, ScopeId, Slot};
use super::types::{Extent, Generics, Type};
use super::value::Value;

/// How many expressions a function may expand to and still be expanded at every call.
const CHEAP: usize = 400;

/// How many expressions all calls may expand to, and how many more for each that is written.
const SPARE_STEPS: usize = 500_000;
const STEPS_EACH: usize = 30;

#[derive(Default)]
pub struct Outlines {
    /// The definitions that have been called or have called, and their number of expressions.
    involved: FxHashSet<DefId>,
    written: usize,
    costly: FxHashMap<Identity, FxHashSet<Signature>>,
    /// Each with a value that has the structure of its result.
    functions: FxHashMap<(Identity, Signature), (FunctionId, Value)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    def: DefId,
    env: Env,
    body: ExprId,
    parent: Option<ScopeId>,
}

/// All that is static about a call.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    /// Of the arguments and the generics, without sizes.
    types: Vec<Type>,
    /// What these capture is free in the IR function, until [`super::lift`] passes it in.
    closures: Vec<ClosureId>,
    is_unsafe: bool,
    distrusts_sizes: bool,
}

impl<'db> Lowerer<'db> {
    pub fn call(&mut self, source: &Source<'db>, args: &[Value]) -> Result<Value> {
        let Source { code, function, parent, .. } = *source;
        let identity = Identity { def: code.def, env: code.env, body: function.body, parent };
        self.bound_expansion(code)?;
        let is_recursive = parent.is_none() && code.body.is_recursive;
        // A mark holds its callers' variables, so it can't serve other callers.
        let costly = self.outlines.costly.get(&identity).filter(|_| self.marker.is_none());
        if is_recursive || costly.is_some_and(|it| it.contains(&self.signature(source, args))) {
            return self.call_shared(identity, source, args);
        }
        let before = self.steps;
        let result = self.expand(source, args)?;
        if self.steps - before > CHEAP && Type::of(&result).is_data() {
            let signature = self.signature(source, args);
            self.outlines.costly.entry(identity).or_default().insert(signature);
        }
        Ok(result)
    }

    /// Sharing can't help where each call has new types, functions or modules.
    pub fn bound_expansion(&mut self, callee: Code<'db>) -> Result<()> {
        for code in [self.code(), callee] {
            if self.outlines.involved.insert(code.def) {
                self.outlines.written += code.body.exprs.len();
            }
        }
        let limit = SPARE_STEPS + STEPS_EACH * self.outlines.written;
        match self.steps <= limit {
            true => Ok(()),
            false => Err(self.error(
                "limit",
                format!("specialising functions to their types, modules and function arguments makes more than {limit} expressions"),
            )),
        }
    }

    fn signature(&self, source: &Source<'db>, args: &[Value]) -> Signature {
        let generics = source.generics.iter().map(|(_, slot)| match slot {
            Slot::Type(ty) => ty.erased(),
            Slot::Value(_) | Slot::Size(_) => Type::Unknown,
        });
        let types = args.iter().map(|arg| Type::of(arg).erased()).chain(generics).collect();
        let mut closures = Vec::new();
        for arg in args.iter().chain(self.merging.iter().map(|(op, _)| op)) {
            arg.visit(&mut |part| {
                if let Value::Function(closure) = part {
                    closures.push(*closure);
                }
            });
        }
        Signature {
            types,
            closures,
            is_unsafe: self.is_unsafe,
            distrusts_sizes: self.distrusts_sizes,
        }
    }

    fn call_shared(&mut self, id: Identity, source: &Source<'db>, args: &[Value]) -> Result<Value> {
        let key = (id, self.signature(source, args));
        let (function, result) = match self.outlines.functions.get(&key) {
            Some(known) => known.clone(),
            None => {
                let site = std::mem::take(&mut self.ir.site);
                let defined = self.define(key, source, args);
                self.ir.site = site;
                defined?
            }
        };
        let mut atoms: Vec<Atom> = args.iter().flat_map(Value::leaves).collect();
        let mut extents = Vec::new();
        map_extents(&source.generics, &mut |extent| {
            extents.push(extent.clone());
            Extent::Unknown
        });
        for extent in &extents {
            atoms.push(self.force(extent)?.unwrap_or(Atom::i64(0)));
        }
        let types = result.leaves().into_iter().map(Atom::ty).collect();
        let leaves = self.ir.call(function, atoms, types);
        Ok(self.measure_all(&result.with_leaves(&mut leaves.into_iter())))
    }

    /// An IR function of the arguments' leaves, and then of the extents of the generics.
    fn define(
        &mut self,
        key: (Identity, Signature),
        source: &Source<'db>,
        args: &[Value],
    ) -> Result<(FunctionId, Value)> {
        let function = self.ir.declare(source.code.def.name(self.db).clone());
        let mut params: Vec<Var> = Vec::new();
        let args: Vec<Value> =
            args.iter().map(|arg| self.parameter_like(arg, &mut params)).collect();
        let generics = map_extents(&source.generics, &mut |_| {
            let param = self.ir.fresh(ir::Type::I64);
            params.push(param);
            Extent::Known(param.into())
        });
        let source = Source { generics, ..source.clone() };
        let (body, _) = self.nested(params, |this| {
            let args: Vec<Value> = args.iter().map(|arg| this.measure_all(arg)).collect();
            let scope = this.enter(&source, &args)?;
            let ty = this.within(scope, |this| this.type_of(source.function.body));
            let result = this.placeholder(&ty, 0)?;
            this.outlines.functions.insert(key.clone(), (function, result));
            this.expand(&source, &args)
        })?;
        self.ir.define(function, body);
        Ok(self.outlines.functions[&key].clone())
    }
}

fn map_extents(generics: &Generics, change: &mut impl FnMut(&Extent) -> Extent) -> Generics {
    let slot = |slot: &Slot| match slot {
        Slot::Type(ty) => Slot::Type(ty.map_extents(change)),
        Slot::Size(extent) => Slot::Size(change(extent)),
        Slot::Value(_) => slot.clone(),
    };
    generics.iter().map(|(var, _)| *var).zip(generics.iter().map(|(_, it)| it).map(slot)).collect()
}

impl Outlines {
    pub fn functions(&self) -> Vec<FunctionId> {
        let mut functions: Vec<_> =
            self.functions.values().map(|(function, _)| *function).collect();
        functions.sort();
        functions
    }
}
