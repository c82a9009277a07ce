//! Has Cranelift make machine code of a program's functions, on several threads if there is much.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock};

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetIsa;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module, ModuleReloc};

use crate::debug::debugging;
use crate::runtime::{self, lock, pool};

/// Fewer instructions than this take less time than it does to start a thread.
const WORTH_SHARING: usize = 300;

struct Assembled {
    bytes: Vec<u8>,
    alignment: u32,
    relocations: Vec<ModuleReloc>,
}

pub fn assemble(
    mut functions: Vec<(FuncId, Function)>,
    module: &mut JITModule,
) -> Result<(), String> {
    // The longest go first, so that the threads end together.
    functions.sort_by_key(|(_, function)| Reverse(function.dfg.num_insts()));
    let shared: usize = functions[1..].iter().map(|(_, function)| function.dfg.num_insts()).sum();
    let threads = if shared < WORTH_SHARING { 1 } else { runtime::threads() };
    let outcomes: Vec<_> = functions.iter().map(|(id, _)| (*id, OnceLock::new())).collect();
    let (isa, queue) = (module.isa(), Mutex::new(functions.into_iter().zip(&outcomes)));
    pool::for_each(threads, threads, &|_| {
        // One for all of a thread's functions, for the sake of its allocations.
        let mut context = Context::new();
        for ((id, function), (_, outcome)) in std::iter::from_fn(|| lock(&queue).next()) {
            outcome.get_or_init(|| assemble_one(id, function, isa, &mut context));
        }
    });
    drop(queue);
    outcomes.into_iter().try_for_each(|(id, outcome)| {
        let code = outcome.into_inner().expect("the queue is empty")?;
        let defined =
            module.define_function_bytes(id, code.alignment.into(), &code.bytes, &code.relocations);
        defined.map_err(|error| error.to_string())
    })
}

fn assemble_one(
    id: FuncId,
    function: Function,
    isa: &dyn TargetIsa,
    context: &mut Context,
) -> Result<Assembled, String> {
    context.clear();
    context.func = function;
    context.set_disasm(debugging("asm"));
    // A panic on a helper's thread would end the process.
    let compile = || {
        context
            .compile(isa, &mut Default::default())
            .map(drop)
            .map_err(|error| format!("{:?}", error.inner))
    };
    catch_unwind(AssertUnwindSafe(compile)).map_err(|_| "Cranelift panicked")??;
    let code = context.compiled_code().expect("it has just been compiled");
    code.vcode.iter().for_each(|text| eprintln!("-- {id}\n{text}"));
    let relocate = |relocation| ModuleReloc::from_mach_reloc(relocation, &context.func, id);
    Ok(Assembled {
        bytes: code.code_buffer().to_vec(),
        alignment: code.buffer.alignment,
        relocations: code.buffer.relocs().iter().map(relocate).collect(),
    })
}
