import "lib/example.org/random/engine"
import "lib/example.org/random/distribution"

module sparing = skipping {def period = 3i32} lehmer
module unit = uniform f64 sparing
open sampling unit

-- The ten thousandth number that the C++ standard requires of `minstd_rand`.
-- ==
-- entry: nth
-- input { 10000 } output { 399268537u64 }
entry nth (n: i32) = (iterate n ((.0) >-> lehmer.next) (lehmer.seed 1, 0)).1

-- ==
-- entry: skips
-- input { 5 } output { true }
entry skips (seed: i32) =
  let third = iterate 3 ((.0) >-> lehmer.next) (lehmer.seed seed, 0)
  in (sparing.next (sparing.seed seed)).1 == third.1

-- ==
-- entry: mean
-- input { 100000i64 } output { 3.0 }
entry mean (n: i64) =
  f64.sum (sample n (2, 4) (unit.engine.split 1 (sparing.seed 42))[0]) / f64.i64 n
