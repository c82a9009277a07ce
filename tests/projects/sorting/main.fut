import "lib/example.org/sorts/sort"

module floats = merge_sort f64
module shorts = radix_sort i16
module scores = merge_sort (lexicographic (descending i32) u8)
module ranked = ranking merge_sort (descending f32)

-- ==
-- entry: merge
-- input { [2.5, -1.0, 9.0, 0.0, 2.5] } output { [-1.0, 0.0, 2.5, 2.5, 9.0] }
-- input { empty([0]f64) } output { empty([0]f64) }
entry merge (xs: []f64) = floats.sort xs

-- ==
-- entry: radix
-- input { [300i16, -2i16, 7i16, -32768i16, 0i16] } output { [-32768i16, -2i16, 0i16, 7i16, 300i16] }
entry radix (xs: []i16) = shorts.sort xs

-- ==
-- entry: league
-- input { [3, 9, 3, 5] [2u8, 7u8, 1u8, 4u8] } output { [9, 5, 3, 3] [7u8, 4u8, 1u8, 2u8] }
entry league [n] (points: [n]i32) (teams: [n]u8) = zip points teams |> scores.sort |> unzip

-- ==
-- entry: ranks
-- input { [0.5f32, 4f32, 0.5f32, 2f32] } output { [2i64, 0i64, 3i64, 1i64] }
entry ranks = ranked.ranks
