// Finds a place for each box's label where it covers no box and no other label.
// A label that finds none is still named, by its colour, in the key under the picture.

const LABEL_HEIGHT = 15;
const LABEL_FONT = "600 12px system-ui, sans-serif";
const MOST_LABELS = 150;
const GAPS = [3, 18, 36, 60, 90]; // between a box and its label; all but the first get a line
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
  font: LABEL_FONT,
});

const overlap = (a, b, gap = 0) =>
  a.x < b.x + b.width + gap &&
  b.x < a.x + a.width + gap &&
  a.y < b.y + b.height + gap &&
  b.y < a.y + a.height + gap;
const holds = (a, b) =>
  a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;

function* placesNear(box, width, canvas, gaps) {
  const [right, bottom] = [box.x + box.width, box.y + box.height];
  const columns = [box.x, right - width].map((x) => clamp(x, 0, canvas.width - width));
  const rows = [box.y, bottom - LABEL_HEIGHT].map((y) => clamp(y, 0, canvas.height - LABEL_HEIGHT));
  for (const gap of gaps) {
    for (const y of [box.y - gap - LABEL_HEIGHT, bottom + gap])
      for (const x of columns) yield { x, y, gap };
    for (const x of [right + gap, box.x - gap - width]) for (const y of rows) yield { x, y, gap };
  }
  // The margins above and below the picture.
  if (gaps.length > 1)
    for (const y of [0, canvas.height - LABEL_HEIGHT]) yield { x: columns[0], y, gap: Infinity };
}

// Takes boxes as { area, text, role }, and returns [box, the label's area, whether it is far].
function placeLabels(boxes, canvas) {
  const visible = boxes.filter(({ area }) => overlap(area, canvas));
  // Close up inside one large box, every place would be taken.
  const taken = visible.map(({ area }) => area).filter((area) => !holds(area, canvas));
  const wanted = visible
    .filter(({ text }) => text)
    .sort((a, b) => Boolean(b.role) - Boolean(a.role));
  const isCrowd = wanted.length > 24;
  const placed = [];
  for (const box of wanted.slice(0, MOST_LABELS)) {
    const width = Math.ceil(ruler.measureText(box.text).width) + 6;
    // In a crowd, long lines and labels that dwarf their boxes would hide the picture.
    if (isCrowd && !box.role && box.area.width < width / 2) continue;
    for (const { x, y, gap } of placesNear(
      box.area,
      width,
      canvas,
      isCrowd && !box.role ? [GAPS[0]] : GAPS,
    )) {
      const area = { x, y, width, height: LABEL_HEIGHT };
      if (holds(canvas, area) && !taken.some((other) => overlap(area, other, 2))) {
        taken.push(area);
        placed.push([box, area, gap > GAPS[0]]);
        break;
      }
    }
  }
  return placed;
}
