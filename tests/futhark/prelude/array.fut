-- Each name of /prelude/array and /prelude/zip.

-- ==
-- entry: ends
-- input { [4, 5, 6] }
-- output { 3i64 false 4i32 6i32 [5i32, 6i32] [4i32, 5i32] [6i32, 5i32, 4i32] [0i64, 1i64, 2i64] }
-- input { empty([0]i32) } error: index \[0\] is out of bounds
entry ends (xs: []i32) = (length xs, null xs, head xs, last xs, tail xs, init xs, reverse xs, indices xs)

-- ==
-- entry: cut
-- input { 1i64 [4, 5, 6] } output { [4i32] [5i32, 6i32] }
-- input { 3i64 [4, 5, 6] } output { [4i32, 5i32, 6i32] empty([0]i32) }
-- input { 4i64 [4, 5, 6] } error: out of bounds for an array of shape \[3\]
entry cut (k: i64) (xs: []i32) = (take k xs, drop k xs)

-- ==
-- entry: resize
-- input { 2i64 [4, 5] } output { [4i32, 5i32] }
-- input { 3i64 [4, 5] } error: shape \[2\] can't be coerced to \[3\]
entry resize (n: i64) (xs: []i32) = sized n xs

-- ==
-- entry: join
-- input { [1] [2, 3] } output { [2i32, 3i32, 1i32] [1i32] [2i32, 3i32] }
entry join (xs: []i32) (ys: []i32) =
  let (front, back) = split (xs ++ ys) in (concat ys xs, front, back)

-- ==
-- entry: make
-- input { 3i64 }
-- output { [0i64, 1i64, 2i64] [[true], [true], [true]] [7i64, 8i64, 9i64] [0i64, 2i64, 4i64] }
-- input { 0i64 } output { empty([0]i64) empty([0][1]bool) empty([0]i64) empty([0]i64) }
-- input { -1i64 } error: can't have -1 elements
entry make (n: i64) = (iota n, replicate n [true], map2 (+) (iota n) (rep 7), tabulate n (* 2))

-- ==
-- entry: tables
-- input { 1i64 2i64 } output { [[0i64, -1i64]] [[[0i64, 1i64]], [[4i64, 5i64]]] }
-- input { 0i64 2i64 } output { empty([0][2]i64) empty([2][0][2]i64) }
entry tables (n: i64) (m: i64) = (tabulate_2d n m (-), tabulate_3d m n m (\i j k -> 4 * i + j + k))

-- ==
-- entry: turn
-- input { 1i64 [1, 2, 3] } output { [2i32, 3i32, 1i32] }
-- input { -4i64 [1, 2, 3] } output { [3i32, 1i32, 2i32] }
-- input { 5i64 empty([0]i32) } output { empty([0]i32) }
entry turn (r: i64) (xs: []i32) = rotate r xs

-- ==
-- entry: copies
-- input { [1, 2] } output { [8i32, 2i32] [1i32, 9i32] [1i32, 2i32] }
entry copies (xs: []i32) = (copy xs with [0] = 8, manifest xs with [1] = 9, xs)

-- ==
-- entry: matrix
-- input { [[1, 2, 3], [4, 5, 6]] }
-- output { [[1i32, 4i32], [2i32, 5i32], [3i32, 6i32]] [1i32, 4i32, 2i32, 5i32, 3i32, 6i32] [[6i32,
--          5i32, 4i32], [3i32, 2i32, 1i32]] }
-- input { empty([0][2]i32) } output { empty([2][0]i32) empty([0]i32) empty([0][2]i32) }
entry matrix (m: [][]i32) = (transpose m, flatten (transpose m), unflatten (reverse (flatten m)))

-- ==
-- entry: deep
-- input { 2i64 }
-- output { [[[0i64, 1i64]], [[2i64, 3i64]]] [0i64, 1i64, 2i64, 3i64] [0i64, 2i64, 1i64, 3i64] }
entry deep (n: i64) =
  let (cube, hypercube) = (unflatten_3d (iota (n * 1 * 2)), unflatten_4d (iota (1 * n * 2 * 1)))
  in (cube, flatten_3d (transpose cube), flatten_4d (map transpose hypercube))

-- ==
-- entry: logic
-- input { [true, false] } output { false true }
-- input { empty([0]bool) } output { true false }
entry logic (bs: []bool) = (and bs, or bs)

-- ==
-- entry: folds
-- input { [1, 2, 3] } output { 123i32 321i32 }
entry folds (xs: []i32) = (foldl (\acc x -> 10 * acc + x) 0 xs, foldr (\x acc -> 10 * acc + x) 0 xs)

-- ==
-- entry: zips
-- input { [1, 2] [3, 4] }
-- output { [4i32, 3i32] [1i32, 2i32] [4i32, 3i32] [2i32, 1i32] [3i32, 4i32] }
entry zips [n] (a: [n]i32) (b: [n]i32) =
  ( (unzip (reverse (zip a b))).1
  , (unzip2 (zip2 a b)).0
  , (unzip3 (reverse (zip3 a a b))).2
  , (unzip4 (reverse (zip4 b b b a))).3
  , (unzip5 (zip5 a a a a b)).4
  )
