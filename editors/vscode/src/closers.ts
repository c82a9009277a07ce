// The editor closes a bracket as it's opened, and lets the user type over that closer, but only on the same line.
// After a line break the program would get both, so this finds the closers that the user has typed for themselves.

/** As the editor reports an edit. */
export interface Change {
  rangeOffset: number;
  rangeLength: number;
  text: string;
}

export interface Stretch {
  start: number;
  end: number;
}

const PAIRS = ["()", "[]", "{}", "⟨⟩"];

export class Closers {
  /** The pairs that the editor closed and the user is still typing in, outermost first. */
  private open: (Stretch & { pair: string })[] = [];
  /** The editor's closers that the user has typed too, in order, each with the space before it. */
  surplus: Stretch[] = [];

  /** `read` gives a stretch of the text as it is after the change. */
  changed(change: Change, read: (stretch: Stretch) => string): void {
    const { rangeOffset: from, rangeLength, text } = change;
    const [to, growth, cursor] = [from + rangeLength, text.length - rangeLength, from + text.length];
    this.surplus = this.surplus.flatMap(({ start, end }) => {
      if (to <= start) return [{ start: start + growth, end: end + growth }];
      return end <= from ? [{ start, end }] : [];
    });
    this.open = this.open.filter(({ start, end }) => start < from && to < end);
    for (const stretch of this.open) stretch.end += growth;

    const innermost = this.open.at(-1);
    if (PAIRS.includes(text)) {
      this.open.push({ pair: text, start: from, end: cursor });
    } else if (innermost && text.trimStart() === innermost.pair[1]) {
      // While the typing is ahead of us nothing is taken out, so those of earlier pairs may still wait beyond this one.
      const inside = this.surplus.filter(({ end }) => end < innermost.end);
      const rest = { start: Math.max(cursor, ...inside.map(({ end }) => end)), end: innermost.end };
      const typed = read({ start: innermost.start, end: cursor });
      const isBalanced = typed.split(innermost.pair.charAt(0)).length === typed.split(innermost.pair.charAt(1)).length;
      if (!isBalanced || read(rest).trimStart() !== innermost.pair[1]) return;
      this.open.pop();
      this.surplus.splice(inside.length, 0, rest);
    }
  }
}
