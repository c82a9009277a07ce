//! FutharkScript, in which a `script input` is written: values, `let`s, and calls of entry points and of
//! built-ins that read files. It has no branches, so it's evaluated as it's read.

use analysis::futhark::names;
use engine::ir::{Array, Prim, Scalar, Value};
use engine::{Data, Layout};
use itertools::Itertools;

use super::judge::Suite;
use super::verdict::Verdict;
use crate::formats::futhark::{BadValue, Reader};
use crate::formats::packed::contents_within;
use crate::formats::png;
use crate::futhark::entry::EntryPoint;

const DEEPEST: usize = 200;

type Result<T> = std::result::Result<T, Verdict>;

struct Script<'a> {
    suite: &'a Suite<'a>,
    /// Ends where the script does.
    text: &'a str,
    position: usize,
    /// Starts a message about a place in it.
    origin: &'a str,
    variables: Vec<(&'a str, Data)>,
    depth: usize,
}

/// The arguments that the script from `start` on gives an entry point.
pub fn arguments(
    suite: &Suite<'_>,
    (origin, text, start): (&str, &str, usize),
    entry: &EntryPoint,
) -> Result<Vec<Data>> {
    let mut script =
        Script { suite, text, position: start, origin, variables: Vec::new(), depth: 0 };
    let wanted = match entry.parameter_layouts().collect_vec()[..] {
        [only] => only.clone(),
        ref all => Layout::Tuple(all.iter().copied().cloned().collect()),
    };
    let value = script.expression(Some(&wanted))?;
    match script.rest().is_empty() {
        true => Ok(fitted(entry, vec![value])),
        false => Err(script.fail("expected the end of the script")),
    }
}

impl<'a> Script<'a> {
    /// `wanted` gives a number without a suffix its type.
    fn expression(&mut self, wanted: Option<&Layout>) -> Result<Data> {
        if self.depth == DEEPEST {
            return Err(self.fail(format!("a script nests at most {DEEPEST} deep")));
        }
        let outer = self.variables.len();
        self.depth += 1;
        while self.eat_word("let") {
            self.binding()?;
            if !self.eat_word("in") && self.next_name() != "let" {
                return Err(self.fail("expected `in`"));
            }
        }
        let value = if self.is_at_function() { self.call(true) } else { self.atom(wanted) };
        self.depth -= 1;
        self.variables.truncate(outer);
        value
    }

    fn binding(&mut self) -> Result<()> {
        let names = match self.eat("(") {
            true => self.list(")", |this, _| this.name())?,
            false => vec![self.name()?],
        };
        self.expect("=")?;
        let (start, value) = (self.position, self.expression(None)?);
        let values = if names.len() == 1 { vec![value] } else { components(value) };
        if values.len() != names.len() {
            self.position = start;
            return Err(self.fail(format!("expected a tuple of {} values", names.len())));
        }
        self.variables.extend(names.into_iter().zip(values));
        Ok(())
    }

    /// As an argument itself, a function takes none.
    fn call(&mut self, takes_arguments: bool) -> Result<Data> {
        if self.eat("$") {
            return self.built_in();
        }
        let (start, name) = (self.position, self.name()?);
        if names::entry_point(self.suite.db, self.suite.file, name).is_none() {
            return Err(self.located(start, format!("there is no entry point `{name}`")).into());
        }
        let entry = self.suite.entry(name)?;
        let (mut arguments, mut wanted) = (Vec::new(), entry.parameter_layouts());
        while takes_arguments && self.is_at_argument() {
            arguments.push(self.atom(wanted.next())?);
        }
        let result = self.suite.call(&entry, fitted(&entry, arguments));
        result.map_err(|it| it.titled(|reason| self.located(start, format!("`{name}`: {reason}"))))
    }

