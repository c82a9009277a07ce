//! The plain meaning of a program, in order and on dense arrays: the tests' oracle.
//!
//! It panics on a broken precondition, such as an unguarded read out of bounds, because that is a
//! fault of the pass that made the program.

mod places;

use std::cell::RefCell;
use std::rc::Rc;

use places::{Places, stack};
use rustc_hash::FxHashMap;

use super::{
    Array, Atom, BinaryOp, Body, Failure, LoopForm, MessagePart, Observer, Op, Program, Scalar,
    Stmt, Type, Value, Var, View,
};

/// Runs a verified program that has no `jvp` or `vjp` left.
pub fn interpret(program: &Program, args: &[Value]) -> Result<Vec<Value>, Failure> {
    interpret_observed(program, args, &mut ())
}

pub fn interpret_observed(
    program: &Program,
    args: &[Value],
    observer: &mut dyn Observer,
) -> Result<Vec<Value>, Failure> {
    let main = &program.function(program.main).body;
    let types = main.params.iter().map(|param| param.ty);
    assert!(types.eq(args.iter().map(Value::ty)), "the arguments have the wrong types");
    let run = Run { program, observer: RefCell::new(observer), boxes: RefCell::default() };
    Frame::new(&run).apply(main, args.to_vec())
}

type Outcome = Result<Vec<Value>, Failure>;

/// What all calls share.
struct Run<'a> {
    program: &'a Program,
    observer: RefCell<&'a mut dyn Observer>,
    /// The value of a box is its position here.
    boxes: RefCell<Vec<Vec<Value>>>,
}

/// The variables of one call.
struct Frame<'a, 'r> {
    run: &'a Run<'r>,
    values: FxHashMap<Var, Value>,
    accumulators: FxHashMap<Var, Accumulator>,
}

#[derive(Clone)]
struct Accumulator {
    sum: Rc<RefCell<Array>>,
    places: Rc<Places>,
}

impl<'a, 'r> Frame<'a, 'r> {
    fn new(run: &'a Run<'r>) -> Self {
        Frame { run, values: FxHashMap::default(), accumulators: FxHashMap::default() }
    }

    fn value(&self, atom: Atom) -> Value {
        match atom {
            Atom::Const(scalar) => Value::Scalar(scalar),
            Atom::Var(var) => self.values[&var].clone(),
        }
    }

