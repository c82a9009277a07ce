//! Reads the text form, a line at a time.

use rustc_hash::FxHashMap;

use crate::machine::{
    Action, Block, BlockId, Edge, Exit, Function, Inst, Lane, Module, Op, Routine, Source, Type,
    Value,
};

pub fn parse(text: &str) -> Result<Module, String> {
    let mut parser = Parser::default();
    for (at, line) in text.lines().map(str::trim).enumerate().filter(|it| !it.1.is_empty()) {
        parser.line(line).ok_or_else(|| format!("line {}: can't read `{line}`", at + 1))?;
    }
    Ok(parser.module)
}

#[derive(Default)]
struct Parser {
    module: Module,
    /// Of the values of the last function.
    types: FxHashMap<u32, Type>,
}

impl Parser {
    fn line(&mut self, line: &str) -> Option<()> {
        if let Some((_, signature)) = line.split_once(" -> ") {
            let (results, slots) = signature.split_once(" slots ")?;
            let results = list(inside(results)?, read_type)?;
            let slots = list(inside(slots)?, |bytes| bytes.parse().ok())?;
            self.types.clear();
            self.module.functions.push(Function { results, slots, ..Function::default() });
        } else if let Some(label) = line.strip_suffix(':') {
            let label_alone = label.strip_suffix(" cold");
            let (id, params) = labelled(label_alone.unwrap_or(label))?;
            let params = list(params, |param| self.declare(param))?;
            let blocks = &mut self.module.functions.last_mut()?.blocks;
            (blocks.len() == id.0 as usize).then_some(())?;
            blocks.push(Block { params, is_cold: label_alone.is_some(), ..Block::default() });
        } else if let Some(exit) = self.exit(line) {
            self.block()?.exit = exit;
        } else {
            let inst = self.instruction(line)?;
            self.block()?.insts.push(inst);
        }
        Some(())
    }

    fn block(&mut self) -> Option<&mut Block> {
        self.module.functions.last_mut()?.blocks.last_mut()
    }

    fn exit(&self, line: &str) -> Option<Exit> {
        Some(match line.split_once(' ').unwrap_or((line, "")) {
            ("jump", edge) => Exit::Jump(self.edge(edge)?),
            ("return", values) => Exit::Return(list(values, |value| self.value(value))?),
            ("branch", rest) => {
                let (condition, edges) = rest.split_once(", ")?;
                let (yes, no) = edges.split_at(edges.find(')')? + 1);
                let edges = [self.edge(yes)?, self.edge(no.strip_prefix(", ")?)?];
                Exit::Branch(self.value(condition)?, edges)
            }
            _ => return None,
        })
    }

    fn edge(&self, text: &str) -> Option<Edge> {
        let (block, args) = labelled(text)?;
        Some(Edge { block, args: list(args, |arg| self.value(arg))? })
    }

    fn instruction(&mut self, line: &str) -> Option<Inst> {
        let (results, rest) = line.split_once(" = ").unwrap_or(("", line));
        let (name, args) = rest.split_once(' ')?;
        let action = match name.strip_prefix('@') {
            Some(name) if let Some(routine) = Routine::named(name) => Action::Routine(routine),
            Some(name) => Action::Call(numbered('f', name)?),
            None => Action::Op(Op::from_name(name)?),
        };
        let args = list(args, |arg| self.value(arg))?.into();
        let results = list(results, |result| self.declare(result))?.into();
        Some(Inst { results, action, args, site: 0 })
    }

    fn declare(&mut self, text: &str) -> Option<Value> {
        let (name, ty) = text.split_once(':')?;
        let (number, ty) = (numbered('v', name)?, read_type(ty)?);
        let count = &mut self.module.functions.last_mut()?.value_count;
        *count = (*count).max(number + 1);
        self.types.insert(number, ty);
        Some(Value { ty, source: Source::Defined(number) })
    }

    fn value(&self, text: &str) -> Option<Value> {
        let Some((digits, ty)) = text.split_once(':') else {
            let number = numbered('v', text)?;
            return Some(Value { ty: *self.types.get(&number)?, source: Source::Defined(number) });
        };
        let ty = read_type(ty)?;
        Some(ty.with_bits(match (digits.strip_prefix("0x"), ty.lane) {
            (Some(hex), _) => u64::from_str_radix(hex, 16).ok()?,
            (_, Lane::F32) => digits.parse::<f32>().ok()?.to_bits().into(),
            (_, Lane::F64) => digits.parse::<f64>().ok()?.to_bits(),
            _ => digits.parse::<i64>().ok()? as u64,
        }))
    }
}

fn read_type(text: &str) -> Option<Type> {
    let (lane, lanes) = text.split_once('x').unwrap_or((text, "1"));
    let lanes = lanes.parse().ok().filter(|lanes: &u8| lanes.is_power_of_two())?;
    Some(Type { lane: Lane::from_name(lane)?, lanes })
}

fn numbered(letter: char, text: &str) -> Option<u32> {
    text.strip_prefix(letter)?.parse().ok()
}

fn inside(text: &str) -> Option<&str> {
    text.strip_prefix('(')?.strip_suffix(')')
}

/// A block's name, and what is in the brackets after it.
fn labelled(text: &str) -> Option<(BlockId, &str)> {
    let (name, rest) = text.split_at(text.find('(')?);
    Some((BlockId(numbered('b', name)?), inside(rest)?))
}

fn list<T>(text: &str, read: impl FnMut(&str) -> Option<T>) -> Option<Vec<T>> {
    text.split(", ").filter(|item| !item.is_empty()).map(read).collect()
}
