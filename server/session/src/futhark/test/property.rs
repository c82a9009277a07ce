//! Tries a `#[prop]` entry point on many values, and shrinks one for which it doesn't hold.

use std::rc::Rc;

use analysis::Language;
use analysis::futhark::ty::Ty;
use analysis::futhark::{hir, infer, names};
use engine::ir::{Prim, Scalar, Value};
use engine::{Data, Layout};
use fastrand::Rng;
use syntax::futhark::ast::{AstNode, Attribute};

use super::judge::Suite;
use super::samples::Domain;
use super::script::components;
use super::verdict::Verdict;
use crate::futhark::entry::EntryPoint;
use crate::printing::Printed;

const TRIES: usize = 500;
const DEFAULT_SIZE: usize = 50;
/// How many values are tried while shrinking, at most.
const MOST_SHRINKS: usize = 20_000;
/// The program's own shrinker is given up after this many values in a row that are no use.
const MOST_MISSES: usize = 200;
/// How many seeds its own generator is given at each smaller size.
const SEEDS_FOR_A_SIZE: usize = 50;
/// In bytes.
const LONGEST_SHOWN: usize = 2000;

type Result<T> = std::result::Result<T, Verdict>;

/// What the attribute says.
#[derive(Default)]
struct Options {
    generator: Option<Rc<EntryPoint>>,
    shrinker: Option<Rc<EntryPoint>>,
    size: Option<usize>,
}

struct Trial<'a> {
    suite: &'a Suite<'a>,
    entry: Rc<EntryPoint>,
    rng: Rng,
}

/// A value for which the property doesn't hold.
struct Counterexample {
    value: Data,
    /// Unless the property is simply false.
    failure: Option<Verdict>,
}

pub fn judge(suite: &Suite<'_>, name: &str, seed: u64) -> Result<()> {
    let (db, entry) = (suite.db, suite.entry(name)?);
    let def = names::entry_point(db, suite.file, name);
    let def = def.filter(|_| entry.result_layout() == &Layout::Scalar(Prim::Bool));
    let def = def.ok_or("a property must give a `bool`".to_owned())?;
    let (options, mut trial) =
        (options(suite, def)?, Trial { suite, entry, rng: Rng::with_seed(seed) });
    let found = match &options.generator {
        Some(generator) => trial.on_generated(generator, &options)?,
        None => trial.on_any(&infer::infer(db, def).scheme.ty, &options)?,
    };
    let Some(mut found) = found else { return Ok(()) };
    if let Some(shrinker) = &options.shrinker {
        trial.shrink_with(shrinker, &mut found)?;
    }
    let value = Printed { language: Language::Futhark, data: &found.value }.start(LONGEST_SHOWN);
    Err(match found.failure {
        None => Verdict::Failed(format!("it is false for {value}")),
        Some(failure) => failure.titled(|reason| format!("for {value}, {reason}")),
    })
}

fn options(suite: &Suite<'_>, def: hir::DefId) -> Result<Options> {
    let node = hir::syntax_node(suite.db, def);
    let terms =
        node.iter().flat_map(|it| it.children()).filter_map(|it| Attribute::cast(it)?.term());
    let mut options = Options::default();
    for option in terms.filter(|it| it.token().text() == "prop").flat_map(|it| it.arguments()) {
        let argument = option.arguments().next().map(|it| it.token().text().to_owned());
        match (option.token().text(), argument) {
            ("gen", Some(name)) => options.generator = Some(suite.entry(&name)?),
            ("shrink", Some(name)) => options.shrinker = Some(suite.entry(&name)?),
            ("size", Some(size)) if let Ok(size) = size.replace('_', "").parse::<u32>() => {
                options.size = Some(size as usize);
            }
            _ => {
                let written = option.syntax();
                return Err(format!(
                    "`#[prop]` takes `gen(f)`, `shrink(f)` and `size(N)`, not `{written}`"
                )
                .into());
            }
        }
    }
    Ok(options)
}

/// Sizes grow over the first half of the tries, so that a small counterexample comes first.
fn sizes(largest: usize) -> impl Iterator<Item = usize> {
    (0..TRIES).map(move |at| largest.min(largest * at / (TRIES / 2)))
}

