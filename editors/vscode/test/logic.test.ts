// The parts that need no editor.

import assert from "node:assert/strict";
import { test } from "node:test";
import { keyed } from "../src/cases";
import { Closers } from "../src/closers";
import { Axis } from "../src/page/axis";
import { Scale } from "../src/page/scale";
import { Stored } from "../src/stored";

function memento(entries: Record<string, unknown>) {
  const update = (key: string, value: unknown) => Promise.resolve(void (entries[key] = value));
  return { get: (key: string) => entries[key], update };
}

/** Makes each insertion, at the `‸` of the text so far, and then takes out the surplus closers. */
function afterTyping(...insertions: string[]): string {
  const closers = new Closers();
  let [text, cursor] = ["", 0];
  for (const insertion of insertions) {
    const inserted = insertion.replace("‸", "");
    text = text.slice(0, cursor) + inserted + text.slice(cursor);
    closers.changed({ rangeOffset: cursor, rangeLength: 0, text: inserted }, ({ start, end }) =>
      text.slice(start, end),
    );
    cursor += `${insertion}‸`.indexOf("‸");
  }
  return closers.surplus.reduceRight((text, { start, end }) => text.slice(0, start) + text.slice(end), text);
}

/** The key of each case in a block, whose every line starts one unless it's indented. */
function keysOf(...lines: string[]): string[] {
  const at = (line: number) => ({ line, character: 3 });
  const cases = lines.flatMap((text, line) =>
    text.startsWith(" ") ? [] : [{ entry: "f", range: { start: at(line), end: at(line) } }],
  );
  return keyed(cases, `${lines.map((line) => `-- ${line}\n`).join("")}entry f = ${lines.length}`).map(([key]) => key);
}

export function logic(): void {
  void test("a closer that the user types takes the place of the editor's, and no other", () => {
    assert.equal(afterTyping("(‸)", "[‸]", "\n", "a", "]", ")", " b"), "([\na]) b");
    assert.equal(afterTyping("{‸}", "\n  ‸\n", "a\n", "}", "\nb"), "{\n  a\n}\nb");
    assert.equal(afterTyping("(‸)", "f (a\n", ")"), "(f (a\n))");
    assert.equal(afterTyping("(‸)", "a\n‸b", ")"), "(a\n)b)");
    assert.equal(afterTyping("(a\n‸)", ")"), "(a\n))");
  });

  void test("a case's key follows its whole text, and not its place", () => {
    const [first, second] = keysOf("input {1}", " output {2}", "input {3}");
    assert.deepEqual(keysOf("input {0}", "input {3}", "input {1} output {2}").slice(1), [second, first]);
    assert.notEqual(keysOf("input {1}", " output {4}")[0], first);
    assert.equal(new Set(keysOf("input {1}", "input {1}")).size, 2);
  });

  void test("any range has a few ticks, in order, with labels that differ", () => {
    const sizes = [0, Number.MIN_VALUE, 1e-310, 1e-300, 1e-9, 0.1, 1, 1e15, 2 ** 63, 1e300, Number.MAX_VALUE];
    const near = sizes.flatMap((size) => [0, 2e-16, 1e-15, 1e-12, 1e-7].map((gap) => size - size * gap));
    const ends = near.flatMap((end) => [end, -end]);
    for (const scale of ends.flatMap((one) => ends.map((other) => Scale.of([one, null, Infinity, other])))) {
      const ticks = scale.ticks(8);
      const [fractions, labels] = [ticks.map((tick) => scale.fraction(tick)), ticks.map((tick) => scale.label(tick))];
      const shown = `${scale.low} to ${scale.high}: ${labels.join(" ")}`;
      assert(ticks.length > 0 && ticks.length <= 10 && new Set(labels).size === ticks.length, shown);
      assert(
        fractions.every((at, index) => at > (fractions[index - 1] ?? -1e-9) && at <= 1),
        shown,
      );
      assert.doesNotMatch(labels.join(), /NaN|Infinity/);
    }
    assert.deepEqual(new Scale(0.05, 0.75).ticks(4), [0.2, 0.4, 0.6]);
    assert.deepEqual(new Scale(0, 2).ticks(9, 1), [0, 1, 2]);
  });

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
