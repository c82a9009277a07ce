// The language client's life, and the status item that reports on it.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import { type Binary, type Fault, faultOf, findBinary } from "./binary";
import type { Progress, Tasks } from "./notebook/protocol";
import type { Commands, Outdated, Traces, WatchList } from "./protocol";
import { inert, messageOf, relay, rethrowInert } from "./text";

export const LANGUAGES = ["futhark", "apple", "heh"];

/** Runs the command of a lens or a code action. `forward` leaves it to the server alone. */
export type Intercept = (command: string, argument: unknown, forward: () => unknown) => unknown;

const STATUS = {
  [State.Starting]: { text: "$(loading~spin) skald", tooltip: "skald is starting", command: "skald.showLog" },
  [State.Running]: { text: "$(check) skald", tooltip: "skald is ready", command: "skald.showLog" },
  [State.Stopped]: { text: "$(error) skald", tooltip: "skald has stopped: click to restart", command: "skald.restart" },
};

const ANNOUNCE_WATCHES: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { skaldWatches: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server implements vscode.Disposable {
  private client: LanguageClient | undefined;
  /** Starts and stops take turns, since a client can't be stopped while it starts. */
  private changing = Promise.resolve();
  private readonly status = vscode.window.createStatusBarItem("skald.status", vscode.StatusBarAlignment.Left);
  private readonly log = vscode.window.createOutputChannel("skald");
  private readonly started = new vscode.EventEmitter<void>();
  private readonly watched = new vscode.EventEmitter<WatchList>();
  private readonly outdated = new vscode.EventEmitter<Outdated>();
  private readonly traced = new vscode.EventEmitter<Traces>();
  private readonly reported = new vscode.EventEmitter<Progress>();
  private readonly listeners = [
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.notify("skald/trust", { trusted: true })),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (["skald.server", "skald.cCompiler"].some((name) => change.affectsConfiguration(name))) await this.restart();
      else if (change.affectsConfiguration("skald"))
        await this.notify(DidChangeConfigurationNotification.method, { settings: { skald: configured() } });
    }),
  ];

  /** A new process is ready. It knows no handle or pin of an earlier one. */
  readonly onDidStart = this.started.event;
  /** A notebook's cell is still running. */
  readonly onDidReportCell = this.reported.event;
  readonly onDidChangeWatches = this.watched.event;
  /** Files that results have read have changed on disk. */
  readonly onDidOutdate = this.outdated.event;
  /** A program that is still running has traced more. */
  readonly onDidTrace = this.traced.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly intercept: Intercept,
  ) {
    this.status.name = "skald";
    this.status.show();
  }

  restart(): Promise<void> {
    this.changing = this.stop().then(() => this.start());
    return this.changing;
  }

  stop(): Promise<void> {
    this.changing = this.changing.then(async () => {
      const { client } = this;
      this.client = undefined;
      // The client kills a server that doesn't stop when asked, and then rejects.
      await client?.dispose().catch(this.record.bind(this));
    });
    return this.changing;
  }

  showLog(): void {
    this.log.show(true);
  }

  dispose(): void {
    vscode.Disposable.from(
      ...this.listeners,
      this.started,
      this.watched,
      this.outdated,
      this.traced,
      this.status,
      this.log,
    ).dispose();
  }

  async execute<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name][0],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name][1]> {
    const client = await this.connected();
    // Given a token of ours, the server opens no progress report beside the one that we show.
    const params = { command, arguments: [argument], workDoneToken: randomUUID() };
    return (await client.sendRequest(ExecuteCommandRequest.type, params, token)) as Commands[Name][1];
  }

  async notebook<Task extends keyof Tasks>(
    uri: vscode.Uri,
    task: Task,
    fields: Tasks[Task][0],
  ): Promise<Tasks[Task][1]> {
    return (await this.connected()).sendRequest("skald/notebook", { ...fields, uri: uri.toString(), task });
  }

  private async connected(): Promise<LanguageClient> {
    await this.changing;
    if (!this.client?.needsStop()) throw new Error("the server isn't running. See its log, or restart it.");
    return this.client;
  }

  private async start(): Promise<void> {
    Object.assign(this.status, STATUS[State.Starting]);
    const binary = findBinary(this.context);
    const fault = await faultOf(binary, (this.context.extension.packageJSON as { version: string }).version);
    if (fault) void this.explain(fault);
    if (fault?.usable !== false) {
      this.log.appendLine(`Starting "${binary.command} lsp".`);
      this.client = this.connect(binary);
      await this.client.start().catch(this.record.bind(this));
    }
    if (!this.client?.isRunning()) Object.assign(this.status, STATUS[State.Stopped]);
  }

  /** The client itself starts a dead server again, unless it has died five times in three minutes. */
  private connect({ command, cwd }: Binary): LanguageClient {
    const client = new LanguageClient(
      "skald",
      { command, args: ["lsp"], options: { cwd } },
      {
        documentSelector: LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
        outputChannel: this.log,
        // A failed request, or one that a restart cuts off, belongs in the log and not in a notification.
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: settings,
        middleware: {
          executeCommand: (name, args, next) => this.intercept(name, args[0], () => next(name, args)),
          // The editor shows a refusal, such as that of a rename, in a notification.
          sendRequest: (type, params, token, next) => next(type, params, token).catch(rethrowInert),
        },
      },
    );
    client.registerFeature(ANNOUNCE_WATCHES);
    client.onNotification("skald/watches", this.watched.fire.bind(this.watched));
    client.onNotification("skald/outdated", this.outdated.fire.bind(this.outdated));
    client.onNotification("skald/traces", this.traced.fire.bind(this.traced));
    client.onNotification("skald/notebookProgress", this.reported.fire.bind(this.reported));
    client.onNotification(ShowMessageNotification.type, relay);
    client.onDidChangeState(({ newState }) => {
      Object.assign(this.status, STATUS[newState]);
      // The state changes before the open documents are sent. The promise of the start under way settles after.
      if (newState === State.Running)
        client.start().then(() => {
          this.started.fire();
        }, this.record.bind(this));
    });
    return client;
  }

  private async notify(method: string, params: object): Promise<void> {
    await this.changing;
    if (!this.client?.needsStop()) return;
    await this.client.sendNotification(method, params);
  }

  private async explain({ message, usable }: Fault): Promise<void> {
    this.log.appendLine(message);
    const notify = usable ? vscode.window.showWarningMessage : vscode.window.showErrorMessage;
    if (await notify(`skald: ${inert(message)}`, "Open Setting")) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "skald.server.path");
    }
  }

  private record(error: unknown): void {
    this.log.appendLine(messageOf(error));
  }
}

function configured(): object | undefined {
  return vscode.workspace.getConfiguration().get<object>("skald");
}

/** For the start. What a workspace may not choose comes last, so that none of its settings can take that place. */
function settings(): object {
  const cCompiler = vscode.workspace.getConfiguration("skald").inspect<string>("cCompiler")?.globalValue ?? "";
  return { ...configured(), cCompiler, trusted: vscode.workspace.isTrusted };
}
