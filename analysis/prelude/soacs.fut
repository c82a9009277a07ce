-- | The parallel operations on arrays that take a function or a list of places.

local module intrinsics = import "intrinsics"
local open import "array"

local def at [n] 't (xs: [n]t) (i: i64) : t = intrinsics.at xs i

-- | Applies `f` to every element.
def map 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x =
  intrinsics.build n (\i -> f (intrinsics.at as i))

-- | Another name for `map`.
def map1 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = map f as

-- | Applies `f` to the elements at each index of two equally long arrays.
def map2 'a 'b [n] 'x (f: a -> b -> x) (as: [n]a) (bs: [n]b) : *[n]x =
  intrinsics.build n (\i -> f (at as i) (at bs i))

-- | Applies `f` to the elements at each index of three equally long arrays.
def map3 'a 'b 'c [n] 'x (f: a -> b -> c -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n]x =
  intrinsics.build n (\i -> f (at as i) (at bs i) (at cs i))

-- | Applies `f` to the elements at each index of four equally long arrays.
def map4 'a 'b 'c 'd [n] 'x (f: a -> b -> c -> d -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n]x =
  intrinsics.build n (\i -> f (at as i) (at bs i) (at cs i) (at ds i))

-- | Applies `f` to the elements at each index of five equally long arrays.
def map5 'a 'b 'c 'd 'e [n] 'x (f: a -> b -> c -> d -> e -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n]x =
  intrinsics.build n (\i -> f (at as i) (at bs i) (at cs i) (at ds i) (at es i))

