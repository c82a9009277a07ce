//! The instructions of the lazy evaluator, and their translation from the HIR.
//!
//! A routine's frame is a run of the one stack: the closure, imap or filter that it belongs to, then
//! its arguments, then its `letrec` values and operands.

use analysis::heh::hir::{self, BindingId, Expr, ExprId, Hir, Operator};
use analysis::heh::{Evaluation, Ordinal, Watched};
use analysis::with_stack;
use rustc_hash::FxHashMap;

pub type Address = u32;
pub type RoutineId = u32;

/// Operands are listed from the bottom to the top of the stack.
pub enum Op {
    Ordinal(Ordinal),
    Boolean(bool),
    /// Counted from the frame's owner, which is 0.
    Local(u32),
    Captured(u32),
    Binary(Operator),
    IsLimit,
    Shape,
    /// An array and an index.
    Select,
    /// An array and so many entries of an index, which is never made.
    SelectAt(u32),
    /// Checks that so many items of a literal are finite and of one shape.
    Alike(u32),
    /// Computes every element of a local.
    Complete(u32),
    /// So many items, each complete.
    Array(u32),
    Jump(Address),
    JumpUnless(Address),
    /// Pushes the stand-in for a name that is about to be defined.
    Reserve(BindingId),
    /// Takes the value of a `letrec`, and gives it to the stand-in below it if there is one.
    Define {
        is_reserved: bool,
    },
    Pop,
    /// Drops so many values from under the top one.
    Leave(u32),
    /// What it captures.
    Closure(RoutineId),
    /// The header, and then what it captures.
    Imap(RoutineId),
    /// A function and so many arguments, never more than its closure has parameters left.
    Call(u32),
    TailCall(u32),
    Return,
    /// Ends a part's body, and leaves its cell in the memo rather than on the stack.
    Remember,
    /// A function, a start and an array. It adds a position.
    StartFold,
    /// Pushes the next element, the function and the accumulator; or leaves only the accumulator,
    /// and jumps.
    NextElement(Address),
    /// An element and a new accumulator.
    Accumulate(Address),
    /// A predicate and a vector. The code that tests an element follows.
    Filter,
    /// Pushes the next element of a stretch, the predicate, and the element again.
    Candidate,
    /// Ends the test of an element.
    Record,
    /// Runs a filter at once if it's finite.
    Settle,
    /// Shows the top value to the probe of this number.
    Probe(u32),
}

/// The code of directly nested lambdas, or of all the parts of an imap.
pub struct Routine {
    pub expr: ExprId,
    /// For an imap, one for each part.
    pub entries: Vec<Address>,
    pub arity: usize,
    pub captures: Vec<BindingId>,
    /// The `letrec` name by which it knows itself. Capturing that would make a cycle.
    pub own: Option<BindingId>,
}

/// The program starts at address 0.
#[derive(Default)]
pub struct Code {
    pub ops: Vec<Op>,
    /// For each instruction, the expression to blame.
    pub origins: Vec<ExprId>,
    pub routines: Vec<Routine>,
}

pub fn translate(
    &Evaluation { ref hir, root, ref data, .. }: &Evaluation,
    watched: &[Watched],
) -> Code {
    let probes = watched.iter().copied().zip(0..).collect();
    let places = data.iter().zip(1..).map(|(&name, n)| (name, Place::Local(n))).collect();
    let (arities, height) = (FxHashMap::default(), 1 + data.len() as u32);
    let mut translator = Translator { hir, code: Code::default(), probes, places, arities, height };
    translator.expr(root, false);
    translator.emit(Op::Return, root, 0);
    // Translating one routine may add others.
    let mut next = 0;
    while next < translator.code.routines.len() {
        translator.routine(next);
        next += 1;
    }
    translator.code
}

struct Translator<'h> {
    hir: &'h Hir,
    code: Code,
    probes: FxHashMap<Watched, u32>,
    /// Of the names that the routine in hand can see.
    places: FxHashMap<BindingId, Place>,
    /// Of the names that are bound to lambdas.
    arities: FxHashMap<BindingId, usize>,
    /// How many values the frame holds here.
    height: u32,
}

#[derive(Clone, Copy)]
enum Place {
    Local(u32),
    Captured(u32),
}

