//! Futhark's textual and binary value formats. A stream may mix the two.

mod literal;

use std::io::{self, Write};

use engine::ir::{Array, Prim, Scalar, Value, element_count};
use literal::Dialect;

const BINARY_START: &[u8] = b"b\x02";

/// The most axes that the binary format can state.
const MAX_RANK: usize = u8::MAX as usize;

pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    dialect: Dialect,
}

/// What is wrong with the data, and at which byte.
#[derive(Debug, PartialEq)]
pub struct BadValue {
    pub position: usize,
    pub message: String,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let position = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Reader { bytes, position, dialect: Dialect::Plain }
    }

    pub fn for_tests(bytes: &'a [u8]) -> Self {
        Reader { dialect: Dialect::Test, ..Reader::new(bytes) }
    }

    pub fn for_executable(bytes: &'a [u8]) -> Self {
        Reader { dialect: Dialect::Executable, ..Reader::new(bytes) }
    }

    /// Where the next value starts.
    pub fn position(&mut self) -> usize {
        self.skip_space();
        self.position
    }

    pub fn is_done(&mut self) -> bool {
        self.position() == self.bytes.len()
    }

    /// Values up to the end or a closing brace.
    pub fn values(&mut self) -> Result<Vec<Value>, BadValue> {
        let mut values = Vec::new();
        while !self.is_done() && self.bytes[self.position] != b'}' {
            values.push(self.value(None)?);
        }
        Ok(values)
    }

    /// A number with no suffix gets the type `wanted`, or else that of the first element of its array.
    pub fn value(&mut self, wanted: Option<Prim>) -> Result<Value, BadValue> {
        if self.eat(BINARY_START) {
            return self.binary();
        }
        if matches!(self.bytes[self.position..], [0xf8..=0xff, ..] | [0, ..] | [_, 0, ..]) {
            return Err(self.fail("this is neither UTF-8 text nor Futhark's binary format"));
        }
        let mut text = Text { prim: wanted, shape: Vec::new(), rank: None, elements: Vec::new() };
        self.item(&mut text, 0)?;
        let prim = text.prim.expect("every item has a type");
        Ok(Value::from_scalars(prim, text.shape.into_iter().flatten().collect(), text.elements))
    }

    fn item(&mut self, text: &mut Text, depth: usize) -> Result<(), BadValue> {
        let start = self.position();
        let fail = |message: String| BadValue { position: start, message };
        let (prim, shape) = if self.eat(b"[") {
            let length = self.items(text, depth)?;
            return text.agree(depth, length).map_err(fail);
        } else if self.eat(b"empty") {
            self.empty()?
        } else if self.eat(b"\"") {
            let bytes = self.string()?;
            text.elements
                .extend(bytes.iter().map(|&byte| Scalar::from_bits(Prim::U8, byte.into())));
            (Prim::U8, vec![bytes.len()])
        } else {
            let word = self.word();
            let scalar = literal::scalar(word, text.prim, self.dialect).map_err(fail)?;
            text.elements.push(scalar);
            (scalar.prim(), Vec::new())
        };
        text.end_in(depth, prim, &shape).map_err(fail)
    }

    /// Reads to the closing bracket, and gives the number of items.
    fn items(&mut self, text: &mut Text, depth: usize) -> Result<usize, BadValue> {
        if depth == MAX_RANK {
            return Err(self.fail(format!("an array has at most {MAX_RANK} axes")));
        }
        if self.eat(b"]") {
            let untyped = "an empty array is written with its type, as in `empty([0]i32)`";
            let prim = text.prim.ok_or_else(|| self.fail(untyped))?;
            return text.end_in(depth, prim, &[0]).map(|()| 0).map_err(|why| self.fail(why));
        }
        for length in 1.. {
            self.item(text, depth + 1)?;
            let separated = self.eat(b",");
            if self.eat(b"]") {
                return Ok(length);
            } else if !separated {
                break;
            }
        }
        Err(self.fail("expected `,` or `]`"))
    }

    fn empty(&mut self) -> Result<(Prim, Vec<usize>), BadValue> {
        let opened = self.eat(b"(");
        match self.shaped_type() {
            Some((prim, shape)) if opened && self.eat(b")") && shape.contains(&0) => {
                Ok((prim, shape))
            }
            _ => Err(self.fail("expected a type with a zero size, as in `empty([0][3]i32)`")),
        }
    }

    /// A type such as `[2][3]f32`. Nothing is read if there is none.
    pub fn shaped_type(&mut self) -> Option<(Prim, Vec<usize>)> {
        let start = self.position;
        let mut read = || {
            let mut shape = Vec::new();
            while shape.len() < MAX_RANK && self.eat(b"[") {
                let extent: i64 = self.word().replace('_', "").parse().ok()?;
                shape.push(usize::try_from(extent).ok().filter(|_| self.eat(b"]"))?);
            }
            Some((Prim::from_name(self.word())?, shape))
        };
        let found = read();
        if found.is_none() {
            self.position = start;
        }
        found
    }

    fn string(&mut self) -> Result<Vec<u8>, BadValue> {
        let mut bytes = Vec::new();
        loop {
            match self.take(1)?[0] {
                b'"' => return Ok(bytes),
                b'\\' => {
                    let (escaped, length) = literal::escape(&self.bytes[self.position..])
                        .ok_or_else(|| self.fail("this is not one of the escapes of a string"))?;
                    bytes.extend(escaped.map(String::from).unwrap_or_default().bytes());
                    self.position += length;
                }
                other => bytes.push(other),
            }
        }
    }

    fn binary(&mut self) -> Result<Value, BadValue> {
        let rank = self.take(1)?[0];
        let name = String::from_utf8_lossy(self.take(4)?);
        let prim = Prim::from_name(name.trim())
            .ok_or_else(|| self.fail(format!("{name:?} is not a binary type")))?;
        let extents = self.take(8 * usize::from(rank))?.as_chunks().0.iter();
        let shape = extents
            .map(|&bytes| usize::try_from(i64::from_le_bytes(bytes)))
            .collect::<Result<Vec<_>, _>>();
        let shape = shape.map_err(|_| self.fail("this binary value has a negative size"))?;
        let bytes = self.take(element_count(&shape).saturating_mul(prim.bytes()))?;
        if prim == Prim::Bool && bytes.iter().any(|&byte| byte > 1) {
            return Err(self.fail("a binary boolean must be 0 or 1"));
        }
        let mut array = Array::zeros(prim, if rank == 0 { vec![1] } else { shape });
        array.bytes_mut().copy_from_slice(bytes);
        Ok(if rank == 0 { Value::Scalar(array.get(0)) } else { Value::Array(array) })
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], BadValue> {
        let taken = self.bytes[self.position..]
            .get(..count)
            .ok_or_else(|| self.fail("the data ends inside this value"))?;
        self.position += count;
        Ok(taken)
    }

    fn word(&mut self) -> &'a str {
        let start = self.position();
        let rest = &self.bytes[start..];
        let in_word = |at: usize| {
            (rest[at].is_ascii_alphanumeric() || b"_.+-".contains(&rest[at]))
                && !rest[at..].starts_with(b"--")
        };
        self.position += (0..rest.len()).take_while(|&at| in_word(at)).count();
        str::from_utf8(&self.bytes[start..self.position]).expect("a word is ASCII")
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        let start = self.position();
        let found = self.bytes[start..].starts_with(token);
        self.position += if found { token.len() } else { 0 };
        found
    }

    fn skip_space(&mut self) {
        loop {
            let rest = self.bytes[self.position..].trim_ascii_start();
            self.position = self.bytes.len() - rest.len();
            if !rest.starts_with(b"--") {
                return;
            }
            self.position += rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count();
        }
    }

    fn fail(&self, message: impl Into<String>) -> BadValue {
        BadValue { position: self.position, message: message.into() }
    }
}

