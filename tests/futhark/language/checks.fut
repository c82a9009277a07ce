-- What fails at run time, and what the message says.

-- ==
-- entry: divide
-- input { -7 2 } output { [-4i32, 1i32, -3i32, -1i32] }
-- input { 7 0 } error: division by zero in 7 / 0
entry divide (a: i32) (b: i32) = [a / b, a % b, a // b, a %% b]

-- ==
-- entry: power
-- input { 2 31 } output { -2147483648i32 }
-- input { 2 -1 } error: negative exponent in 2 \*\* -1
entry power (a: i32) (b: i32) = a ** b

-- ==
-- entry: asserted
-- input { 6 3 } output { 3 }
-- input { 6 2 } error: the assertion `d > 2` is false, with d = 2
entry asserted (n: i32) (d: i32) = assert (d > 2) n / d + 1

-- ==
-- entry: asserted_function
-- input { 1 } output { 2 }
-- input { 0 } error: assertion
entry asserted_function (n: i32) = (assert (n > 0) (+ 1)) n

-- ==
-- entry: unchecked
-- input { 0 } output { 0 }
entry unchecked (n: i32) = #[unsafe] assert (n > 0) n

-- ==
-- entry: short_circuit
-- input { [1] } output { false true }
entry short_circuit (xs: []i32) = (length xs > 1 && xs[1] == 0, length xs < 2 || xs[1] == 0)

-- ==
-- entry: hole
-- input { true } output { [1] }
-- input { false } error: reached a hole
entry hole (b: bool) : [1]i32 = if b then [1] else ???

-- ==
-- entry: only_the_length
-- input { 3i64 } error: out of bounds
entry only_the_length (k: i64) = length [1, 2][k:]
