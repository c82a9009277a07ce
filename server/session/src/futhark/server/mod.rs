//! Futhark's server protocol: a command is a line of words, about entry points, types and variables.

mod arrays;
mod compounds;
mod types;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use analysis::{Db, Span};
use engine::futhark::{Port, PortType};
use engine::ir::Value;
use engine::{Data, Engine, Error, Executable, ProbeSink, Relay};
use itertools::Itertools;
use syntax::futhark::ast::{AstNode, Attribute};

use crate::formats::futhark::{Reader, write_binary};
use crate::report;

/// The lines to print, or why the command failed. One that fails changes no variable.
type Reply = Result<Vec<String>, String>;

pub struct Server<'db> {
    db: &'db dyn Db,
    whole: Span,
    engine: Engine,
    ports: Vec<Port>,
    /// Each entry point is compiled when it's first called.
    compiled: HashMap<String, Executable>,
    types: BTreeMap<String, PortType>,
    variables: HashMap<String, Variable>,
}

struct Variable {
    ty: PortType,
    leaves: Vec<Value>,
}

impl<'db> Server<'db> {
    pub fn new(db: &'db dyn Db, file: analysis::File) -> Result<Self, Error> {
        let ports = engine::futhark::ports(db, file)?;
        let (types, whole) = (types::of(&ports), Span { file, range: Default::default() });
        let (engine, compiled, variables) = Default::default();
        Ok(Server { db, whole, engine, ports, compiled, types, variables })
    }

