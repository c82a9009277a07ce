// Several vectors in one plot, each against its index or another: a fit over its data, for one.

import type uPlot from "uplot";
import { chart, line, type Values } from "./charts";
import { counted, element, menu, message, themeColour } from "./dom";
import { Scale } from "./scale";
import { logarithms, tools } from "./tools";
import { type Choice, guess, INDEX, sample, type Samples, STYLES, type Vector } from "./vectors";
import type { Stage } from "./viewport";
import { Zoom } from "./zoom";

const COLOURS = ["blue", "yellow", "green", "red", "purple", "foreground"];

/** Opens the table of the array at `path`, at an element. */
export type GoTo = (path: number[], index: number[]) => void;

interface Trace extends Choice {
  vector: Samples;
  x: Values;
}

/** One place along the horizontal axis: an element of one of the vectors that others go against. */
interface Row {
  at: number;
  x: Values;
  index: number;
}

/** It lasts through a watch's values, and keeps the user's choices. */
export class SeriesPlot {
  private readonly zoom = new Zoom();
  private readonly chosen = new Map<string, Choice>();

  /** The view of a new value. It asks for the numbers once. */
  viewOf(find: () => Promise<Vector[]>, goTo: GoTo): (stage: Stage) => Promise<void> {
    let loaded: Promise<Samples[]> | undefined;
    return async (stage) => {
      loaded ??= find().then((vectors) => Promise.all(vectors.map(sample)));
      this.draw(await loaded, stage, goTo);
    };
  }

  private draw(all: Samples[], stage: Stage, goTo: GoTo): void {
    const { zoom } = this;
    const traces = this.tracesOf(all);
    // Lines are drawn over points.
    const drawn = traces
      .filter(({ style }) => style !== "hidden")
      .sort((a, b) => Number(b.style === "points") - Number(a.style === "points"));
    const listed = traces.filter(
      (trace) => drawn.includes(trace) || !drawn.some(({ against }) => against === trace.vector.name),
    );
    const choices = element("div", "choices", ...listed.map((trace) => this.choiceOf(trace, all, stage)));
    if (drawn.length === 0) {
      stage.mount(choices, message(all.length > 0 ? "Every vector is hidden." : "There are no numbers to plot."));
      return;
    }
    const isPlaced = (row: { at: Values[number] }) =>
      typeof row.at === "number" && (!zoom.isLogarithmic.x || row.at > 0);
    const rows = [...new Set(drawn.map(({ x }) => x))]
      .flatMap((x) => x.map((at, index) => ({ at, x, index })))
      .filter((row): row is Row => isPlaced(row))
      .sort((a, b) => a.at - b.at);
    const columns = drawn.map(({ x, vector }) =>
      rows.map((row) => (row.x === x ? vector.values[row.index] : undefined)),
    );
    const places = rows.map(({ at }) => at);
    const [across, up] = [Scale.of(places, zoom.isLogarithmic.x), Scale.of(columns.flat(), zoom.isLogarithmic.y)];
    const flags = drawn.flatMap(({ x, vector: { odd, step, path, start, axis } }) =>
      odd.map((at) => ({
        at: x[Math.floor(at / step)] ?? across.low,
        go: goTo.bind(undefined, path, start.with(axis, at)),
      })),
    );
    const step = Math.max(...drawn.map(({ vector }) => vector.step));
    const unplaced = drawn.reduce((most, { x }) => Math.max(most, x.filter((at) => !isPlaced({ at })).length), 0);
    const remarks = [
      step > 1 && `One point in ${counted(step)} is drawn.`,
      unplaced > 0 && `Left out: ${counted(unplaced)} with no place on the horizontal axis.`,
    ];
    chart(stage, {
      data: [places, ...columns],
      series: [
        { label: [...new Set(drawn.map(({ against }) => (against === INDEX ? "index" : against)))].join(", ") },
        ...drawn.map((trace, at) => seriesOf(trace, at, rows)),
      ],
      across: zoom.shown(across),
      up: zoom.shown(up, 1),
      flags,
      gestures: { zoom, directions: [{ whole: across }, { whole: up, isReversed: true }], changed: stage.redraw },
      above: [choices, tools(zoom, stage.redraw, ...logarithms(zoom, stage.redraw, "x", "y"))],
      caption: remarks.filter(Boolean).join(" "),
    });
  }

  private tracesOf(all: Samples[]): Trace[] {
    const indices = new Map(all.map(({ length, values, step }) => [length, values.map((_, at) => at * step)]));
    return all.map((vector) => {
      const { style, against } = this.chosen.get(vector.name) ?? guess(vector, all);
      const other = all.find(({ name, length }) => name === against && length === vector.length);
      return { vector, style, against: other?.name ?? INDEX, x: other?.values ?? indices.get(vector.length) ?? [] };
    });
  }

  private choiceOf({ vector, style, against }: Trace, all: Samples[], stage: Stage): HTMLElement {
    const { name } = vector;
    const choose = (change: Partial<Choice>) => {
      this.chosen.set(name, { style, against, ...change });
      if (this.zoom.isZoomed && change.against) this.zoom.go([]);
      stage.redraw();
    };
    const others = all.filter((other) => other !== vector && other.length === vector.length).map(({ name }) => name);
    const styles = menu(`Style of ${name}`, [...STYLES], style, (chosen) => {
      choose({ style: chosen as Choice["style"] });
    });
    const places = menu(`Plot ${name} against`, [INDEX, ...others], against, (chosen) => {
      choose({ against: chosen });
    });
    const hasChoice = style !== "hidden" && others.length > 0;
    return element("span", "", element("code", "", name), styles, hasChoice && "against", hasChoice && places);
  }
}

function seriesOf({ vector, style, x }: Trace, position: number, rows: Row[]): uPlot.Series {
  const colour = COLOURS[position % COLOURS.length] ?? "blue";
  const series = { ...line(vector.name, colour), dash: position < COLOURS.length ? [] : [6, 4] };
  const size = vector.values.length > 200 ? 3 : 7;
  const points = { show: style === "points", size, width: 0, fill: themeColour(`charts-${colour}`) };
  if (style === "line") return { ...series, points };
  if (style === "points") return { ...series, paths: () => null, points };
  const order = rows.flatMap((row, at) => (row.x === x ? [{ at, index: row.index }] : []));
  order.sort((a, b) => a.index - b.index);
  const paths = (plot: uPlot, own: number) => {
    const stroke = new Path2D();
    let isJoined = false;
    for (const { at } of order) {
      const [across = 0, up] = [plot.data[0][at], plot.data[own]?.[at]];
      const isPoint = typeof up === "number";
      if (isPoint)
        stroke[isJoined ? "lineTo" : "moveTo"](plot.valToPos(across, "x", true), plot.valToPos(up, "y", true));
      isJoined = isPoint;
    }
    return { stroke };
  };
  return { ...series, paths, points };
}
