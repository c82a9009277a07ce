//! One Cranelift module: a program's functions and kernels, and the data that their code points at.

use std::mem::ManuallyDrop;
use std::sync::{Arc, LazyLock};

use cranelift_codegen::ir::{AbiParam, Function, Signature, UserFuncName, Value, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use rustc_hash::FxHashMap;

use super::assemble::assemble;
use super::density::Density;
use super::emitter::Emitter;
use super::in_place::InPlace;
use super::remarks::Remarks;
use super::roots::Roots;
use crate::ir::{Array, FailureKind, FunctionId, MessagePart, Program, Site, Type, Var};
use crate::runtime::region::Region;
use crate::runtime::{Context, Status};

static HOST: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        // Windows grows a stack only a page at a time, and a frame with buffers is larger.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let host = cranelift_native::builder()?;
    host.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
});

/// What generated code refers to, by number or by address.
#[derive(Default)]
pub struct Tables {
    pub sites: Vec<Site>,
    pub messages: Vec<(FailureKind, Vec<MessagePart>)>,
    /// The key of each probe, and the types of its values.
    pub probes: Vec<(u32, Vec<Type>)>,
    pub constants: Vec<Array>,
    pub regions: Vec<Arc<Region>>,
    /// Where to report a result that's too large to hand over.
    pub result_site: Site,
    pub remarks: Remarks,
}

pub struct Code {
    _module: OwnedModule,
    /// Reads its arguments from the frame, and writes its results over them, as every function does.
    pub main: unsafe extern "C" fn(&mut Context<'_>, frame: *mut u64) -> Status,
}

/// Frees its code when it's dropped, which a `JITModule` doesn't.
struct OwnedModule(ManuallyDrop<JITModule>);

impl Drop for OwnedModule {
    fn drop(&mut self) {
        // SAFETY: it's taken once, and running the code borrows the `Code` that holds it.
        unsafe { ManuallyDrop::take(&mut self.0).free_memory() }
    }
}

// SAFETY: a finished module is only ever dropped, and its code keeps no state of its own.
unsafe impl Send for Code {}
// SAFETY: as for `Send`.
unsafe impl Sync for Code {}

pub struct Unit<'p> {
    pub program: &'p Program,
    pub roots: Roots,
    pub density: Density,
    pub in_place: InPlace,
    pub tables: Tables,
    /// Above the number of every variable so far.
    var_count: u32,
    /// The work in a call of each function that has been weighed.
    pub call_work: FxHashMap<FunctionId, f64>,
    module: OwnedModule,
    declared: FxHashMap<FunctionId, FuncId>,
    pending: Vec<(FunctionId, FuncId)>,
    /// The functions that are ready for Cranelift.
    emitted: Vec<(FuncId, Function)>,
}

impl<'p> Unit<'p> {
    pub fn compile(program: &'p Program) -> Result<(Code, Tables), String> {
        let module = JITModule::new(JITBuilder::with_isa(HOST.clone()?, default_libcall_names()));
        let last = program.function(program.main).body.stmts.last();
        let result_site = last.map(|stmt| stmt.site.clone()).unwrap_or_default();
        let roots = Roots::of(program);
        let mut unit = Unit {
            program,
            density: Density::of(program),
            in_place: InPlace::of(program, &roots),
            roots,
            var_count: program.var_count,
            tables: Tables { result_site, ..Tables::default() },
            call_work: FxHashMap::default(),
            module: OwnedModule(ManuallyDrop::new(module)),
            declared: FxHashMap::default(),
            pending: Vec::new(),
            emitted: Vec::new(),
        };
        let main = unit.function(program.main);
        while let Some((function, id)) = unit.pending.pop() {
            unit.define(id, |e, params| {
                e.times = if id == main { 1.0 } else { f64::INFINITY };
                e.function(&program.function(function).body, params[0]);
            });
        }
        assemble(unit.emitted, &mut unit.module.0)?;
        unit.module.0.finalize_definitions().map_err(|error| error.to_string())?;
        let main = unit.module.0.get_finalized_function(main);
        // SAFETY: it was declared to take two words and give one.
        let main = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(&mut Context<'_>, _) -> _>(main)
        };
        Ok((Code { _module: unit.module, main }, unit.tables))
    }

    pub fn module(&mut self) -> &mut JITModule {
        &mut self.module.0
    }

    /// A variable for a body that code generation makes up.
    pub fn fresh(&mut self, ty: Type) -> Var {
        self.var_count += 1;
        Var { id: self.var_count - 1, ty }
    }

    /// So many words in, and one out.
    pub fn signature(&self, words: usize) -> Signature {
        let mut signature = self.module.0.make_signature();
        signature.params.resize(words, AbiParam::new(types::I64));
        signature.returns.push(AbiParam::new(types::I64));
        signature
    }

    /// The code for one of the program's functions, which will be compiled in its turn.
    pub fn function(&mut self, function: FunctionId) -> FuncId {
        if let Some(&id) = self.declared.get(&function) {
            return id;
        }
        let id = self.declare(1);
        self.declared.insert(function, id);
        self.pending.push((function, id));
        id
    }

    /// A function of the context and this many more words.
    pub fn declare(&mut self, words: usize) -> FuncId {
        let signature = self.signature(1 + words);
        self.module.0.declare_anonymous_function(&signature).expect("it has no name to clash")
    }

    /// `emit` is given the parameters after the context. If it runs to its end, the call succeeds.
    pub fn define(&mut self, id: FuncId, emit: impl FnOnce(&mut Emitter<'_, 'p>, &[Value])) {
        let signature = self.module.0.declarations().get_function_decl(id).signature.clone();
        let mut function = Function::with_name_signature(UserFuncName::default(), signature);
        let mut scratch = FunctionBuilderContext::new();
        let (mut emitter, params) =
            Emitter::new(self, FunctionBuilder::new(&mut function, &mut scratch));
        emit(&mut emitter, &params);
        emitter.finish();
        self.emitted.push((id, function));
    }
}
