// The inspector's panel. It decides which value the page looks at, and passes the page's questions to the server.

import * as vscode from "vscode";
import { type Job, titleOf } from "./job";
import type { FromPage, Subject, ToPage } from "./page/messages";
import type { Answer, Queries, Sweep, View } from "./protocol";
import type { Runner } from "./runner";
import { saveValue } from "./saving";
import type { Watched } from "./watches";

/** All that the page may ask of the server. */
const QUERIES: (keyof Queries)[] = ["skald.describe", "skald.window", "skald.plot", "skald.histogram", "skald.image"];

interface Target {
  id: number;
  title: string;
  answer: Pick<Answer, "status" | "text"> & Partial<Answer>;
  job?: Job;
  watched?: Watched;
  pin?: () => Promise<Watched | undefined>;
  /** The stretch of a curve that the user has chosen. */
  sweep?: Sweep;
}

export class Inspector implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private target: Target | undefined;
  private targets = 0;
  /** Ends the work for a value that is no longer shown. */
  private outdated = new vscode.CancellationTokenSource();

  constructor(
    private readonly root: vscode.Uri,
    private readonly runner: Runner,
  ) {}

  showValue(title: string, handle: string): void {
    this.open({ title, answer: { status: "ok", text: "", handle } });
  }

  /** `pin` makes a watch of the job, should the user ask to follow edits. */
  showResult(job: Job, answer: Answer, pin: () => Promise<Watched | undefined>): void {
    this.open({ title: titled(job, answer), answer, job, pin });
  }

  follow(watched: Watched): void {
    const { job, answer } = watched;
    this.open({
      title: answer ? titled(job, answer) : "",
      answer: answer ?? { status: "ok", text: "Running…" },
      job,
      watched,
    });
  }

  /** Shows the watch's latest answer, if it's the one being followed. */
  refresh(watched: Watched): void {
    const { target } = this;
    const { job, answer } = watched;
    if (target?.watched !== watched || !answer || isSameRun(answer, target.answer)) return;
    Object.assign(target, { title: titled(job, answer), answer });
    if (target.sweep && answer.status === "ok") void this.resample(target, target.sweep);
    else this.update();
  }

  /** The watch has ended. Its last value stays. */
  release(watched: Watched): void {
    if (this.target?.watched !== watched) return;
    this.target.watched = this.target.pin = undefined;
    this.update();
  }

  /** A new server doesn't know the value's handle. A pin gets another by running again. */
  serverRestarted(): void {
    if (!this.target) return;
    this.target.answer = { status: "error", text: "The server has restarted since this value was computed." };
    this.update();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private open(target: Omit<Target, "id">): void {
    this.target = { ...target, id: ++this.targets };
    if (this.panel) this.panel.reveal(undefined, true);
    else this.panel = this.createPanel();
    this.update();
  }

  private createPanel(): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.root, "out", "page");
    const column = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = {
      enableScripts: true,
      enableForms: false,
      retainContextWhenHidden: true,
      localResourceRoots: [folder],
    };
    const panel = vscode.window.createWebviewPanel("skald.inspector", "Inspector", column, options);
    panel.iconPath = vscode.Uri.joinPath(this.root, "media", "icon.png");
    panel.webview.html = html(panel.webview, folder);
    panel.webview.onDidReceiveMessage(this.received.bind(this));
    panel.onDidDispose(() => {
      this.panel = this.target = undefined;
      this.outdated.cancel();
    });
    return panel;
  }

  private update(): void {
    this.outdated.cancel();
    this.outdated = new vscode.CancellationTokenSource();
    if (this.target) this.post({ kind: "show", subject: subjectOf(this.target) });
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }

  private async received(message: FromPage): Promise<void> {
    const { target } = this;
    if (!target) return;
    const handle = handleOf(target.answer);
    switch (message.kind) {
      case "ready":
        this.update();
        break;
      case "query":
        this.post({
          kind: "reply",
          id: message.id,
          ...(await queryValue(this.runner, message.command, message.view, handle, this.outdated.token)),
        });
        break;
      case "follow":
        target.watched = await target.pin?.();
        target.job = target.watched?.job ?? target.job;
        if (target.watched) this.refresh(target.watched);
        this.update();
        break;
      case "sweep":
        await this.resample(target, message.sweep);
        break;
      case "save":
        if (handle) await saveValue(this.runner, { handle, path: message.path }, target.job?.document.uri);
    }
  }

  private async resample(target: Target, { input, from, to }: Sweep): Promise<void> {
    if (!target.job) return;
    const sweep = (target.sweep = { input, from, to });
    const answer = await this.runner.run("Plotting", "skald.curve", { ...target.job.argument, ...sweep });
    if (!answer || this.target !== target || target.sweep !== sweep) return;
    this.post({ kind: "show", subject: subjectOf({ ...target, answer }) });
  }
}

export async function queryValue(
  runner: Runner,
  command: keyof Queries,
  view: View,
  handle: string | undefined,
  token?: vscode.CancellationToken,
): Promise<{ answer?: unknown; error?: string }> {
  if (!handle || !QUERIES.includes(command)) return { error: "There is no value." };
  const reply = await runner.run("Inspecting", command, { ...view, handle }, token);
  return reply?.status === "ok" ? { answer: reply } : { error: reply?.text ?? "Stopped." };
}

/** A Jacobian or a Hessian is shown as one matrix. */
function handleOf({ matrix, handle }: Partial<Answer>): string | undefined {
  return matrix ?? handle;
}

function isSameRun(a: Answer, b: Partial<Answer>): boolean {
  return a.handle === b.handle && a.text === b.text && JSON.stringify(a.y) === JSON.stringify(b.y);
}

function titled(job: Job, answer: Answer): string {
  const kind = answer.kind && { gradient: "Gradient", jacobian: "Jacobian", hessian: "Hessian" }[answer.kind];
  return kind ? `${kind} of ${titleOf(job, answer)}` : titleOf(job, answer);
}

function subjectOf({ id, title, answer, watched, pin }: Target): Subject {
  const following = watched ? "yes" : pin && vscode.workspace.isTrusted ? "possible" : "no";
  return { id, title, caption: captionOf(answer), following, content: contentOf(answer) };
}

function captionOf({ kind, matrix, parts = [], origin }: Partial<Answer>): string {
  const inputs = parts.map(({ name }) => name).join(", ");
  const axes = kind === "hessian" ? `rows and columns: ${inputs}` : `rows: the result · columns: ${inputs}`;
  return [matrix && axes, origin].filter(Boolean).join(" · ");
}

function contentOf(answer: Target["answer"]): Subject["content"] {
  const { status, text, input, x, y, derivative, inputs = [] } = answer;
  if (input !== undefined && x && y && derivative) {
    const scalars = inputs.filter(({ type }) => /^(f\d+|float)$/.test(type)).map(({ name }) => name);
    return { kind: "curve", curve: { input, x, y, derivative }, inputs: scalars };
  }
  return status === "ok" && handleOf(answer) ? { kind: "value" } : { kind: "message", text };
}

/** No text of the user's is in here: it reaches the page in messages, and is set as text. */
function html(webview: vscode.Webview, folder: vscode.Uri): string {
  const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${address("main.css")}">
<title>Inspector</title>
</head>
<body><script src="${address("main.js")}"></script></body>
</html>`;
}
