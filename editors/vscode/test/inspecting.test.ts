// The inspector, on values from a real server.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { before, test } from "node:test";
import { editor, expectText, until } from "./editor";
import { expectPixels, expectReadout, inside, inspect, press, type, view } from "./inspector";

/** Viridis at 0, ⅓, ⅔ and 1. */
const [DARKEST, DARK, LIGHT, LIGHTEST] = ["68,1,84", "49,104,142", "53,183,121", "253,231,37"];

export function inspecting(): void {
  before(() => editor.open("values.fut"));

  void test("a heat map has the right pixels and statistics, says when it's out of date, and follows edits", async () => {
    await inspect("grid");
    await expectPixels([DARKEST, DARK, LIGHT, LIGHTEST]);
    await expectText(inside(".facts"), /shape 2 × 2 minimum 0 maximum 3 mean 1\.5 NaNs 0/);
    await editor.replace("3f64", "     1f64");
    await expectText(inside(".outdated"), /^Out of date/);
    await press("Follow edits");
    await expectText(inside(".facts"), /maximum 2/);
    await inside(".outdated").waitFor({ state: "hidden" });
    await editor.replace("1f64", "0f64");
    await expectPixels([DARKEST, "33,145,140", LIGHTEST, DARKEST]);
    await editor.command("skald: Unpin Results in File");
    await inside(".badge").waitFor({ state: "detached" });
  });

  void test("a value is saved as CSV", async () => {
    await editor.inspector.getByRole("button", { name: "Save…" }).click();
    await editor.pick("CSV");
    await until(
      () => editor.input.inputValue(),
      (path) => path.endsWith("value.csv"),
      "a file's name",
    );
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    const saved = () => (existsSync(editor.path("value.csv")) ? readFileSync(editor.path("value.csv"), "utf8") : "");
    await until(saved, (text) => /^0\.0,1\.0\r?\n2\.0,0\.0\r?\n$/.test(text), "two rows");
  });

  void test("a table scrolls through 10⁸ elements", async () => {
    await inspect("long");
    await expectText(inside("tr:first-child"), /^0 \(0/);
    await inside(".scroller").evaluate((scroller) => {
      scroller.scrollTo(0, scroller.scrollHeight);
    });
    await expectText(inside("tr"), new RegExp(`^99999999 \\(${99_999_999 % 251}\\D`));
    await type("Go to index", "50000000");
    await expectText(inside("tr:first-child"), new RegExp(`^50000000 \\(${50_000_000 % 251}\\D`));
    await inside(".scroller").press("ArrowDown");
    await expectText(inside("tr:first-child"), /^50000001 /);
    assert((await inside("tr").count()) < 100);
  });

  void test("a record is a tree, and its vector has a line plot and a histogram", async () => {
    await inspect("parts");
    await expectText(inside(".caption"), /every 30 elements/);
    await inside(".u-over").dragTo(inside(".u-over"), {
      sourcePosition: { x: 50, y: 50 },
      targetPosition: { x: 58, y: 50 },
    });
    await expectText(inside(".u-legend"), /index.*value/);
    await view("Histogram");
    await expectText(inside(".u-legend"), /count/);
    await inside("nav .name").getByText("bias").click();
    await expectText(inside(".message"), /^0\.5/);
  });

  void test("nearly equal numbers are plotted, and read out, with the digits that differ", async () => {
    await inspect("close");
    for (const [name, readout] of [
      ["Line", /^1\.0000000\d+$/],
      ["Histogram", /^1\.0000000\d+ to 1\.0000000\d+$/],
    ] as const) {
      await view(name);
      const look = async () => {
        await inside(".u-over").hover();
        return inside(".u-value").allInnerTexts();
      };
      await until(look, (texts) => texts.some((text) => readout.test(text)), String(readout));
      await editor.screenshot(`close-${name}`);
    }
  });

  void test("huge, tiny, equal and infinite ranges are plotted", async () => {
    for (const code of ["huge", "tiny", "equal", "adjacent", "infinite"]) {
      await inspect(code);
      await view("Line");
      await expectText(inside(".u-legend"), /index.*value/);
      await view("Histogram");
      await expectText(inside(".u-legend"), /values.*count/);
    }
  });

  void test("a slider moves along a further axis", async () => {
    await inspect("stack");
    await editor.inspector.getByRole("slider").fill("3");
    await expectText(inside(".numbers"), /^300 301 310 311$/);
  });

  void test("three channels make a colour image", async () => {
    await inspect("flag");
    await expectPixels(["255,0,0", "0,0,255"]);
  });

  void test("a function is plotted with its derivative", async () => {
    await inspect("square", "Plot Function");
    await type("from", "4");
    await expectReadout(([x = NaN]) => Math.abs(x - 4.5) < 0.05, "the middle");
    const [x = NaN, y = NaN, slope = NaN] = (await inside(".u-value").allInnerTexts()).map(Number);
    assert(Math.abs(y - x * x) < 1e-3 && Math.abs(slope - 2 * x) < 1e-3, `${x}, ${y}, ${slope}`);
  });

  void test("source text stays text, and the page runs no inline script", async () => {
    await inspect("markup");
    await expectText(inside("h1"), /<img src=x> \[link\]/);
    assert.equal(await inside("img, a").count(), 0);
    const ran = await inside("body").evaluate((body) => {
      body.append(
        Object.assign(document.createElement("script"), { textContent: "document.body.dataset.ran = 'yes'" }),
      );
      return body.dataset.ran;
    });
    assert.equal(ran, undefined);
  });

  void test("hover gives an infinite shape, and the table scrolls on past ω", async () => {
    await editor.open("streams.heh");
    await editor.hover("joined =");
    await editor.expectHover(/\[ω\+2\]ord/);
    await editor.runAt("joined =", "Inspect");
    await inside("tr").first().waitFor();
    await expectText(inside("tr"), /^5 25$/);
    await inside(".scroller").hover();
    await editor.page.mouse.wheel(0, 5000);
    await expectText(inside("tbody"), /99 9801 more ⋮ ω 70 ω\+1 71$/);
    await editor.inspector.getByRole("button", { name: "more" }).click();
    await expectText(inside("tr"), /^100 10000$/);
    await type("Go to index", "1000000");
    await expectText(inside("tr"), /^1000000 1000000000000$/);
  });

  void test("an endless element hides no other", async () => {
    await editor.runAt("gappy =", "Inspect");
    await expectText(inside("tbody"), /^0 0 1 slow: wait for it 2 20 3 30/);
  });

  void test("Differentiate says that Heh has no floats", async () => {
    await editor.runAt("squares =", "Differentiate");
    await editor.expectResult("letrec squares", /^✗ Heh has no floating-point numbers/);
  });

  void test("a result dims when its data changes", async () => {
    writeFileSync(editor.path("samples.in"), "[1, 2, 4]");
    await editor.open("bound.fut");
    await editor.runAt("total", "Evaluate with Inputs…");
    await editor.answer("samples", "@samples.in");
    await editor.expectResult("in i32.sum", /^= 14/);
    writeFileSync(editor.path("samples.in"), "[1, 2, 6]");
    await editor.expectResult("in i32.sum", /^= 14/, true);
  });

  void test("a let inside a pinned function is inspected by itself", async () => {
    await editor.runAt("total", "Pin Result");
    await editor.expectResult("in i32.sum", /^◉ = 18/);
    await editor.runAt("doubled", "Inspect");
    await expectText(inside(".facts"), /minimum 2 maximum 12/);
    await editor.command("skald: Unpin Results in File");
  });
}
