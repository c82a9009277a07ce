// What stands beside the source, and what of it lasts through reloads, changes on disk and renames.

import { readFileSync, writeFileSync } from "node:fs";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { editor, expectText } from "./editor";

/** With this workspace's address. */
function storedByTheFirstRelease(): object {
  const folder = pathToFileURL(editor.launch.workspace).href;
  return JSON.parse(readFileSync("test/stored/6e145a9.json", "utf8").replaceAll("file:///project", folder)) as object;
}

export function remembering(): void {
  before(() => editor.open("kept.fut"));

  void test("a summary shows every field", async () => {
    await editor.runAt("state", "Evaluate");
    await editor.expectResult("def state", /^= \{path = \[0, 1, .*…\], steps = 7\}/);
  });

  void test("a pin survives a closed tab, a change on disk and a reload", async () => {
    await editor.runAt("tripled", "Pin Result");
    await editor.expectResult("def tripled", /^◉ = 300/);
    const text = readFileSync(editor.path("kept.fut"), "utf8");
    writeFileSync(editor.path("kept.fut"), `-- Above.\n${text.replace("* 100", "* 200")}-- Below.\n`);
    await editor.expectResult("def tripled", /^◉ = 600/);
    await editor.open("library.fut");
    await editor.open("kept.fut");
    await editor.expectResult("def tripled", /^◉ = 600/);
    await editor.reload(storedByTheFirstRelease());
    await editor.open("kept.fut");
    await editor.expectResult("def tripled", /^◉ = 600/);
  });

  void test("every input and expression that the first release stored is found", async () => {
    await editor.open("earlier.fut");
    await editor.runAt("area", "Evaluate");
    await editor.expectResult("def area", /^= 42 /);
    await editor.runAt("total", "Evaluate");
    await editor.expectResult("def total", /^= 30 /);
    const expectHistory = async (expected: RegExp) => {
      await editor.command("skald: Evaluate Expression…");
      await expectText(editor.page.locator(".quick-input-list"), expected);
      await editor.page.keyboard.press("Escape");
    };
    await expectHistory(/^area 10 10 sums\.total \[1, 2\]$/);
    await editor.open("softmax.🍎");
    await expectHistory(/^\(\+\)\/⟨1,2,3⟩$/);
  });

  void test("inputs and pins follow a rename of the function and of the file", async () => {
    await editor.open("kept.fut");
    await editor.runAt("volume", "Evaluate with Inputs…");
    await editor.answer("side: i32", "5");
    await editor.expectResult("def volume", /^= 125/);
    await editor.replace("volume", "cubed");
    await editor.page.keyboard.press("Escape");
    await editor.page.keyboard.press("Control+s");
    await editor.page.locator(".tab.dirty").waitFor({ state: "detached" });
    await editor.rename("kept.fut", "moved.fut");
    await editor.open("moved.fut");
    await editor.expectResult("def tripled", /^◉ = 600/);
    await editor.runAt("cubed", "Evaluate");
    await editor.expectResult("def cubed", /^= 125.*your inputs/);
    await editor.command("skald: Unpin Results in File");
  });

  void test("a failure in another file is a link", async () => {
    await editor.runAt("broken", "Evaluate");
    await editor.expectResult("def broken", /^✗ .* in faulty\.fut:1/);
    await editor.clickInResult("def broken", "Go to the failure");
    await expectText(editor.page.locator(".tab.active"), /^faulty\.fut/);
  });
}
