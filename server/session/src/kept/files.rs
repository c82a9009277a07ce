//! A kept value on disk, in the form of a data file's copy. It never outlives its session.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use engine::ir::{Prim, element_count};
use engine::{Data, Layout};
use serde::{Deserialize, Serialize};

use super::Logged;
use crate::data::{Contents, copies};

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    /// It holds only this value. The session removes it when no entry can reach that.
    pub folder: PathBuf,
    name: String,
    form: Form,
    pub bytes: usize,
}

/// A [`Layout`] without functions.
#[derive(Clone, Serialize, Deserialize)]
enum Form {
    Scalar(String),
    Array(Box<Form>),
    Tuple(Vec<Form>),
    Record(Vec<(String, Form)>),
    Sum(Vec<(String, Vec<Form>)>),
}

/// Keeps values mapped from one job to the next, so that a run needn't touch each page again.
#[derive(Default)]
pub struct Shelf {
    mapped: HashMap<PathBuf, (Data, usize)>,
}

impl Stored {
    /// Makes a folder inside `parent`. Gives nothing for a value with a function in it.
    pub fn write(parent: &Path, data: &Data) -> io::Result<Option<Stored>> {
        let Some(form) = Form::of(&data.layout) else { return Ok(None) };
        let name = format!("{:032x}", fastrand::u128(..));
        let folder = parent.join(&name);
        std::fs::create_dir(&folder)?;
        copies::write(&folder, &name, &Contents::Values(data.leaves.clone()))?;
        let sizes = data.leaves.iter().map(|it| element_count(it.shape()) * it.ty().prim().bytes());
        Ok(Some(Stored { folder, name, form, bytes: sizes.sum() }))
    }

    pub fn map(&self) -> Option<Data> {
        let leaves = copies::map(&self.folder, &self.name)?.values().to_vec();
        Some(Data { layout: self.form.layout()?, leaves })
    }
}

impl Shelf {
    /// Gives each value of a log its data, if that is still there.
    pub fn supply(&mut self, log: &mut [Logged]) {
        let is_needed = |folder: &PathBuf| {
            log.iter().filter_map(Logged::as_value).any(|kept| kept.stored.folder == *folder)
        };
        // Windows may not let the session remove a file for as long as it's mapped here.
        self.mapped.retain(|it, _| if cfg!(windows) { is_needed(it) } else { it.exists() });
        for logged in log {
            let Logged::Value(kept) = logged else { continue };
            let Stored { folder, bytes, .. } = &kept.stored;
            if !self.mapped.contains_key(folder) {
                self.mapped.extend(kept.stored.map().map(|data| (folder.clone(), (data, *bytes))));
            }
            kept.data = self.mapped.get(folder).map(|(data, _)| data.clone());
        }
    }

    pub fn bytes(&self) -> usize {
        self.mapped.values().map(|(_, bytes)| bytes).sum()
    }
}

impl Form {
    fn of(layout: &Layout) -> Option<Form> {
        let all = |layouts: &[Layout]| layouts.iter().map(Form::of).collect::<Option<Vec<_>>>();
        Some(match layout {
            Layout::Scalar(prim) => Form::Scalar(prim.name().into()),
            Layout::Array(element) => Form::Array(Form::of(element)?.into()),
            Layout::Tuple(fields) => Form::Tuple(all(fields)?),
            Layout::Record(fields) => Form::Record(relabelled(fields, Form::of)?),
            Layout::Sum(constructors) => Form::Sum(relabelled(constructors, |it| all(it))?),
            Layout::Function { .. } => return None,
        })
    }

    fn layout(&self) -> Option<Layout> {
        let all = |forms: &[Form]| forms.iter().map(Form::layout).collect::<Option<Vec<_>>>();
        Some(match self {
            Form::Scalar(name) => Layout::Scalar(Prim::from_name(name)?),
            Form::Array(element) => element.layout()?.array(1),
            Form::Tuple(fields) => Layout::Tuple(all(fields)?),
            Form::Record(fields) => Layout::Record(relabelled(fields, Form::layout)?),
            Form::Sum(constructors) => Layout::Sum(relabelled(constructors, |it| all(it))?),
        })
    }
}

fn relabelled<From: AsRef<str>, To: for<'a> std::convert::From<&'a str>, A, B>(
    parts: &[(From, A)],
    change: impl Fn(&A) -> Option<B>,
) -> Option<Vec<(To, B)>> {
    parts.iter().map(|(label, part)| Some((label.as_ref().into(), change(part)?))).collect()
}
