-- Exclusive scans, and maps whose results have uneven lengths.

-- ==
-- entry: exclusive
-- input { [4, 5, 6] } output { [0, 4, 9] }
-- input { empty([0]i32) } output { empty([0]i32) }
entry exclusive (xs: []i32) = exscan (+) 0 xs

-- ==
-- entry: joined
-- input { [2i64, 0i64, 1i64] }
-- output { [2i64, 0i64, 1i64] [true, false, true] [0i64, 2i64, 2i64] [0i64, 1i64, 0i64] }
entry joined (ns: []i64) = flatmap' iota ns

-- ==
-- entry: with_others
-- input { [1i64, 2i64] } output { [[1i64, 0i64], [2i64, 0i64], [2i64, 0i64]] [-1i64, -2i64] }
-- input { empty([0]i64) } output { empty([0][2]i64) empty([0]i64) }
entry with_others (ns: []i64) =
  let (_, _, _, rows, others) = flatmap (\n -> (replicate n [n, 0], -n)) ns in (rows, others)
