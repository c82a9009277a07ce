//! Writes the text form.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use crate::machine::{Action, Edge, Exit, Function, Inst, Lane, Module, Source, Type, Value};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(self.lane.name())?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let bits = match self.source {
            Source::Defined(number) => return write!(f, "v{number}"),
            Source::Constant(bits) => bits,
        };
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self.ty.lane {
            Lane::F32 if !single.is_nan() => write!(f, "{single:?}"),
            Lane::F64 if !double.is_nan() => write!(f, "{double:?}"),
            Lane::F32 | Lane::F64 => write!(f, "{bits:#x}"),
            _ => write!(f, "{}", self.immediate()),
        }?;
        write!(f, ":{}", self.ty)
    }
}

fn declared(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}:{}", value.ty)).join(", ")
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.results.is_empty() {
            write!(f, "{} = ", declared(&self.results))?;
        }
        match self.action {
            Action::Op(op) => f.write_str(op.name()),
            Action::Call(function) => write!(f, "@f{function}"),
            Action::Routine(routine) => write!(f, "@{}", routine.name()),
        }?;
        write!(f, " {}", self.args.iter().format(", "))
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "b{}({})", self.block.0, self.args.iter().format(", "))
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Exit::Open => f.write_str("unfinished"),
            Exit::Jump(edge) => write!(f, "jump {edge}"),
            Exit::Branch(condition, [yes, no]) => write!(f, "branch {condition}, {yes}, {no}"),
            Exit::Return(values) => write!(f, "return {}", values.iter().format(", ")),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (results, slots) = (self.results.iter().format(", "), self.slots.iter().format(", "));
        writeln!(f, "-> ({results}) slots ({slots})")?;
        for (at, block) in self.blocks.iter().enumerate() {
            let cold = if block.is_cold { " cold" } else { "" };
            writeln!(f, "b{at}({}){cold}:", declared(&block.params))?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "  {inst}"))?;
            writeln!(f, "  {}", block.exit)?;
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.functions.iter().enumerate().try_for_each(|(at, it)| write!(f, "f{at} {it}"))
    }
}
