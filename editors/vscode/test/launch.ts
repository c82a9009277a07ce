// Starts a real VS Code (code-server, in Chromium) with the packaged extension, on a scratch workspace.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, type Page } from "playwright-core";

/** Generous, since a loaded machine takes a minute to start the editor. */
const START_PATIENCE_MS = 180_000;

/** None of these may change what typing does. */
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "editor.cursorBlinking": "solid",
  "editor.lightbulb.enabled": "off",
  "editor.occurrencesHighlight": "off",
  "editor.scrollBeyondLastLine": false,
  "chat.disableAIFeatures": true,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "testing.automaticallyOpenTestResults": "neverOpen",
  "skald.backgroundTimeLimit": 60,
  "workbench.colorTheme": "Dark Modern",
  "workbench.editor.languageDetection": false,
  "workbench.enableExperiments": false,
  "workbench.hover.delay": 1_000_000,
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const SERVER_FLAGS = `--bind-addr=127.0.0.1:0 --auth=none --disable-telemetry --disable-update-check --disable-proxy
  --disable-getting-started-override --ignore-last-opened`.split(/\s+/);

const BROWSER_FLAGS = [
  ..."--disable-gpu --disable-quic --no-first-run --disable-background-networking".split(" "),
  ..."--disable-component-update --disable-sync".split(" "),
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export class Launch {
  readonly scratch = join(tmpdir(), `skald-editor-${randomUUID().slice(0, 8)}`);
  readonly workspace = join(this.scratch, "examples");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  /** The workspace is a copy of all the `folders`, and isn't trusted. */
  async start(folders: string[]): Promise<Page> {
    mkdirSync(this.scratch, { mode: 0o700 });
    for (const folder of folders) cpSync(folder, this.workspace, { recursive: true });
    const address = await this.serve();
    this.browser = await chromium.launch({ executablePath: required("CHROMIUM"), args: BROWSER_FLAGS });
    const page = await this.browser.newPage({ viewport: { width: 1280, height: 900 } });
    await page.goto(`${address}?folder=${encodeURIComponent(this.workspace)}`, { timeout: START_PATIENCE_MS });
    await page.locator('.statusbar-item[aria-label*="skald is ready"]').waitFor({ timeout: START_PATIENCE_MS });
    return page;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid) process.kill(-this.server.pid, "SIGKILL");
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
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
    execFileSync(program, [...profile, "--install-extension", required("SKALD_VSIX")], { env });
    const server = spawn(program, [...profile, ...SERVER_FLAGS], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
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

function required(variable: string): string {
  const value = process.env[variable];
  assert(value, `${variable} is not set: run this test with \`cargo xtask vscode\``);
  return value;
}
