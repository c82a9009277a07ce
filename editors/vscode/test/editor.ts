// A real VS Code (code-server, in Chromium) with the packaged extension, driven as a user would.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, chromium, type Page } from "playwright-core";

/** Generous, since a loaded machine takes a minute to start the editor. A passing test never waits this long. */
const PATIENCE_MS = 180_000;

const RESULT = '.view-line span[class*="TextEditorDecorationType"]';

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.autoIndent": "none",
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "workbench.colorTheme": "Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const SERVER_FLAGS = `--bind-addr=127.0.0.1:0 --auth=none --disable-telemetry --disable-update-check --disable-proxy
  --disable-workspace-trust --disable-getting-started-override --ignore-last-opened`.split(/\s+/);

const BROWSER_FLAGS = [
  ..."--disable-gpu --disable-quic --no-first-run --disable-background-networking".split(" "),
  ..."--disable-component-update --disable-sync".split(" "),
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export interface Shown {
  text: string;
  dimmed: boolean;
}

export class Editor {
  private readonly scratch = mkdtempSync(join(tmpdir(), "skald-editor-"));
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  private opened: Page | undefined;

  get page(): Page {
    assert(this.opened, "the editor has not started");
    return this.opened;
  }

  /** Opens a copy of `folder`. */
  async start(folder: string): Promise<void> {
    const workspace = join(this.scratch, "examples");
    cpSync(folder, workspace, { recursive: true });
    const address = await this.serve();
    this.browser = await chromium.launch({ executablePath: required("CHROMIUM"), args: BROWSER_FLAGS });
    this.opened = await this.browser.newPage({ viewport: { width: 1000, height: 900 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${encodeURIComponent(workspace)}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid) process.kill(-this.server.pid, "SIGKILL");
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  async open(name: string, sample: string): Promise<void> {
    await this.page.getByRole("treeitem", { name }).dblclick();
    await this.page.locator(".view-line", { hasText: sample }).first().waitFor();
    await this.page.locator('.statusbar-item[aria-label*="skald is ready"]').waitFor();
  }

  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-widget input").fill(`>${title}`);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
  }

  /** Selects `text` where it first occurs in `source`, which is what the editor holds. */
  async select(source: string, text: string, length = text.length): Promise<void> {
    assert(source.includes(text), `the source lacks ${text}`);
    const lines = source.slice(0, source.indexOf(text)).split("\n");
    await this.page.keyboard.press("Control+g");
    await this.page.locator(".quick-input-widget input").fill(`:${lines.length}:${(lines.at(-1) ?? "").length + 1}`);
    await this.page.keyboard.press("Enter");
    await this.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
    for (let count = 0; count < length; count++) await this.page.keyboard.press("Shift+ArrowRight");
  }

  async answer(input: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: input }).waitFor();
    await this.page.locator(".quick-input-widget input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async expectHover(expected: RegExp): Promise<void> {
    const contents = this.page.locator(".monaco-hover:not(.hidden) .hover-contents");
    await until(async () => (await contents.allInnerTexts()).map(plain), expected, (text) => expected.test(text));
  }

  async expectResult(expected: RegExp, dimmed = false): Promise<void> {
    await until(() => this.results(), expected, (shown) => expected.test(shown.text) && shown.dimmed === dimmed);
  }

  /** Playwright's own `hover` would scroll the page behind the editor's back. */
  async pointAtResult(): Promise<void> {
    const box = await this.page.locator(RESULT).last().boundingBox();
    assert(box, "no result is in view");
    await this.page.mouse.move(box.x + 60, box.y + box.height / 2, { steps: 3 });
  }

  private results(): Promise<Shown[]> {
    return this.page.locator(RESULT).evaluateAll((spans) =>
      spans
        .map((span) => getComputedStyle(span, "::after"))
        .filter((style) => style.content !== "none")
        .map((style) => ({ text: style.content.slice(1, -1), dimmed: style.fontStyle === "italic" })),
    );
  }

  private async serve(): Promise<string> {
    const [data, program] = [join(this.scratch, "data"), required("CODE_SERVER")];
    mkdirSync(join(data, "User"), { recursive: true });
    writeFileSync(join(data, "User", "settings.json"), JSON.stringify(SETTINGS));
    const profile = [
      `--config=${join(this.scratch, "config.yaml")}`,
      `--user-data-dir=${data}`,
      `--extensions-dir=${join(this.scratch, "extensions")}`,
    ];
    // code-server runs the first `node` on PATH, and needs the one that was installed beside it.
    const PATH = [dirname(program), dirname(realpathSync(program)), process.env.PATH].join(delimiter);
    const env = { ...process.env, PATH, EXTENSIONS_GALLERY: "{}", XDG_CACHE_HOME: join(this.scratch, "cache") };
    execFileSync(program, [...profile, "--install-extension", required("VSIX")], { env });
    const server = spawn(program, [...profile, ...SERVER_FLAGS], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    this.server = server;
    return new Promise((resolve, reject) => {
      server.on("exit", (status) => {
        reject(new Error(`code-server ended with status ${status ?? "none"}`));
      });
      createInterface(server.stdout).on("line", (line) => {
        const address = /listening on (http:\S+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
    });
  }
}

async function until<T>(look: () => Promise<T[]>, expected: RegExp, matches: (item: T) => boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS / 3;
  let seen = await look();
  while (!seen.some(matches)) {
    assert(Date.now() < deadline, `expected ${String(expected)}, but the editor shows ${JSON.stringify(seen)}`);
    await sleep(100);
    seen = await look();
  }
}

function plain(text: string): string {
  return text.replaceAll("\u00a0", " ");
}

function required(variable: string): string {
  const value = process.env[variable];
  assert(value, `${variable} is not set: run this test with \`cargo xtask test\``);
  return value;
}
