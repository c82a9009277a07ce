-- Indexing, slices, ranges and updates.

-- ==
-- entry: slice
-- input { 1i64 3i64 1i64 } output { [11i32, 12i32] }
-- input { 0i64 5i64 3i64 } output { [10i32, 13i32] }
-- input { 3i64 0i64 -2i64 } output { [13i32, 11i32] }
-- input { 5i64 5i64 1i64 } output { empty([0]i32) }
-- input { 3i64 -1i64 -9i64 } output { [13i32] }
-- input { 3i64 -5i64 -9i64 } error: out of bounds
-- input { 2i64 1i64 1i64 } error: index \[2:1:1\] is out of bounds for an array of shape \[4\]
-- input { 0i64 2i64 0i64 } error: out of bounds
-- input { 1i64 5i64 1i64 } error: out of bounds
-- input { 4i64 0i64 -1i64 } error: out of bounds
entry slice (i: i64) (j: i64) (s: i64) = [10, 11, 12, 13][i:j:s]

-- ==
-- entry: stride
-- input { 2i64 } output { [0i64, 2i64, 4i64, 6i64] }
-- input { -3i64 } output { [6i64, 3i64, 0i64] }
entry stride (s: i64) = (iota 7)[::s]

-- ==
-- entry: index
-- input { 1 2 } output { 6i32 [3i32, 6i32] [6i32, 5i32, 4i32] [4i32, 5i32, 6i32] }
-- input { 1 3 } error: index \[1, 3\] is out of bounds for an array of shape \[2\]\[3\]
-- input { -1 0 } error: index \[-1, 0\]
entry index (i: i32) (j: i32) = let m = [[1, 2, 3], [4, 5, 6]] in (m[i, j], m[:, j], m[i, ::-1], (.[i]) m)

-- ==
-- entry: inclusive
-- input { 1 3 8 } output { [1i32, 3i32, 5i32, 7i32] }
-- input { 5 3 0 } output { [5i32, 3i32, 1i32] }
-- input { 0 3 1 } output { [0i32] }
-- input { 1 1 4 } error: the range 1..1...4 is invalid
-- input { 1 2 0 } error: invalid
entry inclusive (a: i32) (b: i32) (c: i32) = a..b...c

-- ==
-- entry: exclusive
-- input { 1i8 1i8 } output { empty([0]i8) empty([0]i8) empty([0]i8) }
-- input { 125i8 127i8 } output { [125i8, 126i8] [127i8, 126i8] [125i8] }
-- input { 2i8 1i8 } error: the range 2..<1 is invalid
entry exclusive (a: i8) (b: i8) = (a..<b, b..>a, a..(a + 2)..<b)

-- ==
-- entry: update
-- input { [[1, 2], [3, 4]] [7, 8] }
-- output { [[7i32, 8i32], [3i32, 4i32]] [[1i32, 7i32], [3i32, 8i32]] [[1i32, 2i32], [0i32, 4i32]] }
entry update [n] (m: [n][n]i32) (v: [n]i32) =
  (copy m with [0] = v, copy m with [:, 1] = v, copy m with [1, 0] = 0)

-- ==
-- entry: through_reversal
-- input { [1, 2, 3] } output { [3, 2, 1] }
entry through_reversal (v: []i32) = copy v with [::-1] = v

-- ==
-- entry: size_is_computed_once
-- input { [2i64, 5i64] } output { empty([0][2]i64) [7i64, 5i64] }
entry size_is_computed_once (a: *[]i64) =
  let b = iota a[0]
  let a[0] = 7
  in (map (\_ -> b) (iota 0), a)
