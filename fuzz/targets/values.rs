//! The readers of Futhark's text and binary values, of its test blocks, and of `.npy` files.
//!
//! They are taken by path, as they are private to the binary. That also spares instrumenting Cranelift.
#![no_main]
#![expect(dead_code, reason = "only the readers are used")]

extern crate self as engine;

#[path = "../../engine/compiler/src/ir"]
mod ir {
    mod scalar;
    mod types;
    mod value;

    pub use scalar::Scalar;
    pub use types::{Prim, Type};
    pub use value::{Array, Value, element_count};
}

#[path = "../../engine/compiler/src/large_buffers.rs"]
mod large_buffers;

#[path = "../../server/src/futhark"]
mod futhark {
    #[path = "test/blocks.rs"]
    pub mod blocks;
    pub mod values;
}

#[path = "../../server/src/npy.rs"]
mod npy;

use futhark::blocks;
use futhark::values::{Reader, write_binary};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut values = Reader::new(bytes).values().unwrap_or_else(|bad| {
        assert!(bad.located(bytes).starts_with("line "));
        Vec::new()
    });
    values.extend(npy::parse(bytes));
    for value in values {
        let mut written = Vec::new();
        write_binary(&value, &mut written).expect("memory takes any bytes");
        assert_eq!(Reader::new(&written).value(None).ok(), Some(value));
    }
    if let Ok(text) = str::from_utf8(bytes) {
        drop(blocks::parse(text, &blocks::uncommented(text)));
    }
});