    fn values(&self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|&atom| self.value(atom)).collect()
    }

    fn scalar(&self, atom: Atom) -> Scalar {
        self.value(atom).get(0)
    }

    fn integer(&self, atom: Atom) -> i64 {
        self.scalar(atom).to_i64()
    }

    fn integers(&self, atoms: &[Atom]) -> Vec<i64> {
        atoms.iter().map(|&atom| self.integer(atom)).collect()
    }

    fn extent(&self, atom: Atom) -> usize {
        usize::try_from(self.integer(atom)).expect("an extent is not negative")
    }

    fn array(&self, atom: Atom) -> Array {
        into_array(self.value(atom))
    }

    fn contents(&self, packed: Atom) -> Vec<Value> {
        self.run.boxes.borrow()[self.extent(packed)].clone()
    }

    fn accumulator(&self, atom: Atom) -> Option<Accumulator> {
        self.accumulators.get(&atom.as_var()?).cloned()
    }

    fn apply(&mut self, body: &Body, args: Vec<Value>) -> Outcome {
        self.values.extend(body.params.iter().copied().zip(args));
        for stmt in &body.stmts {
            let results = self.stmt(stmt)?;
            self.values.extend(stmt.results.iter().copied().zip(results));
        }
        Ok(self.values(&body.results))
    }

    fn apply_at(&mut self, element: &Body, index: usize) -> Outcome {
        self.apply(element, vec![integer_value(index as i64)])
    }

    fn stmt(&mut self, stmt: &Stmt) -> Outcome {
        if let [result] = stmt.results[..]
            && result.ty.is_accumulator()
        {
            self.accumulators.insert(result, self.new_accumulator(&stmt.op));
            return Ok(Vec::new());
        }
        match &stmt.op {
            Op::Assert { condition, .. } if self.scalar(*condition).to_bool() => Ok(Vec::new()),
            Op::Assert { kind, message, .. } => {
                Err(Failure::new(*kind, self.message(message), &stmt.site))
            }
            Op::Accumulate { accumulator, indices, value } => {
                let Accumulator { sum, places } =
                    self.accumulator(*accumulator).expect("it's open");
                let part = places.select(Places::part(&places.shape, &self.integers(indices)));
                part.add(&mut sum.borrow_mut(), &self.value(*value));
                Ok(Vec::new())
            }
            Op::Pack(values) => {
                let mut boxes = self.run.boxes.borrow_mut();
                boxes.push(self.values(values));
                Ok(vec![integer_value(boxes.len() as i64 - 1)])
            }
            Op::Unpack { packed, types } => {
                let values = self.contents(*packed);
                let stored = types.iter().map(|&ty| if ty == Type::Box { Type::I64 } else { ty });
                assert!(stored.eq(values.iter().map(Value::ty)), "the box holds other types");
                Ok(values)
            }
            Op::Probe { key, values } => {
                let mut observer = self.run.observer.borrow_mut();
                if observer.wants(*key) {
                    observer.record(*key, self.values(values));
                }
                Ok(Vec::new())
            }
            Op::Build { extent, shapes, element } => self.build(*extent, shapes, element),
            Op::Reduce { extent, element, start, combine, .. } => (0..self.extent(*extent))
                .try_fold(self.values(start), |state, index| {
                    let elements = self.apply_at(element, index)?;
                    self.apply(combine, [state, elements].concat())
                }),
            Op::Scan { extent, element, start, combine, .. } => {
                self.scan(*extent, element, start, combine)
            }
            Op::Scatter { targets, extent, element, combine } => {
                self.scatter(targets, *extent, element, combine.as_ref())
            }
            Op::Branch { condition, then, otherwise } => self.apply(
                if self.scalar(*condition).to_bool() { then } else { otherwise },
                Vec::new(),
            ),
            Op::Loop { start, form: LoopForm::For(count), body } => (0..self.integer(*count))
                .try_fold(self.values(start), |state, index| {
                    self.apply(body, [state, vec![integer_value(index)]].concat())
                }),
            Op::Loop { start, form: LoopForm::While(condition), body } => {
                let mut state = self.values(start);
                while self.apply(condition, state.clone())?[0].get(0).to_bool() {
                    state = self.apply(body, state)?;
                }
                Ok(state)
            }
            Op::Call { function, args } => self
                .call(&self.run.program.function(*function).body, args)
                .map_err(|mut failure| {
                    failure.stack.extend(stmt.site.locations());
                    failure
                }),
            Op::Custom { function, at, saved, .. } => {
                Ok(self.apply(function, self.values(at))?.split_off(*saved))
            }
            op => Ok(vec![self.single(op)]),
        }
    }

    /// The operations that have one result and can't fail.
    fn single(&self, op: &Op) -> Value {
        let scalar = |atom| self.scalar(atom);
        match *op {
            Op::Copy(a) | Op::Opaque(a) | Op::Stripmine { control: a, .. } => self.value(a),
            Op::Unary(op, a) => Value::Scalar(op.apply(scalar(a))),
            Op::Binary(op, a, b) => Value::Scalar(op.apply(scalar(a), scalar(b))),
            Op::Fma(a, b, c) => Value::Scalar(scalar(a).fma(scalar(b), scalar(c))),
            Op::Convert(prim, a) => Value::Scalar(scalar(a).convert(prim)),
            Op::Bitcast(prim, a) => Value::Scalar(Scalar::from_bits(prim, scalar(a).bits())),
            Op::Select(condition, a, b) => {
                self.value(if scalar(condition).to_bool() { a } else { b })
            }
            Op::Extent { array, .. } if array.ty() == Type::Box => {
                integer_value(self.contents(array).len() as i64)
            }
            Op::Extent { array, axis } => integer_value(match self.accumulator(array) {
                Some(accumulator) => accumulator.places.shape[usize::from(axis)],
                None => self.array(array).shape()[usize::from(axis)],
            } as i64),
            Op::Index { array, ref indices } => {
                let array = self.array(array);
                Places::part(array.shape(), &self.integers(indices)).read(&array)
            }
            Op::View { array, ref view } => {
                let array = self.array(array);
                self.view(array.shape(), view).read(&array)
            }
            Op::Flatten(array) => {
                let array = self.array(array);
                let shape = [&[array.shape()[0] * array.shape()[1]], &array.shape()[2..]].concat();
                Places::whole(shape).read(&array)
            }
            Op::Constant(ref array) => Value::Array(array.clone()),
            Op::Literal(ref items) => {
                let items = self.values(items);
                stack(items[0].ty().prim(), items[0].shape(), &items)
            }
            Op::Concat(ref arrays) => concat(&self.values(arrays)),
            Op::Update { array, ref indices, value } => {
                let mut array = self.array(array);
                Places::part(array.shape(), &self.integers(indices))
                    .write(&mut array, &self.value(value));
                Value::Array(array)
            }
            Op::UpdateView { array, ref view, value } => {
                let mut array = self.array(array);
                self.view(array.shape(), view).write(&mut array, &self.value(value));
                Value::Array(array)
            }
            Op::Contract { left, right } => contract(&self.array(left), &self.array(right)),
            Op::Close(accumulator) => {
                Value::Array(self.accumulator(accumulator).expect("it's open").sum.borrow().clone())
            }
            _ => panic!("derivatives are removed before a program runs"),
        }
    }

    fn view(&self, source: &[usize], view: &View) -> Places {
        let shape = view.axes.iter().map(|axis| self.extent(axis.extent)).collect();
        Places::mapped(source, shape, |indices| {
            let mut at = self.integers(&view.origin);
            for (axis, &index) in view.axes.iter().zip(indices) {
                for &(source, step) in &axis.steps {
                    at[usize::from(source)] += index as i64 * self.integer(step);
                }
            }
            at
        })
    }

    fn new_accumulator(&self, op: &Op) -> Accumulator {
        let narrowed = |whole, part: &dyn Fn(&[usize]) -> Places| {
            let Accumulator { sum, places } = self.accumulator(whole).expect("it's open");
            Accumulator { sum, places: Rc::new(places.select(part(&places.shape))) }
        };
        match op {
            Op::Open(array) => {
                let array = self.array(*array);
                let places = Rc::new(Places::whole(array.shape().to_vec()));
                Accumulator { sum: Rc::new(RefCell::new(array)), places }
            }
            Op::Copy(whole) => self.accumulator(*whole).expect("it's open"),
            Op::Index { array, indices } => {
                narrowed(*array, &|shape| Places::part(shape, &self.integers(indices)))
            }
            Op::View { array, view } => narrowed(*array, &|shape| self.view(shape, view)),
            _ => panic!("{op:?} gives no accumulator"),
        }
    }

    fn message(&self, parts: &[MessagePart]) -> String {
        let texts = parts.iter().map(|part| match part {
            MessagePart::Text(text) => text.to_string(),
            MessagePart::Value(atom) => self.scalar(*atom).to_string(),
        });
        texts.collect()
    }

    fn call(&self, callee: &Body, args: &[Atom]) -> Outcome {
        let mut frame = Frame::new(self.run);
        for (&param, &arg) in callee.params.iter().zip(args) {
            match self.accumulator(arg) {
                Some(accumulator) => frame.accumulators.extend([(param, accumulator)]),
                None => frame.values.extend([(param, self.value(arg))]),
            }
        }
        stacker::maybe_grow(1 << 20, 1 << 24, || frame.apply(callee, Vec::new()))
    }

    fn build(&mut self, extent: Atom, shapes: &[Vec<Atom>], element: &Body) -> Outcome {
        let rows = (0..self.extent(extent)).map(|index| self.apply_at(element, index));
        let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        let fields =
            shapes.iter().zip(&element.results).enumerate().map(|(field, (shape, result))| {
                let shape: Vec<_> = shape.iter().map(|&extent| self.extent(extent)).collect();
                stack(result.ty().prim(), &shape, &column(&rows, field))
            });
        Ok(fields.collect())
    }

    fn scan(&mut self, extent: Atom, element: &Body, start: &[Atom], combine: &Body) -> Outcome {
        let mut states = vec![self.values(start)];
        for index in 0..self.extent(extent) {
            let args = [states[index].clone(), self.apply_at(element, index)?].concat();
            states.push(self.apply(combine, args)?);
        }
        let fields = states[0].iter().enumerate();
        Ok(fields
            .map(|(k, start)| stack(start.ty().prim(), start.shape(), &column(&states[1..], k)))
            .collect())
    }

    fn scatter(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Outcome {
        let mut targets: Vec<Array> = targets.iter().map(|&target| self.array(target)).collect();
        for index in 0..self.extent(extent) {
            let mut indices = self.apply_at(element, index)?;
            let mut values = indices.split_off(indices.len() - targets.len());
            let indices: Vec<i64> = indices.iter().map(|index| index.get(0).to_i64()).collect();
            if !targets.iter().all(|target| Places::in_bounds(target.shape(), &indices)) {
                continue;
            }
            let part = |target: &Array| Places::part(target.shape(), &indices);
            if let Some(combine) = combine {
                let old = targets.iter().map(|target| part(target).read(target));
                values = self.apply(combine, old.chain(values).collect())?;
            }
            targets
                .iter_mut()
                .zip(&values)
                .for_each(|(target, value)| part(target).write(target, value));
        }
        Ok(targets.into_iter().map(Value::Array).collect())
    }
}

