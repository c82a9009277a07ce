// The example notebook, from its first run to a restart.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { after, before, it } from "node:test";
import { editor, expectText, until } from "./editor";

const NAME = "decay.ipynb";

const toolbar = (label: string) => editor.page.locator(`.notebook-toolbar-container a[aria-label^="${label}"]`).first();
const kept = (name: string) => editor.page.getByRole("treeitem", { name: new RegExp(`^${name}\\b`) });

async function expectSaved(expected: RegExp): Promise<string> {
  const save = async () => {
    await editor.page.keyboard.press("Control+s");
    return readFileSync(editor.path(NAME), "utf8");
  };
  return until(save, (text) => expected.test(text), String(expected));
}

/** Replaces the cell whose text has `old`. */
async function rewrite(old: RegExp, text: string): Promise<void> {
  await editor.page.locator(".cell-editor-container .view-line", { hasText: old }).last().click();
  await editor.page.keyboard.press("Control+a");
  await editor.page.keyboard.insertText(text);
  await editor.page.keyboard.press("Escape");
  await editor.page
    .locator(".cell-editor-container .view-line", { hasText: text.slice(-4) })
    .last()
    .click();
}

export function notebooks(): void {
  // Tall enough for every cell.
  before(() => editor.page.setViewportSize({ width: 1280, height: 1700 }));
  after(() => editor.page.setViewportSize({ width: 1280, height: 900 }));

  void it("runs the example, and stores its plot", async () => {
    await editor.page.getByRole("treeitem", { name: NAME }).dblclick();
    await editor.expectLine(/let best/);
    await toolbar("Run All").click();
    const saved = await expectSaved(/"image\/png": "iVBOR/);
    copyFileSync(editor.path(NAME), `out/${NAME}`);
    assert.match(saved, /rate = 0\.23/);
    await expectText(editor.inspector.frameLocator("iframe").locator(".u-legend"), /measured.*fitted/);
    const header = editor.page.locator(".pane-header", { hasText: "Kept Values" });
    if ((await header.getAttribute("aria-expanded")) === "false") await header.click();
    await expectText(kept("measured"), /\[10\]f64/);
  });

  void it("knows the names of earlier cells", async () => {
    await rewrite(/^best$/, "predict best true");
    await editor.page.locator(".cell-editor-container .squiggly-error").first().waitFor({ state: "attached" });
    await editor.page.keyboard.press("Home");
    await editor.command("Show or Focus Hover");
    await editor.expectHover(/predict.*f64/);
    await editor.page.keyboard.press("Escape");
    await rewrite(/^predict\sbest\strue/, "measu");
    await editor.page.keyboard.press("Control+Space");
    await expectText(editor.page.locator(".suggest-widget .monaco-list-row"), /measured/);
    await editor.page.keyboard.press("Escape");
  });

  void it("keeps its values through an interrupt", async () => {
    await rewrite(/^measu$/, "loop z = 1.0 while z > 0 do f64.sqrt z + 1");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.page.locator(".cell-statusbar-container .codicon-modifier-spin").first().waitFor();
    await toolbar("Interrupt").click();
    await expectSaved(/"evalue": "interrupted"/);
    await rewrite(/^loop\sz/, "measured[0] + 1000");
    await editor.page.keyboard.press("Shift+Enter");
    await expectSaved(/"1009\.12/);
  });

  void it("opens a kept value, and forgets them all at a restart", async () => {
    await kept("measured").click();
    await editor.page.locator(".editor-group-container .tab", { hasText: "Inspector" }).waitFor();
    await editor.page.locator(".editor-group-container .tab", { hasText: NAME }).click();
    await editor.command("skald: Restart Kernel");
    await kept("measured").waitFor({ state: "hidden" });
  });

  void it("starts a notebook in another language", async () => {
    await editor.open("decay.fut");
    await editor.command("skald: New Notebook");
    await editor.pick("Heh");
    await editor.page.locator(".cell-editor-container .view-line").click();
    await editor.page.keyboard.insertText("imap [3, 3] {_(i): i.[0] * i.[1]");
    await toolbar("Run All").click();
    await expectText(editor.inspector.frameLocator("iframe").locator(".facts"), /3 × 3/);
  });
}