-- | Combines all elements with `op`, giving `ne` if there are none. The work is
-- split into parts, so `op` must be associative and `ne` its neutral element.
def reduce [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce op ne as

-- | `reduce` for an `op` that is commutative too, which lets it use SIMD lanes.
-- Sums, products, minima and maxima are recognised without this.
def reduce_comm [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce_comm op ne as

-- | Running totals: element `i` is the `reduce` of `as[0:i + 1]`.
-- `scan (+) 0 [4, 5, 6]` is `[4, 9, 15]`.
def scan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a = intrinsics.scan op ne as

-- | Running totals that stop short: element `i` is the `reduce` of `as[0:i]`.
-- `exscan (+) 0 [4, 5, 6]` is `[0, 4, 9]`.
def exscan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a =
  let totals = scan op ne as
  in intrinsics.build n (\i -> if i == 0 then ne else at totals (i - 1))

-- | Combines each `as[j]` into `dest[is[j]]`, in place, skipping indexes out of
-- range. `f` must be associative and commutative, with `ne` as its neutral element.
def reduce_by_index 'a [k] [n] (dest: *[k]a) (f: a -> a -> a) (ne: a) (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.histogram dest f ne is as

-- | `reduce_by_index` into a matrix, with a row and a column for each value.
def reduce_by_index_2d 'a [k] [n] [m] (dest: *[k][m]a) (f: a -> a -> a) (ne: a) (is: [n](i64, i64)) (as: [n]a) : *[k][m]a =
  intrinsics.histogram dest f ne is as

-- | `reduce_by_index` into three dimensions, with three indexes for each value.
def reduce_by_index_3d 'a [k] [n] [m] [l] (dest: *[k][m][l]a) (f: a -> a -> a) (ne: a) (is: [n](i64, i64, i64)) (as: [n]a) : *[k][m][l]a =
  intrinsics.histogram dest f ne is as

-- | `k` bins, where bin `b` combines every `as[j]` with `is[j] == b`. Indexes
-- out of range are skipped. `op` must be associative and commutative.
def hist 'a [n] (op: a -> a -> a) (ne: a) (k: i64) (is: [n]i64) (as: [n]a) : *[k]a =
  reduce_by_index (replicate k ne) op ne is as

-- | Writes each `vs[j]` to `dest[is[j]]`, in place, skipping indexes out of
-- range. If two values go to one place, either may win.
def scatter 't [k] [n] (dest: *[k]t) (is: [n]i64) (vs: [n]t) : *[k]t =
  intrinsics.scatter dest is vs

-- | `scatter` into a matrix, with a row and a column for each value.
def scatter_2d 't [k] [n] [l] (dest: *[k][n]t) (is: [l](i64, i64)) (vs: [l]t) : *[k][n]t =
  intrinsics.scatter dest is vs

-- | `scatter` into three dimensions, with three indexes for each value.
def scatter_3d 't [k] [n] [o] [l] (dest: *[k][n][o]t) (is: [l](i64, i64, i64)) (vs: [l]t) : *[k][n][o]t =
  intrinsics.scatter dest is vs

-- | `scatter` into a new array of `k` copies of `x`.
def spread 't [n] (k: i64) (x: t) (is: [n]i64) (vs: [n]t) : *[k]t =
  scatter (replicate k x) is vs

-- | Whether `f` holds for every element. True of an empty array.
def all [n] 'a (f: a -> bool) (as: [n]a) : bool = and (map f as)

-- | Whether `f` holds for some element. False of an empty array.
def any [n] 'a (f: a -> bool) (as: [n]a) : bool = or (map f as)

-- For each flag, how many are set up to and including it.
local def counts [n] (flags: [n]bool) : [n]i64 = scan (+) 0 (map intrinsics.convert flags)

local def total [n] (running: [n]i64) : i64 = if n == 0 then 0 else at running (n - 1)

local def place [n] 'a (k: i64) (is: [n]i64) (as: [n]a) : *[k]a = spread k (intrinsics.blank ()) is as

local def cut [n] 'a (k: i64) (as: [n]a) : ([k]a, [n - k]a) = (take k as, drop k as)

local def cut2 [n] 'a (k: i64) (l: i64) (as: [n]a) : ([k]a, [l]a, [n - k - l]a) =
  (take k as, take l (drop k as), drop l (drop k as))

-- | The elements that satisfy `p`, in their order.
def filter [n] 'a (p: a -> bool) (as: [n]a) : *[]a =
  let flags = map p as
  let seen = counts flags
  in place (total seen) (map2 (\flag c -> if flag then c - 1 else -1) flags seen) as

local def divide [n] 'a (as: [n]a) (flags: [n]bool) (seen: [n]i64) : ?[k].([k]a, [n - k]a) =
  cut (total seen)
      (let k = total seen
       in place n (map3 (\i flag c -> if flag then c - 1 else k + i - c) (indices as) flags seen) as)

-- | The elements that satisfy `p`, and the others, each in their order.
def partition [n] 'a (p: a -> bool) (as: [n]a) : ?[k].([k]a, [n - k]a) =
  let flags = map p as in divide as flags (counts flags)

local def divide2 [n] 'a (as: [n]a) (kinds: [n]i8) (firsts: [n]i64) (seconds: [n]i64) : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  cut2 (total firsts)
       (total seconds)
       (let (k, l) = (total firsts, total seconds)
        let index i (kind: i8) a b = if kind == 0 then a - 1 else if kind == 1 then k + b - 1 else k + l + i - a - b
        in place n (map4 index (indices as) kinds firsts seconds) as)

-- | The elements that satisfy `p1`, those of the rest that satisfy `p2`, and
-- the others, each in their order.
def partition2 [n] 'a (p1: a -> bool) (p2: a -> bool) (as: [n]a) : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  let kinds = map (\a -> if p1 a then 0i8 else if p2 a then 1 else 2) as
  in divide2 as kinds (counts (map (== 0) kinds)) (counts (map (== 1) kinds))

-- | Maps a function that gives an array of any length and one more value. The
-- results are the lengths, a flag at the start of each non-empty array, the
-- offset of each array, the arrays joined, and the other values.
def flatmap [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b, [n]c) =
  let (lengths, others) = unzip (map (\a -> let (bs, c) = f a in (length bs, c)) as)
  let offsets = exscan (+) 0 lengths
  let (m, starts) = (reduce (+) 0 lengths, map2 (\k offset -> if k > 0 then offset else -1) lengths offsets)
  let joined =
    loop joined = replicate m (intrinsics.blank ()) for (a, offset) in zip as offsets do
      let (bs, _) = f a
      in scatter joined (map (+ offset) (indices bs)) bs
  in (lengths, spread m false starts (replicate n true), offsets, joined, others)

-- | `flatmap` for a function that gives only the array: `flatmap' iota [2, 0, 1]`
-- is `([2, 0, 1], [true, false, true], [0, 2, 2], [0, 1, 0])`.
def flatmap' [n] 'a 'b (f: a -> ?[k].[k]b) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b) =
  let (lengths, flags, offsets, joined, _) = flatmap (\a -> (f a, ())) as
  in (lengths, flags, offsets, joined)
