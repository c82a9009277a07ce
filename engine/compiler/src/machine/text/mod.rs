//! The machine IR as text. Sites aren't part of it.
//!
//! ```text
//! f0 -> (i64) slots (16)
//! b0(v0:i64, v1:f32x8):
//!   v2:i32x8 = lt v1, 0.5:f32x8
//!   v3:i8 = any v2
//!   branch v3, b2(v0), b1()
//! b1() cold:
//!   v4:i64 = @fail_depth v0
//!   jump b2(v4)
//! b2(v5:i64):
//!   return v5
//! ```

mod parse;
mod print;

pub use parse::parse;
