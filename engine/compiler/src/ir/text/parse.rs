//! Reads the text form. Only functions declare types: all others follow from the operations.

use rustc_hash::FxHashMap;

use super::ORDERS;
use super::lex::{Cursor, Parsed, constant, scalar};
use crate::ir::{
    Array, Atom, Axis, BinaryOp, Body, Builder, FailureKind, FunctionId, LoopForm, MessagePart, Op,
    Order, Prim, Program, Stmt, Type, UnaryOp, Var, View, Zeros,
};

/// The entry is the function named `main`. The program is not [verified](crate::ir::verify).
pub fn parse(text: &str) -> Result<Program, String> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        builder: Builder::default(),
        functions: FxHashMap::default(),
        scope: FxHashMap::default(),
    };
    // Headers come first, so that a call may stand before its function.
    let mut headers = Vec::new();
    while !parser.cursor.peek(0).is_empty() {
        match parser.cursor.eat("fn") {
            true => headers.push((parser.header()?, parser.cursor.position)),
            false if headers.is_empty() => parser.cursor.expect("fn")?,
            false => parser.cursor.position += 1,
        }
    }
    for (header, position) in headers {
        parser.cursor.position = position;
        parser.function(header)?;
    }
    let &(main, _) = parser.functions.get("main").ok_or("there is no function `main`")?;
    Ok(parser.builder.finish(main))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    builder: Builder,
    /// With their result types, once known.
    functions: FxHashMap<&'a str, (FunctionId, Option<Vec<Type>>)>,
    scope: FxHashMap<&'a str, Var>,
}

struct Header<'a> {
    name: &'a str,
    params: Vec<(&'a str, Type)>,
}

