-- Sum types, patterns and equality.

type shape [n] = #point | #circle f32 | #polygon ([n]i32) bool

def pick (k: i32) : shape [2] = match k case 0 -> #point case 1 -> #circle 2 case _ -> #polygon [k, 1] (k > 2)

-- ==
-- entry: in_arrays
-- input { [0, 1, 2, 3] } output { [0i32, 2i32, -1i32, 4i32] }
entry in_arrays (ks: []i32) =
  let weight (s: shape [2]) =
    match s
    case #point -> 0
    case #circle r -> i32.f32 r
    case #polygon sides true -> i32.sum sides
    case #polygon _ false -> -1
  in map weight (opaque (map pick ks))

-- ==
-- entry: equal
-- input { 2 2 } output { true false true }
-- input { 2 3 } output { false true false }
-- input { 0 1 } output { false true false }
entry equal (a: i32) (b: i32) = (pick a == pick b, (a, [b]) != (b, [a]), [{x = a}] == [{x = b}])

-- ==
-- entry: first_case_wins
-- input { true -1 } output { 1i32 }
-- input { true 4 } output { 3i32 }
-- input { false -1 } output { 2i32 }
entry first_case_wins (b: bool) (x: i32) =
  match (b, x)
  case (true, -1) -> 1
  case (_, -1) -> 2
  case (true, _) -> 3
  case _ -> 4

-- ==
-- entry: sized_payload
-- input { 3i64 } output { [0i64, 1i64, 2i64, -1i64] }
-- input { 0i64 } output { [9i64] }
entry sized_payload (n: i64) =
  let found = if n > 0 then #some (iota n) else #none : #some ([n]i64) | #none
  in match found case #some xs -> sized (n + 1) (xs ++ [-1]) case #none -> replicate (n + 1) 9

-- ==
-- entry: units
-- input { 3i64 } output { 3i64 }
entry units (n: i64) = length (filter (== ()) (opaque (replicate n ())))
