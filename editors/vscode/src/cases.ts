// What tells a test case from the others. The server numbers them by position, but the editor keeps a result under
// its item's id, so that must follow the case as it moves, and change when the case does.

import { createHash } from "node:crypto";
import type { Position, Range } from "vscode-languageclient";

interface Case {
  entry: string;
  range: Range;
}

/** Each of a file's cases, which are in source order, with a key made of its entry point and its text. */
export function keyed<T extends Case>(cases: T[], source: string): [key: string, T][] {
  const lines = source.split(/\r\n?|\n/);
  const starts = cases.map(({ range }) => range.start);
  const counts = new Map<string, number>();
  return cases.map((found, index) => {
    const { start } = found.range;
    // A case for several entry points is listed once for each.
    let next = index + 1;
    while (starts[next]?.line === start.line && starts[next]?.character === start.character) next++;
    const digest = createHash("sha256")
      .update(`${found.entry} ${words(lines, start, starts[next])}`)
      .digest("hex");
    const count = (counts.get(digest) ?? 0) + 1;
    counts.set(digest, count);
    return [`${digest}/${count}`, found];
  });
}

/** Those of a comment, from `start` to `end` or to the comment's own end. */
function words(lines: string[], start: Position, end: Position | undefined): string {
  const parts = [];
  for (let line = start.line; line <= (end?.line ?? Infinity); line++) {
    const text = lines[line] ?? "";
    const marker = /^\s*(--|;)/.exec(text)?.[0];
    if (marker === undefined) break;
    const from = line === start.line ? start.character : marker.length;
    parts.push(text.slice(from, line === end?.line ? end.character : undefined));
  }
  return parts.join(" ").trim().replace(/\s+/g, " ");
}
