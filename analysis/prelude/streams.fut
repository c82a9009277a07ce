-- | The part of the reference compiler's `intrinsics` that published programs use.

local module private = import "intrinsics"

local module accumulators : {
  -- | An array that can only be written to.
  type~ acc 't

  -- | Calls `f` on each element of `xs`. Each of its writes replaces an element of `dest`.
  val scatter_stream 't 'x [k] [n] : (dest: *[k]t) -> (f: *acc ([k]t) -> x -> acc ([k]t)) -> (xs: [n]x) -> *[k]t

  -- | Likewise, but `op` combines each write with the element that is there.
  val hist_stream 't 'x [k] [n] : (dest: *[k]t) -> (op: t -> t -> t) -> (ne: t) -> (f: *acc ([k]t) -> x -> acc ([k]t)) -> (xs: [n]x) -> *[k]t

  -- | Writes a value at an index. One that is out of range is skipped, as in `scatter`.
  val acc_write [k] 't : (sink: *acc ([k]t)) -> (i: i64) -> (value: t) -> *acc ([k]t)
} = {
  type acc 't = t

  local def stream 't 'x [k] (dest: *[k]t) (op: t -> t -> t) (f: *[k]t -> x -> [k]t) (xs: []x) : *[k]t =
    private.merging (\old new -> op old new) (\(dest: *[k]t) -> loop dest for x in xs do private.copy (f dest x)) dest

  def scatter_stream 't 'x [k] (dest: *[k]t) (f: *[k]t -> x -> [k]t) (xs: []x) : *[k]t =
    stream dest (\_ new -> new) f xs

  def hist_stream 't 'x [k] (dest: *[k]t) (op: t -> t -> t) (_: t) (f: *[k]t -> x -> [k]t) (xs: []x) : *[k]t =
    stream dest op f xs

  def acc_write [k] 't (sink: *[k]t) (i: i64) (value: t) : *[k]t =
    if 0 <= i && i < k then sink with [i] = private.merge sink[i] value else sink
}

-- | Accumulators, and reads and writes of a vector by an offset and strides.
module intrinsics = {
  open accumulators

  -- | The elements at `offset + i1 * s1 + i2 * s2`, each of which must be in bounds.
  def flat_index_2d [n] 't (xs: [n]t) (offset: i64) (n1: i64) (s1: i64) (n2: i64) (s2: i64) : [n1][n2]t =
    private.tabulate n1 (\i1 -> private.tabulate n2 (\i2 -> xs[offset + i1 * s1 + i2 * s2]))

  -- | Writes `values` where `flat_index_2d` would read them.
  def flat_update_2d [n] [n1] [n2] 't (xs: *[n]t) (offset: i64) (s1: i64) (s2: i64) (values: [n1][n2]t) : *[n]t =
    loop xs for i1 < n1 do loop xs for i2 < n2 do
      xs with [offset + i1 * s1 + i2 * s2] = values[i1, i2]

  -- | The elements at `offset + i1 * s1 + i2 * s2 + i3 * s3`, each of which must be in bounds.
  def flat_index_3d [n] 't (xs: [n]t) (offset: i64) (n1: i64) (s1: i64) (n2: i64) (s2: i64) (n3: i64) (s3: i64) : [n1][n2][n3]t =
    private.tabulate n1 (\i1 -> private.tabulate n2 (\i2 -> private.tabulate n3 (\i3 -> xs[offset + i1 * s1 + i2 * s2 + i3 * s3])))

  -- | Writes `values` where `flat_index_3d` would read them.
  def flat_update_3d [n] [n1] [n2] [n3] 't (xs: *[n]t) (offset: i64) (s1: i64) (s2: i64) (s3: i64) (values: [n1][n2][n3]t) : *[n]t =
    loop xs for i1 < n1 do loop xs for i2 < n2 do loop xs for i3 < n3 do
      xs with [offset + i1 * s1 + i2 * s2 + i3 * s3] = values[i1, i2, i3]

  -- | The elements at `offset + i1 * s1 + i2 * s2 + i3 * s3 + i4 * s4`, each of which must be in bounds.
  def flat_index_4d [n] 't (xs: [n]t) (offset: i64) (n1: i64) (s1: i64) (n2: i64) (s2: i64) (n3: i64) (s3: i64) (n4: i64) (s4: i64) : [n1][n2][n3][n4]t =
    private.tabulate n1 (\i1 -> private.tabulate n2 (\i2 -> private.tabulate n3 (\i3 -> private.tabulate n4 (\i4 -> xs[offset + i1 * s1 + i2 * s2 + i3 * s3 + i4 * s4]))))

  -- | Writes `values` where `flat_index_4d` would read them.
  def flat_update_4d [n] [n1] [n2] [n3] [n4] 't (xs: *[n]t) (offset: i64) (s1: i64) (s2: i64) (s3: i64) (s4: i64) (values: [n1][n2][n3][n4]t) : *[n]t =
    loop xs for i1 < n1 do loop xs for i2 < n2 do loop xs for i3 < n3 do loop xs for i4 < n4 do
      xs with [offset + i1 * s1 + i2 * s2 + i3 * s3 + i4 * s4] = values[i1, i2, i3, i4]
}
