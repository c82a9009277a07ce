// The parts that need no editor.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Axis } from "../src/page/axis";
import { Stored } from "../src/stored";

function memento(entries: Record<string, unknown>) {
  const update = (key: string, value: unknown) => Promise.resolve(void (entries[key] = value));
  return { get: (key: string) => entries[key], update };
}

export function logic(): void {
  void test("a stored list keeps the newest, under its version", async () => {
    const entries = { list: { version: 1, items: ["b", "a"] } };
    await new Stored<string>(memento(entries), "list", 2).replace((item) => item === "c", "c");
    assert.deepEqual(entries.list, { version: 1, items: ["c", "b"] });
  });

  void test("a list of an unknown version is neither read nor written", async () => {
    const entries = { list: { version: 2, items: ["future"] } };
    const stored = new Stored<string>(memento(entries), "list", 9);
    await stored.replace(() => false, "now");
    assert.deepEqual(stored.items, ["now"]);
    assert.deepEqual(entries.list, { version: 2, items: ["future"] });
  });

  const transfinite = () =>
    new Axis([
      { base: "0", length: null },
      { base: "ω", length: null },
      { base: "ω*2", length: 2 },
    ]);

  void test("an axis has a gap before each limit", () => {
    assert.deepEqual(transfinite().runs(98, 5), [
      { start: { segment: 0, offset: 98 }, count: 2 },
      { gapAfter: 0 },
      { start: { segment: 1, offset: 0 }, count: 2 },
    ]);
  });

  void test("an axis reads the positions that it has, and no others", () => {
    const axis = transfinite();
    const read = (text: string) => [axis.parse(text)].map((position) => position && axis.label(position))[0];
    assert.deepEqual(["7", "omega", "w + 1_000", "ω*2+1"].map(read), ["7", "ω", "ω+1000", "ω*2+1"]);
    for (const text of ["ω*2+2", "ω*3", "-1", "1.5", "", "9".repeat(20)]) assert.equal(read(text), undefined, text);
  });

  void test("an axis of length ω stays ahead of its reader", () => {
    const axis = new Axis([{ base: "0", length: null }]);
    for (const line of [99, 5000]) {
      axis.reach(line);
      assert(axis.length > line + 1);
    }
  });
}
