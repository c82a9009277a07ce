// skald as the kernel of .ipynb files: running cells, Interrupt and Restart.

import * as vscode from "vscode";
import type { Inspector } from "../inspector";
import type { Runner } from "../runner";
import { LANGUAGES, type Server } from "../server";
import { messageOf } from "../text";
import { CellFeatures, codeCells, NOTEBOOK } from "./cells";
import { failure, Outputs, printout } from "./outputs";
import { ValuesView } from "./values";

interface Queue {
  /** Settles when all that was asked for is done. */
  last: Promise<void>;
  /** Grows with each failure and interrupt, which drop the cells that wait. */
  epoch: number;
  count: number;
}

export class Kernel implements vscode.Disposable {
  private readonly controller = vscode.notebooks.createNotebookController("skald", NOTEBOOK, "skald");
  private readonly queues = new WeakMap<vscode.NotebookDocument, Queue>();
  private readonly outputs: Outputs;
  private readonly values: ValuesView;
  private readonly parts: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    runner: Runner,
    inspector: Inspector,
  ) {
    this.outputs = new Outputs(runner, this.amend.bind(this));
    this.values = new ValuesView(server, inspector);
    this.controller.supportedLanguages = LANGUAGES;
    this.controller.supportsExecutionOrder = true;
    this.controller.executeHandler = this.execute.bind(this);
    this.controller.interruptHandler = this.stop.bind(this, "interrupt");
    vscode.workspace.notebookDocuments.forEach(this.offer.bind(this));
    this.parts = [
      ...[this.controller, this.outputs, this.values, new CellFeatures(server)],
      vscode.workspace.onDidOpenNotebookDocument(this.offer.bind(this)),
      vscode.workspace.onDidCloseNotebookDocument((notebook) => this.queues.has(notebook) && this.restart(notebook)),
      vscode.commands.registerCommand("skald.restartKernel", () =>
        this.restart(vscode.window.activeNotebookEditor?.notebook),
      ),
      vscode.commands.registerCommand("skald.newNotebook", this.create.bind(this)),
      server.onDidStart(() => {
        this.outputs.forget();
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.parts).dispose();
  }

  private async create(): Promise<void> {
    const choices = LANGUAGES.map((name) => ({ name, label: name.charAt(0).toUpperCase() + name.slice(1) }));
    const language = (await vscode.window.showQuickPick(choices, { title: "The notebook's language" }))?.name;
    if (!language) return;
    const data = new vscode.NotebookData([new vscode.NotebookCellData(vscode.NotebookCellKind.Code, "", language)]);
    const kernelspec = { name: "skald", display_name: "skald", language };
    data.metadata = { nbformat: 4, nbformat_minor: 5, metadata: { kernelspec, language_info: { name: language } } };
    await vscode.window.showNotebookDocument(await vscode.workspace.openNotebookDocument(NOTEBOOK, data));
  }

  private offer(notebook: vscode.NotebookDocument): void {
    if (codeCells(notebook).length > 0)
      this.controller.updateNotebookAffinity(notebook, vscode.NotebookControllerAffinity.Preferred);
  }

  private queue(notebook: vscode.NotebookDocument): Queue {
    const queue = this.queues.get(notebook) ?? { last: Promise.resolve(), epoch: 0, count: 0 };
    this.queues.set(notebook, queue);
    return queue;
  }

  /** A step fails only if its cell is gone or is about to run again, which mustn't hold up the others. */
  private enqueue(notebook: vscode.NotebookDocument, step: () => Promise<void>): Promise<void> {
    const queue = this.queue(notebook);
    return (queue.last = queue.last.then(step).catch(console.warn));
  }

  private execute(cells: vscode.NotebookCell[], notebook: vscode.NotebookDocument): Promise<void> {
    const queue = this.queue(notebook);
    const { epoch } = queue;
    for (const cell of cells) {
      const execution = this.controller.createNotebookCellExecution(cell);
      void this.enqueue(notebook, async () => {
        let succeeded: boolean | undefined;
        try {
          if (queue.epoch !== epoch) return;
          execution.executionOrder = ++queue.count;
          execution.start(Date.now());
          succeeded = await this.run(execution);
          if (!succeeded && queue.epoch === epoch) queue.epoch++;
        } finally {
          execution.end(succeeded, succeeded === undefined ? undefined : Date.now());
        }
        await this.values.refresh();
      });
    }
    return queue.last;
  }

  private async run(execution: vscode.NotebookCellExecution): Promise<boolean> {
    const { cell, executionOrder = 0 } = execution;
    const { languageId: language } = cell.document;
    const fields = { language, label: `<cell ${executionOrder}>`, text: cell.document.getText() };
    this.outputs.forget((owner) => owner === cell);
    const progress = this.server.onDidReportCell(({ uri, line }) => {
      if (vscode.Uri.parse(uri).toString() === cell.notebook.uri.toString())
        void execution.replaceOutput(printout([line]));
    });
    try {
      const [outcomes] = await Promise.all([
        this.server.notebook(cell.notebook.uri, "run", fields).finally(progress.dispose.bind(progress)),
        execution.clearOutput(),
      ]);
      await execution.replaceOutput(outcomes.flatMap((outcome) => this.outputs.of(cell, outcome)));
      return outcomes.every(({ answer }) => answer.status === "ok");
    } catch (error) {
      await execution.replaceOutput(failure(messageOf(error)));
      return false;
    }
  }

  /** Only an execution can change an output, so this repeats the record of the last one. */
  private amend(cell: vscode.NotebookCell, output: vscode.NotebookCellOutput, item: vscode.NotebookCellOutputItem) {
    return this.enqueue(cell.notebook, async () => {
      const { executionOrder, success, timing } = cell.executionSummary ?? {};
      const execution = this.controller.createNotebookCellExecution(cell);
      execution.executionOrder = executionOrder;
      execution.start(timing?.startTime);
      try {
        await execution.appendOutputItems(item, output);
      } finally {
        execution.end(success, timing?.endTime);
      }
    });
  }

  private async stop(task: "interrupt" | "restart", notebook: vscode.NotebookDocument): Promise<void> {
    this.queue(notebook).epoch++;
    await this.server.notebook(notebook.uri, task, {});
  }

  private async restart(notebook: vscode.NotebookDocument | undefined): Promise<void> {
    if (!notebook) return;
    this.queue(notebook).count = 0;
    this.outputs.forget((cell) => cell.notebook === notebook);
    await this.stop("restart", notebook);
    await this.values.refresh();
  }
}
