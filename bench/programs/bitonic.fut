-- A bitonic sort of 2^n keys. Tests integer gathers and selects.

import "common"

def exchange [m] (block: i64) (gap: i64) (keys: [m]u32) : [m]u32 =
  tabulate m (\i ->
    let (own, other) = (keys[i], keys[i ^ gap])
    in if ((i & block) == 0) == ((i & gap) == 0) then u32.min own other else u32.max own other)

entry main (n: i64) : u64 =
  let m = 1 << n
  let sorted =
    loop keys = tabulate m (scramble 1) for i < n do
      loop keys for j < i + 1 do exchange (2 << i) (1 << (i - j)) keys
  in u64.sum (map2 (\i k -> u64.i64 (i + 1) * u64.u32 k) (iota m) sorted)
