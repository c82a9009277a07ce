-- Objectives of many kinds. Each `NAME` computes one, and `NAME_gradient` its gradient.

import "programs/common"

def squares [n] (xs: [n]f64) = dot xs xs

def slope [n] (f: [n]f64 -> f64) (xs: [n]f64) = digest (vjp f xs 1)

def slope_2d [n] [m] (f: [n][m]f64 -> f64) (xs: [n][m]f64) = digest (flatten (vjp f xs 1))

-- Heat spreads on a plate, for 30 steps.
def heated [n] (plate: [n][n]f64) =
  let (before, after) = (\i -> i64.max 0 (i - 1), \i -> i64.min (n - 1) (i + 1))
  let step (p: [n][n]f64) i j =
    0.5 * p[i, j] + 0.125 * (p[before i, j] + p[after i, j] + p[i, before j] + p[i, after j])
  in squares (flatten (loop plate for _step < 30 do tabulate_2d n n (step plate)))

entry heat n = heated (matrix 1 1 n n)
entry heat_gradient n = slope_2d heated (matrix 1 1 n n)

-- Burgers' equation on a ring, for 50 steps.
def flowed [n] (xs: [n]f64) =
  let step l c r = c - 0.05 * c * (r - l) + 0.1 * (l - 2 * c + r)
  in squares (loop xs for _step < 50 do map3 step (rotate (-1) xs) xs (rotate 1 xs))

entry burgers n = flowed (vector 1 1 n)
entry burgers_gradient n = slope flowed (vector 1 1 n)

-- A 5-by-5 filter, as a function of the image.
def filtered [m] (image: [m][m]f64) =
  let weights = matrix 2 1 5 5
  let pixel i j = f64.sum (map2 dot (image[i:i + 5, j:j + 5] :> [5][5]f64) weights)
  in squares (flatten (tabulate_2d (m - 4) (m - 4) pixel))

entry convolution n = filtered (matrix 1 1 n n)
entry convolution_gradient n = slope_2d filtered (matrix 1 1 n n)

def potential [n] (bodies: [n][3]f64) =
  let pair a b = 1 / f64.sqrt (squares (map2 (-) a b) + 0.01)
  in f64.sum (map (\a -> f64.sum (map (pair a) bodies)) bodies)

entry bodies n = potential (matrix 1 1 n 3)
entry bodies_gradient n = slope_2d potential (matrix 1 1 n 3)

def scatter_of [n] [k] [d] (points: [n][d]f64) (centres: [k][d]f64) =
  f64.sum (map (\p -> f64.minimum (map (\c -> squares (map2 (-) p c)) centres)) points)

entry clusters n = scatter_of (matrix 1 1 n 16) (matrix 2 1 20 16)
entry clusters_gradient n = slope_2d (scatter_of (matrix 1 1 n 16)) (matrix 2 1 20 16)

-- Each row attends to all the others.
def attended [n] [d] (xs: [n][d]f64) =
  let softmax scores = let total = logsumexp scores in map (\x -> f64.exp (x - total)) scores
  let row x = map (dot (softmax (map (\y -> dot x y / 8) xs))) (transpose xs)
  in squares (flatten (map row xs))

entry attention n = attended (matrix 1 1 n 64)
entry attention_gradient n = slope_2d attended (matrix 1 1 n 64)

def recurred [n] [d] (inputs: [n][d]f64) (weights: [d][d]f64) =
  let step state input = map2 (\row x -> f64.tanh (dot row state + x)) weights input
  in squares (loop state = replicate d 0 for input in inputs do step state input)

entry recurrent n = recurred (matrix 1 1 n 64) (matrix 2 0.1 64 64)
entry recurrent_gradient n = slope_2d (recurred (matrix 1 1 n 64)) (matrix 2 0.1 64 64)

-- Many pendulums swing for 200 steps.
def swung [n] (angles: [n]f64) =
  let step (x, v) = let v = v - 0.01 * f64.sin x in (x + 0.01 * v, v)
  in squares (map (\x -> (iterate 200 step (x, 0)).0) angles)

entry pendulums n = swung (vector 1 1 n)
entry pendulums_gradient n = slope swung (vector 1 1 n)

-- Horner's rule at many points, as a function of the coefficients.
def fitted [n] [k] (xs: [n]f64) (coefficients: [k]f64) =
  squares (map (\x -> loop sum = 0 for c in coefficients do sum * x + c) xs)

entry polynomial n = fitted (vector 1 1 n) (vector 2 1 32)
entry polynomial_gradient n = slope (fitted (vector 1 1 n)) (vector 2 1 32)

-- Forward substitution, which reads the array that it updates.
def solved [n] (lower: [n][n]f64) (bs: [n]f64) =
  squares (loop ys = replicate n 0
           for i < n do
             ys with [i] = bs[i] - f64.sum (tabulate i (\j -> lower[i, j] * ys[j])))

entry substitution n = solved (matrix 1 0.01 n n) (vector 2 1 n)
entry substitution_gradient n = slope (solved (matrix 1 0.01 n n)) (vector 2 1 n)

-- The cost of the best alignment of two series, a row of the table at a time.
def warped [n] (ys: [n]f64) (xs: [n]f64) =
  let next (above: [n]f64) x =
    loop (row, left) = (replicate n 0, 0)
    for j < n do
      let cost = (x - ys[j]) ** 2 + f64.min left above[j]
      in (row with [j] = cost, cost)
  in last (loop above = replicate n 0 for x in xs do (next above x).0)

entry warping n = warped (vector 1 1 n) (vector 2 1 n)
entry warping_gradient n = slope (warped (vector 1 1 n)) (vector 2 1 n)
