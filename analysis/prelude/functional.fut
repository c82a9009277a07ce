-- | Plumbing for functions.

-- | Feeds a value to a function: `x |> f |> g` is `g (f x)`.
def (|>) '^a '^b (x: a) (f: a -> b) : b = f x

-- | Applies a function to everything on its right: `g <| f <| x` is `g (f x)`.
def (<|) '^a '^b (f: a -> b) (x: a) : b = f x

-- | First `f`, then `g`.
def (>->) '^a '^b '^c (f: a -> b) (g: b -> c) (x: a) : c = g (f x)

-- | `g` after `f`, as composition is written in mathematics.
def (<-<) '^a '^b '^c (g: b -> c) (f: a -> b) (x: a) : c = g (f x)

-- | `f` with its two arguments exchanged.
def flip '^a '^b '^c (f: a -> b -> c) (b: b) (a: a) : c = f a b

-- | Makes a function of a pair take the parts one at a time.
def curry '^a '^b '^c (f: (a, b) -> c) (a: a) (b: b) : c = f (a, b)

-- | Makes a function of two arguments take them as a pair.
def uncurry '^a '^b '^c (f: a -> b -> c) (a: a, b: b) : c = f a b

-- | Ignores its second argument: `map (const 0) xs` is all zeros.
def const '^a '^b (x: a) (_: b) : a = x

-- | Its argument, unchanged.
def id '^a (x: a) : a = x

-- | Applies `f` to `x`, then to the result, `n` times in all.
def iterate 'a (n: i32) (f: a -> a) (x: a) : a =
  loop x for _i < n do f x

-- | The first of `x`, `f x`, `f (f x)` and so on that satisfies `p`.
def iterate_until 'a (p: a -> bool) (f: a -> a) (x: a) : a =
  loop x while !(p x) do f x

-- | The first of `x`, `f x`, `f (f x)` and so on that doesn't satisfy `p`.
def iterate_while 'a (p: a -> bool) (f: a -> a) (x: a) : a =
  loop x while p x do f x
