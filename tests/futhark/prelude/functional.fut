-- Each name of /prelude/functional, and those of /prelude/prelude itself.

-- ==
-- entry: plumbing
-- input { 5 } output { 12i32 11i32 12i32 11i32 -4i32 4i32 3i32 5i32 5i32 }
entry plumbing (x: i32) =
  ( x |> (+ 1) |> (* 2)
  , (+ 1) <| (* 2) <| x
  , ((+ 1) >-> (* 2)) x
  , ((+ 1) <-< (* 2)) x
  , flip (-) x 1
  , curry (\(a, b) -> a - b) x 1
  , uncurry (-) (x, 2)
  , const x true
  , id id x
  )

-- ==
-- entry: repeats
-- input { 3 } output { 48i32 12i32 3i32 }
entry repeats (x: i32) = (iterate 4 (* 2) x, iterate_until (> 10) (* 2) x, iterate_while (< 3) (* 2) x)

-- ==
-- entry: short_names
-- input { -3 -2.75 } output { -3.0f32 -2i32 -3.0f64 -2i32 false -3i32 }
entry short_names (i: i32) (x: f64) = (r32 i, t32 (f32.f64 x), r64 i, t64 x, not (i < 0), opaque i)

-- ==
-- entry: debugging
-- input { 1 } output { 1 1 }
entry debugging (i: i32) = (trace i, break i)
