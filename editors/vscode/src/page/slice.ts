// The part of an array that a view shows: one or two axes, with the others held at the sliders' positions.

import type { Band, Description, View } from "../protocol";
import { Axis, type Position } from "./axis";
import { Zoom } from "./zoom";

/** How much of an infinite axis a plot shows. */
const PLOTTED = { line: 200, picture: 64 };

export interface Stretch {
  start: Position;
  count: number;
}

/** It outlives a watch's values for as long as their shape stays the same. */
export class Slice {
  readonly axes: Axis[];
  readonly held: Position[];
  /** The axis of red, green and blue, if the array can be a colour image. */
  readonly channels: number | undefined;
  readonly rows: number;
  readonly columns: number | undefined;
  /** The table's first row and column. */
  readonly corner = { row: 0, column: 0 };
  /** The row and column of the element that the user went to. */
  marked: [row: number, column: number] | undefined;
  readonly zooms = { line: new Zoom(), histogram: new Zoom(), picture: new Zoom() };
  /** By default a heat map's colours span the whole array, so that they hold still through zooms and frames. */
  readonly colours = { fitView: false, logarithmic: false };

  constructor(
    readonly path: number[],
    { segments, shape }: Description,
    bands: Band[][] = [],
  ) {
    this.axes = segments.map((axis, at) => new Axis(axis, bands[at]));
    this.held = segments.map(() => ({ segment: 0, offset: 0 }));
    const rank = shape.length;
    // A stack of 3 × 3 matrices is likelier than an image three pixels wide.
    this.channels = rank >= 3 && shape.at(-1) === 3 && shape.at(-2) !== 3 ? rank - 1 : undefined;
    const end = this.channels ?? rank;
    [this.rows, this.columns] = rank === 1 ? [0, undefined] : [end - 2, end - 1];
  }

  /** The box with these stretches, by axis. */
  view(stretches: Map<number | undefined, Stretch>): View {
    const box = this.held.map((start, axis) => stretches.get(axis) ?? { start, count: 1 });
    return {
      path: this.path,
      start: box.map(({ start }) => start.offset),
      count: box.map(({ count }) => count),
      base: box.map(({ start }, axis) =>
        start.segment ? (this.axes[axis]?.segments[start.segment]?.base ?? null) : null,
      ),
    };
  }

  /** All of each of these axes, or the start of an infinite one. */
  whole(...axes: (number | undefined)[]): Map<number, Stretch> {
    const present = axes.filter((axis) => axis !== undefined);
    const kind = present.length > 1 ? "picture" : "line";
    return new Map(
      present.map((axis) => [axis, { start: { segment: 0, offset: 0 }, count: this.lengthOf(axis, kind) }]),
    );
  }

  lengthOf(axis: number, kind: keyof typeof PLOTTED): number {
    return this.axes[axis]?.segments[0]?.length ?? PLOTTED[kind];
  }

  /** Moves the sliders and the table to an element. */
  goTo(index: number[]): void {
    for (const [axis, offset] of index.entries()) this.held[axis] = { segment: this.held[axis]?.segment ?? 0, offset };
    const lineOf = (axis = -1) => this.axes[axis]?.reveal({ segment: 0, offset: index[axis] ?? 0 }) ?? 0;
    const [row, column] = (this.marked = [lineOf(this.rows), lineOf(this.columns)]);
    Object.assign(this.corner, { row: Math.max(0, row - 2), column: Math.max(0, column - 1) });
  }

  /** What a plot must say of itself when it can't show all. */
  get caveat(): string {
    return [this.rows, this.columns].some((axis) => this.axes[axis ?? -1]?.isInfinite(0))
      ? "Only the start of this infinite array is drawn. "
      : "";
  }
}
