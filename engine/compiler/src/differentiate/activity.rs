//! Finds the variables that vary with the inputs being differentiated. Only they get derivatives.
//!
//! A function is analysed once for each choice of varying arguments. Boxes are told apart only by
//! the types that they hold, and every box has a derivative: a box of those of its varying fields.

use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Mode, for_each_slope};
use super::{Pass, atoms, chosen, contains, deeper, types};
use crate::ir::{Atom, Body, FunctionId, Graph, Op, Stmt, Type, Var};

/// The variables of one body that have derivatives.
#[derive(Clone, Default)]
pub struct Activity(pub FxHashSet<Var>);

/// All that one derivative reaches.
pub struct Activities {
    mode: Mode,
    pub bodies: IndexMap<FunctionId, Rc<Body>>,
    instances: IndexMap<(FunctionId, Vec<bool>), Instance>,
    fields: FxHashMap<Vec<Type>, Vec<bool>>,
    /// Counts what one body has found that another may depend on.
    findings: usize,
}

#[derive(Default)]
struct Instance {
    varying: Activity,
    results: Vec<bool>,
}

impl Activity {
    pub fn has(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.0.contains(&var))
    }

    pub fn mask<A: Into<Atom> + Copy>(&self, atoms: &[A]) -> Vec<bool> {
        atoms.iter().map(|&atom| self.has(atom)).collect()
    }

    /// Whether the statement gives something active, or adds to it.
    pub fn involves(&self, stmt: &Stmt) -> bool {
        let mut found = stmt.results.iter().any(|&result| self.has(result));
        if !found {
            stmt.for_each_use(&mut |var| found |= var.ty.is_accumulator() && self.has(var));
        }
        found
    }

    /// Those on which `outputs` have a slope. The rest would have an adjoint of zero, and an infinite
    /// slope would make a NaN of that. `parts` gives further variables that a result depends on.
    pub fn bearing_on(&self, body: &Body, outputs: &[Atom], parts: &FxHashMap<Var, Var>) -> Self {
        let mut sources = Graph::default();
        let mut link = |from: Var, to: Var| {
            if self.has(from) && self.has(to) {
                sources.link(to, from);
            }
        };
        body.for_each_stmt(&mut |stmt| {
            for_each_slope(stmt, Mode::Reverse, &mut link);
            for result in &stmt.results {
                parts.get(result).into_iter().for_each(|&part| link(part, *result));
            }
            if matches!(stmt.op, Op::Call { .. } | Op::Pack(_) | Op::Unpack { .. }) {
                let mut operands = Vec::new();
                stmt.op.for_each_operand(|atom| operands.extend(atom.as_var()));
                let (sums, values): (Vec<Var>, Vec<Var>) =
                    operands.into_iter().partition(|var| var.ty.is_accumulator());
                itertools::iproduct!(values, sums.iter().chain(&stmt.results))
                    .for_each(|(from, &to)| link(from, to));
            }
        });
        let outputs = outputs.iter().filter_map(|atom| atom.as_var());
        Activity(sources.reach(outputs.filter(|&var| self.has(var))))
    }

    fn mark(&mut self, atoms: &[Atom]) {
        self.0.extend(atoms.iter().filter_map(|atom| atom.as_var()));
    }

    fn follow(&mut self, stmt: &Stmt, mode: Mode) {
        for_each_slope(stmt, mode, &mut |from, to| {
            if self.0.contains(&from) {
                self.0.insert(to);
            }
        });
    }
}

impl Activities {
    /// `bodies` stand in for the program's own functions.
    pub fn new(mode: Mode, bodies: IndexMap<FunctionId, Rc<Body>>) -> Activities {
        Activities {
            mode,
            bodies,
            instances: IndexMap::new(),
            fields: Default::default(),
            findings: 0,
        }
    }

    /// What varies in the operand of the derivative. Nothing if the pass has failed.
    pub fn of_operand(&mut self, pass: &mut Pass, body: &Body) -> Option<Activity> {
        let mut activity = Activity(body.params.iter().copied().collect());
        loop {
            self.settle(pass, body, &mut activity);
            let findings = self.findings;
            self.revisit(pass, 0);
            self.settle(pass, body, &mut activity);
            if self.findings == findings {
                return pass.failure.is_none().then_some(activity);
            }
        }
    }

    /// What varies in a function that the operand reaches, if these of its parameters do.
    pub fn of_call(&mut self, pass: &mut Pass, function: FunctionId, params: &[bool]) -> Activity {
        let known = self.instances.len();
        let index = self.instance(pass, function, params.to_vec());
        self.revisit(pass, known);
        self.instances[index].varying.clone()
    }

    /// What varies in any call of any function.
    pub fn in_callees(&self) -> impl Iterator<Item = Var> {
        self.instances.values().flat_map(|instance| instance.varying.0.iter().copied())
    }

