//! Writes a module's functions as C: a variable for each value, and a label for each block.

use std::fmt::Write;

use indexmap::IndexSet;
use itertools::{Itertools, izip};

use super::expression::{Speller, value};
use crate::machine::{Action, Edge, Exit, Function, Inst, Lane, Module, Op, Target, Type, split};
use crate::runtime::offsets;

/// The kernels are `f0`, `f1` and so on. Integers are unsigned, and `s32` is the signed `i32`.
pub fn write(module: &Module, kernels: &[u32], target: Target) -> String {
    let numbers: IndexSet<u32> = module.reached_from(kernels).into_iter().collect();
    let functions =
        numbers.iter().map(|&it| split(&module.functions[it as usize], target)).collect_vec();
    let mut text = definitions(target);
    let heads = functions.iter().enumerate().map(|(at, function)| {
        let fields = izip!(0.., &function.results).map(|(at, ty)| format!("{ty} r{at};")).join(" ");
        let params =
            function.blocks[0].params.iter().map(|it| format!("{} {it}", it.ty)).join(", ");
        match at < kernels.len() {
            true => text += &format!("typedef i64 r{at};\n"),
            false => {
                text += &format!(
                    "typedef struct {{ {fields} }} r{at};\nstatic r{at} f{at}({params});\n"
                )
            }
        }
        format!("r{at} f{at}({params})")
    });
    for (at, head, function) in izip!(0.., heads.collect_vec(), &functions) {
        let writer =
            Writer { function, numbers: &numbers, speller: Speller { target }, number: at };
        _ = writeln!(text, "{}{head} {{\n{}}}", line(first_site(function)), writer.body());
    }
    text
}

/// Puts the next line's code down to a site, in the object's [line table](super::lines).
fn line(site: u32) -> String {
    format!("#line {}\n", site + 1)
}

fn first_site(function: &Function) -> u32 {
    function.insts().next().map_or(0, |inst| inst.site)
}

fn definitions(target: Target) -> String {
    let mut text = String::new();
    let names = ["char", "short", "int", "long long", "float", "double"];
    for (&lane, name) in izip!(Lane::ALL, names) {
        let ty = Type { lane, lanes: 1 };
        let mut scalars = vec![(
            ty.to_string(),
            if ty.is_float() { name.into() } else { format!("unsigned {name}") },
        )];
        scalars.extend(
            (!ty.is_float()).then(|| (format!("s{}", ty.bits()), format!("signed {name}"))),
        );
        for (short, long) in scalars {
            _ = writeln!(text, "typedef {long} {short};");
            for lanes in (1..=6)
                .map(|log| 1 << log)
                .filter(|lanes| lanes * ty.width() <= target.vector_bytes())
            {
                let bytes = lanes * ty.width();
                _ = writeln!(
                    text,
                    "typedef {short} {short}x{lanes} __attribute__((vector_size({bytes})));"
                );
            }
        }
    }
    text + "#define AS(to, from, x) (((union { from a; to b; }){ x }).b)\n"
}

struct Writer<'a> {
    function: &'a Function,
    numbers: &'a IndexSet<u32>,
    speller: Speller,
    number: usize,
}

impl Writer<'_> {
    fn body(&self) -> String {
        let (mut text, function) = (String::new(), self.function);
        for (at, &bytes) in function.slots.iter().enumerate().filter(|(_, bytes)| **bytes > 0) {
            let alignment = if bytes >= 64 { 64 } else { 16 };
            _ = writeln!(text, "char slot{at}[{bytes}] __attribute__((aligned({alignment})));");
        }
        let params = function.blocks[1..].iter().flat_map(|block| &block.params);
        for variable in params.chain(function.insts().flat_map(|inst| &inst.results)) {
            _ = writeln!(text, "{} {variable};", variable.ty);
        }
        let mut site = first_site(function);
        for (at, block) in function.blocks.iter().enumerate() {
            _ = writeln!(text, "b{at}:");
            for inst in &block.insts {
                site = inst.site;
                _ = writeln!(text, "{}  {}", line(site), self.statement(inst));
            }
            _ = writeln!(text, "{}  {}", line(site), self.exit(&block.exit));
        }
        text += &line(site);
        text
    }

    fn statement(&self, inst: &Inst) -> String {
        let args = || inst.args.iter().map(|&arg| value(arg)).join(", ");
        let address = || format!("(char *){} + {}", value(inst.args[0]), inst.args[1].immediate());
        match inst.action {
            Action::Op(Op::Slot) => match inst.args[0].immediate() as usize {
                slot if self.function.slots[slot] == 0 => format!("{} = 0;", inst.results[0]),
                slot => format!("{} = (i64)slot{slot};", inst.results[0]),
            },
            Action::Op(Op::Load | Op::LoadInput) => {
                format!(
                    "__builtin_memcpy(&{}, {}, {});",
                    inst.results[0],
                    address(),
                    inst.results[0].ty.bytes()
                )
            }
            Action::Op(Op::Store) => {
                let (ty, stored) = (inst.args[2].ty, value(inst.args[2]));
                format!(
                    "{{ {ty} t = {stored}; __builtin_memcpy({}, &t, {}); }}",
                    address(),
                    ty.bytes()
                )
            }
            Action::Op(op) => self.speller.assignment(op, inst.results[0], &inst.args),
            Action::Routine(routine) => {
                let (context, params) =
                    (self.function.blocks[0].params[0], routine.params().iter().join(", "));
                let result = routine.result().map_or("void".into(), |ty| ty.to_string());
                let entry = format!(
                    "(*(void ***)({context} + {}))[{}]",
                    offsets::ROUTINES,
                    routine.position()
                );
                let target =
                    inst.results.first().map_or(String::new(), |result| format!("{result} = "));
                format!("{target}(({result} (*)({params})){entry})({});", args())
            }
            Action::Call(callee) => {
                let at = self.numbers.get_index_of(&callee).expect("it's reached");
                let results =
                    izip!(0.., &inst.results).map(|(field, it)| format!("{it} = r.r{field};"));
                // Only the profiler reads what is stored for a call, so it would be dropped as dead.
                let fence = r#"__asm__ volatile("" ::: "memory");"#;
                format!(
                    "{{ {fence} r{at} r = f{at}({}); {fence} {} }}",
                    args(),
                    results.format(" ")
                )
            }
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Open => unreachable!("a finished block has an exit"),
            Exit::Jump(edge) => self.jump(edge),
            Exit::Return(values) => {
                format!(
                    "return (r{}){{ {} }};",
                    self.number,
                    values.iter().map(|&it| value(it)).format(", ")
                )
            }
            Exit::Branch(condition, edges) => {
                let condition =
                    match edges.each_ref().map(|edge| self.function.block(edge.block).is_cold) {
                        [yes, no] if yes == no => value(*condition),
                        [_, is_likely] => format!(
                            "__builtin_expect({} != 0, {})",
                            value(*condition),
                            u8::from(is_likely)
                        ),
                    };
                format!("if ({condition}) {} else {}", self.jump(&edges[0]), self.jump(&edges[1]))
            }
        }
    }

    /// The parameters are all read before any is written.
    fn jump(&self, edge: &Edge) -> String {
        let params = &self.function.block(edge.block).params;
        let reads =
            izip!(0.., &edge.args).map(|(at, &arg)| format!("{} t{at} = {}; ", arg.ty, value(arg)));
        let writes = izip!(0.., params).map(|(at, param)| format!("{param} = t{at}; "));
        format!("{{ {}{}goto b{}; }}", reads.format(""), writes.format(""), edge.block.0)
    }
}
