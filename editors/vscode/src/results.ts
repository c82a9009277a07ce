// Results at the ends of lines. They follow their line through edits, and dim once their sources change.

import * as vscode from "vscode";
import type { Action, Mark } from "./marks";
import { type Origins, OUTDATED } from "./origins";

/** The marks of one answer. */
export interface Result {
  marks: Mark[];
  origin: { readonly stale: boolean };
}

interface Placed {
  mark: Mark;
  result: Result;
  uri: string;
  line: number;
}

type Look = Mark["tone"] | "stale";

const ACT = "skald.followLink";
/** The least heat for each tint, which is the stronger for it. */
const HEATS = [0.02, 0.1, 0.25, 0.5];

export class Results implements vscode.Disposable {
  /** The marks of each result, the oldest first. A watch's are under its key. */
  private readonly shown = new Map<unknown, Placed[]>();
  /** The links of the hovers that are drawn, by number, so that no text of the user's goes into a link. */
  private readonly links = new Map<number, Action>();
  private lastLink = 0;
  private readonly looks: Record<Look, vscode.TextEditorDecorationType> = {
    value: suffix("skald.resultForeground"),
    note: suffix("skald.noteForeground"),
    failure: suffix("editorError.foreground"),
    stale: suffix("disabledForeground", "italic"),
  };
  private readonly underlines = {
    value: underline("skald.resultForeground", "dotted"),
    failure: underline("editorError.foreground", "solid"),
  };
  private readonly tints = HEATS.map(tint);
  private readonly listeners: vscode.Disposable[];

  constructor(origins: Origins) {
    this.listeners = [
      vscode.commands.registerCommand(ACT, (link: number) => this.links.get(link)?.run()),
      vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
      vscode.workspace.onDidCloseTextDocument(this.closed.bind(this)),
      vscode.window.onDidChangeVisibleTextEditors(this.draw.bind(this)),
      origins.onDidChange(this.draw.bind(this)),
    ];
  }

  /** Shows the result of a single run, in place of an earlier one that ends on the same line, and of any other profile. */
  show(result: Result): void {
    const placed = place(result);
    for (const [key, [first]] of this.shown) {
      const isReplaced = first?.uri === placed[0]?.uri && first?.line === placed[0]?.line;
      if (isSingleRun(key) && (isReplaced || (isProfile(result) && isProfile(first?.result)))) this.shown.delete(key);
    }
    this.shown.set(result, placed);
    this.draw();
  }

  /** Replaces all that is shown under `key`. */
  showWatches(key: string, results: Result[]): void {
    this.shown.delete(key);
    this.shown.set(key, results.flatMap(place));
    this.draw();
  }

  clear(which: "single runs" | "all"): void {
    for (const key of this.shown.keys()) if (which === "all" || isSingleRun(key)) this.shown.delete(key);
    this.draw();
  }

  dispose(): void {
    vscode.Disposable.from(
      ...this.listeners,
      ...this.tints,
      ...Object.values(this.underlines),
      ...Object.values(this.looks),
    ).dispose();
  }

  private edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    const uri = document.uri.toString();
    const wasMarked = [...this.shown.values()].flat().some((placed) => placed.uri === uri);
    for (const [key, marks] of this.shown) {
      const moved = (placed: Placed) => (placed.uri === uri ? contentChanges.reduce(follow, [placed]) : [placed]);
      this.shown.set(key, marks.flatMap(moved));
    }
    if (wasMarked) this.draw();
  }

  private closed({ uri }: vscode.TextDocument): void {
    for (const [key, [first]] of this.shown) if (!first || first.uri === uri.toString()) this.shown.delete(key);
  }

  private draw(): void {
    this.links.clear();
    const all = [...this.shown.values()].flat();
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const here = all.filter(({ uri, line }) => uri === document.uri.toString() && line < document.lineCount);
      const lines = byLine(here);
      for (const [look, type] of Object.entries(this.looks)) {
        editor.setDecorations(
          type,
          lines.filter((line) => lookOf(line) === look).map((line) => this.beside(document, line)),
        );
      }
      // Code isn't underlined for a result that another has covered.
      const drawn = new Set(lines.flat());
      const warm = [...drawn].filter(({ result }) => !result.origin.stale);
      for (const [level, type] of this.tints.entries()) {
        const tinted = warm.filter(
          ({ mark }) => HEATS.filter((least) => (mark.heat ?? 0) >= least).length === level + 1,
        );
        editor.setDecorations(
          type,
          tinted.map(({ line }) => document.lineAt(line).range),
        );
      }
      const underlined = here.filter(
        (placed) => placed.mark.underlined && !placed.result.origin.stale && (!placed.mark.text || drawn.has(placed)),
      );
      for (const [tone, type] of Object.entries(this.underlines)) {
        const marks = underlined.map(({ mark }) => mark).filter((mark) => mark.tone === tone);
        const hoverOf = ({ hover }: Mark) => (tone === "failure" ? new vscode.MarkdownString(hover) : undefined);
        editor.setDecorations(
          type,
          marks.map((mark) => ({ range: mark.location.range, hoverMessage: hoverOf(mark) })),
        );
      }
    }
  }

  private beside(document: vscode.TextDocument, marks: Line): vscode.DecorationOptions {
    const [{ line, result }] = marks;
    const { end } = document.lineAt(line).range;
    const hoverMessage = marks.flatMap(({ mark }) => [
      this.linksTo(mark.actions, result.origin.stale),
      new vscode.MarkdownString(mark.hover),
    ]);
    if (result.origin.stale) hoverMessage.unshift(new vscode.MarkdownString(OUTDATED));
    // The editor draws only the first line of the text, and runs ordinary spaces together.
    const contentText = marks.map(({ mark }) => mark.text?.replace(/\s+/g, " ")).join("\u00a0\u00a0\u00a0");
    return { range: new vscode.Range(end, end), hoverMessage, renderOptions: { after: { contentText } } };
  }

  /** They head the hover, where a long value can't push them out of sight. */
  private linksTo(actions: Action[], stale: boolean): vscode.MarkdownString {
    const links = actions
      .filter(({ lasting }) => lasting ?? !stale)
      .map((action) => {
        this.links.set(++this.lastLink, action);
        return `[${action.title}](command:${ACT}?${this.lastLink})`;
      });
    return Object.assign(new vscode.MarkdownString(links.join(" · ")), { isTrusted: { enabledCommands: [ACT] } });
  }
}

