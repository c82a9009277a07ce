//! Prints a program, numbering variables in order so that equal programs read the same.

use std::fmt::{self, Write};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ORDERS;
use crate::ir::{
    Atom, Body, LoopForm, MessagePart, Op, Prim, Program, Stmt, Type, Var, View, Zeros,
};

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let functions = function_names(self);
        for (function, name) in self.functions.iter().zip(&functions) {
            let body = &function.body;
            let mut printer = Printer { f, functions: &functions, numbers: FxHashMap::default() };
            let params = printer.bind(&body.params);
            let params = params.iter().zip(&body.params).map(|(x, var)| format!("{x}: {}", var.ty));
            write!(printer.f, "fn {name}({})", params.format(", "))?;
            write!(printer.f, " -> ({}) {{", body.result_types().iter().format(", "))?;
            printer.contents(body, 0)?;
            f.write_char('\n')?;
        }
        Ok(())
    }
}

/// A name for each function that reads back and that no other has. The entry is `main`.
fn function_names(program: &Program) -> Vec<String> {
    let mut taken = FxHashSet::from_iter(["main".to_owned()]);
    let names = program.functions.iter().enumerate().map(|(index, function)| {
        if index == program.main.0 as usize {
            return "main".to_owned();
        }
        let mut name = function.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'f');
        }
        while !taken.insert(name.clone()) {
            name = format!("{name}_{index}");
        }
        name
    });
    names.collect()
}

struct Printer<'a, 'f> {
    f: &'a mut fmt::Formatter<'f>,
    functions: &'a [String],
    numbers: FxHashMap<Var, usize>,
}

impl Printer<'_, '_> {
    fn bind(&mut self, vars: &[Var]) -> Vec<String> {
        let names = vars.iter().map(|&var| {
            let next = self.numbers.len();
            self.numbers.entry(var).or_insert(next);
            self.atom(var.into())
        });
        names.collect()
    }

    fn atom(&self, atom: Atom) -> String {
        match atom {
            Atom::Const(c) if matches!(c.prim(), Prim::I64 | Prim::F64) => c.to_string(),
            Atom::Const(c) => format!("{c:?}"),
            Atom::Var(var) => match (self.numbers.get(&var), var.ty) {
                (None, _) => format!("unbound{}", var.id),
                (Some(number), Type::Scalar(_)) => format!("x{number}"),
                (Some(number), Type::Array(..)) => format!("a{number}"),
                (Some(number), Type::Accumulator(..)) => format!("acc{number}"),
                (Some(number), Type::Box) => format!("box{number}"),
                (Some(number), Type::Proof) => format!("ok{number}"),
            },
        }
    }

    fn list(&self, atoms: &[Atom]) -> String {
        format!("[{}]", atoms.iter().map(|&atom| self.atom(atom)).format(", "))
    }

    fn view(&self, view: &View) -> String {
        let axes = view.axes.iter().map(|axis| {
            let steps = axis.steps.iter().map(|&(source, step)| match step == Atom::i64(1) {
                true => format!(" along {source}"),
                false => format!(" along {source} by {}", self.atom(step)),
            });
            format!("{}{}", self.atom(axis.extent), steps.format(""))
        });
        format!("{} [{}]", self.list(&view.origin), axes.format(", "))
    }

    /// What follows a body's opening brace and parameters.
    fn contents(&mut self, body: &Body, depth: usize) -> fmt::Result {
        let line = |depth| format!("\n{}", "  ".repeat(depth));
        let (inner, outer) = match body.stmts.is_empty() {
            true => (" ".to_owned(), " ".to_owned()),
            false => (line(depth + 1), line(depth)),
        };
        for stmt in &body.stmts {
            self.f.write_str(&inner)?;
            self.stmt(stmt, depth + 1)?;
        }
        if !body.results.is_empty() {
            let results = body.results.iter().map(|&atom| self.atom(atom)).join(", ");
            write!(self.f, "{inner}{results}")?;
        }
        write!(self.f, "{outer}}}")
    }

    fn stmt(&mut self, stmt: &Stmt, depth: usize) -> fmt::Result {
        if !stmt.results.is_empty() {
            let results = self.bind(&stmt.results);
            write!(self.f, "{} = ", results.join(", "))?;
        }
        let head = self.head(&stmt.op);
        self.f.write_str(&head)?;
        for (position, body) in stmt.op.bodies().enumerate() {
            let is_else = position == 1 && matches!(stmt.op, Op::Branch { .. });
            self.f.write_str(if is_else { " else {" } else { " {" })?;
            if !body.params.is_empty() {
                let params = self.bind(&body.params);
                write!(self.f, " {} =>", params.join(", "))?;
            }
            self.contents(body, depth)?;
        }
        if !stmt.after.is_empty() {
            let proofs = stmt.after.iter().map(|&proof| self.atom(proof.into())).join(", ");
            write!(self.f, " after {proofs}")?;
        }
        Ok(())
    }

