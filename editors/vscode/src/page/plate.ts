// What surrounds the pixels of a heat map or an image: its labels, the marks on what isn't finite, and the gestures.

import { type Axis, sizeOf } from "./axis";
import { clamp, counted, element, short } from "./dom";
import { query } from "./host";
import type { Pictured } from "./picture";
import type { Picture, Side } from "./pixels";
import { Scale } from "./scale";
import { flag, tools } from "./tools";
import type { Stage } from "./viewport";
import { attachGestures, fractionsAt, HINT } from "./zoom";

/** In pixels: the room for a character of a label, the height of a line of them, and the least between two flags. */
const DIGIT = 7;
const LINE = 18;
const FLAG = 16;
const LARGEST_CELL = 100;
const LONGEST_LABEL = 20;
/** More would hide the picture, whose own tint then shows where they are. */
const MOST_FLAGS = 100;
/** No palette has it. */
const MAGENTA = [255, 0, 255];

/** Sets the four bytes of a pixel. */
export type Paint = (pixel: number, bytes: Uint8ClampedArray) => void;

interface Look {
  paint: Paint;
  options?: HTMLElement[];
  key?: HTMLElement;
  caption: string;
  /** Whether its cells should be square, as far as can be. */
  keepsShape?: boolean;
}

/** Gives the frame around the pixels and the size of one, unless another view has been asked for since. */
export function drawPlate({ slice, goTo }: Pictured, stage: Stage, picture: Picture, look: Look) {
  const { down, across, shares } = picture;
  const zoom = slice.zooms.picture;
  const canvas = canvasOf(across.pixels, down.pixels, (pixel, bytes) => {
    look.paint(pixel, bytes);
    if (shares[pixel]) tint(bytes, pixel, shares[pixel] / 255);
  });
  const frame = element("div", "frame", Object.assign(canvas, { className: "picture" }));
  const [figure, readout] = [element("div", "figure", frame), element("p", "readout")];
  const remarks = [
    slice.caveat,
    look.caption,
    down.step * across.step > 1 &&
      `Each pixel is the mean of ${counted(down.step)} × ${counted(across.step)} elements.`,
    shares.some(Boolean) && "Magenta marks what isn't finite.",
    HINT,
  ];
  const caption = element("p", "caption", remarks.filter(Boolean).join(" "));
  const holder = element("div", "plate", figure);
  const below = [...(look.key ? [look.key] : []), readout, caption];
  if (!stage.mount(tools(zoom, stage.redraw, ...(look.options ?? [])), holder, ...below)) return undefined;

  const [rows, columns] = [down, across].map((side) => new Labels(side, slice.axes[side.axis])) as [Labels, Labels];
  const room = { width: holder.clientWidth - rows.room - 2 * LINE, height: holder.clientHeight };
  const isUpright = !columns.areNames || columns.room * across.count <= room.width;
  const top = isUpright ? LINE : columns.room;
  const cell = Math.min(room.width / across.count, (room.height - top - 2) / down.count, LARGEST_CELL);
  // A long thin array is stretched, or it would be a hairline.
  const stretched = (count: number, most: number, each: number) =>
    Math.floor(Math.max(cell * count, Math.min(count * each, most)));
  const isNamed = isUpright && columns.areNames;
  const width = look.keepsShape
    ? stretched(across.count, 48, 24)
    : stretched(across.count, isNamed ? room.width : room.width / 2, isNamed ? Math.max(columns.room, 64) : 64);
  const height = stretched(down.count, look.keepsShape ? 48 : (room.height - top) / 2, 24);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  if (width < across.pixels || height < down.pixels) canvas.style.imageRendering = "auto";
  figure.style.padding = `${top}px 0 0 ${rows.room}px`;
  holder.classList.add("sized");
  frame.append(
    rows.ticks("down", height, LINE - 4),
    columns.ticks(isUpright ? "across" : "across turned", width, isUpright ? columns.room : LINE - 4),
  );

  const pixelAt = ([x = 0, y = 0]: number[]) => {
    const along = ({ count, step, pixels }: Side, fraction: number) =>
      clamp(Math.floor((fraction * count) / step), 0, pixels - 1);
    return along(down, y) * across.pixels + along(across, x);
  };
  const open = async (pixel: number) => {
    const box = picture.boxOf(pixel);
    const found = shares[pixel] ? (await query("skald.describe", box)).statistics : undefined;
    goTo(found?.firstNan ?? found?.firstInfinity ?? box.start ?? []);
  };
  const clicked = (place: number[]) => void open(pixelAt(place));
  attachGestures(frame, { zoom, directions: [across, down], changed: stage.redraw, clicked });
  frame.onmousemove = (event) => {
    const pixel = pixelAt(fractionsAt(frame.getBoundingClientRect(), event));
    const start = picture.boxOf(pixel).start ?? [];
    const place = [rows.at(start[down.axis] ?? 0), columns.at(start[across.axis] ?? 0)];
    readout.textContent = `${place.join(", ").replace(/^\d.*/, "[$&]")} ${valueAt(picture, pixel)}`;
  };
  frame.onmouseleave = () => {
    readout.replaceChildren();
  };
  const size = { width: width / across.pixels, height: height / down.pixels };
  if (Math.min(size.width, size.height) < FLAG) frame.append(...flagsOf(picture, size, (pixel) => void open(pixel)));
  return { frame, cell: size };
}