    /// The fields whose derivatives are in the derivative of a box of these types.
    pub fn fields(&self, types: &[Type]) -> Vec<bool> {
        let boxes = || types.iter().map(|&ty| ty == Type::Box).collect();
        self.fields.get(types).cloned().unwrap_or_else(boxes)
    }

    /// Recursion and boxes carry activity against the order of the walk.
    fn revisit(&mut self, pass: &mut Pass, first: usize) {
        loop {
            let findings = self.findings;
            (first..self.instances.len()).for_each(|index| self.visit(pass, index));
            if self.findings == findings {
                return;
            }
        }
    }

    fn instance(&mut self, pass: &mut Pass, function: FunctionId, params: Vec<bool>) -> usize {
        let key = (function, params);
        if let Some(index) = self.instances.get_index_of(&key) {
            return index;
        }
        let body = &self.bodies[&function];
        let varying = Activity(chosen(&body.params, &key.1).into_iter().collect());
        let results = body.results.iter().map(|result| result.ty() == Type::Box).collect();
        let (index, _) = self.instances.insert_full(key, Instance { varying, results });
        self.findings += 1;
        self.visit(pass, index);
        index
    }

    fn visit(&mut self, pass: &mut Pass, index: usize) {
        let (&(function, _), instance) = self.instances.get_index_mut(index).expect("it's listed");
        let (body, mut varying) =
            (self.bodies[&function].clone(), mem::take(&mut instance.varying));
        self.settle(pass, &body, &mut varying);
        let results = varying.mask(&body.results);
        self.findings += usize::from(results != self.instances[index].results);
        self.instances[index] = Instance { varying, results };
    }

    /// A view of an accumulator carries activity backward, so go round until nothing is added.
    fn settle(&mut self, pass: &mut Pass, body: &Body, activity: &mut Activity) {
        loop {
            let before = activity.0.len();
            self.spread(pass, body, activity);
            if activity.0.len() == before {
                return;
            }
        }
    }

    fn spread(&mut self, pass: &mut Pass, body: &Body, activity: &mut Activity) {
        for stmt in &body.stmts {
            activity.follow(stmt, self.mode);
            match &stmt.op {
                Op::Call { function, args } => self.call(pass, stmt, *function, args, activity),
                Op::Pack(values) => self.pack(stmt.results[0], values, activity),
                Op::Unpack { types, .. } => {
                    activity.mark(&atoms(&chosen(&stmt.results, &self.fields(types))))
                }
                // Someone wants to see this adjoint, even if it leads to no input.
                Op::Custom { backward, .. }
                    if self.mode == Mode::Reverse && contains(backward, is_probe) =>
                {
                    activity.mark(&atoms(&stmt.results))
                }
                op if op.bodies().next().is_some() => deeper(|| self.nested(pass, stmt, activity)),
                _ => {}
            }
        }
    }

    fn nested(&mut self, pass: &mut Pass, stmt: &Stmt, activity: &mut Activity) {
        let followed = match stmt.op {
            Op::Custom { .. } => usize::from(self.mode == Mode::Forward),
            _ => usize::MAX,
        };
        let has_state =
            !matches!(stmt.op, Op::Branch { .. } | Op::Build { .. } | Op::Custom { .. });
        loop {
            stmt.op.bodies().take(followed).for_each(|body| self.spread(pass, body, activity));
            let before = activity.0.len();
            activity.follow(stmt, self.mode);
            if !has_state || activity.0.len() == before {
                return;
            }
        }
    }

    fn call(
        &mut self,
        pass: &mut Pass,
        stmt: &Stmt,
        function: FunctionId,
        args: &[Atom],
        activity: &mut Activity,
    ) {
        let gives_box = stmt.results.iter().any(|result| result.ty == Type::Box);
        if !gives_box && !args.iter().any(|&arg| activity.has(arg)) {
            return;
        }
        if !self.bodies.contains_key(&function) {
            let Some(body) = pass.callee(function, &stmt.site) else { return };
            self.bodies.insert(function, Rc::new(body));
        }
        let sums: Vec<Atom> =
            args.iter().copied().filter(|arg| arg.ty().is_accumulator()).collect();
        activity.mark(&sums);
        let index = deeper(|| self.instance(pass, function, activity.mask(args)));
        activity.mark(&atoms(&chosen(&stmt.results, &self.instances[index].results)));
    }

    fn pack(&mut self, packed: Var, values: &[Atom], activity: &mut Activity) {
        activity.0.insert(packed);
        let types = types(values);
        let known = self.fields(&types);
        let fields: Vec<bool> = values
            .iter()
            .zip(&known)
            .map(|(&value, &known)| known || activity.has(value))
            .collect();
        if fields != known {
            self.fields.insert(types, fields);
            self.findings += 1;
        }
    }
}

fn is_probe(op: &Op) -> bool {
    matches!(op, Op::Probe { .. })
}
