//! Both back ends, at each width, on small functions in the machine IR's text.

use super::c::{self, Compiler};
use super::cranelift;
use crate::machine::tests::module;
use crate::machine::{Routine, Target};
use crate::runtime::{Context, Host, Links, Run, Status, Turn};

struct NoProgram;

impl Host for NoProgram {
    fn turn(&self, _: usize, _: u64) -> Turn {
        unreachable!("these functions start no loops")
    }

    fn charge(&self, _: usize, _: Turn, _: u64, _: f64) {}

    fn observe(&self, _: &mut Context<'_>, _: usize, _: *const u64) -> Option<()> {
        None
    }
}

/// `body` follows the first label of a kernel whose frame is `v1`, and has to change `before` into `after`.
#[track_caller]
fn check(body: &str, before: [u64; 8], after: [u64; 8]) {
    let head = "f0 -> (i64) slots (64)\nb0(v0:i64, v1:i64, v2:i64, v3:i64, v4:i64, v5:i64):";
    let module = module(&format!("{head}\n{body}"));
    let mut codes = vec![(Target::Narrow, cranelift::compile(&module, &[0]).unwrap())];
    if let Some(compiler) = Compiler::of_the_system() {
        let widths = [16, 32, 64].into_iter().filter(|&it| it <= Target::widest().vector_bytes());
        let targets = widths.map(Target::Wide);
        codes.extend(targets.map(|it| (it, c::compile(compiler, &module, &[0], it).unwrap())));
    }
    for (target, code) in codes {
        let links =
            Links { routines: Routine::addresses().as_ptr().expose_provenance(), constants: 0 };
        let mut frame = before;
        let ended = Run::new(1, &NoProgram, links).enter(|context| {
            // SAFETY: each of these functions keeps within the frame.
            let status =
                unsafe { code.kernels[0](context, frame.as_mut_ptr(), std::ptr::null(), 0, 0, 0) };
            Some(status == Status::Done)
        });
        assert_eq!((ended.ok(), frame), (Some(true), after), "{target:?}");
    }
}

#[test]
fn a_loop_swaps_its_parameters_and_a_call_gives_two_results() {
    let fibonacci = "
          v6:i64 = load v1, 0:i64
          jump b1(v6, 0:i64, 1:i64)
        b1(v7:i64, v8:i64, v9:i64):
          v10:i64, v11:i64 = @f1 v0, v7, v8, v9
          branch v10, b1(v10, v11, v8), b2()
        b2():
          store v1, 8:i64, v11
          return 1:i64
        f1 -> (i64, i64) slots ()
        b0(v0:i64, v1:i64, v2:i64, v3:i64):
          v4:i64 = add v1, -1:i64
          v5:i64 = add v2, v3
          return v4, v5";
    check(fibonacci, [10, 0, 0, 0, 0, 0, 0, 0], [10, 55, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn lanes_that_have_stopped_keep_their_state() {
    let halvings = "
          v6:f64x8 = load v1, 0:i64
          jump b1(v6)
        b1(v7:f64x8):
          v8:i64x8 = lt 1.0:f64x8, v7
          v9:f64x8 = mul v7, 0.5:f64x8
          v10:f64x8 = select v8, v9, v7
          v11:i8 = any v8
          branch v11, b1(v10), b2()
        b2():
          store v1, 0:i64, v10
          return 1:i64";
    let before = [-0.0, 1.0, 3.0, f64::NAN, 0.25, -7.0, 5.0, 1024.0];
    let after = [-0.0, 1.0, 0.75, f64::NAN, 0.25, -7.0, 0.625, 1.0];
    check(halvings, before.map(f64::to_bits), after.map(f64::to_bits));
}

#[test]
fn narrow_integers_wrap_and_keep_their_signs() {
    let through_bytes = "
          v6:i64x8 = load v1, 0:i64
          v7:i32x8 = narrow v6
          v8:i16x8 = narrow v7
          v9:i8x8 = narrow v8
          v10:i8x8 = add v9, 100:i8x8
          v11:i8x8 = shr v10, 1:i8
          v12:i64 = slot 0:i64
          store v12, 3:i64, v11
          v13:i8x8 = load v12, 3:i64
          v14:i16x8 = extend v13
          v15:i32x8 = uextend v14
          v16:i64x8 = extend v15
          store v1, 0:i64, v16
          return 1:i64";
    let before = [0, 27, 28, 155, 156, 255, 0x1234, u64::MAX - 1];
    check(
        through_bytes,
        before,
        before.map(|it| ((it as i8).wrapping_add(100) >> 1) as u16 as u64),
    );
}

#[test]
fn parts_are_packed_in_another_order() {
    let shuffle = "
          v6:i64x8 = load v1, 0:i64
          v7:i64x4 = part v6, 4:i64
          v8:i64x2 = part v6, 2:i64
          v9:i64 = part v6, 1:i64
          v10:i64 = umulhi v9, -1:i64
          v11:i64x2 = pack v10, v9
          v12:i64x4 = pack v8, v11
          v13:i64x8 = pack v7, v12
          store v1, 0:i64, v13
          return 1:i64";
    check(shuffle, [10, 21, 12, 13, 14, 15, 16, 17], [14, 15, 16, 17, 12, 13, 20, 21]);
}