export function canvasOf(width: number, height: number, paint: Paint): HTMLCanvasElement {
  const canvas = Object.assign(element("canvas"), { width, height });
  const image = new ImageData(width, height);
  const bytes = image.data;
  for (let pixel = 0; pixel < width * height; pixel++) paint(pixel, bytes);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** However few of a block's elements aren't finite, it shows. */
function tint(bytes: Uint8ClampedArray, pixel: number, share: number): void {
  const strength = 0.4 + 0.6 * share;
  for (const [channel, level] of MAGENTA.entries())
    bytes[4 * pixel + channel] = strength * level + (1 - strength) * (bytes[4 * pixel + channel] ?? 0);
  bytes[4 * pixel + 3] = 255;
}

function valueAt({ means, shares, channels, down, across, bounds }: Picture, pixel: number): string {
  if (shares[pixel] === 255) return "isn't finite";
  const digits = Math.max(6, new Scale(...bounds).digits);
  const parts = Array.from(means.subarray(pixel * channels, (pixel + 1) * channels), (part) => short(part, digits));
  return `${down.step * across.step > 1 ? "≈" : "="} ${parts.join(", ")}${shares[pixel] ? ", and some not finite" : ""}`;
}

function flagsOf(
  { shares, across, down }: Picture,
  size: { width: number; height: number },
  go: (pixel: number) => void,
) {
  const flags = new Map<string, HTMLElement>();
  for (let pixel = 0; pixel < shares.length && flags.size <= MOST_FLAGS; pixel++) {
    if (!shares[pixel]) continue;
    const [x, y] = [(pixel % across.pixels) + 0.5, Math.floor(pixel / across.pixels) + 0.5];
    const near = [x * size.width, y * size.height].map((at) => Math.floor(at / FLAG)).join();
    if (!flags.has(near)) flags.set(near, flag([x / across.pixels, y / down.pixels], go.bind(undefined, pixel)));
  }
  return flags.size <= MOST_FLAGS ? [...flags.values()] : [];
}

/** Those of the rows or the columns that are drawn: indices, or the names of a derivative's inputs. */
class Labels {
  readonly areNames: boolean;
  /** The pixels that the longest needs. */
  readonly room: number;
  /** The part of each band that is drawn. */
  private readonly bands: { text: string; from: number; to: number }[] = [];

  constructor(
    private readonly side: Side,
    private readonly axis: Axis | undefined,
  ) {
    let from = 0;
    for (const band of axis?.bands ?? []) {
      const part = { from: Math.max(from, side.start), to: Math.min((from += sizeOf(band)), side.start + side.count) };
      if (part.from < part.to) this.bands.push({ ...part, text: band.name.replaceAll("[]", "") });
    }
    this.areNames = this.bands.length > 0;
    const lasts = [side.start + side.count, ...this.bands.map(({ to }) => to)].map((end) => this.at(end - 1).length);
    this.room = DIGIT * Math.min(LONGEST_LABEL, Math.max(...lasts)) + 8;
  }

  at(offset: number): string {
    return this.axis?.label({ segment: 0, offset }) ?? "";
  }

  /** Every position if there is room, and otherwise the bands' names or some round indices. */
  ticks(className: string, length: number, spacing: number): HTMLElement {
    const { start, count } = this.side;
    const own = (offset: number) => ({ text: this.at(offset), from: offset, to: offset + 1 });
    const round = () => new Scale(start, start + count - 1).ticks(Math.floor(length / (spacing + 24)), 1).map(own);
    const isRoomy = count * spacing <= length;
    const all = isRoomy
      ? Array.from({ length: count }, (_, at) => own(start + at))
      : this.areNames
        ? this.bands
        : round();
    let last = -Infinity;
    const labels = all.flatMap(({ text, from, to }) => {
      const middle = (((from + to) / 2 - start) / count) * length;
      if (middle - last < spacing - 1) return [];
      last = middle;
      const label = Object.assign(element("span", "", text), { title: text });
      label.style[className === "down" ? "top" : "left"] = `${middle}px`;
      return [label];
    });
    return element("div", `ticks ${className}`, ...labels);
  }
}
