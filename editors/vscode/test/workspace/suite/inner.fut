-- ==
-- input @ ../numbers.in output { 3 }
entry main (xs: []i32) = xs[2]
