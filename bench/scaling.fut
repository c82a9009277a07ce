-- Functions whose gradients take quadratic time or memory if reverse mode makes
-- a dense adjoint for a read, tapes an array that is updated, or recomputes a call.

def input (n: i64) : [n]f64 = opaque (tabulate n (\i -> f64.sin (f64.i64 i)))

def far (n: i64) (i: i64) = (i * 7919) % n

def value (n: i64) (f: [n]f64 -> f64) = f (input n)

def gradient (n: i64) (f: [n]f64 -> f64) = f64.sum (map f64.abs (vjp f (input n) 1))

def gathered [n] (xs: [n]f64) = f64.sum (tabulate n (\i -> xs[far n i] * xs[i]))

def aliased [n] (xs: [n]f64) =
  let ys = map f64.exp xs
  let term i =
    let same = xs
    let pair = if i % 3 == 0 then (same, ys) else (ys, same)
    let chosen = if i % 2 == 0 then pair.0 else reverse pair.1
    in chosen[far n i] * xs[i]
  in f64.sum (tabulate n term)

def updated [n] (xs: [n]f64) =
  f64.sum (loop ys = copy xs for i < n do ys with [i] = f64.sin (ys[i] * ys[far n i]))

def windowed [n] (xs: [n]f64) =
  f64.sum (loop ys = copy xs
           for i < n do
             ys with [i] = f64.sum (map (\y -> y * y) ys[i64.max 0 (i - 16):i + 1]) / 32)

def sliced (xs: []f64) =
  (loop (total, rest) = (0, xs) while length rest > 0 do (f64.sin (total + rest[0]), rest[1:])).0

def scanned (xs: []f64) =
  let compose (a, b) (c, d) = (a * c, b * c + d)
  in f64.sum (map (.1) (scan compose (1, 0) (map (\x -> (0.5 * x, x)) xs)))

def descend (xs: []f64) (k: i64) : f64 =
  if k == 0 then 0 else f64.sin (xs[k - 1] * descend xs (k - 1) + 1)

def recursed [n] (xs: [n]f64) = descend xs n

def converged [n] (xs: [n]f64) =
  (loop (x, i) = (1, 0) while i < n && x > -2 do (f64.cos (x * xs[i]), i + 1)).0

entry gather n = value n gathered
entry gather_gradient n = gradient n gathered
entry aliases n = value n aliased
entry aliases_gradient n = gradient n aliased
entry updates n = value n updated
entry updates_gradient n = gradient n updated
entry windows n = value n windowed
entry windows_gradient n = gradient n windowed
entry slices n = value n sliced
entry slices_gradient n = gradient n sliced
entry recurrence n = value n scanned
entry recurrence_gradient n = gradient n scanned
entry recursion n = value n recursed
entry recursion_gradient n = gradient n recursed
entry converging n = value n converged
entry converging_gradient n = gradient n converged