    fn built_in(&mut self) -> Result<Data> {
        let (start, name) = (self.position, self.name()?);
        let read: fn(Vec<u8>) -> std::result::Result<Vec<Value>, String> = match name {
            "loaddata" => {
                |bytes| Reader::for_tests(&bytes).values().map_err(|it| it.located(&bytes))
            }
            "loadimg" => |bytes| Ok(vec![png::parse(&bytes).map_err(|it| format!("{it:#}"))?]),
            "loadbytes" => |bytes| {
                let mut array = Array::zeros(Prim::U8, vec![bytes.len()]);
                array.bytes_mut().copy_from_slice(&bytes);
                Ok(vec![Value::Array(array)])
            },
            _ => {
                let known = "the built-ins are `$loaddata`, `$loadbytes` and `$loadimg`";
                return Err(self.located(start, known).into());
            }
        };
        let path = match self.atom(None)?.part().as_value() {
            Some(Value::Array(text)) if text.prim() == Prim::U8 => {
                self.suite.beside(&String::from_utf8_lossy(text.bytes()))
            }
            _ => return Err(self.located(start, "expected a file's name, in quotes").into()),
        };
        let bytes = if name == "loaddata" {
            contents_within(&path, u64::MAX)
        } else {
            std::fs::read(&path)
        };
        let values = bytes.map_err(|error| error.to_string()).and_then(read);
        let values = values.map_err(|reason| format!("can't read {}: {reason}", path.display()))?;
        Ok(one_or_tuple(values.into_iter().map(Data::from).collect()))
    }

    fn atom(&mut self, wanted: Option<&Layout>) -> Result<Data> {
        let mut value = if self.is_at_function() {
            self.call(false)?
        } else if let Some(value) = self.variable() {
            value
        } else if self.eat("(") {
            let component = |at| match wanted? {
                Layout::Tuple(all) => all.get(at),
                only => Some(only),
            };
            one_or_tuple(self.list(")", |this, at| this.expression(component(at)))?)
        } else if self.eat("{") {
            self.record(wanted)?
        } else {
            return self.literal(wanted);
        };
        while self.text[self.position..].starts_with('.') {
            self.position += 1;
            let (start, name) = (self.position, self.name()?);
            let field = fields(value).into_iter().find(|(it, _)| it == name);
            value =
                field.ok_or_else(|| self.located(start, format!("there is no field `{name}`")))?.1;
        }
        Ok(value)
    }

    fn record(&mut self, wanted: Option<&Layout>) -> Result<Data> {
        let mut fields = self.list("}", |this, _| {
            let name = this.name()?;
            this.expect("=")?;
            let wanted = match wanted {
                Some(Layout::Record(all)) => all.iter().find(|it| it.0 == name).map(|it| &it.1),
                _ => None,
            };
            Ok((name.to_owned(), this.expression(wanted)?))
        })?;
        fields.sort_by(|a, b| analysis::futhark::ty::field_order(&a.0, &b.0));
        Ok(if fields.is_empty() { Data::tuple(Vec::new()) } else { Data::record(fields) })
    }

    /// A value in Futhark's textual format, or else an array of expressions.
    fn literal(&mut self, wanted: Option<&Layout>) -> Result<Data> {
        let prim = match wanted.map(Layout::element) {
            Some((&Layout::Scalar(prim), _)) => Some(prim),
            _ => None,
        };
        let bytes = self.rest().as_bytes();
        let read = |prim| {
            let mut reader = Reader::for_tests(bytes);
            reader.value(prim).map(|value| (value, reader.position()))
        };
        match read(prim).or_else(|bad| read(None).or(Err(bad))) {
            Ok((value, length)) => {
                self.position += length;
                Ok(value.into())
            }
            Err(_) if self.eat("[") => {
                let row = if let Some(Layout::Array(row)) = wanted { Some(&**row) } else { None };
                let (start, rows) =
                    (self.position, self.list("]", |this, _| this.expression(row))?);
                let unlike = "an array needs one row or more, all of one type and shape";
                Ok(stacked(&rows).ok_or_else(|| self.located(start, unlike))?)
            }
            Err(bad) => Err(self.located(self.position + bad.position, bad.message).into()),
        }
    }