impl Trial<'_> {
    /// Makes values from the types of the parameters.
    fn on_any(&mut self, ty: &Ty, options: &Options) -> Result<Option<Counterexample>> {
        let domain = Domain::of(ty, self.entry.parameter_layouts())?;
        for size in sizes(options.size.unwrap_or(DEFAULT_SIZE)) {
            let mut sample = domain.sample(&mut self.rng, size, options.size)?;
            let Some(mut found) = self.refuted_by(domain.data(&sample))? else { continue };
            if options.shrinker.is_none() {
                let mut budget = 0..MOST_SHRINKS;
                domain.shrink(&mut sample, &mut |smaller| {
                    budget.next().map(|_| self.improves(&mut found, domain.data(smaller)))
                });
            }
            return Ok(Some(found));
        }
        Ok(None)
    }

    /// Only the generator knows which values are valid, so a smaller one comes from a smaller size.
    fn on_generated(
        &mut self,
        generator: &EntryPoint,
        options: &Options,
    ) -> Result<Option<Counterexample>> {
        let largest = options.size.unwrap_or(DEFAULT_SIZE);
        for size in sizes(largest).map(|size| size.max(1).min(largest)) {
            let value = match self.generate(generator, size) {
                // It may need the size that it was promised.
                Err(_) if size < largest => continue,
                value => {
                    value.map_err(|it| it.titled(|reason| format!("its generator: {reason}")))?
                }
            };
            let Some(mut found) = self.refuted_by(value)? else { continue };
            let smaller = (0..SEEDS_FOR_A_SIZE * size).map(|at| 1 + at / SEEDS_FOR_A_SIZE);
            for size in smaller.take(if options.shrinker.is_none() { MOST_SHRINKS } else { 0 }) {
                if let Ok(value) = self.generate(generator, size)
                    && bulk(&value) < bulk(&found.value)
                {
                    self.improves(&mut found, value);
                }
            }
            return Ok(Some(found));
        }
        Ok(None)
    }

    fn generate(&mut self, generator: &EntryPoint, size: usize) -> Result<Data> {
        let size = Value::Scalar(Scalar::from_i64(Prim::I64, size as i64));
        let arguments = vec![size.into(), self.random()];
        self.suite.call(generator, arguments)
    }

    fn shrink_with(&mut self, shrinker: &EntryPoint, found: &mut Counterexample) -> Result<()> {
        let mut misses = 0;
        for _ in 0..MOST_SHRINKS {
            let arguments = vec![found.value.clone(), self.random()];
            let smaller = self.suite.call(shrinker, arguments).map_err(|failure| {
                let value = Printed { language: Language::Futhark, data: &found.value }
                    .start(LONGEST_SHOWN);
                failure.titled(|reason| {
                    format!("it doesn't hold for {value}, and its shrinker failed: {reason}")
                })
            })?;
            misses = if smaller != found.value && self.improves(found, smaller) {
                0
            } else {
                misses + 1
            };
            if misses == MOST_MISSES {
                break;
            }
        }
        Ok(())
    }

    /// Takes the value if it goes wrong in the same way: by being false, or by stopping.
    fn improves(&self, found: &mut Counterexample, value: Data) -> bool {
        let other = self.refuted_by(value).ok().flatten();
        let other = other.filter(|it| it.failure.is_some() == found.failure.is_some());
        other.map(|other| *found = other).is_some()
    }

    fn refuted_by(&self, value: Data) -> Result<Option<Counterexample>> {
        let is_whole = self.entry.parameter_layouts().len() == 1;
        let arguments = if is_whole { vec![value.clone()] } else { components(value.clone()) };
        match self.suite.call(&self.entry, arguments) {
            Ok(holds) if holds.leaves[0].get(0).to_bool() => Ok(None),
            Ok(_) => Ok(Some(Counterexample { value, failure: None })),
            Err(failure @ Verdict::Stopped(..)) => {
                Ok(Some(Counterexample { value, failure: Some(failure) }))
            }
            Err(other) => Err(other),
        }
    }

    fn random(&mut self) -> Data {
        Value::Scalar(Scalar::from_bits(Prim::U64, self.rng.u64(..))).into()
    }
}

/// Fewer elements come first, and then smaller numbers.
fn bulk(value: &Data) -> (usize, f64) {
    let numbers = value.leaves.iter().flat_map(Value::scalars);
    numbers.fold((0, 0.0), |(count, sum), it| (count + 1, sum + it.to_f64().abs()))
}
