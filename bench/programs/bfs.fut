-- Breadth-first search of n nodes with four edges each. Tests filter and scatter.

import "common"

entry main (n: i64) : i64 =
  let edges = opaque (tabulate_2d n 4 (\i j -> below 1 n (4 * i + j)))
  let (levels, _, _) =
    loop (levels, frontier, level) = (tabulate n (\i -> if i == 0 then 0 else -1), [0], 1i64)
    while length frontier > 0 do
      let fresh = filter (\v -> levels[v] < 0) (flatten (map (\v -> edges[v]) frontier))
      let levels = scatter levels fresh (map (const level) fresh)
      in (levels, filter (\v -> levels[v] == level) (iota n), level + 1)
  in i64.sum levels
