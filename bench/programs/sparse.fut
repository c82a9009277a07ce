-- Thirty products with a sparse matrix of n uneven rows. Tests inner loops of differing lengths.

import "common"

entry main (n: i64) : f64 =
  let counts = tabulate n (\i -> 1 + below 1 30 i)
  let ends = scan (+) 0 counts
  let columns = opaque (tabulate (last ends) (below 2 n))
  let values = vector 3 0.5 (last ends)
  let times (xs: [n]f64) =
    map2 (\end count -> loop sum = 0.1 for k in end - count..<end do sum + values[k] * xs[columns[k]])
         ends
         counts
  in digest (loop xs = vector 4 1 n for _round < 30 do times xs)
