// A piece of code described by its own text, so that it can be found again after changes that nobody saw.

export interface Anchor {
  /** Where it started, from 0. Of several places that fit, the nearest is likeliest. */
  line: number;
  /** The rest of its first line and of its last, without the indentation. */
  before: string;
  code: string;
  after: string;
}

export interface Candidate {
  start: number;
  end: number;
  /** Whether its lines are all as they were. */
  isExact: boolean;
}

/** Shorter code may well stand somewhere else by chance. */
const TELLING_LENGTH = 8;
const MOST_CANDIDATES = 5;

export function anchorOf(text: string, start: number, end: number): Anchor {
  const lines = text.slice(0, start).split("\n");
  const [before, after] = [(lines.at(-1) ?? "").trimStart(), restOfLine(text, end)];
  return { line: lines.length - 1, before, code: text.slice(start, end), after };
}

/** The likeliest first. An empty one is a cursor, which means the definition or the binding there. */
export function candidatesFor({ line, before, code, after }: Anchor, text: string): Candidate[] {
  const find = (needle: string, place: (at: number) => [start: number, end: number] | false) => {
    const found: Candidate[] = [];
    for (let at = text.indexOf(needle); needle && at >= 0; at = text.indexOf(needle, at + 1)) {
      const [start, end] = place(at) || [];
      if (start === undefined || end === undefined) continue;
      const isExact = needle === before + code + after && restOfLine(text, end) === after;
      found.push({ start, end, isExact });
    }
    const aim = text.split("\n", line).join("\n").length;
    return found.sort((a, b) => Math.abs(a.start - aim) - Math.abs(b.start - aim)).slice(0, MOST_CANDIDATES);
  };
  const whole = find(before + code + after, (at) => [at + before.length, at + before.length + code.length]);
  const between = find(before, (at) => {
    const [start, rest] = [at + before.length, restOfLine(text, at + before.length)];
    if (code === "" || code.includes("\n")) return [start, start];
    return rest.endsWith(after) && [start, start + rest.length - after.length];
  });
  // Such as `def total` or `let mean`.
  const head = before ? "" : (/^\S+\s+[\w']+|^[\w']+/.exec(code + after)?.[0] ?? "");
  const named = find(head, (at) => !/[\w']/.test(text.charAt(at + head.length)) && [at, at]);
  const alone = find(code.length >= TELLING_LENGTH ? code : "", (at) => [at, at + code.length]);
  return [...whole.filter(({ isExact }) => isExact), ...between, ...named, ...alone];
}

function restOfLine(text: string, from: number): string {
  const end = text.indexOf("\n", from);
  return text.slice(from, end < 0 ? undefined : end).trimEnd();
}
