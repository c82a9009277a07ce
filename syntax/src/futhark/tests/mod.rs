//! Tests of the Futhark parser.
