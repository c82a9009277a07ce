// The language client's life, and the status item that reports on it.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, State } from "vscode-languageclient/node";
import type { Argument, Command, Response } from "./protocol";

export const LANGUAGES = ["futhark", "apple"];

const STATUS = {
  [State.Starting]: { text: "$(loading~spin) skald", tooltip: "skald is starting", command: "skald.showLog" },
  [State.Running]: { text: "$(check) skald", tooltip: "skald is ready", command: "skald.showLog" },
  [State.Stopped]: { text: "$(error) skald", tooltip: "skald has stopped: click to restart", command: "skald.restart" },
};

export class Server {
  private client: LanguageClient | undefined;
  private readonly status = vscode.window.createStatusBarItem("skald.status", vscode.StatusBarAlignment.Left);
  private readonly log = vscode.window.createOutputChannel("skald");

  /** `onLens` takes the commands of code lenses and code actions, so that they prompt and show results too. */
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly onLens: (command: Command, argument: Argument) => Promise<void>,
  ) {
    this.status.name = "skald";
    this.status.show();
    context.subscriptions.push(this.status, this.log);
  }

  async restart(): Promise<void> {
    await this.stop();
    const command = this.binary();
    const client = new LanguageClient(
      "skald",
      { command, args: ["lsp"] },
      {
        documentSelector: LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
        outputChannel: this.log,
        middleware: { executeCommand: (name, [argument]) => this.onLens(name as Command, argument as Argument) },
      },
    );
    client.onDidChangeState(({ newState }) => Object.assign(this.status, STATUS[newState]));
    this.client = client;
    try {
      await client.start();
    } catch {
      Object.assign(this.status, STATUS[State.Stopped]);
      this.log.appendLine(`Could not run "${command} lsp". Set skald.server.path to the skald binary.`);
    }
  }

  async stop(): Promise<void> {
    if (this.client?.isRunning()) await this.client.stop();
    this.client = undefined;
  }

  showLog(): void {
    this.log.show();
  }

  async execute(command: Command, argument: Argument, token: vscode.CancellationToken): Promise<Response> {
    if (!this.client?.isRunning()) throw new Error("the server isn't running. See its log, or restart it.");
    // Given a token of ours, the server opens no progress report beside the one that we show.
    const params = { command, arguments: [argument], workDoneToken: randomUUID() };
    return (await this.client.sendRequest(ExecuteCommandRequest.type, params, token)) as Response;
  }

  private binary(): string {
    const configured = vscode.workspace.getConfiguration("skald").get<string>("server.path");
    const bundled = this.context.asAbsolutePath(process.platform === "win32" ? "bin/skald.exe" : "bin/skald");
    return configured || (existsSync(bundled) ? bundled : "skald");
  }
}
