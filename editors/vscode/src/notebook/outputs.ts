// A cell's outputs, and the answers to those that show the inspector's page.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { queryValue } from "../inspector";
import type { Runner } from "../runner";
import { savePicture, saveValue } from "../saving";
import type { FromOutput, Outcome, ToOutput } from "./protocol";

const { NotebookCellOutput: Output, NotebookCellOutputItem: Item } = vscode;

const LIVE_VALUE = "application/vnd.skald.value+json";

interface Live {
  cell: vscode.NotebookCell;
  output: vscode.NotebookCellOutput;
  handle: string;
  hasPicture: boolean;
}

type Amend = (cell: Live["cell"], output: Live["output"], item: vscode.NotebookCellOutputItem) => Promise<void>;

export class Outputs implements vscode.Disposable {
  private readonly live = new Map<string, Live>();
  private readonly messaging = vscode.notebooks.createRendererMessaging("skald.value");
  private readonly listener = this.messaging.onDidReceiveMessage(async ({ editor, message }) => {
    const { key } = message as FromOutput;
    const reply = await this.answer(message as FromOutput);
    if (reply) await this.messaging.postMessage({ key, message: reply } satisfies ToOutput, editor);
  });

  constructor(
    private readonly runner: Runner,
    private readonly amend: Amend,
  ) {}

  of(cell: vscode.NotebookCell, { answer, defined, traces, hasArray }: Outcome): vscode.NotebookCellOutput[] {
    const printed = traces.length > 0 ? [printout(traces)] : [];
    if (answer.status !== "ok") return [...printed, failure(answer.text)];
    if (defined || !answer.text) return printed;
    const { handle } = answer;
    const text = Item.text(answer.text);
    if (!handle || !hasArray) return [...printed, new Output([text])];
    const key = randomUUID();
    const output = new Output([Item.json({ version: 1, key }, LIVE_VALUE), text]);
    this.live.set(key, { cell, output, handle, hasPicture: false });
    return [...printed, output];
  }

  /** Such outputs show their stored picture or text when they are next drawn. */
  forget(isGone: (cell: vscode.NotebookCell) => boolean = () => true): void {
    for (const [key, { cell }] of this.live) if (isGone(cell)) this.live.delete(key);
  }

  dispose(): void {
    this.listener.dispose();
  }

  private async answer({ key, message }: FromOutput): Promise<ToOutput["message"] | undefined> {
    const live = this.live.get(key);
    switch (message.kind) {
      case "find":
        return { kind: "found", isLive: Boolean(live) };
      case "ready":
        return {
          kind: "show",
          subject: { id: 0, title: "", caption: "", following: "no", content: { kind: "value" } },
        };
      case "query": {
        const { id, command, view } = message;
        return { kind: "reply", id, ...(await queryValue(this.runner, command, view, live?.handle)) };
      }
      case "save":
        if (live) await saveValue(this.runner, { handle: live.handle, path: message.path }, live.cell.notebook.uri);
        break;
      case "export":
        await savePicture(message.png, live?.cell.notebook.uri);
        break;
      case "picture":
        if (!live || live.hasPicture) break;
        live.hasPicture = true;
        await this.amend(live.cell, live.output, new Item(Buffer.from(message.png, "base64"), "image/png"));
    }
    return undefined;
  }
}

export function printout(lines: string[]): vscode.NotebookCellOutput {
  return new Output([Item.stdout(`${lines.join("\n")}\n`)]);
}

export function failure(message: string): vscode.NotebookCellOutput {
  // Viewers show the stack, where there is one, in place of the message.
  return new Output([Item.error({ name: "error", message, stack: message })]);
}
