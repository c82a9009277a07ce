-- | Matrices over any field, whose sizes show through an abstract type.

import "field"

module type linear = {
  type scalar
  type matrix [n] [m]
  val dense [n] [m] : [n][m]scalar -> matrix [n] [m]
  val rows [n] [m] : matrix [n] [m] -> [n][m]scalar
  val identity : (n: i64) -> matrix [n] [n]
  val product [n] [p] [m] : matrix [n] [p] -> matrix [p] [m] -> matrix [n] [m]
  val kronecker [a] [b] [c] [d] : matrix [a] [b] -> matrix [c] [d] -> matrix [a * c] [b * d]
  val solve [n] : matrix [n] [n] -> [n]scalar -> [n]scalar
}

module make_linear (F: field) : linear with scalar = F.t = {
  type scalar = F.t
  type matrix [n] [m] = [n][m]scalar

  def dense a = a
  def rows a = a
  def identity n = tabulate_2d n n (\i j -> F.i64 (i64.bool (i == j)))
  def dot xs ys = F.(reduce (+) (i64 0) (map2 (*) xs ys))
  def product a b = map (\row -> map (dot row) (transpose b)) a

  def kronecker a b =
    flatten (map (\xs -> map (\ys -> flatten (map (\x -> map (x F.*) ys) xs)) b) a)

  -- Gauss-Jordan elimination, without pivoting.
  def solve [n] (a: matrix [n] [n]) (b: [n]scalar) =
    let eliminate (m: [n][n + 1]scalar) k =
      let pivot = map (F./ m[k, k]) m[k]
      let clear row = map2 (\x p -> F.(x - row[k] * p)) row pivot
      in tabulate n (\i -> if i == k then pivot else clear m[i])
    let reduced = loop m = map2 (\row x -> row ++ [x]) a b for k < n do eliminate m k
    in reduced[:, n]
}

module type sparse = {
  type scalar
  type~ vector
  val compress [n] : (scalar -> bool) -> [n]scalar -> vector
  val count : vector -> i64
  val dot [n] : vector -> [n]scalar -> scalar
}

module make_sparse (F: field) : sparse with scalar = F.t = {
  type scalar = F.t
  type~ vector = ?[k].{at: [k]i64, values: [k]scalar}

  def compress keep xs : vector =
    let (at, values) = unzip (filter ((.1) >-> keep) (zip (indices xs) xs))
    in {at, values}

  def count (v: vector) = length v.at

  def dot (v: vector) (xs: []scalar) =
    map2 (\i x -> x F.* xs[i]) v.at v.values |> reduce (F.+) (F.i64 0)
}
