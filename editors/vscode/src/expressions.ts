// Evaluate Expression: a prompt that stays open, and lists earlier expressions with their results.

import * as vscode from "vscode";
import type { Inspector } from "./inspector";
import type { Job } from "./job";
import type { Answer } from "./protocol";
import type { Runner } from "./runner";
import { Stored } from "./stored";
import { inert } from "./text";

interface Entry {
  language: string;
  expression: string;
}

interface Item extends vscode.QuickPickItem {
  expression: string;
}

const HISTORY_LENGTH = 100;

const EDIT = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Edit" };
const INSPECT = { iconPath: new vscode.ThemeIcon("graph"), tooltip: "Inspect" };

export class Expressions {
  private readonly history: Stored<Entry>;

  constructor(
    private readonly runner: Runner,
    private readonly inspector: Inspector,
    memento: vscode.Memento,
  ) {
    this.history = new Stored(memento, "skald.history", HISTORY_LENGTH);
  }

  /** With the cursor in a module, its members are in scope too. */
  prompt(job: Job): void {
    const { document } = job;
    const picker = vscode.window.createQuickPick<Item>();
    const closed = new vscode.CancellationTokenSource();
    const answers = new Map<string, Answer>();
    const list = () => {
      picker.items = this.items(document.languageId, picker.value.trim(), answers);
    };
    picker.title = inert(`Evaluate in ${vscode.workspace.asRelativePath(document.uri)}`);
    picker.placeholder = "An expression, which can use the file's definitions";
    picker.onDidChangeValue(list);
    picker.onDidAccept(async () => {
      // The list follows the typing with a delay, so a row that doesn't match the text isn't the user's choice.
      const [typed, chosen] = [picker.value.trim(), picker.selectedItems[0]];
      const expression = chosen && !chosen.alwaysShow && chosen.expression.includes(typed) ? chosen.expression : typed;
      if (!expression) return;
      picker.busy = true;
      const answer = await this.evaluate(job, expression, closed.token);
      if (closed.token.isCancellationRequested) return;
      picker.busy = false;
      if (answer) answers.set(expression, answer);
      else answers.delete(expression);
      if (answer?.status === "ok" && picker.value.trim() === typed) picker.value = "";
      list();
    });
    picker.onDidTriggerItemButton(({ button, item: { expression } }) => {
      const answer = answers.get(expression);
      if (button === INSPECT && answer) {
        picker.hide();
        this.inspector.showAnswer(expression, answer);
      } else {
        picker.value = expression;
        list();
      }
    });
    picker.onDidHide(() => {
      closed.cancel();
      picker.dispose();
    });
    list();
    picker.show();
  }

  private async evaluate(
    { document: { languageId: language }, argument: { uri, range } }: Job,
    expression: string,
    token: vscode.CancellationToken,
  ) {
    await this.history.replace((entry) => entry.language === language && entry.expression === expression, {
      language,
      expression,
    });
    return this.runner.run("Evaluating", "skald.evaluate", { uri, range, expression }, token);
  }

  private items(language: string, typed: string, answers: Map<string, Answer>): Item[] {
    const earlier = this.history.items
      .filter((entry) => entry.language === language)
      .map(({ expression }) => expression);
    const items = earlier
      .filter((expression) => expression !== typed && expression.includes(typed))
      .map((expression) => itemOf(expression, answers));
    return typed ? [{ ...itemOf(typed, answers), alwaysShow: true }, ...items] : items;
  }
}

function itemOf(expression: string, answers: Map<string, Answer>): Item {
  const answer = answers.get(expression);
  return {
    expression,
    label: inert(expression),
    description: answer?.type && inert(`: ${answer.type}`),
    detail: answer && inert(`${answer.status === "ok" ? "=" : "✗"} ${answer.inline}`),
    buttons: answer?.handle ? [EDIT, INSPECT] : [EDIT],
  };
}
