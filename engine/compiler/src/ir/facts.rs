//! What kind of work each operation is, and about how much.

use kernels::Function;
use rustc_hash::FxHashSet;

use super::{Atom, BinaryOp, Body, Op, Prim, UnaryOp};

macro_rules! with_kernels {
    ($operations:ident: $($name:ident)*) => {
        impl $operations {
            /// The kernel that computes it for floats.
            pub fn elementary(self) -> Option<Function> {
                match self {
                    $($operations::$name => Some(Function::$name),)*
                    _ => None,
                }
            }
        }
    };
}

with_kernels!(UnaryOp: Cbrt Exp Log Log2 Log10 Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc LogGamma);
with_kernels!(BinaryOp: Pow Atan2 Hypot);

/// The cost of a call, in additions.
pub const COSTLY: usize = 20;

impl Op {
    /// Whether it computes a scalar from scalars. Such an operation has no precondition.
    pub fn is_arithmetic(&self) -> bool {
        use Op::*;
        matches!(self, Unary(..) | Binary(..) | Fma(..) | Convert(..) | Bitcast(..) | Select(..))
    }

    /// The kernel that it calls, which has a form for vectors too.
    pub fn elementary(&self) -> Option<Function> {
        match *self {
            Op::Unary(op, a) if matches!(a.ty().prim(), Prim::F32 | Prim::F64) => op.elementary(),
            Op::Binary(op, a, _) if matches!(a.ty().prim(), Prim::F32 | Prim::F64) => {
                op.elementary()
            }
            _ => None,
        }
    }

    /// Whether no instruction does it, so that it's a call of a kernel or of the runtime.
    pub fn calls_library(&self) -> bool {
        use BinaryOp::*;
        use UnaryOp::*;
        match *self {
            Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Fma(a, ..) | Op::Convert(_, a)
                if a.ty().prim() == Prim::F16 =>
            {
                true
            }
            Op::Convert(to, _) => to == Prim::F16,
            Op::Unary(Neg | Abs | Sign | Floor | Ceil | Trunc | Round | Sqrt, _) => false,
            Op::Unary(_, a) | Op::Binary(Mod, a, _) => a.ty().prim().is_float(),
            Op::Binary(op, ..) => matches!(op, Pow | Atan2 | Hypot | NextAfter | Ldexp),
            _ => false,
        }
    }

    /// Roughly in additions, and without its bodies.
    pub fn cost(&self) -> usize {
        use BinaryOp::*;
        match self {
            _ if self.calls_library() => COSTLY,
            Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(Div | Mod | Quot | Rem, ..) => 8,
            Op::Copy(_) | Op::Extent { .. } | Op::Probe { .. } => 0,
            _ => 1,
        }
    }

    pub fn operands(&self) -> smallvec::SmallVec<[Atom; 3]> {
        let mut operands = smallvec::SmallVec::new();
        self.for_each_operand(|&atom| operands.push(atom));
        operands
    }
}

impl Body {
    /// Whether it's arithmetic that gives, for each result, one of its parameters, as the operator of a search does.
    pub fn only_chooses(&self) -> bool {
        let mut chosen: FxHashSet<Atom> = self.params.iter().map(|&param| param.into()).collect();
        for stmt in &self.stmts {
            match stmt.op {
                Op::Select(_, a, b) | Op::Binary(BinaryOp::Min | BinaryOp::Max, a, b)
                    if chosen.contains(&a) && chosen.contains(&b) =>
                {
                    chosen.insert(stmt.results[0].into());
                }
                ref op if op.is_arithmetic() => {}
                _ => return false,
            }
        }
        self.params.iter().all(|param| param.ty.rank() == 0)
            && !self.results.is_empty()
            && self.results.iter().all(|result| chosen.contains(result))
    }
}
