// A value: the tree of its parts, and the facts and the view of the chosen part.

import type { Description } from "../protocol";
import { ArrayPane } from "./array";
import { button, counted, element } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import { drawSeries, seriesLength } from "./series";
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
  private choices = 0;

  constructor(private readonly areas: Areas) {}

  reload(): void {
    this.described.clear();
    void this.choose(this.path);
  }

  private async choose(wanted: number[] | undefined): Promise<void> {
    const choice = ++this.choices;
    try {
      const [path, description] = await this.descend(wanted);
      const points = await seriesLength(path, description);
      if (choice !== this.choices) return;
      this.path = path;
      this.areas.tree.replaceChildren(...this.branch([]));
      this.showPart(path, description, points);
    } catch (error) {
      if (choice === this.choices) this.areas.viewport.say(error);
    }
  }

  /** Goes as far along `wanted` as this value allows. */
  private async descend(wanted: number[] | undefined): Promise<[number[], Description]> {
    for (let path: number[] = []; ;) {
      const description = this.described.get(path.join()) ?? (await query("skald.describe", { path }));
      this.described.set(path.join(), description);
      if (!wanted && (await seriesLength(path, description))) return [path, description];
      const next = wanted ? wanted[path.length] : firstArray(description);
      if (next === undefined || !description.children[next]) return [path, description];
      path = [...path, next];
    }
  }

  /** A part's children appear once it has been chosen. */
  private branch(path: number[]): HTMLElement[] {
    const parent = this.described.get(path.join());
    if (!parent?.children.length) return [];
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

  private showPart(path: number[], description: Description, points: number): void {
    const { facts, controls, viewport } = this.areas;
    facts.replaceChildren(...factsOf(description));
    if (points > 0) {
      controls.replaceChildren();
      void viewport.play((stage) => drawSeries(path, description, points, stage));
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
    const pane = new ArrayPane(path, description, controls, viewport, this.arrays.get(path.join()));
    this.arrays.set(path.join(), pane);
    pane.show();
  }
}

function firstArray({ kind, children }: Description): number | undefined {
  const index = children.findIndex(({ type }) => /^(\[|Arr |Vec |M )/.test(type));
  return kind === "array" || index < 0 ? undefined : index;
}

function factsOf({ type, shape, statistics }: Description): HTMLElement[] {
  const fact = (name: string, text: string, className = "") =>
    element("div", className, element("dt", "", name), element("dd", "", text));
  const extents = shape.map((extent) => (typeof extent === "number" ? counted(extent) : extent));
  const form = element("dl", "", fact("type", type), shape.length > 0 && fact("shape", extents.join(" × ")));
  if (!statistics || shape.length === 0) return [form];
  const scale = Scale.of([statistics.minimum, statistics.maximum]);
  const figures = (["minimum", "maximum", "mean"] as const).map((name) =>
    fact(name, statistics[name] === undefined ? "–" : scale.label(statistics[name])),
  );
  return [form, element("dl", "", ...figures, fact("NaNs", counted(statistics.nans), statistics.nans ? "odd" : ""))];
}
