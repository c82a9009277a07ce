//! The readers of Futhark's text and binary values, of its test blocks, and of `.npy`, `.npz` and PNG files.
//!
//! They are taken by path, which spares instrumenting Cranelift.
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

#[path = "../../server/session/src/futhark/test/blocks.rs"]
mod blocks;

#[path = "../../server/session/src/formats"]
mod formats {
    pub mod futhark;
    pub mod npy;
    pub mod npz;
    pub mod png;

    mod field;
    pub use field::Field;
}

use formats::futhark::{Reader, write_binary};
use formats::{npy, npz, png};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut values = Reader::new(bytes).values().unwrap_or_else(|bad| {
        assert!(bad.located(bytes).starts_with("line "));
        Vec::new()
    });
    values.extend([npy::parse(bytes), png::parse(bytes)].into_iter().flatten());
    values.extend(npz::parse(bytes, &|_| ()).into_iter().flatten().map(|(_, value)| value));
    for value in values {
        let mut written = Vec::new();
        write_binary(&value, &mut written).expect("memory takes any bytes");
        assert_eq!(Reader::new(&written).value(None).ok(), Some(value));
    }
    if let Ok(text) = str::from_utf8(bytes) {
        drop(blocks::parse(text, &blocks::uncommented(text)));
    }
});
