"""Calls shapes.fut through `skald server`, with the futhark-server package. Takes the binary's path."""

import sys
from pathlib import Path

import numpy as np
from futhark_server import Failure, Server


def arrays(server: Server) -> None:
    grid = np.arange(6, dtype=np.float32).reshape(2, 3)
    server.put_value("k", np.float32(1.5))
    server.put_value("grid", grid)
    server.cmd_call("scale", "scaled", "k", "grid")
    scaled = server.get_value("scaled")
    assert scaled.dtype == np.float32 and np.array_equal(scaled, 1.5 * grid)

    server.put_value("xs", np.array([4, -2, 9], dtype=np.int32))
    server.cmd_call("extremes", "both", "xs")
    assert server.get_value("both") == (-2, 9)


def records(server: Server) -> None:
    server.put_value("x", np.array([0.0, 3.0, 6.0]))
    server.put_value("y", np.array([1.0, 1.0, 4.0]))
    server.cmd("zip", "points", "[]point", "x", "y")
    server.cmd_call("centre", "centre", "points")
    server.cmd_project("across", "centre", "x")
    assert server.cmd_fields("point") == ["x f64", "y f64"] and server.get_value("across") == 3

    server.put_value_bytes(server.get_value_bytes("centre"), ("again", "point"))
    assert server.get_value("again") == (3, 2)


def sums(server: Server) -> None:
    server.cmd("construct", "triangle", "shape", "triangle", "points")
    server.cmd_call("grow", "larger", "triangle")
    assert server.cmd("variant", "larger") == ["triangle"]
    server.cmd("destruct", "larger", "corners")
    server.cmd("unzip", "corners", "wider", "same")
    assert list(server.get_value("wider")) == [0, 6, 12]


def failures(server: Server) -> None:
    server.put_value("far", np.int64(3))
    try:
        server.cmd_call("at", "missing", "xs", "far")
    except Failure as failure:
        assert "out of bounds" in str(failure), failure
    else:
        raise AssertionError("the call should have failed")
    assert server.get_value("far") == 3


with Server(sys.argv[1], "server", str(Path(__file__).with_name("shapes.fut"))) as running:
    for check in (arrays, records, sums, failures):
        check(running)
print("The Python client passes arrays, records and sums in and out.")