impl BadValue {
    /// The message, after the line and column in `bytes`.
    pub fn located(&self, bytes: &[u8]) -> String {
        let before = &bytes[..self.position];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        format!("line {line}, column {column}: {}", self.message)
    }
}

/// A textual value, as far as it has been read.
struct Text {
    prim: Option<Prim>,
    rank: Option<usize>,
    /// An extent is known once the first row along that axis has ended.
    shape: Vec<Option<usize>>,
    elements: Vec<Scalar>,
}

impl Text {
    /// Takes in a scalar, string or empty array that stands inside `depth` brackets.
    fn end_in(&mut self, depth: usize, prim: Prim, shape: &[usize]) -> Result<(), String> {
        let (expected, rank) = (*self.prim.get_or_insert(prim), depth + shape.len());
        if prim != expected {
            return Err(format!("expected {expected}, found {prim}"));
        }
        if *self.rank.get_or_insert(rank) != rank || rank > MAX_RANK {
            return Err("the rows of an array must all have the same rank".into());
        }
        self.shape.resize(rank, None);
        shape.iter().zip(depth..).try_for_each(|(&extent, axis)| self.agree(axis, extent))
    }

    fn agree(&mut self, axis: usize, length: usize) -> Result<(), String> {
        match *self.shape[axis].get_or_insert(length) {
            first if first == length => Ok(()),
            first => Err(format!("this row has length {length}, but the first has length {first}")),
        }
    }
}

/// Whether any value in this data is binary. Text never holds that format's version byte.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.windows(BINARY_START.len()).any(|start| start == BINARY_START)
}

