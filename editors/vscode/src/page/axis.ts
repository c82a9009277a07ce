// An array's axis as a line of table rows or columns. An infinite stretch shows its start, and then a gap.

import type { Band, Segment } from "../protocol";

export interface Position {
  segment: number;
  offset: number;
}

/** Neighbouring lines in one segment, or the one line that stands for the rest of it. */
export type Run = { start: Position; count: number } | { gapAfter: number };

/** How much of an infinite segment is laid out at first, and ahead of the reader. */
const STRIDE = 100;

export class Axis {
  /** How many positions of each segment are laid out. */
  private readonly shown: number[];

  /** `bands` name the positions, as those of a Jacobian's inputs. */
  constructor(
    readonly segments: Segment[],
    readonly bands: Band[] = [],
  ) {
    this.shown = segments.map(({ length }) => length ?? STRIDE);
  }

  get length(): number {
    return this.startOf(this.segments.length);
  }

  /** The line of `position`, which is laid out if it wasn't. */
  reveal({ segment, offset }: Position): number {
    if (this.isInfinite(segment)) this.shown[segment] = Math.max(this.shown[segment] ?? 0, offset + STRIDE);
    return this.startOf(segment) + offset;
  }

  /** An axis that ends in an infinite segment always has more lines after `line`. */
  reach(line: number): void {
    const last = this.segments.length - 1;
    const offset = line - this.startOf(last);
    if (offset + STRIDE / 2 > (this.shown[last] ?? 0)) this.reveal({ segment: last, offset });
  }

  widen(segment: number): void {
    this.shown[segment] = Math.min(10 * (this.shown[segment] ?? 0), Number.MAX_SAFE_INTEGER / 16);
  }

  runs(first: number, count: number): Run[] {
    return this.shown.flatMap((length, segment) => {
      const start = this.startOf(segment);
      const [from, to] = [Math.max(first, start), Math.min(first + count, start + length)];
      const lines: Run[] = from < to ? [{ start: { segment, offset: from - start }, count: to - from }] : [];
      const gapInView = this.hasGap(segment) && first <= start + length && start + length < first + count;
      return gapInView ? [...lines, { gapAfter: segment }] : lines;
    });
  }

  label({ segment, offset }: Position): string {
    const base = this.segments[segment]?.base ?? "0";
    if (base === "0") return nameOf(this.bands, offset) ?? String(offset);
    return offset ? `${base}+${offset}` : base;
  }

  /** Reads `12`, `ω` or `ω*2+3`, where `w` or `omega` may stand for `ω`. Gives nothing for a position that the axis lacks. */
  parse(text: string): Position | undefined {
    const ordinal = text.replace(/[\s_]/g, "").replace(/omega|w/g, "ω");
    const [, base = "0", finite = "0"] = /^(?:(.+)\+)?(\d+)$/.exec(ordinal) ?? [ordinal, ordinal];
    const [segment, offset] = [this.segments.findIndex((each) => each.base === base), Number(finite)];
    const inside =
      segment >= 0 && Number.isSafeInteger(offset) && offset < (this.segments[segment]?.length ?? Infinity);
    return inside ? { segment, offset } : undefined;
  }

  isInfinite(segment: number): boolean {
    return this.segments[segment]?.length === null;
  }

  private hasGap(segment: number): boolean {
    return this.isInfinite(segment) && segment < this.segments.length - 1;
  }

  private startOf(segment: number): number {
    return this.shown.slice(0, segment).reduce((sum, length, index) => sum + length + Number(this.hasGap(index)), 0);
  }
}

export function sizeOf(...bands: Band[]): number {
  return bands.reduce((sum, { shape }) => sum + shape.reduce((size, extent) => size * extent, 1), 0);
}

/** `w[][]` with the indices `1, 0` is `w[1, 0]`. */
export function indexed(name: string, indices: (number | string)[]): string {
  let next = 0;
  return name.replace(/\[\]/g, () => `[${indices[next++] ?? 0}]`).replaceAll("][", ", ");
}

function nameOf(bands: Band[], position: number): string | undefined {
  let rest = position;
  for (const band of bands) {
    const { name, shape } = band;
    const along = (extent: number, axis: number) =>
      Math.floor(rest / sizeOf({ name, shape: shape.slice(axis + 1) })) % extent;
    if (rest < sizeOf(band)) return indexed(name, shape.map(along));
    rest -= sizeOf(band);
  }
  return undefined;
}
