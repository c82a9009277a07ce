// Line plots, histograms and a function with its derivative, drawn by uPlot in the theme's colours.

import uPlot from "uplot";
import type { Curve, Float } from "../protocol";
import { button, counted, element, themeColour } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import type { Slice } from "./slice";
import type { Stage } from "./viewport";

/** Room under a chart for its legend and its caption, in pixels. */
const FOOT = 64;
const TALLEST = 480;
const BINS = 40;
/** The room for a digit of a label, and the least between two ticks of the vertical axis, in pixels. */
const DIGIT = 7;
const ROW = 36;

export type Values = (number | null)[];

/** What a chart shows. Each row of `data` has its `series`, and the first is the horizontal axis. */
interface Plot extends Pick<uPlot.Options, "series" | "bands"> {
  data: [number[], ...Values[]];
  /** By default, those of the data. */
  across?: Scale;
  up?: Scale;
}

export async function drawLine(slice: Slice, stage: Stage): Promise<void> {
  const stretches = slice.zoom ? new Map([[slice.rows, slice.zoom]]) : slice.whole(slice.rows);
  const { step, x, low, high } = await query("skald.plot", {
    ...slice.view(stretches),
    axis: slice.rows,
    points: 1000,
  });
  const zoom = (from: number, to: number) => {
    const offset = Math.max(0, Math.floor(from));
    slice.zoom = { start: { segment: 0, offset }, count: Math.max(2, Math.ceil(to) - offset + 1) };
    stage.redraw();
  };
  const showAll = button("Show all", () => {
    slice.zoom = undefined;
    stage.redraw();
  });
  const summary = step > 1 ? `The band spans the least and the greatest of every ${counted(step)} elements. ` : "";
  const caption = element("p", "caption", `${slice.caveat}${summary}Drag to zoom. `, slice.zoom && showAll);
  const index = { label: "index" };
  if (step === 1) {
    chart(stage, caption, { data: [x, low], series: [index, line("value", "blue")] }, zoom);
  } else {
    const bands = [{ series: [1, 2] as [number, number], fill: translucent("blue") }];
    chart(
      stage,
      caption,
      { data: [x, high, low], series: [index, line("greatest", "blue", 1), line("least", "blue", 1)], bands },
      zoom,
    );
  }
}

export async function drawHistogram(slice: Slice, stage: Stage): Promise<void> {
  const { edges, counts, skipped } = await query("skald.histogram", {
    ...slice.view(slice.whole(...slice.axes.keys())),
    bins: BINS,
  });
  const across = Scale.of(edges);
  const centres = counts.map((_, bin) => (edges[bin] ?? 0) / 2 + (edges[bin + 1] ?? 0) / 2);
  const span = (_plot: uPlot, _centre: number, _series: number, bin: number | null) =>
    bin === null ? "–" : `${across.label(edges[bin] ?? 0, 4)} to ${across.label(edges[bin + 1] ?? 0, 4)}`;
  const bars = {
    ...line("count", "blue", 1),
    fill: translucent("blue"),
    paths: uPlot.paths.bars?.({ size: [1, Infinity], gap: 1 }),
    points: { show: false },
  };
  const caption = element(
    "p",
    "caption",
    slice.caveat,
    skipped > 0 && `Left out: ${counted(skipped)} NaN or infinite.`,
  );
  const series = [{ label: "values", value: span }, bars];
  chart(stage, caption, { data: [centres, counts], series, across, up: Scale.of([0, 1, ...counts]) });
}

export function drawCurve(
  { input, x, y, derivative }: Curve,
  stage: Stage,
  zoom: (from: number, to: number) => void,
): void {
  const finite = (values: Float[]) => values.map((value) => (typeof value === "number" ? value : null));
  const series = [{ label: input }, line("value", "blue"), { ...line("derivative", "yellow"), dash: [6, 4] }];
  chart(stage, element("p", "caption", "Drag to zoom."), { data: [x, finite(y), finite(derivative)], series }, zoom);
}

export function chart(
  stage: Stage,
  caption: HTMLElement,
  { data, series, bands, across = Scale.of(data[0]), up = Scale.of(data.slice(1).flat()) }: Plot,
  zoom?: (from: number, to: number) => void,
): void {
  const holder = element("div", "chart");
  if (!stage.mount(holder, caption)) return;
  const selected = (plot: uPlot) => {
    const { left, width } = plot.select;
    if (width > 2) zoom?.(across.at(plot.posToVal(left, "x")), across.at(plot.posToVal(left + width, "x")));
  };
  const size = { width: stage.width, height: Math.max(120, Math.min(stage.height - FOOT, TALLEST)) };
  const cursor = { y: false, drag: { x: Boolean(zoom), setScale: false } };
  const axes = [
    { ...axis(across, Math.floor(size.width / (labelRoom([across.label(across.at(1 / 3))]) + 24)), data[0]), size: 32 },
    {
      ...axis(up, Math.floor(size.height / ROW), data.slice(1).flat()),
      size: (_plot: uPlot, labels: string[] | null) => labelRoom(labels ?? []),
    },
  ];
  const scaleOf = (row: number) => (row === 0 ? across : up);
  const readout = (_plot: uPlot, _fraction: number, row: number, index: number | null) => {
    const value = data[row]?.[index ?? -1];
    return typeof value === "number" ? scaleOf(row).label(value) : "–";
  };
  const fractions = data.map((values, row) =>
    values.map((value) => (value === null ? null : scaleOf(row).fraction(value))),
  );
  const plot = new uPlot(
    {
      ...size,
      cursor,
      axes,
      padding: [12, 28, 0, 0],
      scales: { x: { time: false, range: () => [0, 1] }, y: { range: () => [up.low === 0 ? 0 : -0.05, 1.05] } },
      hooks: { setSelect: [selected] },
      series: series.map((own) => ({ value: readout, ...own })),
      bands: bands ?? [],
    },
    fractions as uPlot.AlignedData,
    holder,
  );
  // Its canvas stays until the next view takes its place, but it must let go of the window's events.
  stage.signal.addEventListener("abort", () => {
    const still = plot.root;
    plot.destroy();
    holder.append(still);
  });
}

function axis(scale: Scale, count: number, values: Values): uPlot.Axis {
  const ticks = scale.ticks(count, values.every(Number.isInteger) ? 1 : 0);
  const faint = { stroke: "rgba(128, 128, 128, 0.2)", width: 1 };
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return {
    stroke: themeColour("descriptionForeground"),
    grid: faint,
    ticks: faint,
    font,
    splits: () => ticks.map((tick) => scale.fraction(tick)),
    values: () => ticks.map((tick) => scale.label(tick)),
  };
}

function labelRoom(labels: string[]): number {
  return 20 + DIGIT * Math.max(2, ...labels.map((label) => label.length));
}

export function line(label: string, colour: string, width = 2): uPlot.Series {
  return { label, width, stroke: themeColour(`charts-${colour}`) };
}

function translucent(colour: string): string {
  return `color-mix(in srgb, ${themeColour(`charts-${colour}`)} 45%, transparent)`;
}
