//! Drops all that the entry's results don't need: statements, their results, loop state, fields,
//! parameters, functions, and accumulators whose sum is unused.
//!
//! Needs form one graph over the whole program, so state that only feeds itself dies in one pass.

use itertools::izip;
use rustc_hash::FxHashMap;

use super::nature;
use crate::ir::{Atom, Body, FunctionId, LoopForm, Op, Order, Program, Stmt, Var};

pub fn prune(program: &mut Program) {
    let mut graph = Graph::new(program);
    let functions = graph.functions.clone();
    for (function, &node) in program.functions.iter().zip(&functions) {
        graph.function(&function.body, node);
    }
    let main = &program.function(program.main).body;
    let entry = functions[program.main.0 as usize];
    let signature = (entry..=entry + main.results.len()).chain(main.params.iter().map(node));
    let first_stmt = graph.first_stmt;
    let live = graph.reached_from(signature.collect());

    let mut count = 0;
    let targets = program.functions.iter().zip(&functions).map(|(function, &at)| {
        count += u32::from(live[at]);
        Target {
            id: FunctionId(count.saturating_sub(1)),
            params: function.body.params.iter().map(|param| live[node(param)]).collect(),
            results: live[at + 1..][..function.body.results.len()].to_vec(),
        }
    });
    let targets: Vec<Target> = targets.collect();
    let mut sweep = Sweep { live: &live, next: first_stmt, targets: &targets };
    for (function, target) in program.functions.iter_mut().zip(&targets) {
        sweep.body(&mut function.body);
        keep(&mut function.body.params, &target.params);
        keep(&mut function.body.results, &target.results);
    }
    keep(&mut program.functions, &functions.iter().map(|&at| live[at]).collect::<Vec<_>>());
    program.main = targets[program.main.0 as usize].id;
}

/// First the variables, then each function and its results, then the statements in order.
type Node = usize;

fn node(var: &Var) -> Node {
    var.id as Node
}

/// An edge says that if its source is needed, so is its target. An accumulator is needed when its
/// sum is.
struct Graph<'a> {
    program: &'a Program,
    functions: Vec<Node>,
    /// For each function, whether it may reach a probe.
    probing: Vec<bool>,
    first_stmt: Node,
    /// For each node, its newest edge.
    heads: Vec<Option<u32>>,
    /// A target, and the source's previous edge.
    edges: Vec<(u32, Option<u32>)>,
    /// For each view of an accumulator, the whole.
    wholes: FxHashMap<Var, Var>,
}

impl<'a> Graph<'a> {
    fn new(program: &'a Program) -> Self {
        let mut count = program.var_count as Node;
        let functions = program.functions.iter().map(|function| {
            let next = count + 1 + function.body.results.len();
            std::mem::replace(&mut count, next)
        });
        let functions = functions.collect();
        let (heads, edges, wholes) = (vec![None; count], Vec::new(), FxHashMap::default());
        Graph {
            program,
            functions,
            probing: program.probing(),
            first_stmt: count,
            heads,
            edges,
            wholes,
        }
    }

    fn edge(&mut self, from: Node, to: Node) {
        let previous = self.heads[from].replace(self.edges.len() as u32);
        self.edges.push((to as u32, previous));
    }

    fn needs(&mut self, from: Node, atoms: &[Atom]) {
        atoms.iter().filter_map(|atom| atom.as_var()).for_each(|var| self.edge(from, node(&var)));
    }

    /// Each variable needs the atom at its position.
    fn pairwise(&mut self, vars: &[Var], atoms: &[Atom]) {
        vars.iter().zip(atoms).for_each(|(var, &atom)| self.needs(node(var), &[atom]));
    }

    /// Each variable lives and dies with the one at its position.
    fn tie(&mut self, these: &[Var], those: &[Var]) {
        for (this, that) in these.iter().zip(those) {
            self.edge(node(this), node(that));
            self.edge(node(that), node(this));
        }
    }

