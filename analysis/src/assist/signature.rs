//! Signature help: the parameters of the call being written, and which one is next.

use std::ops::Range;

use syntax::{TextRange, TextSize};

use crate::navigate::embedded::Splice;
use crate::{Db, File};

/// A curried call, in the language's own notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What precedes the first parameter: `dot `.
    pub head: String,
    /// With whatever the other arguments decide filled in: `(ys: [3]f64)`.
    pub parameters: Vec<String>,
    pub separator: &'static str,
    /// What follows the last parameter: ` : f64`.
    pub tail: String,
    /// The parameter that is being written. See [`active_argument`].
    pub active: usize,
    /// Markdown.
    pub documentation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Where each stands in `label`, in bytes.
    pub parameters: Vec<Range<usize>>,
    /// An index into `parameters`.
    pub active: usize,
    /// Markdown.
    pub documentation: Option<String>,
}

/// There is none once every parameter has its argument and the cursor has moved on.
pub fn signature_help(db: &dyn Db, file: File, offset: TextSize) -> Option<Signature> {
    let (language, offset) = (super::assistance(db, file), super::clamp(db, file, offset));
    let call = match Splice::at(db, file, offset) {
        Some(it) => it.offsets(offset).find_map(|at| language.call(&it.db, it.file, at)),
        None => language.call(db, file, offset),
    }?;
    let Call { head: mut label, separator, tail, active, documentation, .. } = call;
    let mut parameters = Vec::new();
    for parameter in &call.parameters {
        if !parameters.is_empty() {
            label += separator;
        }
        parameters.push(label.len()..label.len() + parameter.len());
        label += parameter;
    }
    label += &tail;
    (active < parameters.len()).then_some(Signature { label, parameters, active, documentation })
}

/// The argument that an offset touches or else, in a gap, the one that would be written there.
pub fn active_argument(arguments: impl IntoIterator<Item = TextRange>, offset: TextSize) -> usize {
    arguments.into_iter().take_while(|argument| argument.end() < offset).count()
}
