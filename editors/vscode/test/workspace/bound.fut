def total (samples: []i32) =
  let doubled = map (* 2) samples
  in i32.sum doubled