pub fn write_binary(value: &Value, out: &mut impl Write) -> io::Result<()> {
    let prim = value.ty().prim();
    out.write_all(BINARY_START)?;
    out.write_all(&[value.shape().len() as u8])?;
    write!(out, "{:>4}", prim.name())?;
    value.shape().iter().try_for_each(|&extent| out.write_all(&(extent as u64).to_le_bytes()))?;
    match value {
        Value::Scalar(scalar) => out.write_all(&scalar.bits().to_le_bytes()[..prim.bytes()]),
        Value::Array(array) => out.write_all(array.bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::futhark::text_of;

    fn read(text: &str, wanted: Option<Prim>) -> String {
        match Reader::new(text.as_bytes()).value(wanted) {
            Ok(value) => text_of(&value).to_string(),
            Err(bad) => bad.located(text.as_bytes()),
        }
    }

    #[test]
    fn reads_each_textual_form() {
        for (text, wanted, expected) in [
            ("1_000", None, "1000i32"),
            ("\u{feff} -- a comment\r\n2", Some(Prim::F32), "2.0f32"),
            ("-- a comment\r3", None, "3i32"),
            ("[.5, 5., -.5e1, 1_0.0_1]", Some(Prim::F64), "[0.5f64, 5.0f64, -5.0f64, 10.01f64]"),
            (
                "[0x1p3, -0x1.8p-1f32, 0x1.8, 0x10]",
                Some(Prim::F32),
                "[8.0f32, -0.75f32, 1.5f32, 16.0f32]",
            ),
            ("[inf, -Infinity, NaN]", Some(Prim::F16), "[f16.inf, -f16.inf, f16.nan]"),
            ("[]", Some(Prim::Bool), "empty([0]bool)"),
            ("[[], []]", Some(Prim::F32), "empty([2][0]f32)"),
            ("010", None, "10i32"),
            (
                r#""\65\x41\o101\SOH\SO\&H\^A\DEL\a\"""#,
                None,
                "[65u8, 65u8, 65u8, 1u8, 14u8, 72u8, 1u8, 127u8, 7u8, 34u8]",
            ),
            (r#""\233é\55296""#, None, "[195u8, 169u8, 195u8, 169u8, 239u8, 191u8, 189u8]"),
            ("-0.0", None, "-0.0f64"),
            ("[1u8, 0xff, 0b11,]", None, "[1u8, 255u8, 3u8]"),
            ("0x1f32", None, "7986i32"),
            ("[[1e-3, -f64.inf], [f64.nan, 2]]", None, "[[0.001f64, -f64.inf], [f64.nan, 2.0f64]]"),
            ("[empty([0][3]bool)]", None, "empty([1][0][3]bool)"),
            (r#""a\n""#, None, "[97u8, 10u8]"),
            ("18446744073709551615u64", None, "18446744073709551615u64"),
        ] {
            assert_eq!(read(text, wanted), expected);
        }
    }

    #[test]
    fn locates_bad_text() {
        for (text, wanted, expected) in [
            (
                "[[1, 2],\n [3]]",
                None,
                "line 2, column 2: this row has length 1, but the first has length 2",
            ),
            (
                "[1, [2]]",
                None,
                "line 1, column 6: the rows of an array must all have the same rank",
            ),
            (
                "[[1], []]",
                None,
                "line 1, column 9: this row has length 0, but the first has length 1",
            ),
            (r#""\q""#, None, "line 1, column 3: this is not one of the escapes of a string"),
            ("0x-5", None, "line 1, column 1: `0x-5` is not a value of type f64"),
            ("[1 2]", None, "line 1, column 4: expected `,` or `]`"),
            ("1i64", Some(Prim::I32), "line 1, column 1: expected i32, found i64"),
            ("1.5", Some(Prim::I32), "line 1, column 1: `1.5` is not a value of type i32"),
            ("256u8", None, "line 1, column 1: `256u8` is not a value of type u8"),
            (
                "b\x02\x01 f64\x7f\x7f\x7f\x7f\x7f\x7f\x7f\x7f",
                None,
                "line 1, column 16: the data ends inside this value",
            ),
        ] {
            assert_eq!(read(text, wanted), expected);
        }
    }

    #[test]
    fn binary_values_read_back_between_textual_ones() {
        let text =
            b"[[1.5f16], [2]] true -3i64 empty([2][0]u8) empty([9999999999][9999999999][0]i64)";
        let values = Reader::new(text).values().unwrap();
        let mut bytes = Vec::new();
        for value in &values {
            write_binary(value, &mut bytes).unwrap();
            write!(bytes, " {} ", text_of(value)).unwrap();
        }
        let twice: Vec<Value> =
            values.iter().flat_map(|value| [value.clone(), value.clone()]).collect();
        assert_eq!(Reader::new(&bytes).values(), Ok(twice));
    }
}
