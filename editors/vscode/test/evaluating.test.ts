// Selections, inputs, traces, watches and limits.

import { after, before, test } from "node:test";
import { editor, expectText } from "./editor";

export function evaluating(): void {
  before(async () => {
    editor.configure({ "skald.inlayHints.bindings": false, "skald.inlayHints.parameters": false });
    await editor.open("live.fut");
    await editor.expectResult(">>> spread", /^= 14\.0/);
  });
  after(() => {
    editor.configure({});
  });

  void test("a ragged selection grows, and lists a lambda's iterations with the comment's input", async () => {
    await editor.select("mean) *");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.expectResult("let squares", /^= 4\.0; 1\.0; 9\.0 .*comment/);
    await editor.expectMarked("(x - mean) ** 2", "border-bottom-style", /dotted/);
  });

  void test("a trace shows each parameter and let", async () => {
    await editor.runAt("let mean", "Trace");
    await editor.expectResult("def spread", /xs = .*\[1\.0, 2\.0, 6\.0\]/);
    await editor.expectResult("let mean", /^mean = 3\.0/);
    await editor.expectResult("let squares", /squares = .*\[4\.0, 1\.0, 9\.0\]/);
    await editor.expectResult("in f64.sum", /^= 14\.0/);
  });

  void test("inputs are generated, or typed at a prompt that checks them and remembers", async () => {
    await editor.runAt("area", "Evaluate");
    await editor.expectResult("def area", /generated/);
    await editor.command("skald: Evaluate with Inputs…");
    await editor.answer("width: i32", "true");
    await expectText(editor.page.locator(".quick-input-message"), /needs a value of type `i32`/);
    await editor.answer("width: i32", "6");
    await editor.answer("height: i32", "7");
    await editor.expectResult("def area", /^= 43/);
    await editor.select("width * height");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.expectResult("def area", /^= 42/);
    await editor.command("skald: Pin Result");
    await editor.expectResult("def area", /^◉ = 42/);
    await editor.command("skald: Forget Inputs in File");
    await editor.expectResult("def area", /^◉ .*generated/);
  });

  void test("a function as an input is asked for", async () => {
    await editor.runAt("twice", "Evaluate");
    await editor.answer("f: i32 -> i32", "(* 3)");
    await editor.expectResult("def twice", /^= 45 /);
  });

  void test("a failed check marks its expression", async () => {
    await editor.runAt("beyond", "Evaluate");
    await editor.expectResult("def beyond", /^✗ .*out of bounds/i);
    await editor.expectMarked("xs[length xs]", "border-bottom-style", /solid/);
  });

  void test("a typed expression is evaluated, and comes back from the history", async () => {
    const rows = editor.page.locator(".quick-input-list .monaco-list-row");
    await editor.command("skald: Evaluate Expression…");
    await editor.answer("Evaluate in", "area 10 10");
    await expectText(rows, /area 10 10.*= 101/);
    await editor.page.keyboard.press("Escape");
    await editor.command("skald: Evaluate Expression…");
    await editor.pick("area 10 10");
    await expectText(rows, /area 10 10.*= 101/);
    await editor.page.keyboard.press("Escape");
  });

  void test("a kept result is used by its name", async () => {
    await editor.runAt("area", "Keep Result As…");
    await editor.answer("Keep Result As", "map");
    await expectText(editor.page.locator(".quick-input-message"), /`map` is taken/);
    await editor.answer("Keep Result As", "size");
    await expectText(editor.page.locator(".statusbar-item"), /kept `size`: i32/);
    await editor.command("skald: Evaluate Expression…");
    await editor.answer("Evaluate in", "size - size + area 2 3");
    await expectText(editor.page.locator(".quick-input-list .monaco-list-row"), /area 2 3.*= 7/);
    await editor.page.keyboard.press("Escape");
  });

  void test("long work can be cancelled, and a limit names its setting", async () => {
    await editor.runAt("endless", "Evaluate");
    const progress = editor.page.locator(".notification-list-item", { hasText: "Evaluating" });
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "detached" });
    editor.configure({ "skald.timeLimit": 0.3 });
    await editor.expectLine(/let mean: f64/);
    await editor.runAt("endless", "Evaluate");
    await editor.expectResult("def endless", /^✗ .*skald\.timeLimit/);
    editor.configure({ "skald.inlayHints.bindings": false });
    await editor.expectLine(/let mean = /);
  });

  void test("the last inputs' answer dims, though the run with new ones is cancelled", async () => {
    await editor.runAt("settle", "Evaluate with Inputs…");
    await editor.answer("start: i64", "0");
    await editor.expectResult("def settle", /^= 0/);
    await editor.command("skald: Evaluate with Inputs…");
    await editor.answer("start: i64", "1");
    const progress = editor.page.locator(".notification-list-item", { hasText: "Evaluating" });
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "detached" });
    await editor.expectResult("def settle", /^= 0/, true);
  });

  void test("a pinned result and a comment follow an edit", async () => {
    await editor.open("watched.fut");
    await editor.runAt("scaled", "Pin Result");
    await editor.expectResult("scaled", /^◉ = 300/);
    await editor.replace("3i32", "5i32\n");
    await editor.expectResult("scaled", /^◉ = 500/);
    await editor.expectResult(">>>", /^= 70/);
    await editor.clickInResult("scaled", "Unpin");
    await editor.page
      .locator(".view-line", { hasText: "scaled" })
      .locator('[class*="TextEditorDecorationType"]')
      .first()
      .waitFor({ state: "detached" });
  });

  void test("a lens writes a comment's result below it", async () => {
    await editor.page.locator(".codelens-decoration a", { hasText: /write/i }).click();
    await editor.expectLine(/^-- ⇒ 70/);
  });
}