impl<'a> Parser<'a> {
    fn header(&mut self) -> Parsed<Header<'a>> {
        let name = self.cursor.name()?;
        let params = self.delimited("(", ")", |p| {
            let name = p.cursor.name()?;
            p.cursor.expect(":")?;
            Ok((name, p.ty()?))
        })?;
        let results =
            self.cursor.eat("->").then(|| self.delimited("(", ")", Self::ty)).transpose()?;
        match self.functions.insert(name, (self.builder.declare(name), results)) {
            None => Ok(Header { name, params }),
            Some(_) => Err(self.cursor.error(&format!("`{name}` is defined twice"))),
        }
    }

    fn function(&mut self, Header { name, params }: Header<'a>) -> Parsed<()> {
        self.scope.clear();
        self.cursor.expect("{")?;
        let body = self.contents(params)?;
        if !matches!(self.cursor.peek(0), "fn" | "") {
            self.cursor.expect("fn")?;
        }
        let (id, results) = self.functions.get_mut(name).expect("its header was read");
        if *results.get_or_insert_with(|| body.result_types()) != body.result_types() {
            return Err(self.cursor.error(&format!("`{name}` doesn't give the types it declares")));
        }
        self.builder.define(*id, body);
        Ok(())
    }

    fn ty(&mut self) -> Parsed<Type> {
        if self.cursor.eat("box") {
            return Ok(Type::Box);
        }
        let is_accumulator = self.cursor.eat("acc");
        let mut rank = 0;
        while rank < u8::MAX && self.cursor.eat("[") {
            self.cursor.expect("]")?;
            rank += 1;
        }
        let prim = self.prim()?;
        Ok(if is_accumulator {
            Type::Accumulator(prim, rank)
        } else {
            Type::new(prim, rank.into())
        })
    }

    fn prim(&mut self) -> Parsed<Prim> {
        self.cursor.take("a type", Prim::from_name)
    }

    fn natural<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        self.cursor.take("a natural number", |token| token.parse().ok())
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.cursor.expect(open)?;
        let items = if self.cursor.peek(0) == close { Vec::new() } else { self.separated(item)? };
        self.cursor.expect(close)?;
        Ok(items)
    }

    fn atoms(&mut self) -> Parsed<Vec<Atom>> {
        self.delimited("[", "]", Self::atom)
    }

    fn lookup(&self, token: &str) -> Option<Atom> {
        self.scope.get(token).map(|&var| var.into()).or_else(|| constant(token).map(Atom::Const))
    }

    /// A name, a constant, or an operation in parentheses, which becomes a statement of its own.
    fn atom(&mut self) -> Parsed<Atom> {
        if !self.cursor.eat("(") {
            let atom = self.lookup(self.cursor.peek(0));
            return self.cursor.take("a variable in scope or a constant", |_| atom);
        }
        let &[result] = self.stmt()?.as_slice() else {
            return Err(self.cursor.error("an operand must have one result"));
        };
        self.cursor.expect(")")?;
        Ok(result.into())
    }

    fn body(&mut self, types: &[Type]) -> Parsed<Body> {
        self.cursor.expect("{")?;
        let names = self.cursor.names_before("=>").unwrap_or_default();
        if names.len() != types.len() {
            return Err(self.cursor.error(&format!("this body takes {} parameters", types.len())));
        }
        self.contents(names.into_iter().zip(types.iter().copied()).collect())
    }

    /// Statements, and then a list of operands or a last operation whose results are the body's.
    fn contents(&mut self, named: Vec<(&'a str, Type)>) -> Parsed<Body> {
        let params = self.builder.fresh_all(named.iter().map(|param| param.1));
        let mut shadowed = Vec::new();
        self.bind(named.iter().map(|param| param.0), &params, &mut shadowed);
        self.builder.begin();
        let mut results = Vec::new();
        while results.is_empty() && self.cursor.peek(0) != "}" {
            if let Some(names) = self.cursor.names_before("=") {
                let vars = self.stmt()?;
                if vars.len() != names.len() {
                    return Err(self.cursor.error(&format!(
                        "`{}` must be one of {} names",
                        names[0],
                        vars.len()
                    )));
                }
                self.bind(names, &vars, &mut shadowed);
            } else if self.cursor.peek(0) == "(" || self.lookup(self.cursor.peek(0)).is_some() {
                results = self.separated(Self::atom)?;
            } else {
                results = self.stmt()?.into_iter().map(Atom::Var).collect();
            }
        }
        self.cursor.expect("}")?;
        for (name, old) in shadowed.into_iter().rev() {
            self.scope.remove(name);
            self.scope.extend(old.map(|var| (name, var)));
        }
        Ok(self.builder.end(params, results))
    }

    fn bind(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
        vars: &[Var],
        shadowed: &mut Vec<(&'a str, Option<Var>)>,
    ) {
        shadowed.extend(
            names.into_iter().zip(vars).map(|(name, &var)| (name, self.scope.insert(name, var))),
        );
    }

    /// Emits an operation with its guards.
    fn stmt(&mut self) -> Parsed<Vec<Var>> {
        let (op, types) = match self.cursor.eat("call") {
            true => self.call()?,
            false => self.op().map(|op| (op.result_types(), op)).map(|(types, op)| (op, types))?,
        };
        let unknown = || self.cursor.error("the function must come first or declare its results");
        let results = self.builder.fresh_all(types.ok_or_else(unknown)?);
        let proof =
            |p: &mut Self| p.atom()?.as_var().ok_or_else(|| p.cursor.error("expected a proof"));
        let after = if self.cursor.eat("after") { self.separated(proof)? } else { Vec::new() };
        self.builder.push(Stmt { results: results.clone(), op, after, site: Default::default() });
        Ok(results)
    }

    fn call(&mut self) -> Parsed<(Op, Option<Vec<Type>>)> {
        let (function, types) =
            self.cursor.take("a function", |name| self.functions.get(name).cloned())?;
        Ok((Op::Call { function, args: self.atoms()? }, types))
    }

    fn op(&mut self) -> Parsed<Op> {
        Ok(match self.cursor.name()? {
            "copy" => Op::Copy(self.atom()?),
            "opaque" => Op::Opaque(self.atom()?),
            "fma" => Op::Fma(self.atom()?, self.atom()?, self.atom()?),
            "convert" => Op::Convert(self.prim()?, self.atom()?),
            "bitcast" => Op::Bitcast(self.prim()?, self.atom()?),
            "select" => Op::Select(self.atom()?, self.atom()?, self.atom()?),
            "assert" => Op::Assert {
                condition: self.atom()?,
                message: self.delimited("[", "]", Self::message_part)?,
                kind: self.failure_kind()?,
            },
            "extent" => Op::Extent { array: self.atom()?, axis: self.natural()? },
            "index" => Op::Index { array: self.atom()?, indices: self.atoms()? },
            "view" => Op::View { array: self.atom()?, view: self.view()? },
            "flatten" => Op::Flatten(self.atom()?),
            "constant" => Op::Constant(self.array()?),
            "literal" => Op::Literal(self.atoms()?),
            "concat" => Op::Concat(self.atoms()?),
            "update" => {
                Op::Update { array: self.atom()?, indices: self.atoms()?, value: self.atom()? }
            }
            "update_view" => {
                Op::UpdateView { array: self.atom()?, view: self.view()?, value: self.atom()? }
            }
            "contract" => Op::Contract { left: self.atom()?, right: self.atom()? },
            "open" => Op::Open(self.atom()?),
            "accumulate" => Op::Accumulate {
                accumulator: self.atom()?,
                indices: self.atoms()?,
                value: self.atom()?,
            },
            "close" => Op::Close(self.atom()?),
            "pack" => Op::Pack(self.atoms()?),
            "unpack" => {
                Op::Unpack { packed: self.atom()?, types: self.delimited("[", "]", Self::ty)? }
            }
            "probe" => Op::Probe { key: self.natural()?, values: self.atoms()? },
            "build" => self.build()?,
            name @ ("reduce" | "scan") => self.fold(name)?,
            name @ ("scatter" | "histogram") => self.scatter(name)?,
            "if" => {
                let (condition, then) = (self.atom()?, self.body(&[])?);
                self.cursor.expect("else")?;
                Op::Branch { condition, then, otherwise: self.body(&[])? }
            }
            "for" => {
                let (form, start) = (LoopForm::For(self.atom()?), self.atoms()?);
                Op::Loop {
                    body: self.body(&[types(&start), vec![Type::I64]].concat())?,
                    start,
                    form,
                }
            }
            "while" => {
                let start = self.atoms()?;
                let form = LoopForm::While(self.body(&types(&start))?);
                Op::Loop { body: self.body(&types(&start))?, start, form }
            }
            "jvp" => {
                let (zeros, at, tangents) = (self.zeros(), self.atoms()?, self.atoms()?);
                Op::Jvp { function: self.body(&types(&at))?, at, tangents, zeros }
            }
            "vjp" => {
                let (zeros, at, adjoints) = (self.zeros(), self.atoms()?, self.atoms()?);
                Op::Vjp { function: self.body(&types(&at))?, at, adjoints, zeros }
            }
            "stripmine" => Op::Stripmine { levels: self.natural()?, control: self.atom()? },
            "custom" => {
                let (saved, at) = (self.natural()?, self.atoms()?);
                let function = self.body(&types(&at))?;
                Op::Custom { backward: self.body(&function.result_types())?, function, at, saved }
            }
            name => match (UnaryOp::from_name(name), BinaryOp::from_name(name)) {
                (Some(op), _) => Op::Unary(op, self.atom()?),
                (_, Some(op)) => Op::Binary(op, self.atom()?, self.atom()?),
                _ => {
                    return Err(self
                        .cursor
                        .error(&format!("`{name}` is no operation or variable")));
                }
            },
        })
    }

    fn failure_kind(&mut self) -> Parsed<FailureKind> {
        if !self.cursor.eat("as") {
            return Ok(FailureKind::Assertion);
        }
        let named = FailureKind::NAMED.into_iter().find(|kind| self.cursor.eat(kind.1));
        named.map(|kind| kind.0).ok_or_else(|| "expected a kind of failure after `as`".into())
    }

    fn zeros(&mut self) -> Zeros {
        if self.cursor.eat("structural") { Zeros::Structural } else { Zeros::Numeric }
    }

    fn message_part(&mut self) -> Parsed<MessagePart> {
        if !self.cursor.peek(0).starts_with('"') {
            return self.atom().map(MessagePart::Value);
        }
        let text: String =
            self.cursor.take("a string", |token| serde_json::from_str(token).ok())?;
        Ok(MessagePart::Text(text.into()))
    }

    fn view(&mut self) -> Parsed<View> {
        Ok(View { origin: self.atoms()?, axes: self.delimited("[", "]", Self::axis)? })
    }

    fn axis(&mut self) -> Parsed<Axis> {
        let mut axis = Axis::repeat(self.atom()?);
        while self.cursor.eat("along") {
            let source = self.natural()?;
            axis.steps
                .push((source, if self.cursor.eat("by") { self.atom()? } else { Atom::i64(1) }));
        }
        Ok(axis)
    }

    fn array(&mut self) -> Parsed<Array> {
        let prim = self.prim()?;
        let shape: Vec<usize> = self.delimited("[", "]", Self::natural)?;
        let elements =
            self.delimited("[", "]", |p| p.cursor.take("an element", |x| scalar(prim, x)))?;
        let count = shape.iter().try_fold(1, |count: usize, &extent| count.checked_mul(extent));
        match !shape.is_empty() && count == Some(elements.len()) {
            true => Ok(Array::from_scalars(prim, shape, elements)),
            false => Err(self.cursor.error("the elements don't fill the shape")),
        }
    }

    fn build(&mut self) -> Parsed<Op> {
        let extent = self.atom()?;
        let shapes =
            self.cursor.eat("of").then(|| self.delimited("[", "]", Self::atoms)).transpose()?;
        let element = self.body(&[Type::I64])?;
        let shapes = shapes.unwrap_or_else(|| vec![Vec::new(); element.results.len()]);
        Ok(Op::Build { extent, shapes, element })
    }

    fn fold(&mut self, name: &str) -> Parsed<Op> {
        let named = ORDERS.into_iter().find(|order| self.cursor.eat(order.1));
        let order = named.map_or(Order::Sequential, |order| order.0);
        let (extent, start, element) = (self.atom()?, self.atoms()?, self.body(&[Type::I64])?);
        let combine = self.body(&[types(&start), element.result_types()].concat())?;
        Ok(match name {
            "scan" => Op::Scan { extent, element, start, combine, order },
            _ => Op::Reduce { extent, element, start, combine, order },
        })
    }

    fn scatter(&mut self, name: &str) -> Parsed<Op> {
        let (extent, targets, element) = (self.atom()?, self.atoms()?, self.body(&[Type::I64])?);
        let values = types(&element.results[element.results.len().saturating_sub(targets.len())..]);
        let combine = (name == "histogram").then(|| self.body(&values.repeat(2))).transpose()?;
        Ok(Op::Scatter { targets, extent, element, combine })
    }
}

fn types(atoms: &[Atom]) -> Vec<Type> {
    atoms.iter().map(|atom| atom.ty()).collect()
}
