-- Recursive definitions.

def weights = [1i32, 10]

def triangle (n: i64) : i64 = if n == 0 then 0 else n + triangle (n - 1)
def total [n] (v: [n]i32) : i32 = if n == 0 then 0 else v[0] * weights[n % 2] + total v[1:]
def repeat 'a (f: a -> a) (n: i32) (x: a) : a = if n == 0 then x else repeat f (n - 1) (f x)
def leaves (depth: i64) : i64 = if depth == 0 then 1 else i64.sum (map leaves (replicate 2 (depth - 1)))

def sort [n] (xs: [n]i32) : [n]i32 =
  if n <= 1
  then xs
  else let (low, high) = partition (< xs[0]) xs[1:]
       in sized n (sort low ++ [xs[0]] ++ sort high)

-- ==
-- entry: numbers
-- input { 100i64 } output { 5050i64 8i64 }
entry numbers (n: i64) = (triangle n, leaves 3)

-- ==
-- entry: arrays
-- input { [3, 1, 2] } output { 51 [1, 2, 3] }
entry arrays (xs: []i32) = (total xs, sort xs)

-- ==
-- entry: captured
-- input { 3 } output { 28 [4, 3] }
entry captured (k: i32) = (repeat (\x -> x + k * k) k 1, repeat reverse k [k, 4])
