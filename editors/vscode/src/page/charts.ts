// A chart with axes, a legend and the gestures for zooming, drawn by uPlot in the theme's colours.

import uPlot from "uplot";
import { clamp, counted, element, themeColour } from "./dom";
import type { Scale } from "./scale";
import { flag } from "./tools";
import type { Stage } from "./viewport";
import { attachGestures, type Gestures, HINT } from "./zoom";

/** In pixels. */
const SHORTEST = 140;
const TALLEST = 560;
/** The room for a digit of a label, the least between two ticks of the vertical axis, and that between two flags. */
const DIGIT = 7;
const ROW = 36;
const FLAG = 14;
/** The share of the vertical range that is left free at each end. */
const HEADROOM = 0.05;

/** Null is a gap, and undefined a place that only other series have a point at. */
export type Values = (number | null | undefined)[];

/** What a chart shows. Each row of `data` has its `series`, and the first is the horizontal axis, in order. */
export interface Plot extends Pick<uPlot.Options, "series" | "bands"> {
  data: [number[], ...Values[]];
  across: Scale;
  up: Scale;
  /** Places along the horizontal axis where a value isn't finite. */
  flags?: { at: number; go: () => void }[];
  gestures: Gestures;
  above: HTMLElement[];
  caption?: string;
}

export function chart(stage: Stage, { data, series, bands = [], across, up, flags = [], ...plot }: Plot): void {
  const scaleOf = (row: number) => (row === 0 ? across : up);
  let hidden = 0;
  const fractionOf = (row: number) => (value: Values[number]) => {
    const fraction = typeof value === "number" ? scaleOf(row).fraction(value) : value;
    if (Number.isNaN(fraction)) hidden++;
    return Number.isNaN(fraction) ? null : fraction;
  };
  const fractions = data.map((values, row) => values.map(fractionOf(row)));
  const remarks = [
    plot.caption,
    hidden > 0 && `The log scale leaves out ${counted(hidden)} that ${hidden > 1 ? "aren't" : "isn't"} positive.`,
    flags.length > 0 && "Rings mark what isn't finite.",
    HINT,
  ];
  const holder = element("div", "chart");
  if (!stage.mount(...plot.above, holder, element("p", "caption", remarks.filter(Boolean).join(" ")))) return;

  const size = { width: holder.clientWidth, height: clamp(holder.clientHeight - ROW, SHORTEST, TALLEST) };
  const columns = Math.floor(size.width / (labelRoom([across.label(across.at(1 / 3))]) + 24));
  const label = series[0]?.label as string;
  const axes = [
    { ...axis(across, columns, data[0]), size: 28, label, labelSize: 16 },
    {
      ...axis(up, Math.floor(size.height / ROW), data.slice(1).flat()),
      size: (_plot: uPlot, labels: string[] | null) => labelRoom(labels ?? []),
    },
  ];
  const readout = (_plot: uPlot, _fraction: number, row: number, index: number | null) => {
    const value = data[row]?.[index ?? -1];
    return typeof value === "number" ? scaleOf(row).label(value) : "–";
  };
  const drawn = new uPlot(
    {
      ...size,
      axes,
      bands,
      // By itself, uPlot hears only the moves over its own element, and not those over the surface inside it.
      cursor: {
        y: false,
        drag: { x: false, setScale: false },
        dataIdx: nearestPoint,
        bind: { mousemove: (_plot, _over, listener) => listener },
      },
      padding: [12, 28, 0, 0],
      scales: {
        x: { time: false, range: () => [0, 1] },
        y: { range: () => [up.low === 0 ? 0 : -HEADROOM, 1 + HEADROOM] },
      },
      series: series.map((own) => ({ value: readout, ...own })),
    },
    fractions as uPlot.AlignedData,
    holder,
  );
  const legendHeight = drawn.root.querySelector(".u-legend")?.clientHeight ?? 0;
  if (legendHeight > ROW) drawn.setSize({ ...size, height: Math.max(SHORTEST, size.height + ROW - legendHeight) });
  holder.style.minHeight = `${SHORTEST + legendHeight}px`;

  const surface = drawn.over.appendChild(element("div", "surface"));
  surface.style.inset = `${100 * HEADROOM}% 0 ${up.low === 0 ? 0 : 100 * HEADROOM}%`;
  attachGestures(surface, plot.gestures);
  const placed = flags.map(({ at, go }) => ({ place: across.fraction(at), go }));
  const apart = Map.groupBy(placed, ({ place }) => Math.round((place * size.width) / FLAG));
  for (const [first] of apart.values())
    if (first && first.place >= 0 && first.place <= 1) drawn.over.append(flag([first.place], first.go));
  // Its canvas stays until the next view takes its place, but it must let go of the window's events.
  stage.signal.addEventListener("abort", () => {
    const still = drawn.root;
    drawn.destroy();
    holder.append(still);
  });
}

function nearestPoint({ data }: uPlot, row: number, index: number): number {
  const values: ArrayLike<unknown> = data[row] ?? [];
  for (let distance = 0; distance < values.length; distance++) {
    const found = [index - distance, index + distance].find((at) => values[at] !== undefined);
    if (found !== undefined) return found;
  }
  return index;
}

function axis(scale: Scale, count: number, values: Values): uPlot.Axis {
  const ticks = scale.ticks(count, values.every((value) => Number.isInteger(value ?? 0)) ? 1 : 0);
  const faint = { stroke: "rgba(128, 128, 128, 0.2)", width: 1 };
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return {
    stroke: themeColour("descriptionForeground"),
    grid: faint,
    ticks: faint,
    font,
    labelFont: font,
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

export function translucent(colour: string): string {
  return `color-mix(in srgb, ${themeColour(`charts-${colour}`)} 45%, transparent)`;
}
