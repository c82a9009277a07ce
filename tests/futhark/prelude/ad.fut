-- Each name of /prelude/ad.

def f (x: f64, y: f64) = x * x * y

-- ==
-- entry: forward
-- input { 3.0 2.0 } output { 18.0 12.0 9.0 }
entry forward (x: f64) (y: f64) = let (v, dx) = jvp2 f (x, y) (1, 0) in (v, dx, jvp f (x, y) (0, 1))

-- ==
-- entry: backward
-- input { 3.0 2.0 } output { 18.0 12.0 18.0 }
entry backward (x: f64) (y: f64) = let (v, (dx, _)) = vjp2 f (x, y) 1 in (v, dx, (vjp f (x, y) 2).1)

-- ==
-- entry: many
-- input { 3.0 [1.0, 2.0] } output { [6.0, 12.0] [6.0, 12.0] 9.0 9.0 }
entry many (x: f64) (seeds: []f64) =
  let square x: f64 = x * x
  in (jmp square x seeds, mjp square x seeds, (jmp2 square x seeds).0, (mjp2 square x seeds).0)

-- ==
-- entry: own_derivative
-- input { 3.0 } output { 9.0 90.0 6.0 }
entry own_derivative (x: f64) =
  let square = with_vjp (\x -> x * x) (\y dy -> 10 * y * dy)
  in (square x, vjp square x 1, jvp square x 1)

-- ==
-- entry: own_tape
-- input { 3.0 } output { 9.0 7.0 }
entry own_tape (x: f64) =
  vjp2 (with_vjp_tape (\x -> ([x, 4], x * x)) (\(saved, dy) -> f64.sum saved * dy)) x 1

-- A power has no slope in its exponent where its base is negative, and that leaves no NaN in higher ones.
-- ==
-- entry: power_twice
-- input { -3.0 2.0 } output { 2.0 }
entry power_twice (x: f64) (y: f64) =
  vjp (\x -> jvp (\(x, y) -> x ** y) (x, y) (1, 1)) x 1
