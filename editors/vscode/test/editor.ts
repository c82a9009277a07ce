// The one window that the tests share, driven as a user would.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { Launch } from "./launch";

/** A passing step never waits this long. */
const PATIENCE_MS = Number(process.env.SKALD_PATIENCE_MS ?? 60_000);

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
    await this.command("View: Close Editor");
  }

  /** Closes every other file, and drops its edits. */
  async open(name: string): Promise<void> {
    await this.closeAll();
    this.source = readFileSync(this.path(name), "utf8");
    // By its whole path, which needs no search. The explorer's rows can move under the pointer.
    await this.page.keyboard.press("Control+p");
    await this.input.fill(this.path(name));
    await this.page.locator(".quick-input-list .highlight").first().waitFor();
    await this.pick(name);
    await this.page
      .locator(`.monaco-editor.focused[data-uri$="${encodeURIComponent(name)}"] .view-line`)
      .first()
      .waitFor();
  }

  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.input.fill(`>${title}`);
    // Until the list is filtered, a row can turn into another under the pointer.
    await this.page.locator(".quick-input-list .label-name .highlight").first().waitFor();
    await this.pick(title);
  }

  async pick(label: string): Promise<void> {
    await this.page
      .locator(".quick-input-list .label-name")
      .filter({ hasText: exactly(label) })
      .first()
      .click();
  }

  /** Selects `text` where it first occurs, or `length` characters from there. */
  async select(text: string, length = text.length): Promise<void> {
    assert(this.source.includes(text), `the source lacks ${text}`);
    const lines = this.source.slice(0, this.source.indexOf(text)).split("\n");
    await this.page.locator(".editor-group-container .tab.active").first().click();
    await this.page.keyboard.press("Control+g");
    await this.input.fill(`:${lines.length}:${(lines.at(-1) ?? "").length + 1}`);
    await this.page.keyboard.press("Enter");
    await this.input.waitFor({ state: "hidden" });
    for (let count = 0; count < length; count++) await this.page.keyboard.press("Shift+ArrowRight");
  }

  /** Runs one of skald's commands with the cursor at the start of `text`. */
  async runAt(text: string, title: string): Promise<void> {
    await this.select(text, 0);
    await this.command(`skald: ${title}`);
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

  /** Waits until a decoration whose CSS `property` matches `value` covers just `code`. */
  async expectMarked(code: string, property: string, value: RegExp): Promise<void> {
    const covered = () => this.page.evaluate(coveredText, { property, pattern: value.source });
    await until(covered, (texts) => texts.includes(code), `a mark on ${code}`);
  }

  /** Leaves a picture in out/screenshots. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: `out/screenshots/${name}.png` });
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
