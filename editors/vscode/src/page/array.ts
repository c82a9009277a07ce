// An array's pane: the choice of view, and a slider for each axis that the view leaves out.

import type { Band, Description } from "../protocol";
import type { Axis, Position } from "./axis";
import { button, coalesced, element, field } from "./dom";
import { drawHeatMap, drawImage, isArgb } from "./picture";
import { drawHistogram, drawLine } from "./plots";
import { type GoTo, SeriesPlot } from "./series";
import { Slice } from "./slice";
import { drawTable } from "./table";
import { ACROSS, type Describe, linesOf, vectorsIn } from "./vectors";
import type { Stage, Viewport } from "./viewport";

type Mode = "Table" | "Line" | "Plot" | "Histogram" | "Heat map" | "Image";

/** What an array's pane needs of the value around it. */
export interface Surroundings {
  controls: HTMLElement;
  viewport: Viewport;
  describe: Describe;
  goTo: GoTo;
  /** The names along each axis. */
  bands?: Band[][];
}

/** A shorter vector reads better as numbers. */
export const WORTH_A_LINE = 12;

/** How far ahead a slider on an infinite axis reaches. */
const SLIDER_REACH = 100;

/** The least time that a frame is shown for. */
const FRAME_MS = 80;

export class ArrayPane {
  private readonly slice: Slice;
  private readonly series: SeriesPlot;
  private readonly drawSeries: (stage: Stage) => Promise<void>;
  private mode: Mode;

  /** Takes over the user's choices from `earlier`, which showed an earlier value of the same code. */
  constructor(
    private readonly path: number[],
    private readonly description: Description,
    private readonly around: Surroundings,
    earlier: ArrayPane | undefined,
  ) {
    const formOf = (pane: ArrayPane) => JSON.stringify([pane.description.shape, pane.around.bands]);
    const isAlike = earlier && formOf(earlier) === formOf(this);
    this.slice = isAlike ? earlier.slice : new Slice(path, description, around.bands);
    this.series = earlier?.series ?? new SeriesPlot();
    this.drawSeries = this.series.viewOf(() => vectorsIn(path, around.describe), around.goTo);
    this.mode = earlier && this.modes().includes(earlier.mode) ? earlier.mode : this.bestMode();
  }

  goTo(index: number[]): void {
    this.slice.goTo(index);
    this.show("Table");
  }

  show(mode = this.mode): void {
    this.mode = mode;
    const tabs = this.modes().map((each) =>
      Object.assign(
        button(each, () => {
          this.show(each);
        }),
        { role: "tab", ariaSelected: String(each === mode) },
      ),
    );
    const { controls, viewport } = this.around;
    const play = () => viewport.play(this.draw.bind(this));
    const sliders = this.heldAxes().map(([index, axis]) => slider(index, axis, this.slice.held, play));
    const focused = controls.contains(document.activeElement);
    controls.replaceChildren(Object.assign(element("div", "tabs", ...tabs), { role: "tablist" }), ...sliders);
    if (focused) tabs.find((tab) => tab.ariaSelected === "true")?.focus();
    void play();
  }

  private draw(stage: Stage): Promise<void> {
    const { slice, description } = this;
    const goTo = this.goTo.bind(this);
    const views = {
      Table: () => drawTable(slice, stage),
      Line: () => drawLine(slice, stage, goTo),
      Plot: () => this.drawSeries(stage),
      Histogram: () => drawHistogram(slice, stage),
      "Heat map": () => drawHeatMap({ slice, description, goTo }, stage),
      Image: () => drawImage({ slice, description, goTo }, stage),
    };
    return views[this.mode]();
  }

  private modes(): Mode[] {
    const { numeric, shape, children } = this.description;
    if (!numeric) return shape.length === 1 && children.length > 0 ? ["Table", "Plot"] : ["Table"];
    if (shape.length === 1) return ["Table", "Line", "Histogram"];
    const plot: Mode[] = linesOf(this.path, shape).length > 0 ? ["Plot"] : [];
    return ["Table", "Heat map", "Image", ...plot, "Histogram"];
  }

  /** An infinite array opens as a table, which computes no more than it shows. */
  private bestMode(): Mode {
    const { numeric, shape, children } = this.description;
    const isLong = Number(shape[0]) >= WORTH_A_LINE;
    if (shape.length === 1 && isLong && children.some(({ name }) => name === ACROSS)) return "Plot";
    if (!numeric || shape.some((extent) => typeof extent === "string")) return "Table";
    if (shape.length === 1) return isLong ? "Line" : "Table";
    return this.slice.channels !== undefined || isArgb(this.slice, this.description) ? "Image" : "Heat map";
  }

  private heldAxes(): [number, Axis][] {
    const { axes, rows, columns, channels } = this.slice;
    const drawn = [rows, columns, this.mode === "Image" ? channels : undefined];
    return this.mode === "Histogram" ? [] : [...axes.entries()].filter(([index]) => !drawn.includes(index));
  }
}

/** The box beside the slider takes any position, such as `ω+1`. */
function slider(index: number, axis: Axis, held: Position[], draw: () => Promise<void>): HTMLElement {
  const [name, moved] = [`Axis ${index}`, coalesced(draw)];
  const range = Object.assign(element("input"), { type: "range", min: "0", ariaLabel: name });
  const box = field(`${name} index`, "", (text) => {
    const position = axis.parse(text);
    if (position) move(position);
    return Boolean(position);
  });
  const reflect = ({ segment, offset }: Position) => {
    range.max = String((axis.segments[segment]?.length ?? Math.max(SLIDER_REACH, offset + 1)) - 1);
    range.value = String(offset);
    box.value = axis.label({ segment, offset });
    box.ariaInvalid = "false";
  };
  const move = (position: Position) => {
    reflect((held[index] = position));
    moved();
  };
  range.oninput = () => {
    move({ segment: held[index]?.segment ?? 0, offset: range.valueAsNumber });
  };
  let playing: object | undefined;
  const play = async () => {
    const own = (playing = playing ? undefined : {});
    player.textContent = own ? "Pause" : "Play";
    while (own && own === playing && player.isConnected) {
      const { segment, offset } = held[index] ?? { segment: 0, offset: 0 };
      reflect((held[index] = { segment, offset: (offset + 1) % (axis.segments[segment]?.length ?? Infinity) }));
      await Promise.all([draw(), new Promise((resolve) => setTimeout(resolve, FRAME_MS))]);
    }
  };
  const player = button("Play", () => void play(), "player");
  reflect(held[index] ?? { segment: 0, offset: 0 });
  return element("div", "slider", name, range, box, player);
}
