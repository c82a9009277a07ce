-- | Short vectors whose length is part of their module.

import "../algebra/field"

module type vector = {
  type vector 'a
  val length : i64
  val map 'a 'b : (a -> b) -> vector a -> vector b
  val zip 'a 'b : vector a -> vector b -> vector (a, b)
  val reduce 'a : (a -> a -> a) -> vector a -> a
  val from_array 'a : [length]a -> vector a
  val to_array 'a : vector a -> [length]a
}

module single : vector = {
  type vector 'a = a
  def length = 1i64
  def map f x = f x
  def zip x y = (x, y)
  def reduce _ x = x
  def from_array 'a (xs: [length]a) = xs[0]
  def to_array x = replicate length x
}

module joined (A: vector) (B: vector) : vector = {
  type vector 'a = (A.vector a, B.vector a)
  def length = A.length + B.length
  def map f (xs, ys) = (A.map f xs, B.map f ys)
  def zip (xs, ys) (us, vs) = (A.zip xs us, B.zip ys vs)
  def reduce f (xs, ys) = A.reduce f xs `f` B.reduce f ys

  def from_array 'a (xs: [length]a) =
    (A.from_array (take A.length xs), B.from_array (sized B.length (drop A.length xs)))

  def to_array 'a ((xs, ys): vector a) = A.to_array xs ++ B.to_array ys :> [length]a
}

module space (V: vector) (F: field) = {
  open V
  type point = vector F.t

  def pointwise f (a: point) (b: point) : point = map (uncurry f) (zip a b)
  def dot a b = reduce (F.+) (pointwise (F.*) a b)
  def (+) = pointwise (F.+)
}
