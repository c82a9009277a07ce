-- | Stable parallel sorts behind one module type.

open import "order"

module type sorter = {
  type key
  val by_key [n] 'a : (a -> key) -> [n]a -> *[n]a
  val sort [n] : [n]key -> *[n]key
}

-- | The first index from `low` to `high` at which `stays` fails.
local def search (stays: i64 -> bool) (low: i64) (high: i64) : i64 =
  (loop (low, high) while low < high do
     let middle = (low + high) / 2
     in if stays middle then (middle + 1, high) else (low, middle)).0

module merge_sort (O: order) : sorter with key = O.t = {
  type key = O.t

  local def pass [n] 'a (key: a -> key) (width: i64) (xs: [n]a) : *[n]a =
    let place i =
      let start = i / (2 * width) * (2 * width)
      let middle = i64.min n (start + width)
      let end = i64.min n (middle + width)
      let mine = key xs[i]
      in if i < middle
         then i + search (\j -> !(mine O.<= key xs[j])) middle end - middle
         else i - middle + search (\j -> key xs[j] O.<= mine) start middle
    in scatter (copy xs) (tabulate n place) xs

  def by_key [n] 'a (key: a -> key) (xs: [n]a) : *[n]a =
    (loop (ys, width) = (copy xs, 1) while width < n do (pass key width ys, 2 * width)).0

  def sort xs = by_key id xs
}

module radix_sort (I: integral) : sorter with key = I.t = {
  type key = I.t

  local def is_signed = I.(lowest < i32 0)

  local def step [n] 'a (key: a -> key) (bit: i32) (xs: [n]a) : *[n]a =
    let flip = i32.bool (is_signed && bit == I.num_bits - 1)
    let ones = map (key >-> I.get_bit bit >-> (^ flip) >-> i64.i32) xs
    let before = scan (+) 0 ones
    let zeros = n - i64.sum ones
    let place one count i = if one == 1 then zeros + count - 1 else i - count
    in scatter (copy xs) (map3 place ones before (indices xs)) xs

  def by_key [n] 'a (key: a -> key) (xs: [n]a) : *[n]a =
    loop ys = copy xs for bit < I.num_bits do step key bit ys

  def sort xs = by_key id xs
}

-- | Ranks by any parametric sort.
module ranking (make: (O: order) -> sorter with key = O.t) (O: order) = {
  local module S = make O

  def ranks [n] (xs: [n]O.t) : [n]i64 =
    scatter (replicate n 0) (S.by_key (\i -> xs[i]) (iota n)) (iota n)
}
