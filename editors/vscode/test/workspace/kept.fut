import "faulty"
def factor = 3i32
def tripled = factor * 100
def volume (side: i32) = side ** 3
def state = {path = iota 1000, steps = 7i32}
def broken = third [1, 2]
