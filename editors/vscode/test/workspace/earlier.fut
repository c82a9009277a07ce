def area (width: i32) (height: i32) = width * height
module sums = {
  def total (xs: []i32) = i32.sum xs
}