    /// An operation without its bodies.
    fn head(&self, op: &Op) -> String {
        let x = |atom: &Atom| self.atom(*atom);
        let list = |atoms: &[Atom]| self.list(atoms);
        match op {
            Op::Copy(a) => format!("copy {}", x(a)),
            Op::Stripmine { control, levels } => format!("stripmine {levels} {}", x(control)),
            Op::Opaque(a) => format!("opaque {}", x(a)),
            Op::Unary(op, a) => format!("{} {}", op.name(), x(a)),
            Op::Binary(op, a, b) => format!("{} {} {}", op.name(), x(a), x(b)),
            Op::Fma(a, b, c) => format!("fma {} {} {}", x(a), x(b), x(c)),
            Op::Convert(prim, a) => format!("convert {prim} {}", x(a)),
            Op::Bitcast(prim, a) => format!("bitcast {prim} {}", x(a)),
            Op::Select(a, b, c) => format!("select {} {} {}", x(a), x(b), x(c)),
            Op::Assert { kind, condition, message } => {
                let parts = message.iter().map(|part| match part {
                    MessagePart::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
                    MessagePart::Value(atom) => x(atom),
                });
                format!("assert {} [{}] as {}", x(condition), parts.format(", "), kind.name())
            }
            Op::Extent { array, axis } => format!("extent {} {axis}", x(array)),
            Op::Index { array, indices } => format!("index {} {}", x(array), list(indices)),
            Op::View { array, view } => format!("view {} {}", x(array), self.view(view)),
            Op::Flatten(a) => format!("flatten {}", x(a)),
            Op::Constant(array) => {
                let elements = (0..array.element_count()).map(|position| array.get(position));
                format!("constant {} {:?} [{}]", array.prim(), array.shape(), elements.format(", "))
            }
            Op::Literal(items) => format!("literal {}", list(items)),
            Op::Concat(arrays) => format!("concat {}", list(arrays)),
            Op::Update { array, indices, value } => {
                format!("update {} {} {}", x(array), list(indices), x(value))
            }
            Op::UpdateView { array, view, value } => {
                format!("update_view {} {} {}", x(array), self.view(view), x(value))
            }
            Op::Contract { left, right } => format!("contract {} {}", x(left), x(right)),
            Op::Build { extent, shapes, .. } if shapes.iter().all(Vec::is_empty) => {
                format!("build {}", x(extent))
            }
            Op::Build { extent, shapes, .. } => {
                let shapes = shapes.iter().map(|shape| list(shape));
                format!("build {} of [{}]", x(extent), shapes.format(", "))
            }
            Op::Reduce { extent, start, order, .. } => {
                format!("reduce {} {} {}", ORDERS[*order as usize].1, x(extent), list(start))
            }
            Op::Scan { extent, start, order, .. } => {
                format!("scan {} {} {}", ORDERS[*order as usize].1, x(extent), list(start))
            }
            Op::Scatter { targets, extent, combine, .. } => {
                let name = if combine.is_some() { "histogram" } else { "scatter" };
                format!("{name} {} {}", x(extent), list(targets))
            }
            Op::Branch { condition, .. } => format!("if {}", x(condition)),
            Op::Loop { start, form: LoopForm::For(count), .. } => {
                format!("for {} {}", x(count), list(start))
            }
            Op::Loop { start, .. } => format!("while {}", list(start)),
            Op::Call { function, args } => {
                let name =
                    self.functions.get(function.0 as usize).map_or("unknown", String::as_str);
                format!("call {name} {}", list(args))
            }
            Op::Open(a) => format!("open {}", x(a)),
            Op::Accumulate { accumulator, indices, value } => {
                format!("accumulate {} {} {}", x(accumulator), list(indices), x(value))
            }
            Op::Close(a) => format!("close {}", x(a)),
            Op::Pack(values) => format!("pack {}", list(values)),
            Op::Unpack { packed, types } => {
                format!("unpack {} [{}]", x(packed), types.iter().format(", "))
            }
            Op::Probe { key, values } => format!("probe {key} {}", list(values)),
            Op::Jvp { at, tangents, zeros, .. } => {
                format!("jvp {}{} {}", marked(*zeros), list(at), list(tangents))
            }
            Op::Vjp { at, adjoints, zeros, .. } => {
                format!("vjp {}{} {}", marked(*zeros), list(at), list(adjoints))
            }
            Op::Custom { at, saved, .. } => format!("custom {saved} {}", list(at)),
        }
    }
}

fn marked(zeros: Zeros) -> &'static str {
    if zeros == Zeros::Structural { "structural " } else { "" }
}
