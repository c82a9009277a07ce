-- | Making, measuring and rearranging arrays.

local module intrinsics = import "intrinsics"

open import "zip"

-- | The number of elements in the outer dimension.
def length [n] 't (_: [n]t) : i64 = n

-- | Whether the outer dimension has no elements.
def null [n] 't (_: [n]t) : bool = n == 0

-- | The first element. Fails on an empty array.
def head [n] 't (x: [n]t) : t = x[0]

-- | The final element. Fails on an empty array.
def last [n] 't (x: [n]t) : t = x[n - 1]

-- | All but the first element. Fails on an empty array.
def tail [n] 't (x: [n]t) : [n - 1]t = x[1:]

-- | All but the final element. Fails on an empty array.
def init [n] 't (x: [n]t) : [n - 1]t = x[0:n - 1]

-- | The first `i` elements. Fails unless `0 <= i <= n`.
def take [n] 't (i: i64) (x: [n]t) : [i]t = x[0:i]

-- | What follows the first `i` elements. Fails unless `0 <= i <= n`.
def drop [n] 't (i: i64) (x: [n]t) : [n - i]t = x[i:]

-- | `xs`, with `n` as the size in its type. Fails if it has another length.
def sized [m] 't (n: i64) (xs: [m]t) : [n]t = xs :> [n]t

-- | Undoes `++`, cutting where the argument's type says.
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[0:n], xs[n:] :> [m]t)

-- | The elements from last to first. Nothing is copied.
def reverse [n] 't (x: [n]t) : [n]t = x[::-1]

-- | The elements of `xs`, then those of `ys`.
def (++) [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | `++` as a named function.
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | The array `[f 0, f 1, ..., f (n - 1)]`. Fails if `n` is negative.
def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = intrinsics.tabulate n f

-- | The matrix with `f i j` in row `i` and column `j`.
def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a =
  tabulate n (\i -> tabulate m (f i))

-- | The three-dimensional array with `f i j k` at `[i, j, k]`.
def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  tabulate n (\i -> tabulate_2d m o (f i))

-- | The array `[0, 1, ..., n - 1]`. Fails if `n` is negative.
def iota (n: i64) : *[n]i64 = intrinsics.tabulate n (\i -> i)

-- | Every valid index of an array, in order.
def indices [n] 't (_: [n]t) : *[n]i64 = intrinsics.build n (\i -> i)

-- | Moves the elements `r` places towards the front, wrapping around:
-- `rotate 1 [1, 2, 3]` is `[2, 3, 1]`. A negative `r` moves them the other way.
def rotate [n] 't (r: i64) (a: [n]t) : *[n]t =
  let shift = if n == 0 then 0 else r % n
  in intrinsics.build n (\i -> intrinsics.at a (i + shift - (if i + shift < n then 0 else n)))

-- | `n` copies of `x`. Fails if `n` is negative.
def replicate 't (n: i64) (x: t) : *[n]t = intrinsics.tabulate n (\_ -> x)

-- | As many copies of `x` as the context's type calls for.
def rep 't [n] (x: t) : *[n]t = replicate n x

-- | An equal value with no aliases, which may therefore be consumed.
def copy 't (a: t) : *t = intrinsics.copy a

-- | Like `copy`, and the elements are really stored, not fused into their uses.
def manifest 't (a: t) : *t = intrinsics.copy (intrinsics.opaque a)

-- | The rows, end to end.
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = intrinsics.flatten xs

-- | Merges the three outer dimensions into one.
def flatten_3d [n] [m] [l] 't (xs: [n][m][l]t) : [n * m * l]t = flatten (flatten xs)

-- | Merges the four outer dimensions into one.
def flatten_4d [n] [m] [l] [k] 't (xs: [n][m][l][k]t) : [n * m * l * k]t = flatten (flatten_3d xs)

-- | Cuts an array into `n` rows of `m`. Both come from the argument's type, so
-- write `unflatten (xs :> [n * m]t)` if its size isn't a product already.
def unflatten 't [n] [m] (xs: [n * m]t) : [n][m]t = intrinsics.unflatten n m xs

-- | Cuts the outer dimension into the three factors of its size.
def unflatten_3d 't [n] [m] [l] (xs: [n * m * l]t) : [n][m][l]t = unflatten (unflatten xs)

-- | Cuts the outer dimension into the four factors of its size.
def unflatten_4d 't [n] [m] [l] [k] (xs: [n * m * l * k]t) : [n][m][l][k]t = unflatten (unflatten_3d xs)

-- | Makes rows of the columns. Nothing is copied.
def transpose [n] [m] 't (a: [n][m]t) : [m][n]t = intrinsics.transpose a

-- | Whether no element is false.
def and [n] (xs: [n]bool) : bool = intrinsics.reduce_comm (&&) true xs

-- | Whether some element is true.
def or [n] (xs: [n]bool) : bool = intrinsics.reduce_comm (||) false xs

-- | Folds from the first element on, one at a time: `f (f acc b0) b1` and so
-- on. Prefer `reduce`, which is parallel, if `f` is associative.
def foldl [n] 'a 'b (f: a -> b -> a) (acc: a) (bs: [n]b) : a =
  loop acc for b in bs do f acc b

-- | Folds from the final element back, one at a time: `f b0 (f b1 acc)` and so on.
def foldr [n] 'a 'b (f: b -> a -> a) (acc: a) (bs: [n]b) : a =
  loop acc for b in bs[::-1] do f b acc