fn integer_value(value: i64) -> Value {
    Value::Scalar(Scalar::from_i64(super::Prim::I64, value))
}

fn into_array(value: Value) -> Array {
    match value {
        Value::Array(array) => array,
        Value::Scalar(scalar) => panic!("{scalar} is not an array"),
    }
}

fn column(rows: &[Vec<Value>], field: usize) -> Vec<Value> {
    rows.iter().map(|row| row[field].clone()).collect()
}

fn concat(arrays: &[Value]) -> Value {
    let inner = &arrays[0].shape()[1..];
    assert!(arrays.iter().all(|array| &array.shape()[1..] == inner), "joined rows differ in shape");
    let shape = [&[arrays.iter().map(|array| array.shape()[0]).sum()], inner].concat();
    Value::from_scalars(arrays[0].ty().prim(), shape, arrays.iter().flat_map(Value::scalars))
}

fn contract(left: &Array, right: &Array) -> Value {
    let (rows, inner, columns) = (left.shape()[0], left.shape()[1], right.shape()[1]);
    assert_eq!(inner, right.shape()[0], "the matrices don't fit");
    let elements = itertools::iproduct!(0..rows, 0..columns).map(|(i, j)| {
        (0..inner)
            .map(|k| BinaryOp::Mul.apply(left.get(i * inner + k), right.get(k * columns + j)))
            .fold(Scalar::zero(left.prim()), |sum, term| BinaryOp::Add.apply(sum, term))
    });
    Value::from_scalars(left.prim(), vec![rows, columns], elements)
}

#[cfg(test)]
mod tests;
