//! Spells pure operations in C, as gcc and clang both read it. Where their vector types lack an operator
//! for something that x86 does in one instruction, it names the instruction.

use itertools::Itertools;

use crate::machine::{Lane, Op, Source, Target, Type, Value};

pub struct Speller {
    pub target: Target,
}

pub fn value(value: Value) -> String {
    let (bits, scalar) = match value.source {
        Source::Defined(_) => return value.to_string(),
        Source::Constant(bits) => (bits, value.ty.by(1)),
    };
    let integers = value.ty.as_integers();
    match (value.ty.is_vector(), scalar.is_float()) {
        (true, _) => {
            format!("({})(({integers}){{ 0 }} + ({}){bits:#x}ull)", value.ty, integers.by(1))
        }
        (false, true) => format!("AS({scalar}, {integers}, {bits:#x}ull)"),
        (false, false) => format!("({scalar}){bits:#x}ull"),
    }
}

fn signed(ty: Type) -> String {
    ty.to_string().replace('i', "s")
}

fn bitcast(to: Type, from: Type, text: &str) -> String {
    if to.is_vector() { format!("({to})({text})") } else { format!("AS({to}, {from}, {text})") }
}

impl Speller {
    pub fn assignment(&self, op: Op, result: Value, args: &[Value]) -> String {
        let text = args.iter().map(|&arg| value(arg)).collect_vec();
        let Some(instruction) = self.instruction(op, result.ty, args[0].ty) else {
            return format!("{result} = {};", self.expression(op, result.ty, args, &text));
        };
        let constraints = if op == Op::Fma { ["0", "v", "v"] } else { ["v"; 3] };
        let inputs = text.iter().zip(constraints).map(|(arg, it)| format!("\"{it}\"({arg})"));
        format!("__asm__(\"{instruction}\" : \"=v\"({result}) : {});", inputs.format(", "))
    }

    fn instruction(&self, op: Op, ty: Type, from: Type) -> Option<String> {
        let is_512 = self.target.vector_bytes() == 64;
        if !cfg!(target_arch = "x86_64")
            || !self.target.is_wide()
            || ty.bytes().min(from.bytes()) < 16
        {
            return None;
        }
        let suffix = |ty: Type| ["b", "w", "d", "q", "ps", "pd"][ty.lane as usize];
        let (own, other) = (suffix(ty), suffix(from));
        let round = |mode: u8| {
            format!("{}{own} ${mode}, %1, %0", if is_512 { "vrndscale" } else { "vround" })
        };
        Some(match op {
            Op::Sqrt => format!("vsqrt{own} %1, %0"),
            Op::Round => round(8),
            Op::Floor => round(9),
            Op::Ceil => round(10),
            Op::Trunc => round(11),
            Op::Fma => format!("vfmadd213{own} %3, %2, %0"),
            Op::Min | Op::Max if ty.is_float() => format!("v{}{own} %1, %2, %0", op.name()),
            Op::Extend | Op::Narrow if ty.is_float() => format!("vcvt{other}2{own} %1, %0"),
            Op::ToFloat if (from.lane, ty.lane) == (Lane::I32, Lane::F64) => {
                "vcvtdq2pd %1, %0".into()
            }
            Op::ToInt if (from.lane, ty.lane) == (Lane::F64, Lane::I32) => {
                "vcvttpd2dq %1, %0".into()
            }
            Op::Extend => format!("vpmovsx{other}{own} %1, %0"),
            Op::UExtend => format!("vpmovzx{other}{own} %1, %0"),
            Op::Narrow if is_512 => format!("vpmov{other}{own} %1, %0"),
            _ if ty.is_float() || (ty.lane == Lane::I64 && !is_512) => return None,
            Op::Min | Op::Max => format!("vp{}s{own} %1, %2, %0", op.name()),
            Op::UMin | Op::UMax => format!("vp{}u{own} %1, %2, %0", &op.name()[1..]),
            Op::Abs => format!("vpabs{own} %1, %0"),
            _ => return None,
        })
    }

