-- | The names that every Futhark file starts with.

local module private = import "intrinsics"

open import "streams"
open import "soacs"
open import "array"
open import "math"
open import "functional"
open import "ad"

-- | An `i32` as the nearest `f32`.
def r32 (x: i32) : f32 = f32.i32 x

-- | An `f32` as an `i32`, without its fraction.
def t32 (x: f32) : i32 = i32.f32 x

-- | An `i32` as an `f64`.
def r64 (x: i32) : f64 = f64.i32 x

-- | An `f64` as an `i32`, without its fraction.
def t64 (x: f64) : i32 = i32.f64 x

-- | `!` as a function that can be passed around.
def not (x: bool) : bool = !x

-- | `x` itself, but the optimiser learns nothing about it and fuses nothing through it.
def opaque 't (x: t) : t = private.opaque x

-- | `x` itself, which is also shown: beside its line in an editor, or on standard error.
def trace 't (x: t) : t = #[trace] x

-- | `x` itself. A stepping interpreter would pause here; skald runs on.
def break 't (x: t) : t = #[break] x
