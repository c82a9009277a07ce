// Benchmark and Profile.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { editor, expectText } from "./editor";

async function ownShare(code: string): Promise<number> {
  await editor.expectResult(code, /^[\d.]+% own, [\d.]+% total$/);
  return parseFloat((await editor.results()).find(({ line }) => line.includes(code))?.text ?? "");
}

export function profiling(): void {
  before(() => editor.open("fused.fut"));

  void test("a benchmark asks for a size once, and then shows the change", async () => {
    await editor.runAt("main (xs", "Benchmark");
    await editor.answer("Size of the generated inputs", "1e5");
    await editor.expectResult("def main", /^value: median [\d.]+ [µm]s \(.* to .*\) on xs: \[100000\]f64/);
    await editor.runAt("main (xs", "Benchmark");
    await editor.expectResult("def main", /^value: median .*, was [\d.]+ [µm]s: .* on xs: \[100000\]f64/);
    await editor.runAt("main (xs", "Benchmark Gradient");
    await editor.expectResult("def main", /^gradient: median [^,]* on xs: \[100000\]f64/);
  });

  void test("a profile tints each line of a fused loop, gives its share, and lists the callers", async () => {
    await editor.runAt("main (xs", "Benchmark at a Size…");
    await editor.answer("Size of the generated inputs", "1e6");
    await editor.expectResult("def main", /^value: .* on xs: \[1000000\]f64/);
    await editor.runAt("main (xs", "Profile");
    const [light, heavy] = [await ownShare("def light"), await ownShare("def heavy")];
    assert(Math.abs(light - 20) <= 5 && Math.abs(heavy - 80) <= 5, `the shares are ${light} and ${heavy}`);
    const tints = editor.page.locator('[data-uri$="fused.fut"] .view-overlays [class*="TextEditorDecorationType"]');
    const colours = await tints.evaluateAll((all) => all.map((tint) => getComputedStyle(tint).backgroundColor));
    assert(new Set(colours.filter((colour) => colour.startsWith("rgba(255"))).size >= 2, String(colours));
    const rows = editor.page.locator('.monaco-editor[data-uri^="skald-profile"] .view-line');
    await expectText(rows, new RegExp(`${heavy.toFixed(1)}% [\\d.]+% heavy$`));
    await expectText(rows, /% from main$/);
  });
}