    fn list<T>(
        &mut self,
        closer: &str,
        item: impl Fn(&mut Self, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self, items.len())?);
            if !self.eat(",") {
                return self.expect(closer).map(|()| items);
            }
        }
        Ok(items)
    }

    fn variable(&mut self) -> Option<Data> {
        let name = self.next_name();
        let value = self.variables.iter().rfind(|it| it.0 == name)?.1.clone();
        self.position += name.len();
        Some(value)
    }

    fn is_at_function(&mut self) -> bool {
        let (name, rest) = (self.next_name(), self.rest());
        let is_value = Reader::for_tests(rest.as_bytes()).value(None).is_ok();
        rest.starts_with('$')
            || name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && !is_value
                && self.variables.iter().all(|it| it.0 != name)
    }

    fn is_at_argument(&mut self) -> bool {
        let is_closed = self.rest().chars().next().is_none_or(|next| ",)]}".contains(next));
        !is_closed && !["in", "let"].contains(&self.next_name())
    }

    fn next_name(&mut self) -> &'a str {
        let rest = self.rest();
        rest.split(|it: char| !it.is_alphanumeric() && !"_'".contains(it)).next().unwrap_or(rest)
    }

    fn name(&mut self) -> Result<&'a str> {
        let name = self.next_name();
        self.position += name.len();
        if name.is_empty() { Err(self.fail("expected a name")) } else { Ok(name) }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.next_name() == word && self.eat(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.position += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.fail(format!("expected `{token}`"))) }
    }

    /// Skips space and comments, and gives what is left.
    fn rest(&mut self) -> &'a str {
        self.position += Reader::new(&self.text.as_bytes()[self.position..]).position();
        &self.text[self.position..]
    }

    fn fail(&self, message: impl Into<String>) -> Verdict {
        self.located(self.position, message).into()
    }

    fn located(&self, position: usize, message: impl Into<String>) -> String {
        let bad = BadValue { position, message: message.into() };
        format!("{}{}", self.origin, bad.located(self.text.as_bytes()))
    }
}

/// One tuple stands for several arguments, and an integer takes its parameter's type if it fits that.
fn fitted(entry: &EntryPoint, mut arguments: Vec<Data>) -> Vec<Data> {
    if entry.parameter_layouts().len() != 1 && arguments.len() == 1 {
        arguments = components(arguments.remove(0));
    }
    for (argument, wanted) in arguments.iter_mut().zip(entry.parameter_layouts()) {
        if let (Some(&Value::Scalar(given)), &Layout::Scalar(prim)) =
            (argument.part().as_value(), wanted)
            && given.prim().is_integer()
            && prim.is_integer()
            && given.convert(prim).to_i128() == given.to_i128()
        {
            *argument = Value::Scalar(given.convert(prim)).into();
        }
    }
    arguments
}

fn one_or_tuple(values: Vec<Data>) -> Data {
    <[Data; 1]>::try_from(values).map_or_else(Data::tuple, |[only]| only)
}

/// Anything but a tuple is its own only component.
pub fn components(value: Data) -> Vec<Data> {
    match value.layout {
        Layout::Tuple(_) => fields(value).into_iter().map(|(_, field)| field).collect(),
        _ => vec![value],
    }
}

fn fields(Data { layout, leaves }: Data) -> Vec<(String, Data)> {
    let named = match layout {
        Layout::Tuple(all) => {
            all.into_iter().enumerate().map(|it| (it.0.to_string(), it.1)).collect()
        }
        Layout::Record(all) => all.into_iter().map(|it| (it.0.into(), it.1)).collect(),
        _ => Vec::new(),
    };
    let mut leaves = leaves.into_iter();
    let field = |(name, layout): (String, Layout)| {
        (name, Data { leaves: leaves.by_ref().take(layout.leaf_count()).collect(), layout })
    };
    named.into_iter().map(field).collect()
}

fn stacked(rows: &[Data]) -> Option<Data> {
    let layout = rows.iter().map(|row| &row.layout).all_equal_value().ok()?;
    let leaf = |at: usize| {
        let own = rows.iter().map(move |row| &row.leaves[at]);
        let (ty, shape) = own.clone().map(|it| (it.ty(), it.shape())).all_equal_value().ok()?;
        let scalars: Vec<Scalar> = own.flat_map(Value::scalars).collect();
        Some(Value::from_scalars(ty.prim(), [&[rows.len()], shape].concat(), scalars))
    };
    let leaves = (0..layout.leaf_count()).map(leaf).collect::<Option<_>>()?;
    Some(Data { layout: layout.clone().array(1), leaves })
}
