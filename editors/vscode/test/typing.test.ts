// Whole programs, typed key by key under the default settings.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ATTEMPT_MS, editor, until } from "./editor";

const PROGRAMS = "test/typed";

async function openEmpty(name: string): Promise<void> {
  writeFileSync(editor.path(name), "");
  await editor.open(name);
}

async function expectSaved(name: string, expected: string): Promise<void> {
  const saved = async () => {
    await editor.page.keyboard.press("Control+s");
    return readFileSync(editor.path(name), "utf8");
  };
  await until(saved, (text) => text === expected, "the text that was typed");
}

/** A list that was asked for at an earlier key may come too late to open, so the last key is typed until one does. */
async function typeUntilSuggested(text: string, name: string): Promise<void> {
  await editor.type(text);
  const retype = async () => {
    await editor.page.keyboard.press("Backspace");
    await editor.type(text.slice(-1));
    const row = editor.page.locator(".suggest-widget.visible .monaco-list-row", { hasText: name }).first();
    return row.waitFor({ timeout: ATTEMPT_MS }).then(() => "", String);
  };
  await until(retype, (failure) => !failure, `${name} as a suggestion`);
}

export function typing(): void {
  for (const name of readdirSync(PROGRAMS)) {
    void test(`${name} is saved as it was typed`, async () => {
      const program = readFileSync(join(PROGRAMS, name), "utf8");
      assert(program.split("\n").length > 40);
      await openEmpty(name);
      await editor.type(program);
      await expectSaved(name, program);
    });
  }

  void test("with suggestions showing, Enter breaks the line, Tab accepts, and Shift+Enter evaluates", async () => {
    await openEmpty("keys.fut");
    await typeUntilSuggested("def size = 2i32\ndef size_of = 3i32\ndef a = siz", "size");
    await typeUntilSuggested("\n-- >>> size_", "size_of");
    await editor.page.keyboard.press("Tab");
    await typeUntilSuggested("\ndef b = size", "size_of");
    await editor.page.keyboard.press("Shift+Enter");
    await editor.expectResult("def b", /^= 2/);
    await expectSaved("keys.fut", "def size = 2i32\ndef size_of = 3i32\ndef a = siz\n-- >>> size_of\ndef b = size");
  });
}
