// A job's inputs: prompts for them, and remembers the answers for the function that they belong to.

import * as vscode from "vscode";
import { isInComment, type Job, varied } from "./job";
import type { Owners } from "./owners";
import { indexed } from "./page/axis";
import { openDocument } from "./places";
import type { Answer, Bindings, Input } from "./protocol";
import { inputAfter, type Move } from "./renames";
import type { Runner } from "./runner";
import type { Server } from "./server";
import type { Stored } from "./stored";
import { complain, inert, messageOf } from "./text";

/** What the user typed for one input. */
interface Typed {
  uri: string;
  function: string;
  name: string;
  text: string;
}

export interface Change {
  document: vscode.TextDocument;
  /** Absent if the change is to every function in the document. */
  function?: string;
  bindings: Bindings;
}

const FALLBACKS = { comment: "from the comment", test: "from the test block", generated: "generated" };

export class Inputs {
  private readonly typed: Stored<Typed>;
  private readonly changed = new vscode.EventEmitter<Change>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly runner: Runner,
    private readonly owners: Owners,
  ) {
    this.typed = owners.list("skald.inputs");
    owners.onWillMove(this.mendPaths.bind(this));
  }

  /** `job` with the inputs that are remembered for its function. Gives nothing if the user cancels. */
  async recall(job: Job): Promise<Job | undefined> {
    const uri = job.document.uri.toString();
    await this.owners.follow(job.document);
    if (job.argument.bindings || isInComment(job) || !this.typed.items.some((item) => item.uri === uri)) return job;
    const found = await this.list(job);
    return found && varied(job, { bindings: toBindings(this.remembered(job, found)) });
  }

  /** Asks for the inputs with these names, or for all. Gives nothing if the user dismisses a prompt. */
  async ask(job: Job, names?: string[]): Promise<Job | undefined> {
    await this.owners.follow(job.document);
    const found = await this.list(varied(job, { bindings: {} }));
    if (!found) return undefined;
    const wanted = questions(found).filter(({ name }) => names?.includes(name) ?? true);
    const answers = this.remembered(job, found);
    // Each answer is checked against those before it. Those after it are yet to be replaced.
    const settled = new Map([...answers].filter(([name]) => !wanted.some((input) => input.name === name)));
    for (const [index, first] of wanted.entries()) {
      // The answers so far may have changed its type, or what stands in for it.
      const now = settled.size ? await this.list(varied(job, { bindings: toBindings(settled) })) : found;
      if (!now) return undefined;
      const input = questions(now).find(({ name }) => name === first.name) ?? first;
      const text = await vscode.window.showInputBox({
        ...appearance(input, `${index + 1} of ${wanted.length}`),
        value: answers.get(input.name),
        validateInput: (text) => this.check(job, settled, input, text.trim()),
      });
      if (text === undefined) return undefined;
      if (text.trim()) settled.set(input.name, text.trim());
    }
    await this.remember(job, found, settled);
    return varied(job, { bindings: toBindings(settled) });
  }

  /** As `recall`, and then asks for the inputs that can't be generated, if there are any. */
  async complete(asked: Job): Promise<Job | undefined> {
    const job = await this.recall(asked);
    const found = job && (await this.list(job));
    const missing = (found?.inputs ?? []).filter(({ source }) => source === "missing").map(({ name }) => name);
    return job && found && (missing.length ? this.ask(job, missing) : job);
  }

  /** Lets the user pick the inputs, or the parts of them, to differentiate for. */
  async choose(job: Job): Promise<Job | undefined> {
    const found = await this.list(job);
    if (!found) return undefined;
    const items = (found.inputs ?? [])
      .filter(({ floats }) => floats)
      .flatMap(({ name, type, paths = [] }) => [
        { name, whole: name, label: inert(name), description: inert(type), picked: true },
        ...paths
          .filter((path) => path !== name)
          .map((path) => ({
            name: path,
            whole: name,
            label: inert(path.replaceAll("[]", "[…]")),
            description: "only this part",
          })),
      ]);
    if (items.length < 2) return job;
    const picked = await vscode.window.showQuickPick(items, {
      title: "Differentiate with respect to",
      canPickMany: true,
    });
    if (picked?.length === 0) complain("choose at least one input.");
    const names = [];
    for (const { name } of picked ?? []) {
      if (picked?.some((part) => part.whole === name && part.name !== name)) continue;
      const chosen = name.includes("[]") ? await askForPart(name) : name;
      if (chosen === undefined) return undefined;
      names.push(chosen);
    }
    return names.length > 0 ? varied(job, { with: names }) : undefined;
  }

  async forget(document: vscode.TextDocument): Promise<void> {
    await this.typed.replace(({ uri }) => uri === document.uri.toString());
    this.changed.fire({ document, bindings: {} });
  }

  private mendPaths(moves: Move[]): void {
    const mended = this.typed.items.filter((item) => {
      const old = item.text;
      item.text = inputAfter(moves, vscode.Uri.parse(item.uri).path, old);
      return item.text !== old;
    });
    for (const { uri, function: name } of mended) {
      const own = this.typed.items.filter((item) => item.uri === uri && item.function === name);
      const [document, bindings] = [openDocument(uri), toBindings(new Map(own.map(({ name, text }) => [name, text])))];
      if (document) this.changed.fire({ document, function: name, bindings });
    }
  }

  private list({ command, argument }: Job): Promise<Answer | undefined> {
    return this.runner.run("Finding the inputs", "skald.inputs", { ...argument, command });
  }

  private remembered(job: Job, found: Answer): Map<string, string> {
    return new Map(this.typed.items.filter(belongsTo(job, found)).map(({ name, text }) => [name, text]));
  }

  private async remember(job: Job, found: Answer, answers: Map<string, string>): Promise<void> {
    const owner = { uri: job.document.uri.toString(), function: found.function ?? "" };
    await this.typed.replace(belongsTo(job, found), ...[...answers].map(([name, text]) => ({ ...owner, name, text })));
    this.changed.fire({ document: job.document, function: owner.function, bindings: toBindings(answers) });
  }

  /** What is wrong with `text`, if anything. */
  private async check(
    { command, argument }: Job,
    settled: Map<string, string>,
    input: Input,
    text: string,
  ): Promise<string | undefined> {
    if (!text) return input.source === "missing" ? "A value is needed." : undefined;
    const bindings = toBindings(new Map(settled).set(input.name, text));
    try {
      const { status, summary } = await this.server.execute("skald.checkBinding", { ...argument, command, bindings });
      return status === "ok" ? undefined : inert(summary);
    } catch (error) {
      return inert(messageOf(error));
    }
  }
}

