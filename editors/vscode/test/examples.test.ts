// A first visit: the examples, the walkthrough and the guide.

import assert from "node:assert/strict";
import { test } from "node:test";
import { editor, until } from "./editor";

export function examples(): void {
  void test("a code lens evaluates a definition, and hover shows the result with its type", async () => {
    await editor.open("logistic.fut");
    await editor.page.locator(".codelens-decoration a", { hasText: "Evaluate" }).nth(1).click();
    await editor.expectResult("def passed", /^= .*\[0\.0, 0\.0, 0\.0, 1\.0, 1\.0, 1\.0\]/);
    await editor.pointAtResult("def passed");
    await editor.expectHover(/\[6\]f64/);
  });

  void test("the training loop runs, and hover gives a rank and a shape", async () => {
    await editor.runAt("trained = train", "Evaluate");
    await editor.expectResult("def trained", /\[2\.75288, 0\.268591, -10\.9491\]/);
    await editor.hover("features\n");
    await editor.expectHover(/rank 2, 6 × 3/);
  });

  void test("a squiggle comes and goes on unsaved text, and results dim", async () => {
    const squiggle = editor.page.locator(".squiggly-error").first();
    await editor.replace("5000", "true");
    await squiggle.waitFor({ state: "attached" });
    await editor.expectResult("def trained", /2\.75288/, true);
    await editor.replace("true", "5000");
    await squiggle.waitFor({ state: "detached" });
  });

  void test("an Apple binding is evaluated and differentiated", async () => {
    await editor.open("softmax.🍎");
    await editor.hover("weights ⟜");
    await editor.expectHover(/weights: Vec .* float/);
    await editor.runAt("total ⟜", "Evaluate with Inputs…");
    await editor.answer("scores:", "⟨1,2,3⟩");
    await editor.expectResult("total", /^= 1\.50321/);
    await editor.select("total ⟜", 0);
    await editor.page.keyboard.press("Shift+Alt+Enter");
    await editor.expectResult("total", /^∇ .*\[0\.135335, 0\.367879, -0\.503215\]/);
  });

  void test("the walkthrough opens an example that runs", async () => {
    await editor.command("Welcome: Open Walkthrough...");
    await editor.input.fill("skald");
    await editor.pick("Get started with skald");
    await editor.page.locator(".getting-started-step .monaco-button", { hasText: "Open Example" }).click();
    await editor.expectResult(">>> standardise", /^= .*\[-1\.5, -0\.5, /);
  });

  void test("the guide has its pictures", async () => {
    await editor.open("library.fut");
    await editor.command("skald: Show Guide");
    const pictures = editor.inspector.locator("img");
    await pictures.first().waitFor();
    const widths = () =>
      pictures.evaluateAll((images: HTMLImageElement[]) => images.map((image) => image.naturalWidth));
    assert.equal((await until(widths, (seen) => !seen.includes(0), "loaded pictures")).length, 2);
  });
}
