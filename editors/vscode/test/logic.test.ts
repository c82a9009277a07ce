// The parts that need no editor.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { anchorOf, candidatesFor } from "../src/anchors";
import { keyed } from "../src/cases";
import { Closers } from "../src/closers";
import { Axis } from "../src/page/axis";
import { digitsFor, Scale } from "../src/page/scale";
import { type Directions, Zoom } from "../src/page/zoom";
import { inputAfter, renamesBetween } from "../src/renames";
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

  void test("a closer is found though earlier ones still wait to be taken out", () => {
    const typed = ["(‸)", "\n", ")", " a", "(‸)", "\n", "(‸)", "\n", ")", ")", " b"];
    assert.equal(afterTyping(...typed), "(\n) a(\n(\n)) b");
  });

  void test("a zoom stays within its whole, stops at its least range, and goes back by gestures", () => {
    const [zoom, whole] = [new Zoom(), new Scale(0, 1024)];
    const directions: Directions = [{ whole, least: 1 }];
    const shown = () => [zoom.shown(whole).low, zoom.shown(whole).high];
    zoom.move(directions, [[0.25, 0.5]]);
    zoom.move(directions, [[-4, -3]]);
    assert.deepEqual(shown(), [0, 256]);
    for (let turn = 0; turn < 20; turn++) zoom.move(directions, [[0.25, 0.75]], "wheel");
    assert.deepEqual(shown(), [127.5, 128.5]);
    zoom.back();
    assert.deepEqual(shown(), [0, 256]);
    zoom.move(directions, [[-9, 9]]);
    assert(!zoom.isZoomed);
  });

  void test("a log scale spans the positive values, with round ticks", () => {
    const scale = Scale.of([-1, 0, 1e-3, 1e5], true);
    assert.deepEqual([scale.fraction(10), scale.fraction(0)], [0.5, NaN]);
    assert.deepEqual(scale.ticks(5), [0.01, 1, 100, 10000]);
    assert.deepEqual(Scale.of([1, 30], true).ticks(8), [1, 2, 5, 10, 20]);
  });

  void test("numbers get the digits that tell them apart", () => {
    assert.deepEqual(
      [
        [0.1, 0.25],
        [1, 1 + 1e-9, 500],
      ].map((numbers) => digitsFor(numbers, 6)),
      [6, 10],
    );
  });

  void test("code is found again after it has moved or changed", () => {
    const found = (marked: string, text: string) => {
      const anchor = anchorOf(marked.replace(/[«»]/g, ""), marked.indexOf("«"), marked.indexOf("»") - 1);
      const [first] = candidatesFor(anchor, text);
      return first && `${text.slice(0, first.start)}«${text.slice(first.start, first.end)}»${text.slice(first.end)}`;
    };
    assert.equal(found("a = 2 * «x + 1» in", "b = x + 1\n  a = 2 * x + 1 in"), "b = x + 1\n  a = 2 * «x + 1» in");
    assert.equal(found("let a = «x + 1» in", "let a = y / 2 in"), "let a = «y / 2» in");
    assert.equal(found("«def f =\n  1»", "def f2 = 1\r\ndef f =\r\n  2"), "def f2 = 1\r\n«»def f =\r\n  2");
    assert.equal(found("«def f = 1»", "def f = 1 + 2"), "«»def f = 1 + 2");
    assert.equal(found("let a = «x» in", "let b = x in"), undefined);
  });

  void test("a name is renamed only if a new one has its place", () => {
    const outline = (text: string) => text.split(" ").map((it) => ({ name: it.charAt(0), detail: it.slice(1) }));
    const renames = (old: string, now: string) => [...renamesBetween(outline(old), outline(now))].join();
    assert.equal(renames("a b1 c", "z a y2 B1 c d"), "b,B");
    assert.equal(renames("a b c", "a c d"), "");
    assert.equal(renames("a1", "b2"), "");
  });

  void test("an input's paths follow a move of its file or of its data", () => {
    const after = (from: string, to: string) => inputAfter([{ from, to }], "/p/a.fut", "@data/t.csv.time ++ @/p/x.npy");
    assert.equal(after("/p/a.fut", "/p/src/a.fut"), "@../data/t.csv.time ++ @/p/x.npy");
    assert.equal(after("/p/data/t.csv", "/p/my t.csv"), '@"my t.csv".time ++ @/p/x.npy');
    assert.equal(after("/p", "/q"), "@data/t.csv.time ++ @/q/x.npy");
  });

  void test("an axis names the elements of its bands", () => {
    const axis = new Axis(
      [{ base: "0", length: 7 }],
      [
        { name: "a", shape: [] },
        { name: "p[].w[]", shape: [2, 3] },
      ],
    );
    assert.deepEqual(
      [0, 1, 6].map((offset) => axis.label({ segment: 0, offset })),
      ["a", "p[0].w[0]", "p[1].w[2]"],
    );
  });

  void test("what the first release stored is read whole, and survives a change", async () => {
    const entries = JSON.parse(readFileSync("test/stored/6e145a9.json", "utf8")) as Record<string, { items: object[] }>;
    for (const key of ["skald.inputs", "skald.history"]) {
      const items = structuredClone(entries[key]?.items ?? []);
      const stored = new Stored<object>(memento(entries), key, 100);
      assert.equal(stored.items.length, 3);
      assert.deepEqual(stored.items, items);
      await stored.replace(() => false, { added: true });
      assert.deepEqual(entries[key], { version: 1, items: [{ added: true }, ...items] });
    }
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
