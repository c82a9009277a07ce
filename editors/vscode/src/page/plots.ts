// An array's line plot and histogram.

import uPlot from "uplot";
import type { Envelope } from "../protocol";
import { chart, line, type Plot, translucent } from "./charts";
import { counted } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import type { Slice } from "./slice";
import { logarithms, tools } from "./tools";
import type { Stage } from "./viewport";
import type { Gestures } from "./zoom";

const POINTS = 1000;
const BINS = 40;

/** `goTo` opens the table at an element. */
export async function drawLine(slice: Slice, stage: Stage, goTo: (index: number[]) => void): Promise<void> {
  const zoom = slice.zooms.line;
  const { x: isLogX, y: isLogY } = zoom.isLogarithmic;
  const whole = Scale.of([0, 1, slice.lengthOf(slice.rows, "line") - 1], isLogX);
  const across = zoom.shown(whole);
  const [first, end] = [Math.floor(across.low), Math.ceil(across.high) + 1];
  // On a log scale each factor of ten is as wide as the next, and needs as many points.
  const starts = [first];
  for (let start = first * 10; isLogX && start < end; start *= 10) starts.push(start);
  const envelopeFrom = (offset: number, at: number) => {
    const stretch = { start: { segment: 0, offset }, count: (starts[at + 1] ?? end) - offset };
    const view = slice.view(new Map([[slice.rows, stretch]]));
    return query("skald.plot", { ...view, axis: slice.rows, points: Math.ceil(POINTS / starts.length) });
  };
  const parts = await Promise.all(starts.map(envelopeFrom));
  const joined = <Row extends Exclude<keyof Envelope, "step">>(row: Row) =>
    parts.flatMap((part): unknown[] => part[row]) as Envelope[Row];
  const [x, low, high, step] = [joined("x"), joined("low"), joined("high"), Math.max(...parts.map(({ step }) => step))];
  const index = { label: "index" };
  const drawing: Pick<Plot, "data" | "series" | "bands"> =
    step === 1
      ? { data: [x, low], series: [index, line("value", "blue")] }
      : {
          data: [x, high, low],
          series: [index, line("greatest", "blue", 1), line("least", "blue", 1)],
          bands: [{ series: [1, 2], fill: translucent("blue") }],
        };
  const band = `The band spans the least and the greatest of ${isLogX ? "up to" : "every"} ${counted(step)} elements.`;
  chart(stage, {
    ...drawing,
    across,
    up: Scale.of([...low, ...high], isLogY),
    flags: joined("odd").map((at) => ({ at, go: goTo.bind(undefined, [at]) })),
    gestures: { zoom, directions: [{ whole, least: 1 }], changed: stage.redraw },
    above: [tools(zoom, stage.redraw, ...logarithms(zoom, stage.redraw, "x", "y"))],
    caption: `${slice.caveat}${isLogX ? "It starts at index 1. " : ""}${step > 1 ? band : ""}`,
  });
}

export async function drawHistogram(slice: Slice, stage: Stage): Promise<void> {
  const zoom = slice.zooms.histogram;
  const request = { ...slice.view(slice.whole(...slice.axes.keys())), bins: BINS };
  const all = await query("skald.histogram", request);
  const whole = Scale.of(all.edges);
  const across = zoom.shown(whole);
  const { edges, counts, skipped } = zoom.isZoomed
    ? await query("skald.histogram", { ...request, within: [across.low, across.high] })
    : all;
  const isLog = zoom.isLogarithmic.y;
  const centres = counts.map((_, bin) => (edges[bin] ?? 0) / 2 + (edges[bin + 1] ?? 0) / 2);
  const span = (_plot: uPlot, _centre: number, _series: number, bin: number | null) =>
    bin === null ? "–" : `${across.label(edges[bin] ?? 0, 4)} to ${across.label(edges[bin + 1] ?? 0, 4)}`;
  const bars = {
    ...line("count", "blue", 1),
    fill: translucent("blue"),
    paths: uPlot.paths.bars?.({ size: [1, Infinity], gap: 1 }),
    points: { show: false },
  };
  const gestures: Gestures = { zoom, directions: [{ whole }], changed: stage.redraw };
  chart(stage, {
    data: [centres, counts.map((count) => (isLog && count === 0 ? null : count))],
    series: [{ label: "values", value: span }, bars],
    across: Scale.of(edges),
    // A bar of one element needs some height too.
    up: Scale.of([isLog ? 0.6 : 0, 1, ...counts], isLog),
    gestures,
    above: [tools(zoom, stage.redraw, ...logarithms(zoom, stage.redraw, "y"))],
    caption: slice.caveat + (skipped > 0 ? `Left out: ${counted(skipped)} NaN or infinite.` : ""),
  });
}
