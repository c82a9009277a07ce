// An array's pane: the choice of view, and a slider for each axis that the view leaves out.

import type { Description } from "../protocol";
import type { Axis, Position } from "./axis";
import { drawHistogram, drawLine } from "./charts";
import { button, coalesced, element, field } from "./dom";
import { drawHeatMap, drawImage } from "./picture";
import { Slice } from "./slice";
import { drawTable } from "./table";
import type { Stage, Viewport } from "./viewport";

type Mode = "Table" | "Line" | "Histogram" | "Heat map" | "Image";

/** A shorter vector reads better as numbers. */
const WORTH_A_LINE = 12;

/** How far ahead a slider on an infinite axis reaches. */
const SLIDER_REACH = 100;

export class ArrayPane {
  private readonly slice: Slice;
  private mode: Mode;

  /** Takes over the user's choices from `earlier`, which showed an earlier value of the same code. */
  constructor(
    path: number[],
    private readonly description: Description,
    private readonly controls: HTMLElement,
    private readonly viewport: Viewport,
    earlier: ArrayPane | undefined,
  ) {
    const sameShape = earlier?.description.shape.join() === description.shape.join();
    this.slice = earlier && sameShape ? earlier.slice : new Slice(path, description);
    this.mode = earlier && this.modes().includes(earlier.mode) ? earlier.mode : this.bestMode();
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
    const play = () => this.viewport.play(this.draw.bind(this));
    const moved = coalesced(play);
    const sliders = this.heldAxes().map(([index, axis]) => slider(index, axis, this.slice.held, moved));
    const focused = this.controls.contains(document.activeElement);
    this.controls.replaceChildren(Object.assign(element("div", "tabs", ...tabs), { role: "tablist" }), ...sliders);
    if (focused) tabs.find((tab) => tab.ariaSelected === "true")?.focus();
    void play();
  }

  private draw(stage: Stage): Promise<void> {
    const openTable = this.show.bind(this, "Table");
    const views = {
      Table: drawTable,
      Line: drawLine,
      Histogram: drawHistogram,
      "Heat map": () => drawHeatMap(this.slice, stage, openTable),
      Image: () => drawImage(this.slice, stage, openTable, /\bu8$/.test(this.description.type)),
    };
    return views[this.mode](this.slice, stage);
  }

  private modes(): Mode[] {
    const { numeric, shape } = this.description;
    if (!numeric) return ["Table"];
    return shape.length === 1 ? ["Table", "Line", "Histogram"] : ["Table", "Heat map", "Image", "Histogram"];
  }

  /** An infinite array opens as a table, which computes no more than it shows. */
  private bestMode(): Mode {
    const { numeric, shape } = this.description;
    if (!numeric || shape.some((extent) => typeof extent === "string")) return "Table";
    if (shape.length === 1) return Number(shape[0]) < WORTH_A_LINE ? "Table" : "Line";
    return this.slice.channels === undefined ? "Heat map" : "Image";
  }

  private heldAxes(): [number, Axis][] {
    const { axes, rows, columns, channels } = this.slice;
    const drawn = [rows, columns, this.mode === "Image" ? channels : undefined];
    return this.mode === "Histogram" ? [] : [...axes.entries()].filter(([index]) => !drawn.includes(index));
  }
}

/** The box beside the slider takes any position, such as `ω+1`. */
function slider(index: number, axis: Axis, held: Position[], moved: () => void): HTMLElement {
  const name = `Axis ${index}`;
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
  reflect(held[index] ?? { segment: 0, offset: 0 });
  return element("div", "slider", name, range, box);
}
