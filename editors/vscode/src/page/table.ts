// The table. It asks only for the cells in view, so an array's size costs nothing.

import { Axis, type Run } from "./axis";
import { button, coalesced, element, field, message, short } from "./dom";
import { forgetAnswers, query } from "./host";
import { digitsFor } from "./scale";
import type { Slice, Stretch } from "./slice";
import type { Stage } from "./viewport";

/** In pixels, as in style.css. */
const ROW_HEIGHT = 22;
const CELL_PADDING = 16;
const BAR_HEIGHT = 32;

/** Browsers cap an element's size at some millions of pixels. Past this, a pixel of scrolling is many rows. */
const LONGEST_TRAVEL = 4_000_000;

const WIDEST_CELL = 48;
/** From here on a float's whole part is too long to be read digit by digit. */
const LONGEST_WHOLE = 1e15;

interface Cell {
  text: string;
  /** Computes an element that takes too long unasked. */
  wait?: () => Promise<void>;
}

export async function drawTable(slice: Slice, stage: Stage): Promise<void> {
  await new Table(slice, stage).open();
}

/** One direction of scrolling: which line is first, and where the scroll bar stands for it. */
class Track {
  /** How many lines fit whole. */
  visible = 1;
  private travel = 0;
  private placed = 0;

  constructor(
    readonly axis: Axis,
    public first: number,
  ) {}

  /** The lines in view, the one that is cut off included. */
  get runs(): Run[] {
    return this.axis.runs(Math.round(this.first), this.visible + 1);
  }

  /** Gives the pixels that the scroll bar can travel. */
  fit(room: number, unit: number): number {
    this.visible = Math.max(1, Math.floor(room / unit));
    this.axis.reach(Math.round(this.first) + this.visible);
    this.first = Math.max(0, Math.min(this.first, this.last));
    this.travel = Math.min(this.last * unit, LONGEST_TRAVEL);
    return this.travel;
  }

  place(scrollTo: (pixels: number) => number): void {
    this.placed = scrollTo(this.last && (this.first / this.last) * this.travel);
  }

  /** The scroll bar moves when we place it too, and is then too coarse to say which line is first. */
  scrolled(pixels: number): boolean {
    if (pixels === this.placed || !this.travel) return false;
    this.first = (pixels / this.travel) * this.last;
    return true;
  }

  private get last(): number {
    return Math.max(0, this.axis.length - this.visible);
  }
}

class Table {
  private readonly down: Track;
  private readonly across: Track;
  private readonly sheet = element("div", "sheet");
  private readonly extent = element("div", "", this.sheet);
  private readonly scroller = Object.assign(element("div", "scroller", this.extent), {
    tabIndex: 0,
    ariaLabel: "Elements",
  });
  private readonly refresh = coalesced(() => this.fill());
  /** In characters. They only grow, so that the columns hold still. */
  private readonly widths = { label: 1, cell: 3 };
  /** Likewise the digits of a float. */
  private digits = 6;
  private readonly character = characterWidth();

  constructor(
    private readonly slice: Slice,
    private readonly stage: Stage,
  ) {
    const track = (axis: number | undefined, first: number) =>
      new Track(slice.axes[axis ?? -1] ?? new Axis([{ base: "0", length: 1 }]), first);
    this.down = track(slice.rows, slice.corner.row);
    this.across = track(slice.columns, slice.corner.column);
    this.scroller.onscroll = () => {
      if ([this.down.scrolled(this.scroller.scrollTop), this.across.scrolled(this.scroller.scrollLeft)].includes(true))
        this.move(0, 0);
    };
    this.scroller.addEventListener("wheel", this.wheeled.bind(this), { passive: false });
    this.scroller.onkeydown = this.pressed.bind(this);
  }

  async open(): Promise<void> {
    this.layOut();
    await this.fill();
    if (this.stage.mount(this.bar(), this.scroller)) this.move(0, 0);
  }

