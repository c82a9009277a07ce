// The commands for derivatives and for speed.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { editor, expectText, until } from "./editor";

async function expectMatrix(title: RegExp, numbers: RegExp): Promise<void> {
  await editor.inspector.locator("h1").filter({ hasText: title }).waitFor();
  await expectText(editor.inspector.locator(".numbers"), numbers);
}

export function derivatives(): void {
  before(() => editor.open("slopes.fut"));

  void test("a gradient is under its parameters' names, for the inputs that are chosen", async () => {
    await editor.runAt("chain (a", "Differentiate");
    await editor.expectResult("3 * squared", /^∇ a = 300\.0, b = 120\.0/);
    await editor.command("skald: Differentiate with Respect To…");
    await editor.pick("a");
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await editor.expectResult("3 * squared", /^∇ b = 120\.0/);
  });

  void test("sensitivities stand beside each let", async () => {
    await editor.runAt("chain (a", "Show Sensitivities");
    await editor.expectResult("let product", /^∂\/∂product = 60\.0/);
    await editor.expectResult("let squared", /^∂\/∂squared = 3\.0/);
  });

  void test("a gradient is checked", async () => {
    await editor.runAt("chain (a", "Check Gradient");
    await editor.expectResult("3 * squared", /^✓ .*agree/i);
  });

  void test("Find the NaN points at the square root, backward", async () => {
    await editor.runAt("norm (v", "Find the NaN");
    await editor.expectResult("let size", /^✗ (?=.*sqrt)(?=.*backward)/);
    await editor.expectMarked("f64.sqrt squares", "border-bottom-style", /solid/);
  });

  void test("a command works with the cursor in a comment", async () => {
    await editor.runAt("pair [2, 3]", "Check Gradient");
    await editor.expectResult(">>> pair", /^✓ .*agree/);
  });

  void test("Evaluate During offers the run that reaches the selection first", async () => {
    await editor.runAt("size = f64.sqrt", "Evaluate During…");
    await expectText(editor.page.locator(".quick-input-list .monaco-list-row").first(), /^norm \[0, 0\]/);
    await editor.page.keyboard.press("Escape");
  });

  void test("a Jacobian and a Hessian are heat maps, with their inputs' names", async () => {
    await editor.runAt("pair (v", "Differentiate");
    await expectMatrix(/^Jacobian/, /^3 2 1 7$/);
    assert.deepEqual(await editor.inspector.locator(".ticks span").allInnerTexts(), [
      "result[0]",
      "result[1]",
      "v[0]",
      "v[1]",
    ]);
    await editor.command("skald: Differentiate with Respect To…");
    await editor.pick("v[…]");
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await editor.answer("Which element?", "v[1]");
    await expectMatrix(/^Jacobian/, /^2 7$/);
    await editor.runAt("chain (a", "Show Hessian");
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await expectMatrix(/^Hessian/, /^150 120 120 24$/);
    await expectText(editor.inspector.locator("header .caption"), /^rows and columns: a, b · inputs from the comment/);
  });
}

export function performance(): void {
  before(() => editor.open("slopes.fut"));

  void test("the normal form tells of its loops, and is linked to the source", async () => {
    await editor.runAt("energy", "Show Normal Form");
    const form = editor.page.locator('.monaco-editor[data-uri^="skald-ir"]');
    await expectText(form.locator(".codelens-decoration"), /fused/);
    await form.locator(".view-line", { hasText: /\bexp\b/ }).click({ position: { x: 20, y: 8 } });
    const lit = editor.page.locator(
      '.monaco-editor[data-uri$="slopes.fut"] .view-overlays [class*="TextEditorDecorationType"]',
    );
    await until(
      () => lit.count(),
      (count) => count > 0,
      "source that is lit up",
    );
    await editor.expectMarked("f64.exp x", "background-color", /rgba\([1-9]/);
    assert.equal(await lit.count(), 1);
  });

  void test("a normal form says when it's out of date, and is shown again", async () => {
    const form = editor.page.locator('.monaco-editor[data-uri^="skald-ir"]');
    await editor.replace("exp", "sin ");
    await form.locator(".codelens-decoration a", { hasText: "Out of date" }).click();
    await expectText(form.locator(".view-line"), /\bsin\b/);
  });
}
