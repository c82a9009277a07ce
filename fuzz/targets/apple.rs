//! Apple's parser, formatter and checker.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| skald_fuzz::check(analysis::Language::Apple, text));
