// What a user does in VS Code, in one shared window. It leaves a picture in out/screenshot.png.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { Editor } from "./editor";

const EXAMPLES = resolve("../../examples");
const editor = new Editor();

async function hover(source: string, text: string, expected: RegExp): Promise<void> {
  await editor.select(source, text, 0);
  await editor.command("Show or Focus Hover");
  await editor.expectHover(expected);
}

before(() => editor.start(EXAMPLES));
after(() => editor.stop());

void describe("Futhark", () => {
  const source = readFileSync(join(EXAMPLES, "logistic.fut"), "utf8");
  before(() => editor.open("logistic.fut", "Logistic"));

  void test("a code lens evaluates a definition, and hover shows the result with its type", async () => {
    await editor.page.locator(".codelens-decoration a", { hasText: "Evaluate" }).nth(1).click();
    await editor.expectResult(/^= \[0\.0, 0\.0, 0\.0, 1\.0, 1\.0, 1\.0\]$/);
    await editor.pointAtResult();
    await editor.expectHover(/\[6\]f64/);
    await editor.command("skald: Clear Results");
  });

  void test("a selection is evaluated, with its input from a prompt", async () => {
    await editor.select(source, "f64.exp (-z)");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.answer("z: f64", "1");
    await editor.expectResult(/^= 0\.367879$/);
  });

  void test("the training loop runs", async () => {
    await editor.select(source, "trained = train", 0);
    await editor.command("skald: Evaluate");
    await editor.expectResult(/^= \[2\.75288, 0\.268591, -10\.9491\]$/);
  });

  void test("a function is differentiated", async () => {
    await editor.select(source, "loss (w:", 0);
    await editor.page.keyboard.press("Shift+Alt+Enter");
    await editor.answer("w:", "[0, 0, 1]");
    await editor.expectResult(/^∇ w = \[0\.0587050, 1\.17486, 0\.231059\]$/);
  });

  void test("hover gives a type, a rank and a shape", async () => {
    await editor.command("View: Toggle Primary Side Bar Visibility");
    await hover(source, "rows\n", /rank 2, n × m/);
    await editor.page.keyboard.press("Escape");
    await hover(source, "features\n", /\[6\]\[3\]f64/);
    await editor.expectHover(/rank 2, 6 × 3/);
    await editor.page.screenshot({ path: "out/screenshot.png" });
    await editor.page.keyboard.press("Escape");
    await editor.command("View: Toggle Primary Side Bar Visibility");
  });

  void test("a squiggle comes and goes on unsaved text, and results dim", async () => {
    const squiggle = editor.page.locator(".squiggly-error").first();
    await editor.select(source, "0.1 untrained", 0);
    await editor.page.keyboard.type("[] ");
    await squiggle.waitFor({ state: "attached" });
    await editor.page.locator(".tab.dirty").waitFor();
    await editor.expectResult(/^= 0\.367879$/, true);
    for (let count = 0; count < 3; count++) await editor.page.keyboard.press("Backspace");
    await squiggle.waitFor({ state: "detached" });
  });

  void test("long work shows progress, and can be cancelled", async () => {
    await editor.select(source, "train (steps", 0);
    await editor.page.keyboard.press("Shift+Enter");
    await editor.answer("steps:", "i64.highest");
    await editor.answer("rate:", "0.1");
    await editor.answer("start:", "untrained");
    const progress = editor.page.locator(".notification-list-item", { hasText: "Evaluating" });
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "detached", timeout: 30_000 });
  });
});

void describe("Apple", () => {
  const source = readFileSync(join(EXAMPLES, "softmax.🍎"), "utf8");
  before(() => editor.open("softmax.🍎", "λscores"));

  void test("hover gives an inferred shape", async () => {
    await hover(source, "weights ⟜", /weights: Vec .* float/);
    await editor.expectHover(/rank 1/);
    await editor.page.keyboard.press("Escape");
  });

  void test("a binding is evaluated", async () => {
    await editor.select(source, "total ⟜", 0);
    await editor.page.keyboard.press("Shift+Enter");
    await editor.answer("scores:", "⟨1,2,3⟩");
    await editor.expectResult(/^= 1\.50321/);
  });

  void test("a binding is differentiated", async () => {
    await editor.select(source, "total ⟜", 0);
    await editor.page.keyboard.press("Shift+Alt+Enter");
    await editor.answer("scores:", "⟨1,2,3⟩");
    await editor.expectResult(/^∇ .*\[0\.135335, 0\.367879, -0\.503215\]/);
  });
});
