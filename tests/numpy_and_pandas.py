"""NumPy, pandas and Pillow read what skald saves, and skald reads what they save.

Usage: numpy_and_pandas.py SKALD
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from PIL import Image

SKALD: str = os.path.abspath(sys.argv.pop())
MATRIX = np.array([[0.1, np.nan, 1e-300], [-np.inf, 1.234, 1e22]])
MATRIX_TEXT: str = "[[0.1, f64.nan, 1e-300], [-f64.inf, 1.234, 1e22]]"


def saved(name: str, expression: str) -> str:
    subprocess.run([SKALD, "eval", "-o", name, expression], check=True)
    return name


def value(expression: str) -> Any:
    return json.loads(subprocess.check_output([SKALD, "eval", "--json", expression]))["value"]


def texts(rows: list[list[int]]) -> list[str]:
    return [bytes(row).rstrip(b"\0").decode() for row in rows]


class FromSkald(unittest.TestCase):
    def test_a_matrix(self) -> None:
        assert_array_equal(np.load(saved("m.npy", MATRIX_TEXT)), MATRIX)
        assert_array_equal(np.loadtxt(saved("m.txt", MATRIX_TEXT)), MATRIX)
        assert_array_equal(np.loadtxt(saved("m.csv", MATRIX_TEXT), delimiter=","), MATRIX)

    def test_a_record_keeps_each_type_and_shape(self) -> None:
        with np.load(saved("r.npz", "{rate = 0.5f32, fit = {ok = true, w = [[1u16, 2]]}}")) as archive:
            found = {name: (str(array.dtype), array.tolist()) for name, array in archive.items()}
        self.assertEqual(found, {"rate": ("float32", 0.5), "fit.ok": ("bool", True), "fit.w": ("uint16", [[1, 2]])})
        with np.load(saved("t.npz", "(1i8, [2.0])")) as archive:
            self.assertEqual(archive.files, ["arr_0", "arr_1"])

    def test_a_table(self) -> None:
        record = r'{id = [9007199254740993i64, 2], ok = [true, false], site = ["a,\"b", "=1+1"], x = [0.1, f64.nan]}'
        expected = pd.DataFrame({"id": [2**53 + 1, 2], "ok": [True, False], "site": ['a,"b', "'=1+1"], "x": [0.1, np.nan]})
        for name, separator in [("t.csv", ","), ("t.tsv", "\t")]:
            pd.testing.assert_frame_equal(pd.read_csv(saved(name, record), sep=separator), expected)

    def test_a_picture(self) -> None:
        for expression, pixels in [
            ("[[0x80102030u32]]", [[[16, 32, 48, 128]]]),
            ("[[0x102030u32]]", [[[16, 32, 48, 255]]]),
            ("[[-2.0, 0], [3, 1]]", [[0, 102], [255, 153]]),
            ("[[[1, 0.2, 7f32]]]", [[[255, 51, 255]]]),
        ]:
            with Image.open(saved("p.png", expression)) as picture:
                self.assertEqual(np.asarray(picture).tolist(), pixels)


class ToSkald(unittest.TestCase):
    def test_arrays(self) -> None:
        np.savetxt("m.txt", MATRIX, header="a b c")
        np.savez_compressed("m.npz", W1=np.asfortranarray(MATRIX), names=np.array(["a"]))
        for mention in ["@m.txt", "@m.npz.W1"]:
            assert_array_equal(np.load(saved("back.npy", mention)), MATRIX)

    def test_a_table(self) -> None:
        days = pd.to_datetime(["2024-03-01", "2024-12-31"])
        table = pd.DataFrame({"Mass (g)": [1.234, None], "OK": [True, False], "Site": ["Zürich; 2", "a\nb"], "Day": days})
        table.to_csv("a.csv")
        table.to_csv("b.csv", sep=";", decimal=",", encoding="utf-8-sig")
        table.to_csv("c.tsv", sep="\t", encoding="utf-16")
        table.to_excel("d.xlsx", startrow=2)
        for name in ["a.csv", "b.csv", "c.tsv", "d.xlsx"]:
            found = value(f"@{name}")
            found.update(site=texts(found["site"]), day=texts(found["day"]))
            columns = {"mass_g": [1.234, "NaN"], "ok": [True, False], "site": ["Zürich; 2", "a\nb"]}
            self.assertEqual(found, {"column_1": [0, 1], "day": ["2024-03-01", "2024-12-31"], **columns}, name)

    def test_a_picture(self) -> None:
        for mode, pixel in [("RGBA", 0x40808080), ("RGB", 0xFF808080), ("LA", 0x40808080), ("L", 0xFF808080), ("P", 0x40808080)]:
            Image.new("RGBA", (3, 2), (128, 128, 128, 64)).convert(mode).save("p.png")
            self.assertEqual(value("@p.png"), [[pixel] * 3] * 2, mode)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    unittest.main()
