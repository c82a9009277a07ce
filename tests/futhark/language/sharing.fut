-- Expanding every call would make each of these 2^32 expressions long.

def twice 'a (f: a -> a) (x: a) = f (f x)
def f0 (x: i64) = x + 1
def f1 x = if x < 0 then f0 (f0 (f0 (f0 x))) else f0 x
def f2 x = if x < 0 then f1 (f1 (f1 (f1 x))) else f1 x
def f3 x = if x < 0 then f2 (f2 (f2 (f2 x))) else f2 x
def f4 x = if x < 0 then f3 (f3 (f3 (f3 x))) else f3 x
def f5 x = if x < 0 then f4 (f4 (f4 (f4 x))) else f4 x
def f6 x = if x < 0 then f5 (f5 (f5 (f5 x))) else f5 x
def f7 x = if x < 0 then f6 (f6 (f6 (f6 x))) else f6 x
def f8 x = if x < 0 then f7 (f7 (f7 (f7 x))) else f7 x
def f9 x = if x < 0 then f8 (f8 (f8 (f8 x))) else f8 x
def f10 x = if x < 0 then f9 (f9 (f9 (f9 x))) else f9 x
def f11 x = if x < 0 then f10 (f10 (f10 (f10 x))) else f10 x
def f12 x = if x < 0 then f11 (f11 (f11 (f11 x))) else f11 x
def f13 x = if x < 0 then f12 (f12 (f12 (f12 x))) else f12 x
def f14 x = if x < 0 then f13 (f13 (f13 (f13 x))) else f13 x

-- ==
-- entry: definitions
-- input { 1i64 } output { 2i64 }
entry definitions (x: i64) = f14 x

-- ==
-- entry: closures
-- input { 3i64 } output { 5i64 }
entry closures (k: i64) =
  let wrap (f: i64 -> i64) x = if x < 0 then twice (twice f) x else f x
  let wrap4 f = wrap (wrap (wrap (wrap f)))
  in wrap4 (wrap4 (wrap4 (wrap (wrap (+ k))))) 2
