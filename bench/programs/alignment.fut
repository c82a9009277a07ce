-- The edit distance of two strings of n letters. Tests updates in place, one at a time.

import "common"

entry main (n: i64) : i32 =
  let text seed = opaque (tabulate n (\i -> u8.i64 (below seed 4 i)))
  let (a, b) = (text 1, text 2)
  let final =
    loop row = tabulate (n + 1) i32.i64 for i < n do
      let corner = row[0]
      let (row, _) =
        loop (row, corner) = (row with [0] = i32.i64 i + 1, corner) for j < n do
          let above = row[j + 1]
          let best = i32.min (corner + i32.bool (a[i] != b[j])) (1 + i32.min above row[j])
          in (row with [j + 1] = best, above)
      in row
  in final[n]
