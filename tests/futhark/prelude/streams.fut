-- Each name of /prelude/streams.

type~ sink [k] 't = intrinsics.acc ([k]t)

def twice [k] (to: *sink [k] i32) (i: i64) : sink [k] i32 =
  intrinsics.acc_write (intrinsics.acc_write to i 1) (i + 1) 10

-- A write out of range is skipped.
-- ==
-- entry: streams
-- input { [5, 5, 5] [-1i64, 1, 2] } output { [10, 1, 1] [15, 6, 16] [50, 5, 50] }
entry streams [k] (bins: [k]i32) (places: []i64) =
  ( intrinsics.scatter_stream (copy bins) twice places
  , intrinsics.hist_stream (copy bins) (+) 0 twice places
  , intrinsics.hist_stream (copy bins) (*) 1 twice places
  )

-- A stream inside another has its own operator.
-- ==
-- entry: nested
-- input { [0i64, 0] } output { [[4, 40]] }
entry nested (places: []i64) =
  let row (i: i64) = intrinsics.hist_stream (replicate 2 0) (+) 0 twice [i, i]
  let write (to: *sink [1] ([2]i32)) i = intrinsics.acc_write to i (row i)
  in intrinsics.hist_stream [[1, 0]] (map2 (\a b -> i32.max a (2 * b))) [0, 0] write places

-- ==
-- entry: flat_reads
-- input { 1i64 }
-- output { [[1i64, 0], [5i64, 4]] [[[1i64, 2]], [[7i64, 8]]] [[[[1i64]], [[4i64]]]] }
-- input { 0i64 } error: out of bounds
entry flat_reads (offset: i64) =
  ( intrinsics.flat_index_2d (iota 9) offset 2 4 2 (-1)
  , intrinsics.flat_index_3d (iota 9) offset 2 6 1 0 2 1
  , intrinsics.flat_index_4d (iota 9) offset 1 0 2 3 1 0 1 0
  )

-- ==
-- entry: flat_writes
-- input { 0i64 } output { [1, 3, 2, 4] [1, 0, 0, 2] [1, 0, 2, 0] }
-- input { 1i64 } error: out of bounds
entry flat_writes (offset: i64) =
  ( intrinsics.flat_update_2d (replicate 4 0i32) offset 1 2 [[1, 2], [3, 4]]
  , intrinsics.flat_update_3d (replicate 4 0i32) offset 0 3 0 [[[1], [2]]]
  , intrinsics.flat_update_4d (replicate 4 0i32) offset 0 0 0 2 [[[[1, 2]]]]
  )
