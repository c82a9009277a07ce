//! The wide back end: C with vector types, for the system's own compiler.
//!
//! The C holds numbers only, and no address, so it can hold nothing of the user's and its object can be kept
//! for another process.

mod cache;
mod compiler;
mod expression;
mod lines;
mod source;

pub use compiler::{Compiler, choose_compiler, chosen_compiler};
use libloading::Library;

use super::Code;
use crate::machine::{Module, Target};
use crate::runtime::Kernel;

/// Compiles these functions, which have a kernel's signature, and all that they call.
pub fn compile(
    compiler: &Compiler,
    module: &Module,
    kernels: &[u32],
    target: Target,
) -> Result<Code, String> {
    let source = source::write(module, kernels, target);
    if crate::debugging("c") {
        eprintln!("{source}");
    }
    let library = cache::object(compiler, &source, target, |path| {
        // SAFETY: it was compiled from our own text, which has nothing that runs on loading.
        let library = unsafe { Library::new(path) }.map_err(std::io::Error::other)?;
        Ok((library, std::fs::read(path)?))
    });
    let (library, object) = library.map_err(|error| error.to_string())?;
    let kernels = (0..kernels.len()).map(|at| {
        // SAFETY: the text gives that name to a function with that signature.
        unsafe { library.get::<Kernel>(format!("f{at}").as_bytes()) }.map(|symbol| *symbol)
    });
    let kernels: Vec<Kernel> = kernels.collect::<Result<_, _>>().map_err(|it| it.to_string())?;
    let stretches = lines::stretches(&object, (kernels[0] as *const ()).addr())
        .inspect_err(|error| tracing::debug!("a profile can't tell a loop's lines apart: {error}"))
        .unwrap_or_default();
    Ok(Code { kernels, stretches, _memory: Box::new(library) })
}
