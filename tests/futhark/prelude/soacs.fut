-- Each name of /prelude/soacs, but for those in segments.fut.

-- ==
-- entry: maps
-- input { [1, 2] [10, 20] }
-- output { [2i32, 3i32] [2i32, 4i32] [-9i32, -18i32] [9i32, 38i32] [19i32, 58i32] [109i32, 438i32]
--          }
entry maps [n] (a: [n]i32) (b: [n]i32) =
  ( map (+ 1) a
  , map1 (2 *) a
  , map2 (-) a b
  , map3 (\x y z -> x * y - z) a b a
  , map4 (\x y z w -> x * y - z + w) a b a b
  , map5 (\x y z w v -> x * y - z + w * v) a b a b b
  )

-- ==
-- entry: totals
-- input { [4, 5, 6] } output { 15i32 120i32 [4i32, 9i32, 15i32] false true }
-- input { empty([0]i32) } output { 0i32 1i32 empty([0]i32) true false }
entry totals (xs: []i32) = (reduce (+) 0 xs, reduce_comm (*) 1 xs, scan (+) 0 xs, all (> 4) xs, any (> 4) xs)

-- ==
-- entry: in_order
-- input { [0, 3, 0, 5, 0] } output { 5i32 [0i32, 3i32, 3i32, 5i32, 5i32] }
entry in_order (xs: []i32) =
  let latest a b = if b == 0 then a else b in (reduce latest 0 xs, scan latest 0 xs)

-- ==
-- entry: of_rows
-- input { [[1, 2], [3, 4], [5, 6]] }
-- output { [9i32, 12i32] [[1i32, 2i32], [3i32, 8i32], [15i32, 48i32]] }
entry of_rows [n] [m] (rows: [n][m]i32) = (reduce (map2 (+)) (replicate m 0) rows, scan (map2 (*)) (replicate m 1) rows)

-- ==
-- entry: bins
-- input { [2i64, -1i64, 0i64, 2i64, 3i64] [1, 2, 3, 4, 5] }
-- output { [3i32, 0i32, 5i32] [3i32, 9i32, 1i32] }
entry bins [n] (is: [n]i64) (vs: [n]i32) = (hist (+) 0 3 is vs, reduce_by_index [9, 9, 9] i32.min i32.highest is vs)

-- ==
-- entry: writes
-- input { [1i64, 5i64, -1i64, 0i64] [1, 2, 3, 4] } output { [4i32, 1i32, 7i32] [4i32, 1i32] }
entry writes [n] (is: [n]i64) (vs: [n]i32) = (scatter [7, 7, 7] is vs, spread 2 0 is vs)

-- ==
-- entry: grids
-- input { [0i64, 1i64, 2i64] [1i64, 0i64, 0i64] }
-- output { [[0i64, 10i64], [11i64, 2i64]] [[[0i64, 10i64], [11i64, 2i64]]] [[0i64, 11i64], [12i64,
--          2i64]] [[[0i64, 11i64], [12i64, 2i64]]] }
entry grids [n] (is: [n]i64) (js: [n]i64) =
  let (plane, space) = (\() -> tabulate_2d 2 2 (+), \() -> tabulate_3d 1 2 2 (\_ j k -> j + k))
  let (pairs, triples, values) = (zip is js, zip3 (replicate n 0) is js, map (+ 10) is)
  in ( scatter_2d (copy (plane ())) pairs values
     , scatter_3d (copy (space ())) triples values
     , reduce_by_index_2d (copy (plane ())) (+) 0 pairs values
     , reduce_by_index_3d (copy (space ())) (+) 0 triples values
     )

-- ==
-- entry: sieves
-- input { [5, 2, 9, 4, 3, 6] }
-- output { [5i32, 9i32, 6i32] [2i32, 4i32, 6i32] [5i32, 9i32, 3i32] [2i32, 3i32] [5i32, 4i32]
--          [9i32, 6i32] }
-- input { empty([0]i32) }
-- output { empty([0]i32) empty([0]i32) empty([0]i32) empty([0]i32) empty([0]i32) empty([0]i32) }
entry sieves (xs: []i32) =
  let (even, odd) = partition (\x -> x % 2 == 0) xs
  let (small, middling, large) = partition2 (< 4) (< 6) xs
  in (filter (> 4) xs, even, odd, small, middling, large)

-- ==
-- entry: sieve_rows
-- input { [[1, 2], [3, 4]] } output { [[3i32, 4i32]] }
-- input { [[1, 2]] } output { empty([0][2]i32) }
entry sieve_rows (rows: [][]i32) = filter (\row -> row[0] > 1) rows