  private bar(): HTMLElement {
    const { axis } = this.down;
    const goTo = field("Go to index", "", this.goTo.bind(this));
    goTo.placeholder = this.slice.columns === undefined ? "Go to index" : "Go to row, column";
    const limits = axis.segments.length > 1 ? axis.segments.map(({ base }) => button(base, () => this.goTo(base))) : [];
    return element("div", "bar", goTo, ...limits);
  }

  private goTo(text: string): boolean {
    const parts = text.replace(/^\[|\]$/g, "").split(",");
    const targets = parts.map((part, index) => {
      const track = [this.down, this.across][index];
      return { track, position: track?.axis.parse(part) };
    });
    for (const { track, position } of targets) if (track && position) track.first = track.axis.reveal(position);
    this.move(0, 0);
    return !text || targets.every(({ position }) => position);
  }

  private wheeled(event: WheelEvent): void {
    event.preventDefault();
    const [x, y] = event.shiftKey ? [event.deltaX || event.deltaY, 0] : [event.deltaX, event.deltaY];
    this.move(y / ROW_HEIGHT, x / this.pixels(this.widths.cell));
  }

  private pressed(event: KeyboardEvent): void {
    const [page, all] = [this.down.visible, this.down.axis.length];
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -all, End: all }[event.key];
    const columns = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!rows && !columns) return;
    event.preventDefault();
    this.move(rows ?? 0, columns ?? 0);
  }

  private move(rows: number, columns: number): void {
    this.down.first += rows;
    this.across.first += columns;
    this.layOut();
    Object.assign(this.slice.corner, { row: this.down.first, column: this.across.first });
    this.refresh();
  }

  private layOut(): void {
    const { scroller, widths } = this;
    const width = scroller.clientWidth || this.stage.width;
    const height = scroller.clientHeight || this.stage.height - BAR_HEIGHT;
    const heading = this.slice.columns === undefined ? 0 : ROW_HEIGHT;
    this.extent.style.height = `calc(100% + ${this.down.fit(height - heading, ROW_HEIGHT)}px)`;
    this.extent.style.width = `calc(100% + ${this.across.fit(width - this.pixels(widths.label), this.pixels(widths.cell))}px)`;
    this.sheet.style.setProperty("--label", `${this.pixels(widths.label)}px`);
    this.sheet.style.setProperty("--cell", `${this.pixels(widths.cell)}px`);
    this.down.place((pixels) => ((scroller.scrollTop = pixels), scroller.scrollTop));
    this.across.place((pixels) => ((scroller.scrollLeft = pixels), scroller.scrollLeft));
  }

  private pixels(characters: number): number {
    return Math.ceil(characters * this.character) + CELL_PADDING;
  }

  private async fill(): Promise<void> {
    if (this.stage.signal.aborted) return;
    const [rows, columns] = [this.down.runs, this.across.runs];
    try {
      const [top, left] = [Math.round(this.down.first), Math.round(this.across.first)];
      const lines = (await Promise.all(rows.map((run) => this.rowsOf(run, columns)))).flat();
      const floats = lines.flatMap(({ cells }) => cells.flatMap(({ text }) => (isFloat(text) ? [Number(text)] : [])));
      this.digits = digitsFor(floats, this.digits);
      const body = lines.map(({ label, cells }) => element("tr", "", label, ...cells.map(this.cellOf.bind(this))));
      const [row = NaN, column = NaN] = this.slice.marked ?? [];
      body[row - top]?.querySelectorAll("td")[column - left]?.classList.add("marked");
      const labels = columns.flatMap((run) => this.labelsOf(this.across.axis, run));
      const heading =
        this.slice.columns !== undefined && element("thead", "", element("tr", "", element("th"), ...labels));
      this.sheet.replaceChildren(element("table", "", heading, element("tbody", "", ...body)));
      this.widen();
    } catch (error) {
      this.sheet.replaceChildren(message(error));
    }
  }

  private async rowsOf(run: Run, columns: Run[]): Promise<{ label?: HTMLElement; cells: Cell[] }[]> {
    const labels = this.labelsOf(this.down.axis, run);
    if ("gapAfter" in run) return [{ label: labels[0], cells: [{ text: "⋮" }] }];
    const blocks = await Promise.all(columns.map((across) => this.cellsOf(run, across)));
    return labels.map((label, row) => ({
      label,
      cells: blocks.flatMap((block) =>
        block.slice((row * block.length) / run.count, ((row + 1) * block.length) / run.count),
      ),
    }));
  }

  private async cellsOf(down: Stretch, across: Run): Promise<Cell[]> {
    if ("gapAfter" in across) return Array<Cell>(down.count).fill({ text: "⋯" });
    const { slice } = this;
    const viewOf = (rows: Stretch, columns: Stretch) =>
      slice.view(
        new Map([
          [slice.columns, columns],
          [slice.rows, rows],
        ]),
      );
    const one = ({ start }: Stretch, at: number) => ({ start: { ...start, offset: start.offset + at }, count: 1 });
    const wait = async (at: number) => {
      const view = viewOf(one(down, Math.floor(at / across.count)), one(across, at % across.count));
      await query("skald.window", { ...view, wait: true });
      forgetAnswers();
      this.refresh();
    };
    const { cells, slow } = await query("skald.window", viewOf(down, across));
    return cells.map((text, at) => ({ text, wait: slow.includes(at) ? wait.bind(undefined, at) : undefined }));
  }

  /** A long float is rounded, and is whole in the tooltip. */
  private cellOf({ text, wait }: Cell): HTMLElement {
    if (wait) {
      const failed = (error: unknown) => {
        cell.replaceWith(this.cellOf({ text: `✗ ${message(error).textContent}` }));
      };
      const asking = button("slow: wait for it", () => void wait().catch(failed));
      asking.title = "This element takes long, and may never end. Compute it, up to the time limit.";
      const cell = element("td", "", asking);
      return cell;
    }
    const size = Math.abs(Number(text));
    const digits = Math.max(this.digits, size < LONGEST_WHOLE ? Math.floor(Math.log10(size)) + 3 : 0);
    const rounded = isFloat(text) && text.length > digits + 3 ? short(Number(text), digits) : text;
    return Object.assign(element("td", /^(✗|-?(\w+\.)?(nan|inf))/i.test(text) ? "odd" : "", rounded), { title: text });
  }

  private labelsOf(axis: Axis, run: Run): HTMLElement[] {
    if ("gapAfter" in run) {
      const more = button("more", () => {
        axis.widen(run.gapAfter);
        this.move(0, 0);
      });
      return [
        element("th", "", Object.assign(more, { title: "Infinitely many are left out here. Show more of them." })),
      ];
    }
    return Array.from({ length: run.count }, (_, index) =>
      element("th", "", axis.label({ ...run.start, offset: run.start.offset + index })),
    );
  }

  private widen(): void {
    const longest = (selector: string, least: number) => {
      const lengths = [...this.sheet.querySelectorAll(selector)].map((cell) => cell.textContent.length);
      return Math.min(WIDEST_CELL, Math.max(least, ...lengths));
    };
    const widths = { label: longest("tbody th", this.widths.label), cell: longest("td, thead th", this.widths.cell) };
    if (widths.label === this.widths.label && widths.cell === this.widths.cell) return;
    Object.assign(this.widths, widths);
    this.layOut();
  }
}

function isFloat(text: string): boolean {
  return /^-?\d+\.\d+(e[-+]?\d+)?$/.test(text);
}

function characterWidth(): number {
  const ruler = document.body.appendChild(element("span", "ruler", "0".repeat(100)));
  const width = ruler.offsetWidth / 100;
  ruler.remove();
  return width;
}
