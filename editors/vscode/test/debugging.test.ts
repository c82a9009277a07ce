// Inside a run of the wave example: F5, a step back, a caller's variable, and visits.

import { before, test } from "node:test";
import { editor, expectText } from "./editor";

const frames = () => editor.page.locator(".debug-call-stack .stack-frame");
const variables = () => editor.page.locator(".debug-variables .expression");

export function debugging(): void {
  before(() => editor.open("wave.fut"));

  void test("the energy of every step is a plot, and its visits can be stepped through", async () => {
    await editor.runAt("e = energy", "Evaluate During…");
    await editor.answer("Evaluate During", "simulate 24 0.75 40");
    await editor.expectResult("= energy u", /\[40\]f32.*during `simulate 24 0\.75 40`/);
    await editor.command("skald: Previous Visit");
    await editor.expectResult("= energy u", /at t = 39/);
    await editor.command("skald: Find Visit Where…");
    await editor.answer("Find Visit Where", "t % 7 == 6");
    await editor.expectResult("= energy u", /at t = 6/);
    await editor.command("skald: Next Visit");
    await editor.expectResult("= energy u", /at t = 13/);
    await editor.runAt("e = energy", "Inspect");
    await expectText(editor.inspector.locator(".facts"), /shape 40\b/);
    await editor.inspector.getByRole("tab", { name: "Line", selected: true }).waitFor();
  });

  void test("F5 finds the first value that isn't finite, and steps back from it", async () => {
    await editor.open("wave.fut");
    await editor.select("def simulate", 0);
    await editor.page.keyboard.press("ArrowDown");
    await editor.page.keyboard.press("ArrowDown");
    await editor.page.keyboard.press("F9");
    await editor.select(">>> energy", 0);
    await editor.page.keyboard.press("F5");
    await expectText(frames(), /simulate/);
    await editor.page.locator(".debug-breakpoints .monaco-list-row", { hasText: "NaNs" }).getByRole("checkbox").click();
    await editor.command("Debug: Continue");
    await expectText(frames(), /laplacian \(i = \d+, j = \d+\)/);
    await expectText(editor.page.locator(".exception-widget"), /gives -?inf/);
    await editor.page.locator(".debug-toolbar .codicon-debug-step-back").click();
    await editor.page.locator(".exception-widget").waitFor({ state: "hidden" });
    await frames()
      .filter({ hasText: /simulate \(t = 1\d\d\)/ })
      .click();
    await expectText(variables(), /steps ?[:=] ?200/);
    await variables()
      .filter({ hasText: /^\s*v\b/ })
      .click({ button: "right" });
    await editor.page.getByRole("menuitem", { name: "Inspect" }).hover();
    await editor.page.keyboard.press("Enter");
    await expectText(editor.inspector.locator(".facts"), /shape 24 × 24/);
    await editor.command("Debug: Stop");
  });
}
