// The inspector's panel. It decides which value the page looks at, and passes the page's questions to the server.

import * as vscode from "vscode";
import { type Job, titleOf, varied } from "./job";
import { type Origin, type Origins, OUTDATED } from "./origins";
import { sizeOf } from "./page/axis";
import type { FromPage, Subject, ToPage } from "./page/messages";
import type { Watched } from "./pins";
import type { Answer, Queries, Sweep, View } from "./protocol";
import type { Runner } from "./runner";
import { savePicture, saveValue } from "./saving";

/** All that the page may ask of the server. */
const QUERIES: (keyof Queries)[] = ["skald.describe", "skald.window", "skald.plot", "skald.histogram", "skald.image"];

const LOST = "The pinned code is closed or gone, and this is its last result.";

/** Makes a watch of a job, should the user ask to follow edits. */
type Pin = (job: Job) => Promise<Watched | undefined>;

interface Target {
  id: number;
  title: string;
  answer: Pick<Answer, "status" | "text"> & Partial<Answer>;
  /** That of the answer, unless a watch keeps it current. */
  origin?: Origin;
  watched?: Watched;
  /** Which of the watch's runs is shown. */
  run?: string;
  pin?: Pin;
  /** The stretch of a curve that the user has chosen. */
  sweep?: Sweep;
}

export class Inspector implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private target: Target | undefined;
  private targets = 0;
  /** Ends the work for a value that is no longer shown. */
  private outdated = new vscode.CancellationTokenSource();
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly root: vscode.Uri,
    private readonly runner: Runner,
    private readonly origins: Origins,
  ) {
    this.listener = origins.onDidChange(this.relabel.bind(this));
  }

  showValue(title: string, handle: string, origin?: Origin): void {
    this.open({ title, answer: { status: "ok", text: "", handle }, origin });
  }

  /** The value of an answer that is current now. */
  showAnswer(title: string, answer: Answer): void {
    if (answer.handle) this.showValue(title, answer.handle, this.origins.of(answer));
  }

  showResult(title: string, answer: Answer, origin: Origin, pin: Pin): void {
    this.open({ title: titled(title, answer), answer, origin, pin });
  }

  follow(watched: Watched): void {
    const { job, answer, run } = watched;
    const title = answer ? titled(titleOf(job, answer), answer) : "";
    this.open({ title, answer: answer ?? { status: "ok", text: "Running…" }, watched, run });
  }

  /** Shows the watch's latest answer, if it's the one being followed. */
  refresh(watched: Watched): void {
    const { target } = this;
    const { job, answer, run } = watched;
    if (target?.watched !== watched) return;
    if (answer && !watched.isLost) target.title = titled(titleOf(job, answer), answer);
    if (!answer || run === target.run) {
      this.relabel();
      return;
    }
    Object.assign(target, { run, origin: undefined });
    if (target.sweep) {
      void this.resample(target, target.sweep);
    } else {
      target.answer = answer;
      this.update();
    }
  }

  /** The watch has ended. Its last value stays. */
  release(watched: Watched, pin: Pin): void {
    const { target } = this;
    if (target?.watched !== watched) return;
    const origin = target.origin ?? this.origins.of(target.answer, watched.job);
    origin.stale ||= watched.isLost ?? false;
    Object.assign(target, { watched: undefined, run: undefined, origin, pin });
    this.relabel();
  }

  /** A new server doesn't know the value's handle. A pin gets another by running again. */
  serverRestarted(): void {
    if (!this.target) return;
    this.target.run = undefined;
    this.target.answer = { status: "error", text: "The server has restarted since this value was computed." };
    this.update();
  }

  dispose(): void {
    this.listener.dispose();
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

  private relabel(): void {
    if (this.target) this.post({ kind: "relabel", subject: subjectOf(this.target) });
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }

  private async received(message: FromPage): Promise<void> {
    const { target } = this;
    if (!target) return;
    const handle = handleOf(target.answer);
    const source = (target.watched ?? target.origin)?.job?.document.uri;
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
        await this.startFollowing(target);
        break;
      case "sweep":
        await this.resample(target, message.sweep);
        break;
      case "export":
        await savePicture(message.png, source);
        break;
      case "save":
        if (handle) await saveValue(this.runner, { handle, path: message.path }, source);
    }
  }

  private async startFollowing(target: Target): Promise<void> {
    const job = await target.origin?.again();
    target.watched = job && (await target.pin?.(varied(job, target.sweep ?? {})));
    if (target.watched) this.refresh(target.watched);
  }

  private async resample(target: Target, { input, from, to }: Sweep): Promise<void> {
    const sweep = (target.sweep = { input, from, to });
    const current = target.watched?.job ?? (await target.origin?.again());
    const job = current && varied(current, sweep);
    const answer = job && (await this.runner.run("Plotting", "skald.curve", job.argument));
    if (!answer || this.target !== target || target.sweep !== sweep) return;
    Object.assign(target, { answer, origin: target.watched ? undefined : this.origins.of(answer, job) });
    this.update();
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

function titled(code: string, { kind }: Answer): string {
  return kind ? `${{ gradient: "Gradient", jacobian: "Jacobian", hessian: "Hessian" }[kind]} of ${code}` : code;
}

function subjectOf({ id, title, answer, origin, watched, pin }: Target): Subject {
  const following = watched ? "yes" : pin && vscode.workspace.isTrusted ? "possible" : "no";
  const outdated = watched?.isLost ? LOST : origin?.stale ? `Out of date. ${OUTDATED}` : undefined;
  return { id, title, caption: captionOf(answer), following, outdated, content: contentOf(answer) };
}

function captionOf({ kind, matrix, rows = [], columns = [], parts = [], origin }: Partial<Answer>): string {
  const inputs = parts.map(({ name }) => name).join(", ");
  const axes = kind === "hessian" ? `rows and columns: ${inputs}` : `rows: the result · columns: ${inputs}`;
  const size = [rows, columns].map((bands) => sizeOf(...bands).toLocaleString("en")).join(" × ");
  const isTooLarge = kind !== "gradient" && !matrix && sizeOf(...rows) > 0;
  const refusal = `At ${size} it's too large to draw as one matrix, so each input's part is shown by itself`;
  return [matrix && axes, isTooLarge && refusal, origin].filter(Boolean).join(" · ");
}

function contentOf(answer: Target["answer"]): Subject["content"] {
  const { status, text, input, x, y, derivative, inputs = [], matrix, rows = [], columns = [] } = answer;
  if (input !== undefined && x && y && derivative)
    return {
      kind: "curve",
      curve: { input, x, y, derivative },
      inputs: inputs.flatMap(({ paths = [] }) => paths),
      text,
    };
  if (status !== "ok" || !handleOf(answer)) return { kind: "message", text };
  return { kind: "value", axes: matrix ? [rows, columns] : undefined };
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
