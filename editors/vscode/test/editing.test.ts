// Completion, rename, inlay hints and semantic colours.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { editor, expectText, until } from "./editor";

export function editing(): void {
  before(() => editor.open("editing.fut"));
  after(() => {
    editor.configure({});
  });

  void test("sizes and consumed variables stand out", async () => {
    const styleOf = (word: string, property: string) =>
      editor.page
        .locator(".view-line span span")
        .getByText(word, { exact: true })
        .last()
        .evaluate((span, name) => getComputedStyle(span).getPropertyValue(name), property);
    await until(
      () => styleOf("cells", "text-decoration-line"),
      (line) => line === "underline",
      "an underline",
    );
    assert.equal(await styleOf("n", "color"), await styleOf("2", "color"));
  });

  void test("a kind of inlay hint can be switched off", async () => {
    await editor.expectLine(/let doubled: \[n\]f64 = map/);
    editor.configure({ "skald.inlayHints.bindings": false });
    await editor.expectLine(/let doubled = map/);
  });

  void test("a dot offers a record's fields", async () => {
    await editor.replace("2", "b.");
    const rows = editor.page.locator(".suggest-widget .monaco-list-row");
    await expectText(rows, /^mass/);
    await rows.filter({ hasText: "speed" }).click();
    await editor.expectLine(/b\.mass \* b\.speed$/);
  });

  void test("rename reaches a file that isn't open", async () => {
    await editor.select("twice", 0);
    await editor.page.keyboard.press("F2");
    await editor.page.locator(".rename-box input").fill("double");
    await editor.page.keyboard.press("Enter");
    await editor.expectLine(/map double xs/);
    await until(
      () => readFileSync(editor.path("library.fut"), "utf8"),
      (text) => text.startsWith("def double "),
      "the new name",
    );
  });

  void test("rename refuses a name from the prelude, and says why", async () => {
    await editor.select("map ", 0);
    await editor.page.keyboard.press("F2");
    await expectText(editor.page.locator(".monaco-editor-overlaymessage"), /prelude/);
  });
}

export function shapes(): void {
  before(() => editor.open("shapes.fut"));

  void test("no hint of a long pipeline is cut", async () => {
    await editor.expectLine(/transpose:\[columns\]\[rows\] \|> flatten:\[columns \* rows\] \|> reverse .* 0 : f32$/);
  });

  void test("a run warns of an unlawful operator, and gives hover its numbers", async () => {
    await editor.runAt("picture", "Evaluate");
    await editor.expectResult("reduce", /isn't associative/);
    await editor.hover("transpose");
    await editor.expectHover(/^in\s+\[rows\]\[columns\]f32.*600 × 800.*out\s+\[columns\]\[rows\]f32.*800 × 600/s);
  });

  void test("a use through a module's parameter leads to its instance", async () => {
    await editor.select("weight}", 0);
    await editor.command("Go to Implementations");
    await expectText(editor.page.locator(".statusbar-item"), /^Ln 3, Col 20/);
  });
}
