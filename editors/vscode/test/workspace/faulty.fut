def third (xs: []i32) = xs[2]
