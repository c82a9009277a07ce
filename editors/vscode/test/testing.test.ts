// Test blocks in the Test Explorer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { editor, expectText, until } from "./editor";

export function testing(): void {
  void test("the Test Explorer shows a failing block's first difference", async () => {
    await editor.open("cases.fut");
    await editor.page.locator(".testing-run-glyph").first().waitFor();
    await editor.command("Test: Run Tests in Current File");
    await expectText(editor.page.locator(".test-error-content-widget"), /\[1\]/);
    await editor.command("Testing: Focus on Test Explorer View");
    await editor.page
      .getByRole("treeitem", { name: /cases\.fut \(Failed/ })
      .first()
      .waitFor();
    await editor.page.locator(".test-error-content-widget").first().click();
    const peek = editor.page.locator(".test-output-peek, .zone-widget").first();
    await expectText(peek.locator(".editor.original .view-line"), /^5i32 at \[1\]/);
    await expectText(peek.locator(".editor.modified .view-line"), /^4i32 at \[1\]/);
    assert.equal(await editor.page.locator(".testing-run-glyph.codicon-testing-passed-icon").count(), 1);
  });

  void test("a result stays with its case, and a new case has none", async () => {
    await editor.page.keyboard.press("Escape");
    await editor.select('-- "right"', 0);
    await editor.page.keyboard.type('-- "new" input { [1] } output { [3] }\n');
    const icons = { new: "unset-icon", right: "passed-icon.retired", wrong: "failed-icon.retired" };
    for (const [name, icon] of Object.entries(icons)) {
      const row = editor.page.locator(".test-explorer .monaco-list-row", { hasText: name });
      await row.locator(`.codicon-testing-${icon}`).waitFor();
    }
  });

  void test("the tests follow a folder that is moved, and a failure leads with its cause", async () => {
    const row = (text: string) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: text });
    await row("suite/inner.fut").waitFor();
    await editor.rename("suite", "more/checks");
    await editor.command("Testing: Focus on Test Explorer View");
    await row("more/checks/inner.fut").waitFor();
    await row("suite/inner.fut").waitFor({ state: "detached" });
    await editor.command("File: Save All Files");
    const inner = () => readFileSync(editor.path("more/checks/inner.fut"), "utf8");
    await until(inner, (text) => text.includes("@ ../../numbers.in"), "a mended path");
    await editor.open("more/checks/inner.fut");
    await editor.page.locator(".testing-run-glyph").first().click();
    await expectText(editor.page.locator(".test-error-content-widget"), /^index.*out of bounds/);
  });

  void test("a comment with a value is a test, in Heh too", async () => {
    await editor.open("stated.heh");
    await editor.page.locator(".testing-run-glyph").first().click();
    await editor.page.locator(".testing-run-glyph.codicon-testing-failed-icon").waitFor();
  });
}