    fn whole(&self, accumulator: Var) -> Var {
        self.wholes.get(&accumulator).copied().unwrap_or(accumulator)
    }

    fn reached_from(self, mut pending: Vec<Node>) -> Vec<bool> {
        let mut live = vec![false; self.heads.len()];
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut live[next], true) {
                let edge = |at: Option<u32>| at.map(|at| self.edges[at as usize]);
                let edges = std::iter::successors(edge(self.heads[next]), |last| edge(last.1));
                pending.extend(edges.map(|edge| edge.0 as Node));
            }
        }
        live
    }

    fn function(&mut self, body: &Body, at: Node) {
        for (position, &result) in body.results.iter().enumerate() {
            self.needs(at + 1 + position, &[result]);
        }
        body.stmts.iter().for_each(|stmt| _ = self.stmt(stmt, at));
    }

    /// Tells whether it may reach a probe, and so is needed whenever its parent is.
    fn stmt(&mut self, stmt: &Stmt, parent: Node) -> bool {
        let this = self.heads.len();
        self.heads.push(None);
        self.edge(this, parent);
        stmt.results.iter().for_each(|result| self.edge(node(result), this));
        stmt.after.iter().for_each(|proof| self.edge(this, node(proof)));
        if let Some(source) = nature::viewed(stmt).filter(|source| source.ty.is_accumulator()) {
            self.wholes.insert(stmt.results[0], self.whole(source));
        }
        let mut probes = match stmt.op {
            Op::Call { function, .. } => self.probing[function.0 as usize],
            _ => matches!(stmt.op, Op::Probe { .. }),
        };
        for inner in stmt.op.bodies().flat_map(|body| &body.stmts) {
            probes |= self.stmt(inner, this);
        }
        if probes {
            self.edge(parent, this);
        }
        self.operation(&stmt.op, &stmt.results, this);
        probes
    }

    fn operation(&mut self, op: &Op, results: &[Var], this: Node) {
        if let Some((count, _)) = nature::counted(op) {
            self.needs(this, &[count]);
        }
        match op {
            Op::Build { shapes, element, .. } => {
                self.pairwise(results, &element.results);
                izip!(results, shapes).for_each(|(result, shape)| self.needs(node(result), shape));
            }
            Op::Reduce { element, start, combine, order, .. }
            | Op::Scan { element, start, combine, order, .. } => {
                let elements = &combine.params[start.len()..];
                self.state(results, start, combine);
                self.pairwise(elements, &element.results);
                if *order > Order::Sequential {
                    self.tie(results, elements);
                }
            }
            Op::Scatter { targets, element, combine, .. } => {
                let (indices, values) =
                    element.results.split_at(element.results.len() - targets.len());
                self.needs(this, indices);
                self.pairwise(results, targets);
                self.pairwise(results, values);
                if let Some(combine) = combine {
                    self.state(results, targets, combine);
                    self.tie(results, &combine.params[targets.len()..]);
                }
            }
            Op::Branch { condition, then, otherwise } => {
                self.needs(this, &[*condition]);
                self.pairwise(results, &then.results);
                self.pairwise(results, &otherwise.results);
            }
            Op::Loop { start, form, body } => {
                self.state(results, start, body);
                if let LoopForm::While(condition) = form {
                    self.tie(results, &condition.params);
                    self.needs(this, &condition.results);
                }
            }
            Op::Call { function, args } => self.call(*function, args, results, this),
            _ => {
                op.for_each_operand(|&atom| self.needs(this, &[atom]));
                op.bodies().for_each(|body| self.needs(this, &body.results));
                if let Op::Accumulate { accumulator: Atom::Var(var), .. }
                | Op::Close(Atom::Var(var)) = *op
                {
                    self.edge(node(&self.whole(var)), this);
                }
            }
        }
    }

    fn state(&mut self, results: &[Var], start: &[Atom], step: &Body) {
        self.tie(results, &step.params);
        self.pairwise(results, start);
        self.pairwise(results, &step.results);
    }

    fn call(&mut self, function: FunctionId, args: &[Atom], results: &[Var], this: Node) {
        let (callee, params) =
            (self.functions[function.0 as usize], &self.program.function(function).body.params);
        self.edge(this, callee);
        results
            .iter()
            .enumerate()
            .for_each(|(position, result)| self.edge(node(result), callee + 1 + position));
        self.pairwise(params, args);
        for (param, arg) in params.iter().zip(args) {
            if let Some(arg) = arg.as_var().filter(|arg| arg.ty.is_accumulator()) {
                self.edge(node(&self.whole(arg)), node(param));
                self.edge(node(&self.whole(arg)), this);
            }
        }
    }
}

