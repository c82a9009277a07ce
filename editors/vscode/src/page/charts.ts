// Line plots, histograms and a function with its derivative, drawn by uPlot in the theme's colours.

import uPlot from "uplot";
import type { Curve, Float } from "../protocol";
import { button, counted, element, short, themeColour } from "./dom";
import { query } from "./host";
import type { Slice } from "./slice";
import type { Stage } from "./viewport";

/** Room under a chart for its legend and its caption, in pixels. */
const FOOT = 64;
const TALLEST = 480;
const BINS = 40;
const WHOLE_STEPS = Array.from({ length: 20 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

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
  const index = { label: "index", value: readout };
  if (step === 1) {
    chart(stage, caption, [x, low], { series: [index, line("value", "blue")] }, zoom);
  } else {
    const bands = [{ series: [1, 2] as [number, number], fill: translucent("blue") }];
    chart(
      stage,
      caption,
      [x, high, low],
      { series: [index, line("greatest", "blue", 1), line("least", "blue", 1)], bands },
      zoom,
    );
  }
}

export async function drawHistogram(slice: Slice, stage: Stage): Promise<void> {
  const { edges, counts, skipped } = await query("skald.histogram", {
    ...slice.view(slice.whole(...slice.axes.keys())),
    bins: BINS,
  });
  const centres = counts.map((_, bin) => ((edges[bin] ?? 0) + (edges[bin + 1] ?? 0)) / 2);
  const span = (_plot: uPlot, _centre: number, _series: number, bin: number | null) =>
    bin === null ? "–" : `${short(edges[bin] ?? 0, 4)} to ${short(edges[bin + 1] ?? 0, 4)}`;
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
  chart(stage, caption, [centres, counts], {
    series: [{ label: "values", value: span }, bars],
    scales: {
      x: { time: false, range: [edges[0] ?? 0, edges.at(-1) ?? 1] },
      y: { range: (_plot, _least, most) => [0, most * 1.05 || 1] },
    },
  });
}

export function drawCurve(
  { input, x, y, derivative }: Curve,
  stage: Stage,
  zoom: (from: number, to: number) => void,
): void {
  const finite = (values: Float[]) => values.map((value) => (typeof value === "number" ? value : null));
  const series = [
    { label: input, value: readout },
    line("value", "blue"),
    { ...line("derivative", "yellow"), dash: [6, 4] },
  ];
  chart(stage, element("p", "caption", "Drag to zoom."), [x, finite(y), finite(derivative)], { series }, zoom);
}

function chart(
  stage: Stage,
  caption: HTMLElement,
  data: uPlot.AlignedData,
  options: Pick<uPlot.Options, "series" | "bands" | "scales">,
  zoom?: (from: number, to: number) => void,
): void {
  const holder = element("div", "chart");
  if (!stage.mount(holder, caption)) return;
  const selected = (plot: uPlot) => {
    const { left, width } = plot.select;
    if (width > 2) zoom?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  };
  const size = { width: stage.width, height: Math.max(120, Math.min(stage.height - FOOT, TALLEST)) };
  const cursor = { y: false, drag: { x: Boolean(zoom), setScale: false } };
  const axes = [
    { ...axis(), space: 80, size: 32, ...(data[0].every(Number.isInteger) && { incrs: WHOLE_STEPS }) },
    { ...axis(), size: labelRoom },
  ];
  const plot = new uPlot(
    {
      ...size,
      cursor,
      axes,
      padding: [12, 28, 0, 0],
      scales: { x: { time: false } },
      hooks: { setSelect: [selected] },
      ...options,
    },
    data,
    holder,
  );
  // Its canvas stays until the next view takes its place, but it must let go of the window's events.
  stage.signal.addEventListener("abort", () => {
    const still = plot.root;
    plot.destroy();
    holder.append(still);
  });
}

function axis(): uPlot.Axis {
  const faint = { stroke: "rgba(128, 128, 128, 0.2)", width: 1 };
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return {
    stroke: themeColour("descriptionForeground"),
    grid: faint,
    ticks: faint,
    font,
    values: (_plot, ticks) => ticks.map((tick) => short(tick, 9)),
  };
}

function labelRoom(_plot: uPlot, labels: string[] | null): number {
  return 20 + 7 * Math.max(2, ...(labels ?? []).map((label) => label.length));
}

function line(label: string, colour: string, width = 2): uPlot.Series {
  return { label, width, stroke: themeColour(`charts-${colour}`), value: readout };
}

function translucent(colour: string): string {
  return `color-mix(in srgb, ${themeColour(`charts-${colour}`)} 45%, transparent)`;
}

function readout(_plot: uPlot, value: number | null): string {
  return value === null ? "–" : short(value);
}
