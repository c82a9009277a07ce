-- The log-likelihood of n points in 16 dimensions under a mixture of 10 Gaussians,
-- and its gradient for the weights, the means and the triangular precision factors.

import "common"

type mixture [k] [d] = {weights: [k]f64, means: [k][d]f64, factors: [k][d][d]f64}

-- The lower triangle, with the diagonal made positive.
def triangle [d] (raw: [d][d]f64) : [d][d]f64 =
  map2 (\i row -> map2 (\j x -> if j < i then x else if j == i then f64.exp x else 0) (iota d) row)
       (iota d)
       raw

def objective [n] [k] [d] (points: [n][d]f64) (m: mixture [k] [d]) : f64 =
  let factors = map triangle m.factors
  let offsets = map2 (\w raw -> w + f64.sum (tabulate d (\i -> raw[i, i]))) m.weights m.factors
  let score point offset mean factor =
    let whitened = map (dot (map2 (-) point mean)) factor
    in offset - 0.5 * dot whitened whitened
  in f64.sum (map (\point -> logsumexp (map3 (score point) offsets m.means factors)) points)
     - f64.i64 n * logsumexp m.weights

def start (k: i64) (d: i64) : mixture [k] [d] =
  { weights = vector 2 1 k
  , means = matrix 3 0.5 k d
  , factors = unflatten (matrix 4 0.2 (k * d) d)
  }

entry main (n: i64) : f64 = objective (matrix 1 1 n 16) (start 10 16)

entry grad (n: i64) : f64 =
  let g = vjp (objective (matrix 1 1 n 16)) (start 10 16) 1
  in digest g.weights + digest (flatten g.means) + digest (flatten_3d g.factors)
