import "lib/example.org/algebra/field"
import "lib/example.org/algebra/linear"
module vectors = import "lib/example.org/vector/vector"

module c64 = make_complex f64
module reals = make_linear f64
module complexes = make_linear c64
module sparse = make_sparse i32

module three = vectors.joined vectors.single (vectors.joined vectors.single vectors.single)
module space = vectors.space three f32

-- ==
-- entry: solve
-- input { [[2.0, 1.0], [1.0, 3.0]] [4.0, 7.0] } output { [1.0, 2.0] }
entry solve [n] (a: [n][n]f64) (b: [n]f64) = reals.(solve (dense a `product` identity n) b)

-- ==
-- entry: kronecker
-- input { [[1.0, 2.0]] } output { [[1.0, 0.0, 2.0, 0.0], [0.0, 1.0, 0.0, 2.0]] }
entry kronecker (a: [][]f64) = reals.(rows (kronecker (dense a) (identity 2)))

-- The inverse Fourier transform, by solving with the transform's matrix.
-- ==
-- entry: inverse_transform
-- input { [10.0, -2.0, -2.0, -2.0] [0.0, 2.0, 0.0, -2.0] } output { [1.0, 2.0, 3.0, 4.0] }
entry inverse_transform [n] (re: [n]f64) (im: [n]f64) =
  let entry_at j k = c64.turn (-2 * f64.pi * f64.i64 (j * k) / f64.i64 n)
  in complexes.solve (complexes.dense (tabulate_2d n n entry_at)) (map2 c64.make re im)
     |> map (c64.parts >-> (.0))

-- ==
-- entry: sparse_dot
-- input { [0, 2, 0, 5] [9, 3, 9, 4] } output { 2i64 26 }
entry sparse_dot (xs: []i32) (ys: []i32) =
  let v = sparse.compress (!= 0) xs
  in (sparse.count v, sparse.dot v ys)

-- ==
-- entry: doubled
-- input { [1f32, 2f32, 3f32] } output { [2f32, 4f32, 6f32] 14f32 }
-- input { [1f32, 2f32] } error: .
entry doubled (xs: []f32) =
  let v = three.from_array (sized three.length xs)
  in space.((to_array (v + v), dot v v))
