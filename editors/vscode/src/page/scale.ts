// The range of numbers that a picture spans. Everything is drawn from fractions of it, since a chart's own
// arithmetic overflows, or never ends, on ranges that are huge, tiny or only a few floats wide.

import type { Float } from "../protocol";
import { short } from "./dom";

/** Every decimal with this many digits has a float of its own. */
const SURE_DIGITS = 15;
/** This many tell any two floats apart. */
const ALL_DIGITS = 17;

export class Scale {
  constructor(
    readonly low: number,
    readonly high: number,
  ) {}

  /** The range of the finite values. */
  static of(values: (Float | null | undefined)[]): Scale {
    const finite = values.filter((value): value is number => Number.isFinite(value));
    return finite.length ? new Scale(Math.min(...finite), Math.max(...finite)) : new Scale(0, 0);
  }

  /** From 0 at `low` to 1 at `high`. A lone value is in the middle. */
  fraction(value: number): number {
    const { low, high } = this;
    if (low === high) return 0.5;
    return Number.isFinite(high - low) ? (value - low) / (high - low) : (value / 2 - low / 2) / (high / 2 - low / 2);
  }

  at(fraction: number): number {
    return this.low * (1 - fraction) + this.high * fraction;
  }

  /** About `count` round values in the range, at least `finest` apart, or else its ends. */
  ticks(count: number, finest = 0): number[] {
    const { low, high } = this;
    const rough = Math.max(high / Math.max(count, 2) - low / Math.max(count, 2), finest);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= rough) ?? NaN;
    const multiples = Array.from({ length: count + 2 }, (_, index) => (Math.ceil(low / step) + index) * step);
    const round = multiples.map((tick) => Number(tick.toPrecision(SURE_DIGITS)));
    const within = [...new Set(round)].filter((tick) => low <= tick && tick <= high);
    return within.length > 1 ? within : [...new Set([low, high])];
  }

  /** With enough digits to tell it from a value a thousandth of the range away, and at least `digits`. */
  label(value: Float, digits = 6): string {
    const { low, high } = this;
    const shared = low === high ? 0 : Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
    return short(value, Math.min(Math.max(digits, Math.ceil(shared) + 3), ALL_DIGITS));
  }
}
