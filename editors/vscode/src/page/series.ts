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
  const others = fields
    .filter(({ name }) => name !== ACROSS)
    .map(({ name, values }) => ({ name, values: points.map(({ index }) => values[index] ?? null) }))
    .map((field) => ({ ...field, isDots: isScattered(field.values) }))
    // Lines are drawn over dots.
    .sort((a, b) => Number(b.isDots) - Number(a.isDots));
  const series = others.map(({ name, isDots }, index) => ({
    ...line(name, COLOURS[index] ?? "blue"),
    ...(isDots && { paths: () => null, points: { show: true, size: 5 } }),
  }));
  const caption = element("p", "caption", shown < length && `The first ${counted(shown)} of ${counted(length)}.`);
  chart(stage, caption, {
    data: [points.map(({ at }) => at), ...others.map(({ values }) => values)],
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

/** Measurements turn up and down from one point to the next, and a line through them would hide the rest. */
function isScattered(values: Values): boolean {
  const known = values.filter((value) => value !== null);
  const steps = known.slice(1).map((value, index) => value - (known[index] ?? 0));
  const turns = steps.slice(1).filter((step, index) => step * (steps[index] ?? 0) < 0);
  return turns.length > steps.length / 4;
}
