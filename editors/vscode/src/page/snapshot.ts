// The plot or picture on the page as a PNG file, with its labels, key and legend.

const LEGEND = ".u-series:not(:first-child) :is(.u-marker, .u-label)";
const PARTS = `.stage :is(canvas, .flag, .ticks span, .numbers span, .key span, ${LEGEND})`;

/** In pixels. */
const MARGIN = 8;

/** In Base64. It has the theme's background, without which its colours may not be legible. */
export function snapshot(view: Window): string {
  const parts = [...view.document.querySelectorAll(PARTS)].map((part) => ({ part, box: part.getBoundingClientRect() }));
  const edges = (side: "left" | "top" | "right" | "bottom") => parts.map(({ box }) => box[side]);
  const [left, top] = [Math.floor(Math.min(...edges("left"))) - MARGIN, Math.floor(Math.min(...edges("top"))) - MARGIN];
  const [width, height] = [Math.max(...edges("right")) + MARGIN - left, Math.max(...edges("bottom")) + MARGIN - top];
  const ratio = view.devicePixelRatio;
  const copy = Object.assign(document.createElement("canvas"), { width: width * ratio, height: height * ratio });
  const pen = copy.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(ratio, ratio);
  pen.fillStyle = view.getComputedStyle(view.document.body).getPropertyValue("--vscode-editor-background");
  pen.fillRect(0, 0, width, height);
  pen.translate(-left, -top);
  for (const { part, box } of parts) {
    pen.save();
    pen.translate(box.x + box.width / 2, box.y + box.height / 2);
    paint(pen, part, box, view.getComputedStyle(part));
    pen.restore();
  }
  return copy.toDataURL("image/png").replace(/^.*,/, "");
}

/** Around the pen's origin. */
function paint(pen: CanvasRenderingContext2D, part: Element, { width, height }: DOMRect, style: CSSStyleDeclaration) {
  const box = [-width / 2, -height / 2, width, height] as const;
  // In a notebook the page is another window's, whose elements have other classes.
  if (part.tagName === "CANVAS") {
    pen.imageSmoothingEnabled = style.imageRendering !== "pixelated";
    pen.drawImage(part as HTMLCanvasElement, ...box);
  } else if (part.textContent) {
    Object.assign(pen, { font: style.font, fillStyle: style.color, textAlign: "center", textBaseline: "middle" });
    if (style.writingMode !== "horizontal-tb") pen.rotate(-Math.PI / 2);
    pen.fillText(part.textContent, 0, 0);
  } else {
    Object.assign(pen, { strokeStyle: style.borderTopColor, lineWidth: parseFloat(style.borderTopWidth) });
    pen.beginPath();
    pen.roundRect(...box, parseFloat(style.borderTopLeftRadius));
    pen.stroke();
  }
}
