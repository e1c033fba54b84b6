// Draws the panels that panels.py describes, as SVG at the size that they have on the screen.
// A view is the part of the image's plane to show: { from: [x, y], to: [x, y] }.

const MARGIN = 18; // has room for a label
const REACH = 2; // how many frames beyond its edge a box is followed
const MARKS = { guilty: "✕ ", repaired: "✓ ", sampled: "", "": "" };
const COLOURS = 8; // picture.css has that many
const RING = 14;

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  setAttributes(node, attributes).append(...children);
  return node;
}

function setAttributes(node, attributes) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

const markedBox = (panel) => panel.boxes.find((box) => box[5]);

// The frame, and what is outside it, up to REACH.
function wholeView(panels) {
  const [from, to] = [
    [0, 0],
    [1, 1],
  ];
  let cut = false;
  for (const { frame, declared, boxes } of panels) {
    const reach = frame ? REACH * Math.max(...frame) : Infinity;
    for (const axis of [0, 1]) {
      const values = boxes.flatMap((box) => [box[axis], box[axis + 2]]);
      for (const value of [...values, frame?.[axis] ?? 0, declared?.[axis] ?? 0]) {
        const near = clamp(value, -reach, (frame?.[axis] ?? 0) + reach);
        cut ||= near !== value;
        from[axis] = Math.min(from[axis], near);
        to[axis] = Math.max(to[axis], near);
      }
    }
  }
  return { from, to, cut };
}

// The marked box and a little around it, or null if there is no such box on an image.
function closeView(panel) {
  const box = markedBox(panel);
  if (!box || panel.image === null) return null;
  const spans = [0, 1].map((axis) => [box[axis], box[axis + 2]].sort((a, b) => a - b));
  if (spans.some(([low, high], axis) => low < -panel.frame[axis] || high > 2 * panel.frame[axis]))
    return null;
  const [xs, ys] = spans.map(([low, high], axis) => {
    const margin = Math.max(0.3 * (high - low), [40, 30][axis]);
    // At the image's edge, the margin goes to the side that has something to show.
    const shift =
      clamp(margin - low, 0, margin) - clamp(high + margin - panel.frame[axis], 0, margin);
    return [low - margin + shift, high + margin + shift];
  });
  return { from: [xs[0], ys[0]], to: [xs[1], ys[1]] };
}

function area([x1, y1], [x2, y2]) {
  const [width, height] = [Math.abs(x2 - x1), Math.abs(y2 - y1)].map((side) => Math.max(side, 1));
  return { x: Math.min(x1, x2), y: Math.min(y1, y2), width, height };
}

// A line with a halo shows on any photograph.
function outlined(name, attributes) {
  return ["halo", "line"].map((layer) => shape(name, { ...attributes, class: layer }));
}

function arrow([x1, y1], [x2, y2]) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (turn) => `${x2 - 13 * Math.cos(angle + turn)} ${y2 - 13 * Math.sin(angle + turn)}`;
  return outlined("path", { d: `M${x1} ${y1}L${x2} ${y2}M${barb(0.4)}L${x2} ${y2}L${barb(-0.4)}` });
}

// Returns the box's node, and the area that no label may cover.
function drawBox([x1, y1, x2, y2, label, role], project, colour) {
  const [start, end] = [project(x1, y1), project(x2, y2)];
  let own = area(start, end);
  const node = shape(
    "g",
    { class: `box ${role} ${colour}` },
    shape("title", {}, label),
    ...outlined("rect", own),
  );
  if (role && Math.max(own.width, own.height) < RING) {
    const [cx, cy] = [own.x + own.width / 2, own.y + own.height / 2];
    node.append(...outlined("circle", { cx, cy, r: RING }));
    own = area([cx - RING, cy - RING], [cx + RING, cy + RING]);
  } else if (role && (x1 > x2 || y1 > y2)) {
    node.append(...arrow(start, end)); // from the minimum to the maximum: the box is backwards
  }
  return { node, area: own, role, text: (MARKS[role] + label).trim() };
}

function drawLabel({ node, area: box, text }, place, isFar) {
  const [x, y] = [place.x + place.width / 2, place.y + place.height / 2];
  const [x2, y2] = [clamp(x, box.x, box.x + box.width), clamp(y, box.y, box.y + box.height)];
  if (isFar) node.append(shape("line", { x1: x, y1: y, x2, y2, class: "leader" }));
  node.append(
    shape("rect", { ...place, rx: 3, class: "label" }),
    shape("text", { x, y: y + 4 }, text),
  );
}