    fn expression(&self, op: Op, ty: Type, args: &[Value], text: &[String]) -> String {
        let (from, a, b) = (args[0].ty, &text[0], &text[text.len().min(2) - 1]);
        let (bits, width) = (ty.as_integers(), from.bits());
        let as_signed = |text: &str| format!("({}){text}", signed(from));
        let compared =
            |sign: &str| format!("({})({} {sign} {})", from.truth(), as_signed(a), as_signed(b));
        let unsigned = |sign: &str| format!("({})({a} {sign} {b})", from.truth());
        let on_bits = |sign: &str, other: &str| {
            bitcast(
                ty,
                bits,
                &format!("{} {sign} {}", bitcast(bits, ty, a), bitcast(bits, ty, other)),
            )
        };
        let select = |condition: &str, is_mask: bool, yes: &str, no: &str| match is_mask {
            true => {
                format!("({ty})((({bits}){yes} & {condition}) | (({bits}){no} & ~{condition}))")
            }
            false => format!("{condition} ? {yes} : {no}"),
        };
        let converted = |source: String, to: String| match ty.is_vector() {
            true => format!("({ty})__builtin_convertvector({source}, {to})"),
            false => format!("({ty})({to}){source}"),
        };
        let each_lane = |name: &str| {
            let name = format!("__builtin_{name}{}", if ty.lane == Lane::F32 { "f" } else { "" });
            let call = |at: String| {
                format!("{name}({})", text.iter().map(|it| format!("({it}){at}")).format(", "))
            };
            match ty.is_vector() {
                true => format!(
                    "({ty}){{ {} }}",
                    (0..ty.count()).map(|at| call(format!("[{at}]"))).format(", ")
                ),
                false => call(String::new()),
            }
        };
        match op {
            Op::Add => format!("{a} + {b}"),
            Op::Sub => format!("{a} - {b}"),
            Op::Mul => format!("{a} * {b}"),
            Op::Div | Op::UDiv => format!("{a} / {b}"),
            Op::URem => format!("{a} % {b}"),
            Op::Neg => format!("-{a}"),
            Op::Not => format!("~{a}"),
            Op::And => on_bits("&", b),
            Op::Or => on_bits("|", b),
            Op::Xor => on_bits("^", b),
            Op::Abs if ty.is_float() && !ty.is_vector() => each_lane("fabs"),
            Op::Abs if ty.is_float() => {
                on_bits("&", &value(ty.with_bits(u64::MAX >> (65 - width))))
            }
            Op::Abs => select(
                &format!("({})({} < 0)", ty.truth(), as_signed(a)),
                ty.is_vector(),
                &format!("-{a}"),
                a,
            ),
            Op::MulHigh => format!("(__int128){} * {} >> {width}", as_signed(a), as_signed(b)),
            Op::UMulHigh => format!("(unsigned __int128){a} * {b} >> {width}"),
            Op::Min if ty.is_float() => select(&unsigned(">"), ty.is_vector(), b, a),
            Op::Min => select(&compared(">"), ty.is_vector(), b, a),
            Op::Max => select(&compared("<"), ty.is_vector(), b, a),
            Op::UMin => select(&unsigned(">"), ty.is_vector(), b, a),
            Op::UMax => select(&unsigned("<"), ty.is_vector(), b, a),
            Op::Shl => format!("{a} << {b}"),
            Op::UShr => format!("{a} >> {b}"),
            Op::Shr => format!("({ty})({} >> ({}){b})", as_signed(a), signed(args[1].ty)),
            Op::PopCount => format!("__builtin_popcountll({a})"),
            Op::LeadingZeros => format!("{a} ? __builtin_clzll({a}) - {} : {width}", 64 - width),
            Op::TrailingZeros => format!("{a} ? __builtin_ctzll({a}) : {width}"),
            Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc | Op::Fma => each_lane(op.name()),
            Op::Round => each_lane("nearbyint"),
            Op::Eq => unsigned("=="),
            Op::Ne => unsigned("!="),
            Op::Lt => compared("<"),
            Op::Le => compared("<="),
            Op::ULt => unsigned("<"),
            Op::ULe => unsigned("<="),
            Op::Select => select(a, from.is_vector(), b, &text[2]),
            Op::Extend | Op::ToFloat | Op::ToInt => converted(as_signed(a), signed(ty)),
            Op::UExtend | Op::Narrow | Op::UToFloat | Op::UToInt => {
                converted(a.clone(), ty.to_string())
            }
            Op::Bitcast => bitcast(ty, from, a),
            Op::Splat => format!("({ty}){{ {} }}", std::iter::repeat_n(a, ty.count()).format(", ")),
            Op::Pack if from.is_vector() => joined(text, from.count()),
            Op::Pack => format!("({ty}){{ {} }}", text.join(", ")),
            Op::Part if ty.is_vector() => {
                let lanes = (args[1].immediate() as usize..).take(ty.count());
                format!("__builtin_shufflevector({a}, {a}, {})", lanes.format(", "))
            }
            Op::Part => format!("{a}[{}]", args[1].immediate()),
            Op::Any => self.any(from, a),
            Op::Gather => {
                let (name, floats) =
                    if ty.width() == 8 { ("8df", "f64x8") } else { ("16sf", "f32x8") };
                format!(
                    "({ty})__builtin_ia32_gatherdiv{name}(({floats}){{ 0 }}, (void *){a}, (s64x8){b}, 255, 1)"
                )
            }
            Op::Slot | Op::Load | Op::LoadInput | Op::Store => {
                unreachable!("{op:?} is a statement")
            }
        }
    }

    fn any(&self, ty: Type, mask: &str) -> String {
        match ty.bytes() {
            bytes @ ..16 => format!("AS({}, {ty}, {mask}) != 0", Type::integer(bytes)),
            _ if !cfg!(target_arch = "x86_64") => {
                format!("(((i64x2){mask})[0] | ((i64x2){mask})[1]) != 0")
            }
            64 if ty.width() >= 4 => format!("__builtin_ia32_cvtd2mask512((s32x16){mask}) != 0"),
            bytes => {
                let name = if bytes == 64 { "cvtb2mask" } else { "pmovmskb" };
                format!(
                    "__builtin_ia32_{name}{}((char __attribute__((vector_size({bytes})))){mask}) != 0",
                    8 * bytes
                )
            }
        }
    }
}

/// Vectors of this many lanes each, end to end.
fn joined(pieces: &[String], lanes: usize) -> String {
    if let [only] = pieces {
        return only.clone();
    }
    let (low, high) = pieces.split_at(pieces.len() / 2);
    let positions = (0..pieces.len() * lanes).format(", ");
    format!("__builtin_shufflevector({}, {}, {positions})", joined(low, lanes), joined(high, lanes))
}
