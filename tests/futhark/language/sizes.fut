-- Sizes are values, even where no array shows them.

def zeros [n] : [n]i32 = replicate n 0
def factors [n] [m] 't (_: [n * m]t) = (n, m)
def evens = filter (\x -> x % 2 == 0) (iota 5)

-- ==
-- entry: empty_map
-- input { empty([0]i64) 3i64 } output { empty([0][4]i64) empty([0][3]i64) }
entry empty_map (xs: []i64) (k: i64) = (map (\x -> replicate (k + 1) x) xs, map (\_ -> copy evens) xs)

-- ==
-- entry: empty_map_of_unknown_size
-- input { empty([0]i64) [1, -2, 3] } output { empty([0][2]i32) }
entry empty_map_of_unknown_size (xs: []i64) (ys: []i32) =
  filter (> 0) ys |> \kept -> map (\_ -> map (+ 1) kept) xs

-- ==
-- entry: from_context
-- input { [1, 2, 3] } output { [1i32, 2i32, 3i32] }
entry from_context (xs: []i32) = map2 (+) xs zeros

-- ==
-- entry: from_product
-- input { 2i64 3i64 } output { 2i64 3i64 }
entry from_product (a: i64) (b: i64) = factors (iota (a * b))

-- ==
-- entry: named
-- input { [3, -1, 4] } output { 2i64 [3i32, 4i32] }
entry named (xs: []i32) = let [k] (kept: [k]i32) = filter (> 0) xs in (k, kept)

-- ==
-- entry: growing
-- input { 3 } output { [0i32, 0i32, 1i32, 2i32] [2i32, 1i32] }
-- input { 0 } output { [0i32] [1i32, 2i32] }
entry growing (n: i32) = loop (xs, fixed) = ([0], [1, 2]) for i < n do (xs ++ [i], reverse fixed)

-- ==
-- entry: by_branch
-- input { true } output { 2i64 [1i32, 2i32] }
-- input { false } output { 1i64 [3i32] }
entry by_branch (b: bool) = let xs = if b then [1, 2] else [3] in (length xs, xs)

-- ==
-- entry: uneven
-- input { [3i64, 0i64, 4i64] } output { [2i64, 0i64, 5i64] }
entry uneven (ns: []i64) = map (\n -> i64.sum (filter (> 1) (iota n))) ns

-- ==
-- entry: same_length
-- input { [1, 2] [3, 4] } output { [1i32, 2i32] }
-- input { [1, 2] [3] } error: .*
entry same_length [n] (xs: [n]i32) (_: [n]i32) = xs

-- ==
-- entry: sized_by_range
-- input { 5 [7] } output { [[7i32, 7i32, 7i32]] }
-- input { 5 empty([0]i32) } output { empty([0][3]i32) }
entry sized_by_range (a: i32) (xs: []i32) = map (\x -> replicate (length (0..2..<a)) x) xs

def width (shape: #dot | #line i64) = match shape case #dot -> 1 case #line n -> n

-- ==
-- entry: sized_by_constructor
-- input { 2i64 [7] } output { [[7i32, 7i32, 7i32]] }
-- input { 2i64 empty([0]i32) } output { empty([0][3]i32) }
entry sized_by_constructor (n: i64) (xs: []i32) =
  map (\x -> replicate (width #dot + width (#line n)) x) xs

def cells (grid: {side: i64, sides: [2]i64}) = grid.side + (.sides[1]) grid

-- ==
-- entry: sized_by_paths
-- input { 2i64 empty([0]i32) } output { empty([0][7]i32) }
entry sized_by_paths (n: i64) (xs: []i32) =
  let grid = {side = 0, sides = [4, 5]}
  in map (\x -> replicate (cells (grid with side = n) + (.[0]) [length ""]) x) xs

-- ==
-- entry: sized_lazily
-- input { 0i64 empty([0]i32) } output { empty([0][2]i32) }
entry sized_lazily (d: i64) (xs: []i32) =
  map (\x -> replicate (if d != 0 && 4 / d > 1 || !(d == 0 || 4 % d == 0) then 1 else 2) x) xs