const usualColours = new Map();

// A class has one colour in the whole page, unless another class on the same card has it too.
function coloursOf(panels) {
  const [colours, taken] = [new Map(), new Set()];
  for (const label of new Set(panels.flatMap(({ boxes }) => boxes.map((box) => box[4])))) {
    if (!usualColours.has(label)) usualColours.set(label, usualColours.size % COLOURS);
    let colour = usualColours.get(label);
    while (taken.has(colour) && taken.size < COLOURS) colour = (colour + 1) % COLOURS;
    taken.add(colour);
    colours.set(label, `colour${colour}`);
  }
  return colours;
}

function describe(panel) {
  const marked = markedBox(panel);
  const boxes = `${panel.boxes.length} ${panel.boxes.length === 1 ? "box" : "boxes"}`;
  const which = marked && `marked: ${marked[4]} at ${marked.slice(0, 4).join(", ")}`;
  return [panel.title, panel.placeholder || "The image", boxes, which].filter(Boolean).join("; ");
}

const picturesByNode = new WeakMap();
const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.isConnected) picturesByNode.get(target).draw();
    else sizes.unobserve(target);
  }
});

class Picture {
  scale = 1; // pixels of the screen for one of the image
  layers = []; // pairs of a node and its corners: the thumbnail, and the close-up over it

  // It fills `holder`, and is drawn as soon as that has a size.
  constructor(holder, panel, view, colours) {
    Object.assign(this, { holder, panel, view, colours, shapes: shape("g", {}) });
    const image = (index) =>
      shape("image", {
        href: `data:image/jpeg;base64,${pictures.images[index]}`,
        preserveAspectRatio: "none",
      });
    if (panel.image !== null) this.layers.push([image(panel.image), [0, 0, ...panel.frame]]);
    else if (panel.frame)
      this.layers.push([shape("rect", { class: "empty" }), [0, 0, ...panel.frame]]);
    if (panel.closeUp) this.layers.push([image(panel.closeUp[0]), panel.closeUp[1]]);
    const nodes = [...this.layers.map(([node]) => node), this.shapes];
    holder.prepend(shape("svg", { role: "img", "aria-label": describe(panel) }, ...nodes));
    picturesByNode.set(holder, this);
    sizes.observe(holder);
  }

  draw() {
    const {
      panel,
      view: { from, to },
      holder: { clientWidth: width, clientHeight: height },
    } = this;
    if (!width) return;
    const sides = [width, height];
    this.scale = Math.min(
      ...sides.map((side, i) => Math.max(side - 2 * MARGIN, 1) / (to[i] - from[i])),
    );
    const exact = (...point) =>
      point.map((value, i) => sides[i] / 2 + (value - (from[i] + to[i]) / 2) * this.scale);
    // In the whole view, a box that is further out than REACH is drawn at the view's edge.
    const near = (value, i) => (this.view.cut ? clamp(value, from[i], to[i]) : value);
    const project = (...point) => exact(...point.map(near)).map((value) => clamp(value, -1e4, 2e4));
    for (const [node, [x1, y1, x2, y2]] of this.layers)
      setAttributes(node, area(exact(x1, y1), exact(x2, y2)));

    const nodes = [];
    if (!panel.frame)
      nodes.push(shape("rect", { ...area([8, 8], [width - 8, height - 8]), class: "empty open" }));
    if (panel.image === null && !panel.boxes.length) {
      nodes.push(
        shape("text", { x: width / 2, y: height / 2 + 5, class: "placeholder" }, panel.placeholder),
      );
    }
    if (panel.declared) {
      const declared = area(project(0, 0), project(...panel.declared));
      nodes.push(shape("g", { class: "declared" }, ...outlined("rect", declared)));
    }
    const boxes = panel.boxes.map((box) => drawBox(box, project, this.colours.get(box[4])));
    for (const placed of placeLabels(boxes, { x: 0, y: 0, width, height })) drawLabel(...placed);
    this.shapes.replaceChildren(...nodes, ...boxes.map(({ node }) => node));
  }
}
