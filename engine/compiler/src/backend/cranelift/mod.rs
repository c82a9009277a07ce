//! The back end that is always there. It takes about a microsecond for an instruction, and its vectors
//! have 128 bits.

mod translate;
mod vectors;

use std::cmp::Reverse;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, OnceLock};

use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module as _, ModuleReloc, default_libcall_names};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Code, Stretch};
use crate::debug::debugging;
use crate::machine::{Module, Target, split};
use crate::runtime::{self, Kernel, lock, pool};

/// Fewer instructions than this take less time than it does to start a thread.
const WORTH_SHARING: usize = 300;

static HOST: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        ("enable_multi_ret_implicit_sret", "true"),
        // Windows grows a stack only a page at a time, and a frame with buffers is larger.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let host = cranelift_native::builder()?;
    host.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
});

/// Frees its code when it's dropped, which a `JITModule` doesn't.
struct Memory(ManuallyDrop<JITModule>);

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it's taken once, and running the code borrows what holds it.
        unsafe { ManuallyDrop::take(&mut self.0).free_memory() }
    }
}

// SAFETY: a finished module is only ever dropped, and its code keeps no state of its own.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

struct Assembled {
    bytes: Vec<u8>,
    alignment: u32,
    relocations: Vec<ModuleReloc>,
    /// From the start of its bytes.
    stretches: Vec<Stretch>,
}

/// Compiles these functions, which have a kernel's signature, and all that they call.
pub fn compile(module: &Module, kernels: &[u32]) -> Result<Code, String> {
    let isa = HOST.clone()?;
    let jit = JITModule::new(JITBuilder::with_isa(isa.clone(), default_libcall_names()));
    let mut memory = Memory(ManuallyDrop::new(jit));
    let mut ids = FxHashMap::default();
    for number in module.reached_from(kernels) {
        let signature = translate::signature(&module.functions[number as usize], &*isa);
        ids.insert(
            number,
            memory.0.declare_anonymous_function(&signature).map_err(|it| it.to_string())?,
        );
    }
    let mut placed = Vec::new();
    for (id, code) in assemble_all(module, &ids, &*isa) {
        let code = code?;
        let defined = memory.0.define_function_bytes(
            id,
            code.alignment.into(),
            &code.bytes,
            &code.relocations,
        );
        defined.map_err(|error| error.to_string())?;
        placed.push((id, code.stretches));
    }
    memory.0.finalize_definitions().map_err(|error| error.to_string())?;
    let kernels = kernels.iter().map(|number| {
        // SAFETY: the caller asks only for functions with that signature.
        unsafe {
            std::mem::transmute::<*const u8, Kernel>(memory.0.get_finalized_function(ids[number]))
        }
    });
    let stretches = placed.into_iter().flat_map(|(id, stretches)| {
        let base = memory.0.get_finalized_function(id).addr();
        stretches.into_iter().map(move |Stretch { addresses, site }| Stretch {
            addresses: base + addresses.start..base + addresses.end,
            site,
        })
    });
    Ok(Code {
        kernels: kernels.collect(),
        stretches: stretches.collect(),
        _memory: Box::new(memory),
    })
}

fn assemble_all(
    module: &Module,
    ids: &FxHashMap<u32, FuncId>,
    isa: &dyn TargetIsa,
) -> Vec<(FuncId, Result<Assembled, String>)> {
    let size = |number: u32| module.functions[number as usize].size();
    // The longest go first, so that the threads end together.
    let numbers =
        ids.keys().copied().sorted_by_cached_key(|&it| (Reverse(size(it)), it)).collect_vec();
    let shared: usize = numbers[1..].iter().copied().map(size).sum();
    let threads = if shared < WORTH_SHARING { 1 } else { runtime::threads() };
    let outcomes = numbers.iter().map(|&number| (number, OnceLock::new())).collect_vec();
    let queue = Mutex::new(outcomes.iter());
    pool::for_each(threads, threads, &|_| {
        // One for all of a thread's functions, for the sake of its allocations.
        let mut context = Context::new();
        for (number, outcome) in std::iter::from_fn(|| lock(&queue).next()) {
            // A panic on a helper's thread would end the process.
            let assemble = AssertUnwindSafe(|| assemble(module, *number, ids, isa, &mut context));
            outcome
                .get_or_init(|| catch_unwind(assemble).unwrap_or(Err("Cranelift panicked".into())));
        }
    });
    let finished = outcomes
        .into_iter()
        .map(|(number, it)| (ids[&number], it.into_inner().expect("the queue is empty")));
    finished.collect()
}

fn assemble(
    module: &Module,
    number: u32,
    ids: &FxHashMap<u32, FuncId>,
    isa: &dyn TargetIsa,
    context: &mut Context,
) -> Result<Assembled, String> {
    let function = split(&module.functions[number as usize], Target::Narrow);
    context.clear();
    translate::translate(module, &function, ids, isa, &mut context.func);
    context.set_disasm(debugging("asm"));
    context.compile(isa, &mut Default::default()).map_err(|error| format!("{:?}", error.inner))?;
    let code = context.compiled_code().expect("it has just been compiled");
    code.vcode.iter().for_each(|text| eprintln!("-- f{number}\n{text}"));
    let relocate =
        |relocation| ModuleReloc::from_mach_reloc(relocation, &context.func, ids[&number]);
    Ok(Assembled {
        bytes: code.code_buffer().to_vec(),
        alignment: code.buffer.alignment,
        relocations: code.buffer.relocs().iter().map(relocate).collect(),
        stretches: stretches(code),
    })
}

/// An instruction that Cranelift has made up has no site. It comes just before the one that uses
/// it, so it goes with that.
fn stretches(code: &CompiledCode) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for range in code.buffer.get_srclocs_sorted().iter().filter(|it| !it.loc.is_default()) {
        let (start, site) = (stretches.last().map_or(0, |it| it.addresses.end), range.loc.bits());
        match stretches.last_mut() {
            Some(last) if last.site == site => last.addresses.end = range.end as usize,
            _ => stretches.push(Stretch { addresses: start..range.end as usize, site }),
        }
    }
    if let Some(last) = stretches.last_mut() {
        last.addresses.end = code.code_buffer().len();
    }
    stretches
}
