//! A compiled entry point, which takes and gives values as Futhark's executables do.

use std::fmt::{self, Display};
use std::time::Duration;

use analysis::{Db, Diagnostic, File, Span};
use engine::futhark::FutharkNotation;
use engine::ir::{Type, Value};
use engine::{Data, Engine, Error, Executable, Layout, Notation, Part, Probe, Request, Subject};

use crate::formats::futhark::{BadValue, Reader};

pub struct EntryPoint {
    pub executable: Executable,
    /// Those of its traces.
    pub probes: Vec<(Probe, Layout)>,
    parameters: Vec<(String, Layout)>,
    result: Layout,
    has_doubtful_fold: bool,
    name: String,
    file: File,
}

impl EntryPoint {
    pub fn compile(db: &dyn Db, file: File, name: &str) -> Result<EntryPoint, Error> {
        let entry = engine::futhark::entry(db, file, name)?;
        let executable = Engine::default().compile(
            db,
            entry.program,
            Span { file, range: Default::default() },
        )?;
        Ok(EntryPoint {
            executable,
            probes: entry.probes,
            parameters: entry.parameters,
            result: entry.result,
            has_doubtful_fold: entry.has_doubtful_fold,
            name: name.into(),
            file,
        })
    }

    /// Takes the error of a run on these arguments, and gives [the program's first](Engine::first_failure).
    pub fn first_failure(&self, db: &dyn Db, arguments: &[Value], error: Error) -> Error {
        let request = self.request(db, arguments);
        let (mut first, _) = Engine::default().first_failure(db, &request, error);
        if let Error::Failed { diagnostic, .. } = &mut first {
            diagnostic.related.retain(|call| call.span.file != request.subject.file());
        }
        first
    }

    /// Takes the time of a run on these arguments, and gives a warning for each fold that it shows to be unlawful.
    pub fn warnings(&self, db: &dyn Db, arguments: &[Value], taken: Duration) -> Vec<Diagnostic> {
        let broken = || Engine::default().broken_laws(db, &self.request(db, arguments), taken);
        self.has_doubtful_fold
            .then(broken)
            .iter()
            .flatten()
            .map(|law| crate::laws::warning(db, law))
            .collect()
    }

    fn request(&self, db: &dyn Db, arguments: &[Value]) -> Request {
        let source = db.scratch_file("<entry point>".as_ref(), self.file.language(db), &self.name);
        let mut leaves = arguments.iter().cloned();
        let argument = |(_, layout): &(String, Layout)| {
            let leaves = leaves.by_ref().take(layout.leaf_count()).collect();
            Data { layout: layout.clone(), leaves }.into()
        };
        let request = Request::of(Subject::Expression { source, scope: Some(self.file) });
        Request { arguments: self.parameters.iter().map(argument).collect(), ..request }
    }

    pub fn takes_arguments(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// One value for each parameter, and nothing after them.
    pub fn read_arguments(&self, mut reader: Reader<'_>) -> Result<Vec<Value>, BadValue> {
        let mut arguments = Vec::new();
        for (name, layout) in &self.parameters {
            let position = reader.position();
            let fail = |message| BadValue { position, message };
            let wanted = parameter_type(name, layout).map_err(fail)?;
            if reader.is_done() {
                return Err(fail(format!("the input ends before the {wanted} for `{name}`")));
            }
            let value = reader.value(Some(wanted.prim()));
            let value = value.map_err(|bad| BadValue {
                message: format!("{}, for `{name}`", bad.message),
                ..bad
            })?;
            fits(name, wanted, &value).map_err(fail)?;
            arguments.push(value);
        }
        match reader.is_done() {
            true => Ok(arguments),
            false => Err(BadValue {
                position: reader.position(),
                message: "this comes after the last argument".into(),
            }),
        }
    }

    pub fn parameter_layouts(&self) -> impl ExactSizeIterator<Item = &Layout> {
        self.parameters.iter().map(|(_, layout)| layout)
    }

    pub fn result_layout(&self) -> &Layout {
        &self.result
    }

    /// What a run takes, if these values are fit to be its arguments.
    pub fn leaves_of(&self, arguments: Vec<Data>) -> Result<Vec<Value>, String> {
        if arguments.len() != self.parameters.len() {
            return Err(format!(
                "expected {} arguments, found {}",
                self.parameters.len(),
                arguments.len()
            ));
        }
        for ((name, layout), argument) in self.parameters.iter().zip(&arguments) {
            if argument.layout != *layout {
                let found = FutharkNotation::Suffixed.type_text(argument.part());
                return Err(match parameter_type(name, layout) {
                    Ok(wanted) => format!("expected {wanted} for `{name}`, found {found}"),
                    Err(_) => format!(
                        "`{name}` can't be a value of type {found}; a `script input` can give it another entry point's result"
                    ),
                });
            }
        }
        Ok(arguments.into_iter().flat_map(|argument| argument.leaves).collect())
    }

    pub fn result(&self, leaves: Vec<Value>) -> Data {
        Data { layout: self.result.clone(), leaves }
    }

    /// The components of a result, with nested tuples flattened.
    pub fn outputs(&self, leaves: Vec<Value>) -> Result<Vec<Value>, String> {
        let data = self.result(leaves);
        let mut outputs = Vec::new();
        flatten(data.part(), &mut outputs).map(|()| outputs)
    }
}

/// The value in the textual format.
pub fn text_of(value: &Value) -> impl Display {
    let data = Data::from(value.clone());
    fmt::from_fn(move |out| FutharkNotation::Suffixed.write_value(data.part(), out))
}

pub fn type_of(value: &Value) -> String {
    FutharkNotation::Suffixed.type_text(Data::from(value.clone()).part())
}

fn parameter_type(name: &str, layout: &Layout) -> Result<Type, String> {
    match layout.element() {
        (&Layout::Scalar(prim), rank) => Ok(Type::new(prim, rank)),
        _ => Err(format!(
            "`{name}` isn't a primitive or an array of them, so it can't be read; try `skald eval -f`"
        )),
    }
}

fn fits(name: &str, wanted: Type, value: &Value) -> Result<(), String> {
    if value.ty() == wanted {
        Ok(())
    } else {
        Err(format!("expected {wanted} for `{name}`, found {}", type_of(value)))
    }
}

fn flatten(part: Part<'_>, outputs: &mut Vec<Value>) -> Result<(), String> {
    if let Layout::Tuple(_) = part.layout {
        return part.fields().into_iter().try_for_each(|field| flatten(field, outputs));
    }
    let value = part.as_value().ok_or_else(|| {
        let ty = FutharkNotation::Suffixed.type_text(part);
        format!("a result of type {ty} has no form in Futhark's value format; `skald eval -f` can print it")
    })?;
    outputs.push(value.clone());
    Ok(())
}
