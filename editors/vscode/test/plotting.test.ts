// Looking closer in the inspector: zooms, flags, frames, several vectors, and a function's inputs.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { before, test } from "node:test";
import { editor, expectText, until } from "./editor";
import { expectPixels, expectReadout, inside, inspect, press, type, view } from "./inspector";

const BLOCKS = /mean of \d × \d/;

async function drag(selector: string, from: number, to: number): Promise<void> {
  await inside('.stage[aria-busy="false"]').waitFor();
  const [sourcePosition, targetPosition] = [from, to].map((at) => ({ x: at, y: at }));
  await inside(selector).dragTo(inside(selector), { sourcePosition, targetPosition });
}

export function plotting(): void {
  before(() => editor.open("values.fut"));

  void test("a heat map zooms down to single elements, pans, and goes back", async () => {
    await inspect("terrain");
    await expectText(inside(".caption"), BLOCKS);
    await drag(".frame", 20, 40);
    await inside(".caption").filter({ hasText: "mean of" }).waitFor({ state: "detached" });
    for (let times = 0; times < 8; times++) await inside(".frame").press("+");
    await until(
      () => inside(".numbers span").count(),
      (count) => count === 1,
      "one element",
    );
    const [row, column, value] = (await inside(".ticks span, .numbers span").allInnerTexts()).map(Number);
    assert.equal(value, Number(row) + Number(column));
    for (let times = 0; times < 5; times++) await inside(".frame").press("ArrowRight");
    await expectText(inside(".numbers"), new RegExp(`^${value + 1}$`));
    await press("Back");
    await inside(".numbers").waitFor({ state: "detached" });
    await press("Show all");
    await expectText(inside(".caption"), BLOCKS);
  });

  void test("one click goes to a lone NaN or infinity", async () => {
    await inside(".flag").click();
    await expectText(inside("td.marked"), /^f32\.nan$/);
    await expectText(inside("thead"), /^ ?1233 1234/);
    await inspect("spiked");
    await inside(".u-over .flag").click();
    await expectText(inside("tr:has(.marked)"), /^31415 f64\.inf$/);
    await view("Histogram");
    await press("Go to the first infinity");
    await inside("td.marked").waitFor();
  });

  void test("a histogram zooms, and is exported", async () => {
    await view("Histogram");
    await drag(".surface", 20, 40);
    await expectReadout(([, count = NaN]) => count < 200, "narrow bins");
    await press("PNG…");
    await until(
      () => editor.input.inputValue(),
      (path) => path.endsWith("plot.png"),
      "a file's name",
    );
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    const saved = () => (existsSync(editor.path("plot.png")) ? readFileSync(editor.path("plot.png")) : Buffer.of());
    const png = await until(saved, (bytes) => bytes.includes("IEND"), "a picture");
    assert(png.toString("latin1", 1, 4) === "PNG" && png.readUInt32BE(16) > 200);
  });

  void test("u32 is a picture, and a third axis plays", async () => {
    await inspect("film");
    await expectPixels(["0,0,255"]);
    await press("Play");
    await until(
      () => editor.inspector.getByRole("slider").inputValue(),
      (frame) => frame !== "0",
      "another frame",
    );
    await press("Pause");
    await editor.inspector.getByRole("slider").fill("2");
    await expectPixels(["255,0,0"]);
  });

  void test("the table tells close numbers apart", async () => {
    await inspect("times");
    await expectText(inside("tbody"), /^0 1700000000\.25 1 1700000001\.25 /);
  });

  void test("vectors of two lengths go against others, on a log scale too", async () => {
    await inspect("fit");
    await expectText(inside(".u-legend"), /^t, x.*seen.*y/);
    await editor.inspector.getByLabel("Plot seen against").selectOption("(index)");
    await expectText(inside(".u-legend"), /^index, x/);
    await press("Log x");
    await expectText(inside(".caption"), /Left out: 1 with no place/);
  });

  void test("a function is plotted along a part of an input, which it keeps through edits", async () => {
    await inspect("dose", "Plot Function");
    await type("to", "-1");
    await expectText(inside(".message"), /^Nothing to plot: the result is NaN for p\.ka from -5 to -1/);
    await editor.inspector.getByLabel("Input", { exact: true }).selectOption("w[]");
    await type("Index", "1");
    const expectSlope = (factor: number) =>
      expectReadout(
        ([x = NaN, , slope = NaN]) => Math.abs(x + 3) < 0.1 && Math.abs(slope - factor * x) < 1e-3,
        "a slope",
      );
    await expectSlope(2);
    await editor.replace("+ w[1]", "- w[1]");
    await press("Follow edits");
    await expectSlope(-2);
    await editor.runAt("dose", "Unpin Results in File");
  });

  void test("a plot's range suits the value that its input has", async () => {
    await inspect("pumped 800", "Plot Function");
    await expectReadout(([x = NaN]) => Math.abs(x - 800) < 20, "the rate");
    await editor.inspector.getByLabel("Input", { exact: true }).selectOption("leak");
    await expectReadout(([x = NaN]) => Math.abs(x - 0.002) < 1e-4, "the leak");
  });

  void test("a Jacobian that is too large to draw says so", async () => {
    await editor.runAt("wide", "Differentiate");
    await expectText(inside("header .caption"), /At 4,200 × 4,200 it's too large to draw/);
  });
}
