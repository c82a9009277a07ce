-- Shortest paths among n nodes, by Floyd and Warshall. Tests 32-bit integers.

import "common"

entry main (n: i64) : i64 =
  let start = tabulate_2d n n (\i j -> i32.i64 (1 + below 1 1000 (i * n + j)))
  let final =
    loop d = start for k < n do
      map (\row -> map2 (\direct onward -> i32.min direct (row[k] + onward)) row d[k]) d
  in i64.sum (map i64.i32 (flatten final))
