// The pixels of the part of a slice that the user has zoomed to.

import type { View } from "../protocol";
import { clamp } from "./dom";
import { query } from "./host";
import { Scale } from "./scale";
import type { Slice } from "./slice";
import type { Stage } from "./viewport";
import type { Direction } from "./zoom";

const MOST_PIXELS = 512;

/** The rows or the columns that are drawn. */
export interface Side extends Direction {
  axis: number;
  start: number;
  count: number;
  /** The elements of one pixel. */
  step: number;
  pixels: number;
}

export interface Picture {
  down: Side;
  across: Side;
  channels: number;
  /** By row, column and channel. */
  means: Uint8Array | Float64Array;
  /** For each pixel, how many 255ths of its elements aren't finite. */
  shares: Uint8Array;
  /** Those of the finite elements in view. */
  bounds: [number, number];
  /** The elements of one pixel. */
  boxOf: (pixel: number) => View;
}

export async function fetchPicture(
  slice: Slice,
  stage: Stage,
  options: { channels?: number; argb?: boolean },
): Promise<Picture> {
  const { rows, columns = rows + 1 } = slice;
  const asked = (axis: number, direction: number) => {
    const whole = new Scale(0, slice.lengthOf(axis, "picture"));
    const { low, high } = slice.zooms.picture.shown(whole, direction);
    const count = clamp(Math.round(high - low), 1, whole.high);
    return { axis, whole, least: 1, start: Math.min(Math.round(low), whole.high - count), count };
  };
  const viewOf = (...sides: { axis: number; start: number; count: number }[]) => {
    const stretches = slice.whole(options.channels);
    for (const { axis, start, count } of sides) stretches.set(axis, { start: { segment: 0, offset: start }, count });
    return slice.view(stretches);
  };
  const wanted = [asked(rows, 1), asked(columns, 0)] as const;
  const most = clamp(Math.max(stage.width, stage.height), 64, MOST_PIXELS);
  const request = { ...viewOf(...wanted), ...options, rows, columns, height: most, width: most, packed: true };
  const { height, width, channels, step, minimum, maximum, packed } = await query("skald.image", request);
  const drawn = (at: 0 | 1, pixels: number): Side => {
    const start = packed?.origin[at] ?? 0;
    const count = Math.min(pixels * step[at], wanted[at].whole.high - start);
    return { ...wanted[at], start, count, step: step[at], pixels };
  };
  const [down, across] = [drawn(0, height), drawn(1, width)];
  const bytes = decoded(packed?.means);
  const block = (side: Side, at: number) => ({ ...side, start: side.start + at * side.step, count: side.step });
  return {
    down,
    across,
    channels,
    means: bytes.length === height * width * channels ? bytes : new Float64Array(bytes.buffer),
    shares: decoded(packed?.shares),
    bounds: [minimum, maximum],
    boxOf: (pixel) => viewOf(block(down, Math.floor(pixel / width)), block(across, pixel % width)),
  };
}

function decoded(base64 = ""): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
