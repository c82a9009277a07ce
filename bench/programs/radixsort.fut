-- Sorts n 32-bit keys, one bit a pass. Tests `scan` and `scatter`.

import "common"

-- Moves the keys with this bit clear ahead of those with it set, keeping their order.
def split [n] (bit: u32) (keys: [n]u32) : [n]u32 =
  let flags = map (\k -> i64.u32 ((k >> bit) & 1)) keys
  let ones = scan (+) 0 flags
  let zeros = n - last ones
  let places = map3 (\i flag seen -> if flag == 1 then zeros + seen - 1 else i - seen) (iota n) flags ones
  in scatter (replicate n 0) places keys

entry main (n: i64) : u64 =
  let sorted = loop keys = tabulate n (scramble 1) for bit < 32 do split (u32.i32 bit) keys
  in u64.sum (map2 (\i k -> u64.i64 (i + 1) * u64.u32 k) (iota n) sorted)
