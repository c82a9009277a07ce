//! The state of one lowering: the IR so far, the scopes of the calls under way, and what is cached.

use analysis::futhark::application::Application;
use analysis::futhark::hir::{self, BindingId, DefId, ExprId, Name};
use analysis::futhark::ide::Observation;
use analysis::futhark::infer::{self, Inference};
use analysis::futhark::modules::{Env, Global};
use analysis::futhark::names;
use analysis::futhark::ty::{Size, VarId};
use analysis::{Db, Diagnostic};
use compiler::ir::{Atom, Body, Builder, Site, Stmt, Var};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::closure::Closure;
use super::laws::Folds;
use super::outline::Outlines;
use super::types::{Extent, Type};
use super::value::{self, Value};
use crate::request::{Error, Layout, Measurable, Probe, Spans, site_at};

pub type Result<T> = std::result::Result<T, Error>;

pub struct Lowerer<'db> {
    pub db: &'db dyn Db,
    pub ir: Builder,
    /// The scope of the code being lowered.
    pub scope: ScopeId,
    /// The call that led to it.
    pub caller: Site,
    /// Whether it's under `#[unsafe]`.
    pub is_unsafe: bool,
    /// Whether it has met code whose sizes the checker [hasn't proved](Inference::has_unproven_sizes).
    pub distrusts_sizes: bool,
    /// The operator and the array of the innermost accumulator.
    pub merging: Option<(Value, Value)>,
    /// What `#[stripmine]` asks of the loop that is about to be lowered.
    pub strip_levels: Option<u8>,
    scopes: Vec<Scope<'db>>,
    pub closures: Vec<Closure<'db>>,
    /// Computes each top-level constant, ahead of everything else.
    pub prologue: Vec<Stmt>,
    pub constants: FxHashMap<Global, Value>,
    /// The program's parameters that stand in for some definitions, by where those are named.
    pub kept: FxHashMap<analysis::Span, Value>,
    /// The definitions that are known to have no errors.
    pub sound: FxHashSet<DefId>,
    /// The array literals with constant elements, so that a literal of them is one too.
    pub literals: FxHashMap<Atom, compiler::ir::Array>,
    /// Atoms that are the length of some array, and so not negative.
    pub lengths: FxHashSet<Atom>,
    pub outlines: Outlines,
    pub folds: Folds,
    /// The arrays and sizes of the program's own code.
    pub measurable: Vec<Measurable>,
    /// The text that the arguments are lowered from, if there are any.
    pub application: Option<Application>,
    /// What its holes stand for, by their places.
    pub data: FxHashMap<analysis::Span, Value>,
    /// How many expressions have been lowered.
    pub steps: usize,
    /// The definition in which more than the program's own traces is probed.
    pub observed: Option<(DefId, Observation)>,
    /// By key.
    pub probes: IndexSet<(Probe, Layout)>,
    pub marker: Option<super::marks::Marker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

/// The names of one call of a function, or the parameters of one use of a type.
struct Scope<'db> {
    parent: Option<ScopeId>,
    code: Code<'db>,
    slots: IndexMap<Key, Slot, FxBuildHasher>,
}

/// One instance of a definition, with all that analysis knows about it.
#[derive(Clone, Copy)]
pub struct Code<'db> {
    pub def: DefId,
    pub env: Env,
    pub body: &'db hir::Body,
    pub types: &'db Inference,
    /// The prelude has none, so that its failures are reported where the user called it.
    pub spans: Option<hir::Spans<'db>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Var(VarId),
    /// A size expression that has been computed where it stands.
    Size(Size),
}

#[derive(Clone, Debug)]
pub enum Slot {
    Value(Value),
    Type(Type),
    Size(Extent),
}

impl<'db> Code<'db> {
    pub fn new(db: &'db dyn Db, def: DefId, env: Env) -> Self {
        let spans = (!names::is_prelude(db, def.file(db))).then(|| hir::spans(db, def));
        Code { def, env, body: hir::body(db, def), types: infer::infer(db, def), spans }
    }

    pub fn function(self) -> Option<&'db hir::Function> {
        match &self.body.root {
            hir::Root::Value { function, .. } => Some(function),
            _ => None,
        }
    }
}

impl<'db> Lowerer<'db> {
    /// Starts inside `def`, with none of its names bound and one IR body open.
    pub fn new(db: &'db dyn Db, def: DefId, env: Env) -> Self {
        let mut ir = Builder::default();
        ir.begin();
        let code = Code::new(db, def, env);
        ir.site = site_at(hir::spans(db, def).name(), &Site::default());
        Lowerer {
            db,
            ir,
            scope: ScopeId(0),
            caller: Site::default(),
            is_unsafe: false,
            distrusts_sizes: code.types.has_unproven_sizes(),
            merging: None,
            strip_levels: None,
            scopes: vec![Scope { parent: None, code, slots: IndexMap::default() }],
            closures: Vec::new(),
            prologue: Vec::new(),
            constants: FxHashMap::default(),
            kept: FxHashMap::default(),
            sound: FxHashSet::default(),
            literals: FxHashMap::default(),
            lengths: FxHashSet::default(),
            outlines: Outlines::default(),
            folds: Folds::default(),
            measurable: Vec::new(),
            application: None,
            data: FxHashMap::default(),
            steps: 0,
            observed: None,
            probes: IndexSet::new(),
            marker: None,
        }
    }

