// A record of vectors, plotted against its field `x`: a fit over its data, for one.

import type { Description } from "../protocol";
import { chart, line, type Values } from "./charts";
import { counted, element } from "./dom";
import { query } from "./host";
import type { Stage } from "./viewport";

const ACROSS = "x";
const COLOURS = ["blue", "yellow", "green", "red", "purple", "orange"];
/** As many as the server gives in one answer, and as many as are drawn. */
const POINTS_A_QUERY = 4096;
const MOST_POINTS = 100_000;
const FEW_POINTS = 200;
/** A smaller bend, for the size of its value, may be only that of an `f32`'s rounding. */
const ROUNDING = 1e-5;

/** The length that the fields share, if they are all numeric vectors and one is `x`. Otherwise zero. */
export async function seriesLength(path: number[], { children }: Description): Promise<number> {
  const others = children.filter(({ name }) => name !== ACROSS).length;
  if (others === children.length || others === 0 || others > COLOURS.length) return 0;
  const fields = await Promise.all(children.map((_, index) => query("skald.describe", { path: [...path, index] })));
  const [length] = fields[0]?.shape ?? [];
  const fit = fields.every(({ numeric, shape }) => numeric && shape.length === 1 && shape[0] === length);
  return fit && typeof length === "number" ? length : 0;
}

export async function drawSeries(path: number[], { children }: Description, length: number, stage: Stage) {
  const shown = Math.min(length, MOST_POINTS);
  const fields = await Promise.all(
    children.map(async ({ name }, index) => ({ name, values: await numbers([...path, index], shown) })),
  );
  const x = fields.find(({ name }) => name === ACROSS)?.values ?? [];
  const points = x.flatMap((at, index) => (at === null ? [] : [{ at, index }])).sort((a, b) => a.at - b.at);
  const sorted = points.map(({ at }) => at);
  const others = fields
    .filter(({ name }) => name !== ACROSS)
    .map(({ name, values }) => ({ name, values: points.map(({ index }) => values[index] ?? null) }))
    .map((field) => ({ ...field, isDots: isScattered(sorted, field.values) }))
    // Lines are drawn over dots.
    .sort((a, b) => Number(b.isDots) - Number(a.isDots));
  const series = others.map(({ name, isDots }, index) => {
    const own = line(name, COLOURS[index] ?? "blue");
    const dots = { show: isDots, size: shown > FEW_POINTS ? 3 : 8, fill: own.stroke };
    return { ...own, points: dots, ...(isDots && { paths: () => null }) };
  });
  const caption = element("p", "caption", shown < length && `The first ${counted(shown)} of ${counted(length)}.`);
  chart(stage, caption, {
    data: [sorted, ...others.map(({ values }) => values)],
    series: [{ label: ACROSS }, ...series],
  });
}

async function numbers(path: number[], length: number): Promise<Values> {
  const values: Values = [];
  for (let start = 0; start < length; start += POINTS_A_QUERY) {
    const count = Math.min(POINTS_A_QUERY, length - start);
    values.push(...(await query("skald.plot", { path, start: [start], count: [count], points: count })).low);
  }
  return values;
}

/** Measurements bend one way and then the other from point to point, and a line through them would hide the rest. */
function isScattered(x: number[], values: Values): boolean {
  const points = values.flatMap((y, index) => (y === null ? [] : [{ x: x[index] ?? 0, y }]));
  const bends = points.slice(2).map((next, index) => {
    const [before = next, own = next] = [points[index], points[index + 1]];
    const chord = before.y + (next.y - before.y) * ((own.x - before.x) / (next.x - before.x) || 0);
    return Math.abs(own.y - chord) > ROUNDING * Math.abs(own.y) ? Math.sign(own.y - chord) : 0;
  });
  return bends.filter((bend, index) => bend * (bends[index - 1] ?? 0) < 0).length >= bends.length / 4;
}
