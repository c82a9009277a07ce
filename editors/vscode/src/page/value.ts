// A value: the tree of its parts, and the facts and the view of the chosen part.

import type { Band, Description, Float } from "../protocol";
import { ArrayPane, WORTH_A_LINE } from "./array";
import { button, counted, element } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import { SeriesPlot } from "./series";
import { ACROSS, type Vector, vectorsIn } from "./vectors";
import type { Viewport } from "./viewport";

export interface Areas {
  tree: HTMLElement;
  facts: HTMLElement;
  controls: HTMLElement;
  viewport: Viewport;
}

/** It lasts through a watch's values, and keeps the user's place in them. */
export class ValuePane {
  /** The chosen part. Until the user chooses, it's the first array inside. */
  path: number[] | undefined;
  private readonly described = new Map<string, Description>();
  private readonly arrays = new Map<string, ArrayPane>();
  private readonly plots = new Map<string, SeriesPlot>();
  private bands: Band[][] | undefined;
  private choices = 0;

  constructor(private readonly areas: Areas) {}

  /** `bands` name the positions along each axis of the whole value. */
  reload(bands?: Band[][]): void {
    this.bands = bands;
    this.described.clear();
    void this.choose(this.path);
  }

  private readonly describe = async (path: number[]): Promise<Description> => {
    const description = this.described.get(path.join()) ?? (await query("skald.describe", { path }));
    this.described.set(path.join(), description);
    return description;
  };

  /** With an `index`, it opens the table at that element. */
  private async choose(wanted: number[] | undefined, index?: number[]): Promise<void> {
    const choice = ++this.choices;
    try {
      const [path, description] = await this.descend(wanted);
      const vectors = await this.vectorsOf(path, description);
      if (choice !== this.choices) return;
      this.path = path;
      this.areas.tree.replaceChildren(...this.branch([]));
      this.showPart(path, description, vectors, index);
    } catch (error) {
      if (choice === this.choices) this.areas.viewport.say(error);
    }
  }

  /** Goes as far along `wanted` as this value allows. */
  private async descend(wanted: number[] | undefined): Promise<[number[], Description]> {
    for (let path: number[] = []; ;) {
      const description = await this.describe(path);
      if (!wanted && belongTogether(await this.vectorsOf(path, description))) return [path, description];
      const next = wanted ? wanted[path.length] : firstArray(description);
      if (next === undefined || !description.children[next]) return [path, description];
      path = [...path, next];
    }
  }

  /** Those of a tuple or a record. An array has a pane of its own. */
  private async vectorsOf(path: number[], { kind }: Description): Promise<Vector[]> {
    return kind === "tuple" || kind === "record" ? vectorsIn(path, this.describe) : [];
  }

  /** A part's children appear once it has been chosen. */
  private branch(path: number[]): HTMLElement[] {
    const parent = this.described.get(path.join());
    const isOpen = path.every((step, depth) => step === this.path?.[depth]);
    if (!parent?.children.length || !isOpen) return [];
    const items = parent.children.map((child, index) =>
      this.item([...path, index], child, this.branch([...path, index])),
    );
    const list = element("ul", "", ...items);
    return path.length ? [list] : [element("ul", "", this.item([], { ...parent, name: "all" }, [list]))];
  }

  private item(
    path: number[],
    { name, type, summary }: Description["children"][number],
    below: HTMLElement[],
  ): HTMLElement {
    const row = button(undefined, () => void this.choose(path));
    row.append(element("span", "name", name), element("span", "type", type), element("span", "summary", summary));
    row.ariaCurrent = String(path.join() === this.path?.join());
    return element("li", "", row, ...below);
  }

  private showPart(path: number[], description: Description, vectors: Vector[], index?: number[]): void {
    const { facts, controls, viewport } = this.areas;
    const goTo = (path: number[], index: number[]) => void this.choose(path, index);
    facts.replaceChildren(...factsOf(description, goTo.bind(undefined, path)));
    if (vectors.length > 1) {
      const plot = this.plots.get(path.join()) ?? new SeriesPlot();
      this.plots.set(path.join(), plot);
      controls.replaceChildren();
      void viewport.play(plot.viewOf(() => Promise.resolve(vectors), goTo));
      return;
    }
    if (description.shape.length === 0 || description.shape.includes(0)) {
      controls.replaceChildren();
      viewport.say(
        description.kind === "function"
          ? "A function. To see its graph, run skald: Plot Function."
          : description.summary,
      );
      return;
    }
    const around = { controls, viewport, describe: this.describe, goTo, bands: path.length ? undefined : this.bands };
    const pane = new ArrayPane(path, description, around, this.arrays.get(path.join()));
    this.arrays.set(path.join(), pane);
    if (index) pane.goTo(index);
    else pane.show();
  }
}

/** Whether a value is better opened as one plot than at its first array. */
function belongTogether(vectors: Vector[]): boolean {
  return vectors.some(
    (one) =>
      (one.name === ACROSS || one.length >= WORTH_A_LINE) &&
      vectors.some((other) => other !== one && other.length === one.length),
  );
}

function firstArray({ kind, children }: Description): number | undefined {
  const index = children.findIndex(({ type }) => /^(\[|Arr |Vec |M )/.test(type));
  return kind === "array" || index < 0 ? undefined : index;
}

function factsOf({ kind, type, shape, statistics }: Description, goTo: (index: number[]) => void): HTMLElement[] {
  // The tree has the type of each field already.
  if (kind === "tuple" || kind === "record") return [];
  const fact = (name: string, content: string | HTMLElement) =>
    element("div", "", element("dt", "", name), element("dd", "", content));
  const link = (name: string, count: number, first: number[]) => {
    const title = `Go to the first ${name}`;
    return Object.assign(button(counted(count), goTo.bind(undefined, first), "odd"), { title, ariaLabel: title });
  };
  const extents = shape.map((extent) => (typeof extent === "number" ? counted(extent) : extent));
  const form = element("dl", "", fact("type", type), shape.length > 0 && fact("shape", extents.join(" × ")));
  if (!statistics || shape.length === 0) return [form];
  const { bounds = [], nans, firstNan, infinities, firstInfinity } = statistics;
  const scale = Scale.of(bounds);
  const label = (value: Float) => (Number.isSafeInteger(value) ? String(value) : scale.label(value));
  const figures = (["minimum", "maximum", "mean"] as const).map((name) =>
    fact(name, statistics[name] === undefined ? "–" : label(statistics[name])),
  );
  const odd = [
    fact("NaNs", firstNan ? link("NaN", nans, firstNan) : "0"),
    firstInfinity && fact("infinities", link("infinity", infinities, firstInfinity)),
  ];
  return [form, element("dl", "", ...figures, ...odd)];
}
