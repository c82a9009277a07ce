-- | Between tuples of arrays and arrays of tuples. None of these moves any
-- data: an array of tuples is stored as one array for each part.

local module intrinsics = import "intrinsics"

-- | Pairs up the elements of two equally long arrays: `zip [1, 2] [3, 4]` is `[(1, 3), (2, 4)]`.
def zip [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  intrinsics.zip (as, bs)

-- | Another name for `zip`.
def zip2 [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  intrinsics.zip (as, bs)

-- | Joins three equally long arrays into an array of triples.
def zip3 [n] 'a 'b 'c (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n](a, b, c) =
  intrinsics.zip (as, bs, cs)

-- | Joins four equally long arrays into an array of quadruples.
def zip4 [n] 'a 'b 'c 'd (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n](a, b, c, d) =
  intrinsics.zip (as, bs, cs, ds)

-- | Joins five equally long arrays into an array of quintuples.
def zip5 [n] 'a 'b 'c 'd 'e (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n](a, b, c, d, e) =
  intrinsics.zip (as, bs, cs, ds, es)

-- | Takes an array of pairs apart into two arrays.
def unzip [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) =
  intrinsics.unzip xs

-- | Another name for `unzip`.
def unzip2 [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) =
  intrinsics.unzip xs

-- | Takes an array of triples apart into three arrays.
def unzip3 [n] 'a 'b 'c (xs: [n](a, b, c)) : ([n]a, [n]b, [n]c) =
  intrinsics.unzip xs

-- | Takes an array of quadruples apart into four arrays.
def unzip4 [n] 'a 'b 'c 'd (xs: [n](a, b, c, d)) : ([n]a, [n]b, [n]c, [n]d) =
  intrinsics.unzip xs

-- | Takes an array of quintuples apart into five arrays.
def unzip5 [n] 'a 'b 'c 'd 'e (xs: [n](a, b, c, d, e)) : ([n]a, [n]b, [n]c, [n]d, [n]e) =
  intrinsics.unzip xs
