-- Log-sum-exp of n elements at 50 temperatures, and its gradient at each.

import "common"

def objective [n] (round: i64) (xs: [n]f64) : f64 =
  logsumexp (map (* (1 + f64.i64 round / 50)) xs)

entry main (n: i64) : f64 =
  let xs = vector 1 2 n
  in loop total = 0 for round < 50 do total + objective round xs

entry grad (n: i64) : f64 =
  let xs = vector 1 2 n
  in loop total = 0 for round < 50 do total + digest (vjp (objective round) xs 1)