async function askForPart(path: string): Promise<string | undefined> {
  const value = indexed(path, []);
  const start = value.indexOf("[") + 1;
  const prompt = "Without an index, it's the whole array";
  const text = await vscode.window.showInputBox({
    title: "Which element?",
    prompt,
    value,
    valueSelection: [start, start + 1],
  });
  return text?.trim().replaceAll("[]", "");
}

function belongsTo({ document }: Job, found: Answer): (item: Typed) => boolean {
  return (item) => item.uri === document.uri.toString() && item.function === (found.function ?? "");
}

/** A module's argument comes first, since it decides the types of the rest. */
function questions({ instance, inputs = [] }: Answer): Input[] {
  return instance
    ? [{ name: instance.name, type: "module", source: "generated", text: instance.text }, ...inputs]
    : inputs;
}

function appearance({ name, type, source, text }: Input, step: string): vscode.InputBoxOptions {
  const fallback = source === "missing" || source === "binding" || source === "run" ? undefined : FALLBACKS[source];
  return {
    title: inert(`${name}: ${type} (input ${step})`),
    prompt: type === "module" ? "The name of a module" : "An expression, or @ and the path of a data file",
    placeHolder: fallback && `Leave empty for ${text} (${fallback})`,
    ignoreFocusOut: true,
  };
}

function toBindings(answers: Map<string, string>): Bindings {
  return Object.fromEntries(
    [...answers].map(([name, text]) => [name, text.startsWith("@") ? { file: text.slice(1).trim() } : text]),
  );
}