type Line = [Placed, ...Placed[]];

function isSingleRun(key: unknown): boolean {
  return typeof key !== "string";
}

/** Shares of two runs would not add up, so only one is shown. */
function isProfile(result: Result | undefined): boolean {
  return result?.marks.some(({ heat }) => heat !== undefined) ?? false;
}

function place(result: Result): Placed[] {
  return result.marks.map((mark) => ({
    mark,
    result,
    uri: mark.location.uri.toString(),
    line: mark.location.range.end.line,
  }));
}

/** A line shows one result's marks: the newest, unless that's stale and another isn't. Its own mark comes last. */
function byLine(marks: Placed[]): Line[] {
  const lines = new Map<number, Line>();
  for (const placed of marks.filter(({ mark }) => mark.text)) {
    const line = lines.get(placed.line);
    if (line?.[0].result === placed.result) line.push(placed);
    else if (!line || line[0].result.origin.stale || !placed.result.origin.stale) lines.set(placed.line, [placed]);
  }
  const isOwn = ({ mark, result }: Placed) => Number(mark === result.marks[0]);
  return [...lines.values()].map((line) => line.sort((a, b) => isOwn(a) - isOwn(b)));
}

/** Moves a mark with its line, and drops it if the line is deleted. */
function follow(marks: Placed[], change: vscode.TextDocumentContentChangeEvent): Placed[] {
  const { start, end } = change.range;
  const growth = change.text.split("\n").length - 1 - (end.line - start.line);
  return marks.flatMap((placed) => {
    const { line } = placed;
    const lineStart = new vscode.Position(line, 0);
    if (end.isBeforeOrEqual(lineStart) || (line === end.line && line > start.line))
      return [{ ...placed, line: line + growth }];
    return line === end.line || lineStart.isBefore(start) ? [placed] : [];
  });
}

function lookOf(line: Line): Look {
  if (line[0].result.origin.stale) return "stale";
  return (["failure", "value"] as const).find((tone) => line.some(({ mark }) => mark.tone === tone)) ?? "note";
}

/** The tint tells it from code and comments, whatever their colours. */
function suffix(colour: string, fontStyle = "normal"): vscode.TextEditorDecorationType {
  const backgroundColor = new vscode.ThemeColor("skald.resultBackground");
  return vscode.window.createTextEditorDecorationType({
    after: {
      color: new vscode.ThemeColor(colour),
      backgroundColor,
      border: "1px solid transparent",
      fontStyle,
      margin: "0 0 0 2em",
    },
  });
}

function tint(heat: number): vscode.TextEditorDecorationType {
  const colour = (opacity: number) => `rgba(255, 110, 0, ${opacity.toFixed(2)})`;
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour(0.4 * Math.sqrt(heat)),
    overviewRulerColor: colour(Math.sqrt(heat)),
  });
}

function underline(colour: string, borderStyle: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    borderColor: new vscode.ThemeColor(colour),
    borderStyle,
    borderWidth: "0 0 2px 0",
    overviewRulerColor: new vscode.ThemeColor(colour),
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}
