-- ==
-- "right" input { [1, 2] } output { [2, 4] }
-- "wrong" input { [1, 2, 3] } output { [2, 5, 6] }
entry main (xs: []i32) = map (* 2) xs
