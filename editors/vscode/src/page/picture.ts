// Heat maps and images: which colour each element gets, or each block of a large array.

import { lab, rgb } from "d3-color";
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import type { Description } from "../protocol";
import { clamp, element, short, toggle } from "./dom";
import { fetchPicture } from "./pixels";
import { canvasOf, drawPlate, type Paint } from "./plate";
import { Scale } from "./scale";
import type { Slice } from "./slice";
import type { Stage } from "./viewport";

/** In pixels: the room for a digit of a cell's number, and the least height. */
const DIGIT = 7;
const LABELLED_CELL = 18;

export interface Pictured {
  slice: Slice;
  description: Description;
  /** Opens the table at an element. */
  goTo: (index: number[]) => void;
}

const levels = (colourAt: (fraction: number) => string) =>
  Array.from({ length: 256 }, (_, level) => rgb(colourAt(level / 255)));

const SEQUENTIAL = levels(interpolateViridis);
const DIVERGING = levels((fraction) => interpolateRdBu(1 - fraction));

export async function drawHeatMap(pictured: Pictured, stage: Stage): Promise<void> {
  const { slice, description } = pictured;
  const picture = await fetchPicture(slice, stage, {});
  const { means, shares } = picture;
  const { fitView, logarithmic } = slice.colours;
  const [low, high] = (!fitView && description.statistics?.bounds) || picture.bounds;
  const reach = Math.max(-low, high);
  // With both signs, zero is white and each sign has its own hue.
  const isSigned = !logarithmic && low < 0 && high > 0;
  const least = logarithmic && low <= 0 ? Scale.of(means, true).low : low;
  const scale = isSigned ? new Scale(-reach, reach) : Scale.of([least, high], logarithmic);
  const colours = isSigned ? DIVERGING : SEQUENTIAL;
  const colourOf = (pixel: number) => colours[levelOf(means[pixel] ?? NaN, scale)];
  const paint: Paint = (pixel, bytes) => {
    const colour = colourOf(pixel);
    if (colour) put(bytes, pixel, colour.r, colour.g, colour.b);
  };
  const option = (label: string, name: keyof Slice["colours"], title: string) => {
    const flip = () => {
      slice.colours[name] = !slice.colours[name];
      stage.redraw();
    };
    return Object.assign(toggle(label, slice.colours[name], flip), { title });
  };
  const plate = drawPlate(pictured, stage, picture, {
    paint,
    options: [
      option("Log", "logarithmic", "Colour on a log scale"),
      option("Fit", "fitView", "Spread the colours over what is in view"),
    ],
    key: keyOf(scale, colours),
    caption: logarithmic && low <= 0 ? "Stripes mark what isn't positive." : "",
  });
  if (!plate || plate.cell.height < LABELLED_CELL || plate.cell.width < 4 * DIGIT) return;

  const digits = Math.max(3, Scale.of(means).digits - 1);
  const texts = Array.from(means, (mean, pixel) => (shares[pixel] ? "✗" : short(mean, digits)));
  if (texts.some((text) => text.length * DIGIT > plate.cell.width)) return;
  const numbers = texts.map((text, pixel) => {
    const colour = colourOf(pixel);
    return element("span", !colour ? "" : lab(colour).l > 55 ? "on-light" : "on-dark", text);
  });
  const grid = plate.frame.appendChild(element("div", "numbers", ...numbers));
  grid.style.gridTemplateColumns = `repeat(${picture.across.pixels}, minmax(0, 1fr))`;
}

/** Grey, or in colour if the last axis has three elements or the elements are `u32`. */
export async function drawImage(pictured: Pictured, stage: Stage): Promise<void> {
  const { slice, description } = pictured;
  const argb = isArgb(slice, description);
  const picture = await fetchPicture(slice, stage, argb ? { argb } : { channels: slice.channels });
  const { means, channels } = picture;
  const [low, high] = description.statistics?.bounds ?? picture.bounds;
  const isBytes = argb || description.element === "u8";
  const scale = isBytes ? new Scale(0, 255) : low >= 0 && high <= 1 ? new Scale(0, 1) : new Scale(low, high);
  // Many programs leave alpha at zero throughout, and don't mean the picture to be invisible.
  const hasAlpha = argb && high >= 2 ** 24;
  const level = (pixel: number, channel: number) => levelOf(means[pixel * channels + (channel % channels)] ?? 0, scale);
  const paint: Paint = (pixel, bytes) => {
    put(bytes, pixel, level(pixel, 0), level(pixel, 1), level(pixel, 2), hasAlpha ? level(pixel, 3) : 255);
  };
  const caption = argb
    ? "Each element is a colour, as 0xAARRGGBB. It's read out as red, green, blue and alpha."
    : `Black is ${scale.label(scale.low)}, and white is ${scale.label(scale.high)}.`;
  drawPlate(pictured, stage, picture, { paint, caption, keepsShape: true });
}

export function isArgb({ channels }: Slice, { element }: Description): boolean {
  return element === "u32" && channels === undefined;
}

function put(bytes: Uint8ClampedArray, pixel: number, red: number, green: number, blue: number, alpha = 255): void {
  bytes[4 * pixel] = red;
  bytes[4 * pixel + 1] = green;
  bytes[4 * pixel + 2] = blue;
  bytes[4 * pixel + 3] = alpha;
}

/** NaN for a value that has no place on the scale. */
function levelOf(value: number, scale: Scale): number {
  return Number.isNaN(value) ? NaN : Math.round(255 * clamp(scale.fraction(value), 0, 1));
}

function keyOf(scale: Scale, colours: typeof SEQUENTIAL): HTMLElement {
  const ramp = canvasOf(colours.length, 1, (level, bytes) => {
    const colour = colours[scale.low === scale.high ? 128 : level];
    if (colour) put(bytes, level, colour.r, colour.g, colour.b);
  });
  const end = (value: number) => element("span", "", scale.label(value, 4));
  return element("div", "key", end(scale.low), Object.assign(ramp, { className: "ramp" }), end(scale.high));
}