impl Translator<'_> {
    fn here(&self) -> Address {
        self.code.ops.len() as Address
    }

    /// `growth` is by how much the instruction changes the frame's height.
    fn emit(&mut self, op: Op, origin: ExprId, growth: i32) -> usize {
        self.height = self.height.saturating_add_signed(growth);
        self.code.ops.push(op);
        self.code.origins.push(origin);
        self.code.ops.len() - 1
    }

    /// Emits an instruction that puts one value in the place of these.
    fn operation(&mut self, op: Op, origin: ExprId, operands: &[ExprId]) {
        operands.iter().for_each(|&operand| self.expr(operand, false));
        self.emit(op, origin, 1 - operands.len() as i32);
    }

    fn routine(&mut self, id: usize) {
        let Routine { expr, captures, own, .. } = &self.code.routines[id];
        let (hir, expr) = (self.hir, *expr);
        self.places = captures.iter().zip(0..).map(|(&it, n)| (it, Place::Captured(n))).collect();
        self.places.extend(own.map(|own| (own, Place::Local(0))));
        if let Expr::Imap(imap) = &hir[expr] {
            for part in &imap.parts {
                self.body(id, &[part.index], part.body, Op::Remember);
            }
        } else {
            let (parameters, body) = hir.uncurried(expr);
            self.body(id, &parameters, body, Op::Return);
        }
    }

    fn body(&mut self, routine: usize, parameters: &[BindingId], body: ExprId, end: Op) {
        let entry = self.here();
        self.code.routines[routine].entries.push(entry);
        self.height = 1 + parameters.len() as u32;
        self.places.extend(parameters.iter().zip(1..).map(|(&it, n)| (it, Place::Local(n))));
        parameters.iter().for_each(|&parameter| self.probe_name(parameter, body));
        self.expr(body, matches!(end, Op::Return));
        self.emit(end, body, 0);
    }

    fn expr(&mut self, id: ExprId, is_tail: bool) {
        let probe = self.probes.get(&Watched::Expr(id)).copied();
        with_stack(|| self.unwatched(id, is_tail && probe.is_none()));
        if let Some(probe) = probe {
            self.emit(Op::Probe(probe), id, 0);
        }
    }

    fn probe_name(&mut self, binding: BindingId, origin: ExprId) {
        if let Some(&probe) = self.probes.get(&Watched::Name(binding)) {
            self.load(binding, origin);
            self.emit(Op::Probe(probe), origin, 0);
            self.emit(Op::Pop, origin, -1);
        }
    }

    fn unwatched(&mut self, id: ExprId, is_tail: bool) {
        let hir = self.hir;
        match hir[id] {
            Expr::Broken(_) => unreachable!("code with an error is never evaluated"),
            Expr::Ordinal(ref ordinal) => self.operation(Op::Ordinal(ordinal.clone()), id, &[]),
            Expr::Boolean(truth) => self.operation(Op::Boolean(truth), id, &[]),
            Expr::Name(binding) => self.load(binding, id),
            Expr::Array(ref items) => self.array(id, items),
            Expr::Shape(array) => self.operation(Op::Shape, id, &[array]),
            Expr::IsLimit(operand) => self.operation(Op::IsLimit, id, &[operand]),
            Expr::Binary { operator, left, right } => {
                self.operation(Op::Binary(operator), id, &[left, right]);
            }
            Expr::Select { array, index } => match &hir[index] {
                Expr::Array(entries) if !self.probes.contains_key(&Watched::Expr(index)) => {
                    let operands = [&[array], &entries[..]].concat();
                    self.operation(Op::SelectAt(entries.len() as u32), id, &operands);
                }
                _ => self.operation(Op::Select, id, &[array, index]),
            },
            Expr::If { condition, then, otherwise } => {
                self.expr(condition, false);
                let test = self.emit(Op::JumpUnless(0), condition, -1);
                self.expr(then, is_tail);
                let exit = self.emit(Op::Jump(0), id, -1);
                self.code.ops[test] = Op::JumpUnless(self.here());
                self.expr(otherwise, is_tail);
                self.code.ops[exit] = Op::Jump(self.here());
            }
            Expr::Letrec { .. } => self.block(id, is_tail),
            Expr::Lambda(_) | Expr::Imap(_) => self.delayed(id, None),
            Expr::Apply { function, ref arguments } => self.call(id, function, arguments, is_tail),
            Expr::Reduce { function, start, array } => self.reduce(id, [function, start, array]),
            Expr::Filter { predicate, vector } => self.filter(id, [predicate, vector]),
        }
    }

    fn load(&mut self, binding: BindingId, origin: ExprId) {
        match self.places[&binding] {
            Place::Local(n) => self.emit(Op::Local(n), origin, 1),
            Place::Captured(n) => self.emit(Op::Captured(n), origin, 1),
        };
    }

    fn array(&mut self, id: ExprId, items: &[ExprId]) {
        let (first, count) = (self.height, items.len() as u32);
        items.iter().for_each(|&item| self.expr(item, false));
        self.emit(Op::Alike(count), id, 0);
        for (&item, local) in items.iter().zip(first..) {
            if !matches!(self.hir[item], Expr::Ordinal(_) | Expr::Binary { .. } | Expr::Array(_)) {
                self.emit(Op::Complete(local), item, 0);
            }
        }
        self.emit(Op::Array(count), id, 1 - count as i32);
    }

    fn block(&mut self, mut id: ExprId, is_tail: bool) {
        let (whole, height) = (id, self.height);
        while let Expr::Letrec { binding, value, body } = self.hir[id] {
            self.define(binding, value);
            self.probe_name(binding, value);
            id = body;
            if self.probes.contains_key(&Watched::Expr(id)) {
                break;
            }
        }
        let count = self.height - height;
        self.expr(id, is_tail);
        self.emit(Op::Leave(count), whole, -(count as i32));
    }

    fn define(&mut self, binding: BindingId, value: ExprId) {
        let (hir, place) = (self.hir, Place::Local(self.height));
        let waits = match &hir[value] {
            // An input may be bound to a parameter, which other calls give other functions.
            Expr::Lambda(_) if hir[binding].value() == Some(value) => {
                self.arities.insert(binding, hir.uncurried(value).0.len());
                true
            }
            Expr::Imap(imap) => !imap.header().any(|it| hir.mentions(it, binding)),
            _ => false,
        };
        if waits && !self.probes.contains_key(&Watched::Expr(value)) {
            self.delayed(value, Some(binding));
        } else {
            let is_reserved = hir.mentions(value, binding);
            if is_reserved {
                self.emit(Op::Reserve(binding), value, 1);
                self.places.insert(binding, place);
            }
            self.expr(value, false);
            self.emit(Op::Define { is_reserved }, value, -i32::from(is_reserved));
        }
        self.places.insert(binding, place);
    }

    /// Makes a closure or an imap.
    fn delayed(&mut self, expr: ExprId, own: Option<BindingId>) {
        let (hir, height) = (self.hir, self.height);
        let (make, captures): (fn(RoutineId) -> Op, _) = match &hir[expr] {
            Expr::Imap(imap) => {
                imap.header().for_each(|operand| self.expr(operand, false));
                (Op::Imap, &imap.captures)
            }
            Expr::Lambda(hir::Lambda { captures, .. }) => (Op::Closure, captures),
            _ => unreachable!("nothing else is delayed"),
        };
        let captures: Vec<_> = captures.iter().copied().filter(|&it| Some(it) != own).collect();
        captures.iter().for_each(|&binding| self.load(binding, expr));
        let id = self.code.routines.len() as RoutineId;
        let arity = hir.uncurried(expr).0.len();
        self.code.routines.push(Routine { expr, entries: Vec::new(), arity, captures, own });
        self.emit(make(id), expr, 1 - (self.height - height) as i32);
    }

    /// Arguments go in one at a time, as a call may do work before the next is evaluated. A name
    /// that is bound to nested lambdas does none, and takes all of theirs at once.
    fn call(&mut self, id: ExprId, function: ExprId, arguments: &[ExprId], is_tail: bool) {
        let arity = match self.hir[function] {
            Expr::Name(binding) => self.arities.get(&binding).copied().unwrap_or(1),
            _ => 1,
        };
        self.expr(function, false);
        let (first, rest) = arguments.split_at(arity.min(arguments.len()));
        let mut groups = std::iter::once(first).chain(rest.chunks(1)).peekable();
        while let Some(group) = groups.next() {
            group.iter().for_each(|&argument| self.expr(argument, false));
            let call = if is_tail && groups.peek().is_none() { Op::TailCall } else { Op::Call };
            self.emit(call(group.len() as u32), id, -(group.len() as i32));
        }
    }

    fn reduce(&mut self, id: ExprId, operands: [ExprId; 3]) {
        operands.iter().for_each(|&operand| self.expr(operand, false));
        self.emit(Op::StartFold, id, 1);
        let element = self.height;
        let next = self.emit(Op::NextElement(0), id, 3);
        self.emit(Op::Call(1), id, -1);
        self.emit(Op::Local(element), id, 1);
        self.emit(Op::Call(1), id, -1);
        self.emit(Op::Accumulate(next as Address), id, -5);
        self.code.ops[next] = Op::NextElement(self.here());
    }

    fn filter(&mut self, id: ExprId, operands: [ExprId; 2]) {
        self.operation(Op::Filter, id, &operands);
        let skip = self.emit(Op::Jump(0), id, 0);
        for op in [Op::Candidate, Op::Call(1), Op::Record] {
            self.emit(op, id, 0);
        }
        self.code.ops[skip] = Op::Jump(self.here());
        self.emit(Op::Settle, id, 0);
    }
}
