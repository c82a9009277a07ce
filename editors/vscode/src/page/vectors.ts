// The vectors inside a value that can be plotted together, and a first guess at how.

import type { Description } from "../protocol";
import type { Values } from "./charts";
import { query } from "./host";

/** A field, or a row or a column of a matrix. */
export interface Vector {
  name: string;
  path: number[];
  length: number;
  axis: number;
  /** The index of its first element. */
  start: number[];
}

export interface Samples extends Vector {
  /** One for each `step` elements. */
  values: Values;
  step: number;
  /** The indices of some elements that aren't finite. */
  odd: number[];
}

export const STYLES = ["line", "points", "path", "hidden"] as const;

export interface Choice {
  /** A line joins the points from left to right, and a path in their own order. */
  style: (typeof STYLES)[number];
  /** A vector's name, or `INDEX`. */
  against: string;
}

export const INDEX = "(index)";
export const ACROSS = "x";
const MOST_VECTORS = 12;
/** Beside a vector so many times as long, which is likely a curve, a vector is likely its data. */
const SPARSE = 3;
/** A smaller bend, for the size of its value, may be only that of an `f32`'s rounding. */
const ROUNDING = 1e-5;
/** As many as the server gives in one answer, and as many as are drawn of one vector. */
const POINTS_A_QUERY = 4096;
const MOST_POINTS = 100_000;

export type Describe = (path: number[]) => Promise<Description>;

export async function vectorsIn(path: number[], describe: Describe, name = ""): Promise<Vector[]> {
  const { numeric, shape, children } = await describe(path);
  const [length] = shape;
  if (numeric && shape.length === 1 && typeof length === "number" && length > 0)
    return [{ name, path, length, axis: 0, start: [0] }];
  if (numeric) return name ? [] : linesOf(path, shape);
  const found: Vector[] = [];
  for (const [at, child] of children.slice(0, 2 * MOST_VECTORS).entries())
    found.push(...(await vectorsIn([...path, at], describe, name ? `${name}.${child.name}` : child.name)));
  return found.slice(0, MOST_VECTORS);
}

/** The columns or the rows of a matrix, if it has only a few. */
export function linesOf(path: number[], [height, width, ...more]: Description["shape"]): Vector[] {
  if (typeof height !== "number" || typeof width !== "number" || more.length > 0) return [];
  const [count, length] = [Math.min(height, width), Math.max(height, width)];
  return Array.from({ length: count <= MOST_VECTORS && length > 1 ? count : 0 }, (_, at) =>
    width < height
      ? { name: `column ${at}`, path, length, axis: 0, start: [0, at] }
      : { name: `row ${at}`, path, length, axis: 1, start: [at, 0] },
  );
}

export async function sample(vector: Vector): Promise<Samples> {
  const { path, length, axis } = vector;
  const samples: Samples = { ...vector, values: [], odd: [], step: Math.ceil(length / MOST_POINTS) };
  const { step } = samples;
  // The last few elements may fill no whole step.
  const ends = [length - (length % step), length];
  for (let from = 0; from < length;) {
    const count = Math.min(POINTS_A_QUERY * step, (ends.find((end) => end > from) ?? length) - from);
    const box = { start: vector.start.with(axis, from), count: vector.start.map(() => 1).with(axis, count) };
    const points = Math.ceil(count / step);
    const { low, odd } = await query("skald.plot", { path, ...box, axis, points, sampled: true });
    samples.values.push(...low);
    samples.odd.push(...odd);
    from += count;
  }
  return samples;
}

/** Vectors of one length go against the one named `x`, or else the first that only rises. Two others are a scatter. */
export function guess(vector: Samples, all: Samples[]): Choice {
  const alike = all.filter(({ length }) => length === vector.length);
  const isPair = all.length === 2 && alike.length === 2 && vector.start.length - vector.axis === 2;
  const across =
    alike.find(({ name }) => /(^|\.)(xs?|ts?|times?)$/.test(name)) ??
    (alike.length > 1 ? alike.find(({ values }) => rises(values)) : undefined) ??
    (isPair || (all.length === 2 && alike[0]?.name === "0" && alike.length === 2) ? alike[0] : undefined);
  if (across === vector && alike.length > 1) return { style: "hidden", against: INDEX };
  if (!across || across === vector) return { style: isScattered(vector.values) ? "points" : "line", against: INDEX };
  const isSparse = all.some(({ length }) => length >= SPARSE * vector.length);
  if (isSparse) return { style: "points", against: across.name };
  const isLine = !isScattered(vector.values, across.values);
  const isPath = !isScattered(across.values) && !isScattered(vector.values);
  return { style: isLine ? "line" : isPath ? "path" : "points", against: across.name };
}

function rises(values: Values): boolean {
  return values.every((value, at) => at === 0 || (value ?? NaN) > (values[at - 1] ?? NaN));
}

/** Measurements bend one way and then the other from point to point, and a line through them would hide the rest. */
function isScattered(values: Values, x: Values = [...values.keys()]): boolean {
  const points = values.flatMap((y, index) => (typeof y === "number" ? [{ x: x[index] ?? 0, y }] : []));
  points.sort((a, b) => a.x - b.x);
  const bends = points.slice(2).map((next, index) => {
    const [before = next, own = next] = [points[index], points[index + 1]];
    const chord = before.y + (next.y - before.y) * ((own.x - before.x) / (next.x - before.x) || 0);
    return Math.abs(own.y - chord) > ROUNDING * Math.abs(own.y) ? Math.sign(own.y - chord) : 0;
  });
  return bends.filter((bend, index) => bend * (bends[index - 1] ?? 0) < 0).length >= Math.max(1, bends.length / 4);
}
