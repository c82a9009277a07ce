// The view of the active notebook's kept values.

import * as vscode from "vscode";
import type { Inspector } from "../inspector";
import type { Server } from "../server";
import { complain } from "../text";
import type { KeptValue } from "./protocol";

export class ValuesView implements vscode.TreeDataProvider<KeptValue>, vscode.Disposable {
  private notebook = vscode.window.activeNotebookEditor?.notebook;
  private values: KeptValue[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly parts: { dispose(): unknown }[];

  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly inspector: Inspector,
  ) {
    this.parts = [
      this.changed,
      vscode.window.registerTreeDataProvider("skald.values", this),
      vscode.commands.registerCommand("skald.inspectKept", this.inspect.bind(this)),
      server.onDidStart(this.refresh.bind(this)),
      // The list stays while the inspector or a source file has the focus.
      vscode.window.onDidChangeActiveNotebookEditor((editor) => {
        this.notebook = editor?.notebook ?? this.notebook;
        return this.refresh();
      }),
    ];
  }

  async refresh(): Promise<void> {
    const { notebook } = this;
    const values = notebook && (await this.server.notebook(notebook.uri, "values", {}).catch(() => null));
    if (notebook !== this.notebook) return;
    this.values = values ?? [];
    this.changed.fire();
    await vscode.commands.executeCommand("setContext", "skald.hasValues", this.values.length > 0);
  }

  getChildren(): KeptValue[] {
    return this.values;
  }

  getTreeItem({ name, type, shape, stale }: KeptValue): vscode.TreeItem {
    const description = [type, shape.join(" × "), stale && "stale"].filter(Boolean).join(" · ");
    const command = { title: "Inspect", command: "skald.inspectKept", arguments: [name] };
    return Object.assign(new vscode.TreeItem(name), { description, command });
  }

  dispose(): void {
    vscode.Disposable.from(...this.parts).dispose();
  }

  private async inspect(name: string): Promise<void> {
    const answer = this.notebook && (await this.server.notebook(this.notebook.uri, "show", { name }));
    if (answer?.handle) this.inspector.showValue(name, answer.handle);
    else complain(answer?.text ?? "the value is gone");
  }
}