    pub fn code(&self) -> Code<'db> {
        self.code_of(self.scope)
    }

    pub fn code_of(&self, scope: ScopeId) -> Code<'db> {
        self.scopes[scope.0].code
    }

    pub fn new_scope(&mut self, code: Code<'db>, parent: Option<ScopeId>) -> ScopeId {
        self.distrusts_sizes |= code.types.has_unproven_sizes();
        self.scopes.push(Scope { parent, code, slots: IndexMap::default() });
        ScopeId(self.scopes.len() - 1)
    }

    pub fn within<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    pub fn lookup(&self, scope: ScopeId, key: &Key) -> Option<&Slot> {
        let parent = |scope: &&Scope<'db>| scope.parent.map(|parent| &self.scopes[parent.0]);
        std::iter::successors(Some(&self.scopes[scope.0]), parent).find_map(|it| it.slots.get(key))
    }

    pub fn set(&mut self, key: Key, slot: Slot) {
        if let Key::Var(VarId::Local(binding)) = key {
            match &slot {
                Slot::Value(value) => self.note_lengths(value, |spans| spans.binding(binding)),
                &Slot::Size(Extent::Known(size)) => {
                    self.note_lengths(&Value::Leaf(size), |spans| spans.binding(binding))
                }
                _ => {}
            }
        }
        self.scopes[self.scope.0].slots.insert(key, slot);
    }

    pub fn bind(&mut self, binding: BindingId, value: Value) {
        self.set(Key::Var(VarId::Local(binding)), Slot::Value(value));
    }

    /// Notes the lengths of an array, or a number that may be one, for hover to show.
    pub fn note_lengths(
        &mut self,
        value: &Value,
        place: impl FnOnce(hir::Spans<'db>) -> analysis::Span,
    ) {
        let Some(spans) = self.code().spans else { return };
        let (mut lengths, mut rest) = (Vec::new(), value);
        while let Value::Array(length, elements) = rest {
            lengths.push(*length);
            rest = elements;
        }
        match *value {
            Value::Array(..) => self.measurable.push((place(spans), lengths)),
            Value::Leaf(size) if size.ty() == compiler::ir::Type::I64 => {
                self.measurable.push((place(spans), vec![size]))
            }
            _ => {}
        }
    }

    /// Lowers a value in an IR body of its own, whose results are the value's leaves. The names
    /// bound meanwhile are forgotten, since their atoms mean nothing outside that body.
    pub fn nested(
        &mut self,
        params: Vec<Var>,
        lower: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<(Body, Value)> {
        let bound = self.scopes[self.scope.0].slots.len();
        self.ir.begin();
        let value = lower(self);
        let body = self.ir.end(params, value.as_ref().map(Value::leaves).unwrap_or_default());
        self.scopes[self.scope.0].slots.truncate(bound);
        Ok((body, value?))
    }

    /// Gives what `work` emits the place of this expression.
    pub fn at<T>(&mut self, expr: ExprId, work: impl FnOnce(&mut Self) -> T) -> T {
        let Some(spans) = self.code().spans else { return work(self) };
        let span = spans.expr(expr);
        let span = self.application.as_ref().map_or(span, |application| application.origin(span));
        let outer = std::mem::replace(&mut self.ir.site, site_at(span, &self.caller));
        let result = work(self);
        self.ir.site = outer;
        result
    }

    /// A fault of the program, at the place being lowered.
    pub fn error(&self, code: &'static str, message: impl Into<String>) -> Error {
        let whole = || hir::spans(self.db, self.code_of(ScopeId(0)).def).whole();
        Diagnostic::error(code, self.ir.site.spans().next().unwrap_or_else(whole), message).into()
    }

    /// Lowering met something that the type checker should have ruled out.
    pub fn unexpected(&self, what: &str) -> Error {
        let place = self.ir.site.spans().next().map_or(String::new(), |span| {
            format!(" at bytes {:?} of {}", span.range, span.file.path(self.db).display())
        });
        Error::Internal(format!("lowering `{}` met {what}{place}", self.code().def.name(self.db)))
    }

    pub fn as_scalar(&self, value: &Value) -> Result<Atom> {
        match value {
            Value::Leaf(atom) => Ok(*atom),
            _ => Err(self.unexpected("a compound value in place of a scalar")),
        }
    }

    pub fn as_array<'v>(&self, value: &'v Value) -> Result<(Atom, &'v Value)> {
        match value {
            Value::Array(length, elements) => Ok((*length, elements)),
            _ => Err(self.unexpected("another value in place of an array")),
        }
    }

    pub fn as_record<'v>(&self, value: &'v Value) -> Result<&'v [(Name, Value)]> {
        match value {
            Value::Record(fields) => Ok(fields),
            _ => Err(self.unexpected("another value in place of a record")),
        }
    }

    pub fn field_position(&self, record: &Value, name: &str) -> Result<usize> {
        value::position(self.as_record(record)?, name)
            .ok_or_else(|| self.unexpected(&format!("a record without the field `{name}`")))
    }

    pub fn field(&self, record: &Value, name: &str) -> Result<Value> {
        Ok(self.as_record(record)?[self.field_position(record, name)?].1.clone())
    }

    pub fn with_field(&self, record: &Value, name: &str, value: Value) -> Result<Value> {
        let mut fields = self.as_record(record)?.to_vec();
        fields[self.field_position(record, name)?].1 = value;
        Ok(Value::Record(fields.into()))
    }
}