    pub fn answer(&mut self, line: &str, tracer: &mut dyn ProbeSink) -> Reply {
        let words = words(line)?;
        let Some((&command, words)) = words.split_first() else { return Ok(Vec::new()) };
        let starred =
            |(ty, is): &(PortType, bool)| format!("{}{}", if *is { "*" } else { "" }, ty.name);
        match (command, words) {
            ("entry_points", []) => Ok(self.ports.iter().map(|it| it.name.clone()).collect()),
            ("inputs", [entry]) => Ok(self.port(entry)?.inputs.iter().map(starred).collect()),
            ("output", [entry]) => Ok(vec![starred(&self.port(entry)?.output)]),
            ("attributes", [entry]) => self.attributes(entry),
            ("call", [entry, new, inputs @ ..]) => self.call(entry, new, inputs, tracer),

            ("restore", [path, pairs @ ..]) if pairs.len() % 2 == 0 => self.restore(path, pairs),
            ("store", [path, names @ ..]) => self.store(path, names),
            ("free", names) => self.free(names),
            ("rename", [old, new]) => self.rename(old, new),
            ("type", [name]) => Ok(vec![self.variable(name)?.ty.name.clone()]),

            ("types", []) => Ok(self.types.keys().cloned().collect()),
            ("kind", [ty]) => Ok(vec![types::kind(&self.ty(ty)?).into()]),
            ("fields", [ty]) => self.fields(ty),
            ("new", [new, ty, fields @ ..]) => self.new_record(new, ty, fields),
            ("project", [new, record, field]) => self.project(new, record, field),
            ("variants", [ty]) => self.variants(ty),
            ("variant", [name]) => Ok(vec![self.variable(name)?.variant()?.0]),
            ("construct", [new, ty, name, payload @ ..]) => self.construct(new, ty, name, payload),
            ("destruct", [sum, new @ ..]) => self.define_all(new, self.variable(sum)?.variant()?.1),

            ("rank", [ty]) => Ok(vec![arrays::element(&self.ty(ty)?)?.1.to_string()]),
            ("elemtype", [ty]) => Ok(vec![arrays::element(&self.ty(ty)?)?.0.name.clone()]),
            ("shape", [name]) => {
                Ok(self.variable(name)?.shape()?.iter().map(usize::to_string).collect())
            }
            ("new_array", [new, ty, rest @ ..]) => self.new_array(new, ty, rest),
            ("index", [new, array, index @ ..]) => {
                self.define(new, self.variable(array)?.index(index)?)
            }
            ("set", [array, element, index @ ..]) => self.set(array, element, index),
            ("zip", [new, ty, fields @ ..]) => self.zip(new, ty, fields),
            ("unzip", [array, new @ ..]) => self.unzip(array, new),

            // There is no cache to clear, no profile to take, and nothing to tune.
            ("clear" | "pause_profiling" | "unpause_profiling", []) => Ok(Vec::new()),
            ("report", []) => Ok(vec![r#"{"memory":{},"events":[]}"#.into()]),
            ("tuning_params", [entry]) => self.port(entry).map(|_| Vec::new()),
            ("set_tuning_param", [name, _]) | ("tuning_param_class", [name]) => {
                Err(format!("there is no tuning parameter `{name}`"))
            }
            _ => Err(format!("there is no command `{command}` that takes {} words", words.len())),
        }
    }

    fn attributes(&self, entry: &str) -> Reply {
        let node = analysis::futhark::hir::syntax_node(self.db, self.port(entry)?.def);
        let terms =
            node.iter().flat_map(|it| it.children()).filter_map(|it| Attribute::cast(it)?.term());
        Ok(terms.map(|it| it.syntax().to_string().split_whitespace().join(" ")).collect())
    }

    fn call(
        &mut self,
        name: &str,
        new: &str,
        inputs: &[&str],
        tracer: &mut dyn ProbeSink,
    ) -> Reply {
        self.require_unused(&[new])?;
        let (db, Port { inputs: wanted, entry, .. }) = (self.db, self.port(name)?);
        let arguments =
            self.leaves_of(inputs, &wanted.iter().map(|it| &it.0).collect_vec())?.concat();
        let explain = |error: Error| match error.diagnostics() {
            Ok(faults) => faults.iter().map(|fault| report::plain(db, fault)).join("\n"),
            Err(reason) => report::internal(reason),
        };
        if !self.compiled.contains_key(name) {
            let program = entry.program.clone();
            let executable = self.engine.compile(db, program, self.whole).map_err(explain)?;
            self.compiled.insert(name.into(), executable);
        }
        let (Port { output, entry, .. }, start) = (self.port(name)?, Instant::now());
        let relay = &mut Relay::new(db, &entry.probes, tracer);
        let leaves = self.compiled[name].run_observed(db, &arguments, relay).map_err(explain)?;
        let microseconds = start.elapsed().as_micros();
        self.define(new, Variable { ty: output.0.clone(), leaves })?;
        Ok(vec![format!("runtime: {microseconds}")])
    }

    /// A value is its leaves, one after another, each in either of Futhark's formats.
    fn restore(&mut self, path: &str, pairs: &[&str]) -> Reply {
        let bytes = std::fs::read(path).map_err(|error| format!("can't read {path}: {error}"))?;
        let (mut reader, mut values) = (Reader::for_executable(&bytes), Vec::new());
        for (name, ty) in pairs.iter().tuples() {
            let ty = self.ty(ty)?;
            let read = |blank: Value| match reader.is_done() {
                true => Err("the file ends too soon".to_owned()),
                false => reader.value(Some(blank.ty().prim())).map_err(|bad| bad.located(&bytes)),
            };
            let leaves = compounds::blank(&ty.layout).into_iter().map(read).try_collect();
            let value = leaves.and_then(|leaves| Variable::checked(ty, leaves));
            values.push(value.map_err(|why| format!("can't read `{name}` from {path}: {why}"))?);
        }
        if !reader.is_done() {
            return Err(format!("{path} holds more than these values"));
        }
        self.define_all(&pairs.iter().copied().step_by(2).collect_vec(), values)
    }

    /// In place, since a client reads the file through a handle that it already has.
    fn store(&self, path: &str, names: &[&str]) -> Reply {
        let variables: Vec<&Variable> =
            names.iter().map(|name| self.variable(name)).try_collect()?;
        let written = File::create(path).map(BufWriter::new).and_then(|mut out| {
            let mut leaves = variables.iter().flat_map(|it| &it.leaves);
            leaves.try_for_each(|leaf| write_binary(leaf, &mut out))?;
            out.flush()
        });
        written.map(|()| Vec::new()).map_err(|error| format!("can't write {path}: {error}"))
    }

    fn free(&mut self, names: &[&str]) -> Reply {
        names.iter().try_for_each(|name| self.variable(name).map(drop))?;
        names.iter().for_each(|name| drop(self.variables.remove(*name)));
        Ok(Vec::new())
    }

    fn rename(&mut self, old: &str, new: &str) -> Reply {
        self.require_unused(&[new])?;
        let variable = self.variables.remove(old).ok_or_else(|| unknown(old))?;
        self.define(new, variable)
    }

    fn port(&self, name: &str) -> Result<&Port, String> {
        let found = self.ports.iter().find(|port| port.name == name);
        found.ok_or_else(|| format!("there is no entry point `{name}`"))
    }

    fn variable(&self, name: &str) -> Result<&Variable, String> {
        self.variables.get(name).ok_or_else(|| unknown(name))
    }

    /// Those of each variable, which must have the wanted type, by any of its names.
    fn leaves_of(&self, names: &[&str], wanted: &[&PortType]) -> Result<Vec<Vec<Value>>, String> {
        if names.len() != wanted.len() {
            return Err(format!("expected {} variables, found {}", wanted.len(), names.len()));
        }
        let leaves = |(name, wanted): (&&str, &&PortType)| match self.variable(name)? {
            Variable { ty, leaves } if ty.layout == wanted.layout => Ok(leaves.clone()),
            Variable { ty, .. } => {
                Err(format!("expected {} for `{name}`, found {}", wanted.name, ty.name))
            }
        };
        names.iter().zip(wanted).map(leaves).collect()
    }

    fn require_unused(&self, names: &[&str]) -> Result<(), String> {
        let taken = names.iter().find(|name| self.variables.contains_key(**name));
        let taken = taken.or(names.iter().duplicates().next());
        taken.map_or(Ok(()), |name| Err(format!("there is already a variable `{name}`")))
    }

    fn define(&mut self, name: &str, value: Variable) -> Reply {
        self.define_all(&[name], vec![value])
    }

    fn define_all(&mut self, names: &[&str], values: Vec<Variable>) -> Reply {
        self.require_unused(names)?;
        if names.len() != values.len() {
            return Err(format!("expected {} new names, found {}", values.len(), names.len()));
        }
        self.variables.extend(names.iter().map(|&name| name.into()).zip(values));
        Ok(Vec::new())
    }
}

impl Variable {
    fn data(&self) -> Data {
        Data { layout: self.ty.layout.clone(), leaves: self.leaves.clone() }
    }
}

fn unknown(name: &str) -> String {
    format!("there is no variable `{name}`")
}

/// A word in double quotes may have spaces in it.
fn words(line: &str) -> Result<Vec<&str>, String> {
    let (mut words, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() {
        let (word, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or("a quote is never closed")?,
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}
