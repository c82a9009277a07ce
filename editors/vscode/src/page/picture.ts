// Heat maps and images: a canvas with a pixel for each element, or for each block of a large array.

import { lab, rgb } from "d3-color";
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import type { Pixels } from "../protocol";
import { counted, element, short } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import type { Slice } from "./slice";
import type { Stage } from "./viewport";

/** In pixels: the room that the labels, the key and the caption take. */
const MARGIN = { width: 56, height: 100 };
const LARGEST_CELL = 96;
/** A cell this wide has room for its number. */
const LABELLED_CELL = 44;

type Colour = [red: number, green: number, blue: number];

interface Palette {
  from: number;
  to: number;
  colours: Colour[];
}

const levels = (colourAt: (fraction: number) => string): Colour[] =>
  Array.from({ length: 256 }, (_, level) => rgb(colourAt(level / 255))).map(({ r, g, b }) => [r, g, b]);

const SEQUENTIAL = levels(interpolateViridis);
const DIVERGING = levels((fraction) => interpolateRdBu(1 - fraction));

export async function drawHeatMap(slice: Slice, stage: Stage, openTable: () => void): Promise<void> {
  const pixels = await fetchPixels(slice, undefined);
  const { minimum, maximum, values } = pixels;
  const reach = Math.max(-minimum, maximum);
  // With both signs, zero is white and each sign has its own hue.
  const palette =
    minimum < 0 && maximum > 0
      ? { from: -reach, to: reach, colours: DIVERGING }
      : { from: minimum, to: maximum, colours: SEQUENTIAL };
  const colourOf = (value: number | null | undefined) =>
    typeof value === "number" ? palette.colours[levelOf(value, palette)] : undefined;
  const plate = plateOf(slice, stage, openTable, pixels, (pixel) => colourOf(values[pixel]));
  if (plate.cell >= LABELLED_CELL) {
    const numbers = values.map((value) => {
      const colour = colourOf(value);
      return element(
        "span",
        !colour ? "odd" : lab(rgb(...colour)).l > 55 ? "on-light" : "on-dark",
        value === null ? "✗" : short(value, plate.cell >= 64 ? 3 : 2),
      );
    });
    const grid = plate.frame.appendChild(element("div", "numbers", ...numbers));
    grid.style.gridTemplateColumns = `repeat(${pixels.width}, minmax(0, 1fr))`;
  }
  stage.mount(plate.figure, keyOf(palette), plate.caption);
}

/** Grey, or in colour if the last axis has three elements. `bytes` says that the elements are `u8`. */
export async function drawImage(slice: Slice, stage: Stage, openTable: () => void, bytes: boolean): Promise<void> {
  const pixels = await fetchPixels(slice, slice.channels);
  const { minimum, maximum, values, channels } = pixels;
  const range = bytes
    ? { from: 0, to: 255 }
    : minimum >= 0 && maximum <= 1
      ? { from: 0, to: 1 }
      : { from: minimum, to: maximum };
  const plate = plateOf(slice, stage, openTable, pixels, (pixel) => {
    const parts = [0, 1, 2].map((channel) => values[pixel * channels + (channel % channels)]);
    return parts.every((part) => typeof part === "number")
      ? (parts.map((part) => levelOf(part, range)) as Colour)
      : undefined;
  });
  const scale = new Scale(range.from, range.to);
  plate.caption.prepend(`Black is ${scale.label(range.from)}, and white is ${scale.label(range.to)}. `);
  stage.mount(plate.figure, plate.caption);
}

function fetchPixels(slice: Slice, channels: number | undefined): Promise<Pixels> {
  const { rows, columns = rows + 1 } = slice;
  return query("skald.image", { ...slice.view(slice.whole(rows, columns, channels)), rows, columns, channels });
}

function levelOf(value: number, { from, to }: { from: number; to: number }): number {
  // A block's mean may be rounded to just outside the range.
  return Math.round(255 * Math.max(0, Math.min(1, new Scale(from, to).fraction(value))));
}

/** The canvas with its labels. Pointing at a pixel reads it out, and a click opens the table there. */
function plateOf(
  slice: Slice,
  stage: Stage,
  openTable: () => void,
  pixels: Pixels,
  colourOf: (pixel: number) => Colour | undefined,
) {
  const { width, height, step, channels, values } = pixels;
  const canvas = paint(pixels, colourOf);
  const room = { width: stage.width - MARGIN.width, height: Math.max(stage.height - MARGIN.height, 120) };
  const cell = Math.min(room.width / width, room.height / height, LARGEST_CELL);
  // A long thin array is stretched, or it would be a hairline.
  canvas.style.width = `${Math.max(Math.floor(cell * width), Math.min(width * 24, 120))}px`;
  canvas.style.height = `${Math.max(Math.floor(cell * height), Math.min(height * 24, 120))}px`;

  const readout = element("span", "readout");
  const pixelAt = ({ offsetX, offsetY }: MouseEvent) => {
    const within = (fraction: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
    return [within(offsetY / canvas.clientHeight, height), within(offsetX / canvas.clientWidth, width)] as const;
  };
  canvas.onmousemove = (event) => {
    const [row, column] = pixelAt(event);
    const parts = values.slice((row * width + column) * channels, (row * width + column + 1) * channels);
    const text = parts.map((part) => (part === null ? "not finite" : short(part))).join(", ");
    readout.textContent = `[${row * step[0]}, ${column * step[1]}] ${step[0] * step[1] > 1 ? "≈" : "="} ${text}`;
  };
  canvas.onmouseleave = () => {
    readout.replaceChildren();
  };
  canvas.onclick = (event) => {
    const [row, column] = pixelAt(event);
    Object.assign(slice.corner, { row: row * step[0], column: column * step[1] });
    openTable();
  };

  const [rows, columns] = [...slice.whole(slice.rows, slice.columns).values()].map(({ count }) => count);
  const frame = element("div", "frame", canvas);
  const figure = element(
    "div",
    "figure",
    element("span"),
    ticks("across", columns ?? 0, cell),
    ticks("down", rows ?? 0, cell),
    frame,
  );
  const blocks =
    step[0] * step[1] > 1 && `Each pixel is the mean of ${counted(step[0])} × ${counted(step[1])} elements. `;
  const caption = element(
    "p",
    "caption",
    slice.caveat,
    blocks,
    values.includes(null) && "Stripes mark NaNs and infinities. ",
    readout,
  );
  return { figure, frame, caption, cell };
}

function paint({ width, height }: Pixels, colourOf: (pixel: number) => Colour | undefined): HTMLCanvasElement {
  const canvas = Object.assign(element("canvas", "picture"), { width, height });
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const colour = colourOf(pixel);
    if (colour) image.data.set([...colour, 255], 4 * pixel);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** Every index if there is room, and otherwise the first and the last. */
function ticks(direction: string, count: number, cell: number): HTMLElement {
  const every = cell >= 24;
  const indices = every ? [...Array(count).keys()] : [...new Set([0, count - 1])];
  return element(
    "div",
    `ticks ${direction} ${every ? "every" : ""}`,
    ...indices.map((index) => element("span", "", String(index))),
  );
}

function keyOf({ from, to, colours }: Palette): HTMLElement {
  const ramp = element("span", "ramp");
  const stops = (from === to ? colours.slice(128, 130) : colours.filter((_, level) => level % 15 === 0)).map((colour) =>
    rgb(...colour).formatRgb(),
  );
  ramp.style.background = `linear-gradient(to right, ${stops.join()})`;
  const scale = new Scale(from, to);
  return element("div", "key", scale.label(from, 4), ramp, scale.label(to, 4));
}