/// What becomes of a function.
struct Target {
    id: FunctionId,
    params: Vec<bool>,
    results: Vec<bool>,
}

struct Sweep<'a> {
    live: &'a [bool],
    /// The next statement's node.
    next: Node,
    targets: &'a [Target],
}

impl Sweep<'_> {
    fn body(&mut self, body: &mut Body) {
        body.stmts.retain_mut(|stmt| {
            let is_live = self.live[self.next];
            self.next += 1;
            stmt.op.bodies_mut().for_each(|body| self.body(body));
            if is_live && (stmt.op.bodies().next().is_some() || matches!(stmt.op, Op::Call { .. }))
            {
                self.narrow(stmt);
            }
            is_live
        });
    }

    fn mask(&self, vars: &[Var]) -> Vec<bool> {
        vars.iter().map(|var| self.live[node(var)]).collect()
    }

    /// Drops a live statement's dead results, with all that belongs to them.
    fn narrow(&self, stmt: &mut Stmt) {
        let mut wanted = self.mask(&stmt.results);
        match &mut stmt.op {
            Op::Build { shapes, element, .. } => {
                keep(shapes, &wanted);
                keep(&mut element.results, &wanted);
            }
            Op::Reduce { element, start, combine, .. }
            | Op::Scan { element, start, combine, .. } => {
                let params = self.mask(&combine.params);
                keep(&mut element.results, &params[start.len()..]);
                keep(&mut combine.params, &params);
                keep(&mut combine.results, &wanted);
                keep(start, &wanted);
            }
            Op::Scatter { targets, element, combine, .. } => {
                let indices = vec![true; element.results.len() - targets.len()];
                keep(&mut element.results, &[indices, wanted.clone()].concat());
                keep(targets, &wanted);
                if let Some(combine) = combine {
                    keep(&mut combine.params, &wanted.repeat(2));
                    keep(&mut combine.results, &wanted);
                }
            }
            Op::Branch { then, otherwise, .. } => {
                keep(&mut then.results, &wanted);
                keep(&mut otherwise.results, &wanted);
            }
            Op::Loop { start, form, body } => {
                keep(start, &wanted);
                keep(&mut body.params, &wanted);
                keep(&mut body.results, &wanted);
                if let LoopForm::While(condition) = form {
                    keep(&mut condition.params, &wanted);
                }
            }
            Op::Call { function, args } => {
                let target = &self.targets[function.0 as usize];
                keep(args, &target.params);
                (*function, wanted) = (target.id, target.results.clone());
            }
            _ => return,
        }
        keep(&mut stmt.results, &wanted);
        if stmt.results.is_empty() {
            run_for_effects(&mut stmt.op);
        }
    }
}

/// An array operation with no results left is a `reduce` with no state.
fn run_for_effects(op: &mut Op) {
    let Some((extent, _)) = nature::elementwise(op) else { return };
    if op.bodies().skip(1).all(|combine| combine.stmts.is_empty()) {
        let element = Body { results: Vec::new(), ..std::mem::take(nature::first_body(op)) };
        *op = nature::for_each(extent, element);
    }
}

/// Items past the end of the mask stay.
fn keep<T>(items: &mut Vec<T>, mask: &[bool]) {
    let mut mask = mask.iter();
    items.retain(|_| mask.next().is_none_or(|&kept| kept));
}
