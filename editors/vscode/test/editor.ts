// The one window that the tests share, driven as a user would.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { Launch } from "./launch";

/** A passing step never waits this long. */
const PATIENCE_MS = Number(process.env.SKALD_PATIENCE_MS ?? 60_000);
/** A step that is safe to repeat starts again after this long. */
export const ATTEMPT_MS = 5000;
/** A typist's pause. */
const PAUSE_MS = 250;

const DECORATION = '.view-line span[class*="TextEditorDecorationType"]';

class Editor {
  readonly launch = new Launch();
  private opened: Page | undefined;
  /** What the open file holds, edits included. */
  private source = "";

  get page(): Page {
    assert(this.opened, "the editor has not started");
    return this.opened;
  }

  get input(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  get inspector(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  async start(): Promise<void> {
    this.opened = await this.launch.start(["../../examples", "test/workspace"]);
    this.page.setDefaultTimeout(PATIENCE_MS);
  }

  /** Replaces the workspace's settings. The editor notices a moment later. */
  configure(settings: object): void {
    writeFileSync(this.path(".vscode/settings.json"), JSON.stringify(settings));
  }

  path(name: string): string {
    return join(this.launch.workspace, name);
  }

  async trust(): Promise<void> {
    const restricted = this.page.locator('[id="status.workspaceTrust"]');
    if (!(await restricted.isVisible())) return;
    await restricted.click();
    await this.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await restricted.waitFor({ state: "hidden" });
    // The page about trust draws itself again, and takes the focus, once every extension has heard.
    const page = this.page.locator(".workspace-trust-editor");
    await page.and(this.page.locator(".trusted")).waitFor();
    await this.closeAll();
    await page.waitFor({ state: "hidden" });
  }

  /** Closes every other file, and drops its edits. */
  async open(name: string): Promise<void> {
    await this.closeAll();
    this.source = readFileSync(this.path(name), "utf8");
    // By its whole path, which needs no search. The explorer's rows can move under the pointer.
    await this.choose(this.path(name), basename(name));
    await this.page
      .locator(`.monaco-editor.focused[data-uri$="${encodeURIComponent(basename(name))}"] .view-line`)
      .first()
      .waitFor();
  }

  /** Adds `stored` to what the extension has stored for the workspace, before the extension starts again. */
  async reload(stored: object): Promise<void> {
    await this.page.addInitScript(storeOnce, stored);
    // The editor stores its state every few seconds, or when it's asked to reload.
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.page.locator('.statusbar-item[aria-label*="skald is ready"]').waitFor();
  }

  /** Renames a file or a folder at the top of the workspace, in the explorer. */
  async rename(name: string, newName: string): Promise<void> {
    await this.command("File: Focus on Files Explorer");
    await this.page.keyboard.type(name);
    await this.page.locator(".explorer-folders-view .monaco-list-row.focused", { hasText: name }).waitFor();
    await this.page.keyboard.press("F2");
    await this.page.locator(".explorer-folders-view input").fill(newName);
    await this.page.keyboard.press("Enter");
    // The editor asks before it makes the edits that go with a move.
    const consent = this.page.locator(".monaco-dialog-box").getByRole("button", { name: "OK" });
    const isRenamed = async () => {
      if (await consent.isVisible()) await consent.click();
      return existsSync(this.path(newName));
    };
    await until(isRenamed, Boolean, newName);
  }

  async command(title: string): Promise<void> {
    await this.choose(`>${title}`, title);
  }

  async pick(label: string): Promise<void> {
    await this.row(label).click();
  }

  /** Selects `text` where it first occurs, or `length` characters from there. */
  async select(text: string, length = text.length): Promise<void> {
    assert(this.source.includes(text), `the source lacks ${text}`);
    const lines = this.source.slice(0, this.source.indexOf(text)).split("\n");
    await this.page.locator(".editor-group-container .tab.active").first().click();
    const row = this.page.locator(".quick-input-list .label-name", { hasText: new RegExp(`line ${lines.length}\\b`) });
    await this.search(`:${lines.length}:${(lines.at(-1) ?? "").length + 1}`, row);
    await this.page.keyboard.press("Enter");
    await this.input.waitFor({ state: "hidden" });
    for (let count = 0; count < length; count++) await this.page.keyboard.press("Shift+ArrowRight");
  }

  /** Runs one of skald's commands with the cursor at the start of `text`. */
  async runAt(text: string, title: string): Promise<void> {
    await this.select(text, 0);
    await this.command(`skald: ${title}`);
  }

  /** Presses each key of `text`, and stops where a list of suggestions could open and take the next key. */
  async type(text: string): Promise<void> {
    const { keyboard } = this.page;
    for (const [number, line] of text.split("\n").entries()) {
      if (number > 0) {
        await sleep(PAUSE_MS);
        await keyboard.press("Enter");
        // The line's own indentation takes the place of the editor's.
        await keyboard.press("Shift+Home");
      }
      for (const key of line) {
        await keyboard.type(key);
        if ('./#"'.includes(key)) await sleep(PAUSE_MS);
      }
    }
    if (text.endsWith("\n")) await keyboard.press("Delete");
  }

  async replace(text: string, replacement: string): Promise<void> {
    await this.select(text);
    await this.page.keyboard.type(replacement);
    this.source = this.source.replace(text, () => replacement);
  }

  async answer(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    await this.input.fill(text);
    await this.page.keyboard.press("Enter");
  }

  async hover(text: string): Promise<void> {
    await this.select(text, 0);
    await this.command("Show or Focus Hover");
  }

  async expectHover(expected: RegExp): Promise<void> {
    await expectText(this.page.locator(".monaco-hover:not(.hidden) .hover-contents"), expected);
  }

  async expectLine(expected: RegExp): Promise<void> {
    await expectText(this.page.locator(".view-line"), expected);
  }

  /** Waits for a result at the end of the line that holds `code`. */
  async expectResult(code: string, expected: RegExp, dimmed = false): Promise<void> {
    await until(
      () => this.results(),
      (shown) =>
        shown.some(({ line, text, italic }) => line.includes(code) && expected.test(text) && italic === dimmed),
      `${String(expected)} beside ${code}`,
    );
  }

  results() {
    return this.page.locator(DECORATION).evaluateAll((spans) =>
      spans.flatMap((span) => {
        const { content, fontStyle } = getComputedStyle(span, "::after");
        const { x, y } = span.getBoundingClientRect();
        const plain = (text = "") => text.replaceAll("\u00a0", " ");
        const shown = { line: plain(span.closest(".view-line")?.textContent), text: plain(content.slice(1, -1)) };
        return content === "none" ? [] : [{ ...shown, italic: fontStyle === "italic", x, y }];
      }),
    );
  }

  /** Playwright's own `hover` would scroll the page behind the editor's back. */
  async pointAtResult(code: string): Promise<void> {
    const result = (await this.results()).find(({ line }) => line.includes(code));
    assert(result, `no result is beside ${code}`);
    await this.page.mouse.move(result.x + 50, result.y + 8, { steps: 3 });
  }

  /** Points again if need be, since a lens that arrives moves the result from under the pointer. */
  async clickInResult(code: string, title: string): Promise<void> {
    const link = this.page.locator(".monaco-hover a", { hasText: title });
    const isClicked = async () => {
      await this.pointAtResult(code);
      return link.click({ timeout: 3000 }).then(
        () => true,
        () => false,
      );
    };
    await until(isClicked, Boolean, `the link ${title}`);
  }

  /** Waits until a decoration whose CSS `property` matches `value` covers just `code`. */
  async expectMarked(code: string, property: string, value: RegExp): Promise<void> {
    const covered = () => this.page.evaluate(coveredText, { property, pattern: value.source });
    await until(covered, (texts) => texts.includes(code), `a mark on ${code}`);
  }

  /** Leaves a picture in out/screenshots. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: `out/screenshots/${name}.png` });
  }

  private row(label: string): Locator {
    return this.page
      .locator(".quick-input-list .label-name")
      .filter({ hasText: exactly(label) })
      .first();
  }

  private async choose(query: string, label: string): Promise<void> {
    // Until the list is filtered, a row can turn into another under the pointer.
    await this.search(query, this.row(label).filter({ has: this.page.locator(".highlight") }));
    await this.pick(label);
  }

  /** Types into the palette until it shows `row`. The editor may close it, or list a command only later. */
  private async search(query: string, row: Locator): Promise<void> {
    const attempt = async () => {
      if (!(await this.input.isVisible())) await this.page.keyboard.press("F1");
      await this.input.fill("?", { timeout: ATTEMPT_MS });
      await this.input.fill(query, { timeout: ATTEMPT_MS });
      await row.waitFor({ timeout: ATTEMPT_MS });
    };
    const outcome = () => attempt().then(() => "", String);
    await until(outcome, (failure) => !failure, `a row for ${query}`);
  }

  private async closeAll(): Promise<void> {
    const tabs = this.page.locator(".editor-group-container .tab");
    const discard = this.page.getByRole("button", { name: "Don't Save" });
    await this.command("View: Close All Editors");
    const left = async () => {
      if (await discard.isVisible()) await discard.click();
      return tabs.count();
    };
    await until(left, (count) => count === 0, "no tab");
  }
}

export const editor = new Editor();

export async function until<T>(
  look: () => T | Promise<T>,
  matches: (seen: T) => boolean,
  expected: string,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let seen = await look(); ; seen = await look()) {
    if (matches(seen)) return seen;
    assert(Date.now() < deadline, `expected ${expected}, but the editor shows ${JSON.stringify(seen)}`);
    await sleep(100);
  }
}

export async function expectText(elements: Locator, expected: RegExp): Promise<void> {
  const look = async () =>
    (await elements.allInnerTexts()).map((text) => text.replace(/[\u200a-\u200c]/g, "").replace(/\s+/g, " "));
  await until(look, (texts) => texts.some((text) => expected.test(text)), String(expected));
}

function exactly(text: string): RegExp {
  return new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}$`);
}

/** Runs in the page. A decoration is a box behind the text, so this finds the characters in front of each. */
function coveredText({ property, pattern }: { property: string; pattern: string }): string[] {
  const marks = [...document.querySelectorAll('.view-overlays [class*="TextEditorDecorationType"]')];
  const matching = marks.filter((mark) => new RegExp(pattern).test(getComputedStyle(mark).getPropertyValue(property)));
  return matching.map((mark) => {
    const { left, right, top, height } = mark.getBoundingClientRect();
    const [from, to] = [left + 1, right - 1].map((x) => document.caretPositionFromPoint(x, top + height / 2));
    const range = document.createRange();
    if (from) range.setStart(from.offsetNode, from.offset);
    if (to) range.setEnd(to.offsetNode, to.offset);
    return range.toString().replaceAll("\u00a0", " ");
  });
}

/** Runs in the page, where the editor keeps each extension's state as JSON in a database for the workspace. */
async function storeOnce(stored: object): Promise<void> {
  if (window !== window.top || sessionStorage.getItem("stored")) return;
  sessionStorage.setItem("stored", "yes");
  for (const { name = "" } of await indexedDB.databases()) {
    if (!name.startsWith("vscode-web-state-db-") || name.includes("global")) continue;
    const opening = indexedDB.open(name);
    opening.onsuccess = () => {
      const table = opening.result.transaction("ItemTable", "readwrite").objectStore("ItemTable");
      const reading = table.get("skald.skald");
      reading.onsuccess = () => {
        table.put(JSON.stringify({ ...JSON.parse(String(reading.result ?? "{}")), ...stored }), "skald.skald");
      };
    };
  }
}
