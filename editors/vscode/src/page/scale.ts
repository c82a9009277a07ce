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

  /** The range of the finite values or, for a logarithmic scale, of the positive ones. */
  static of(values: Iterable<Float | null | undefined>, isLogarithmic = false): Scale {
    let [low, high] = [Infinity, -Infinity];
    for (const value of values) {
      if (typeof value !== "number" || !Number.isFinite(value) || (isLogarithmic && value <= 0)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
    if (isLogarithmic) return low <= high ? new LogScale(low, high) : new LogScale(1, 1);
    return low <= high ? new Scale(low, high) : new Scale(0, 0);
  }

  /** A scale of the same kind. */
  over(low: number, high: number): Scale {
    return new Scale(low, high);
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
    return short(value, Math.max(digits, this.digits));
  }

  get digits(): number {
    const { low, high } = this;
    const shared = low === high ? 0 : Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
    return Math.min(Math.ceil(shared) + 3, ALL_DIGITS);
  }
}

/** A value that isn't positive has no finite fraction. */
class LogScale extends Scale {
  private readonly exponents = new Scale(Math.log10(this.low), Math.log10(this.high));

  override over(low: number, high: number): Scale {
    return new LogScale(low, high);
  }

  override fraction(value: number): number {
    return value > 0 ? this.exponents.fraction(Math.log10(value)) : NaN;
  }

  override at(fraction: number): number {
    return 10 ** this.exponents.at(fraction);
  }

  override ticks(count: number, finest = 0): number[] {
    const { low, high } = this.exponents;
    if (high - low < 1) return super.ticks(count, finest);
    const isWide = high - low > Math.max(2, count / 3);
    const powers = isWide ? this.exponents.ticks(count, 1) : [...Array(count + 3).keys()].map((at) => low + at);
    const round = powers.flatMap((power) =>
      (isWide ? [1] : [1, 2, 5]).map((at) => Number(`${at}e${Math.floor(power)}`)),
    );
    return round.filter((tick) => this.low <= tick && tick <= this.high);
  }
}

/** The fewest digits, from `least`, that show how the numbers differ, and tell each from the others. */
export function digitsFor(numbers: number[], least: number): number {
  const different = (digits: number) => new Set(numbers.map((number) => number.toPrecision(digits))).size;
  const all = different(ALL_DIGITS);
  let digits = Math.max(least, Scale.of(numbers).digits);
  while (different(digits) < all) digits++;
  return digits;
}
