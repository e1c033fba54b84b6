// Draws the panels that panels.py describes, as SVG.

const CANVAS = { width: 400, height: 300, margin: 16 };
const REACH = 2; // how many frames beyond its edge a box is followed
const MARKS = { guilty: "✕ ", repaired: "✓ " };

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// The part of the plane to show: the frame, and what is outside it, up to REACH.
function extentOf(panels) {
  const [from, to] = [[0, 0], [1, 1]];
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

// Turns a point in the image's pixels into one on the canvas.
function projection({ from, to }) {
  const sides = [CANVAS.width, CANVAS.height];
  const scale = Math.min(...sides.map((side, i) => (side - 2 * CANVAS.margin) / (to[i] - from[i])));
  const place = (value, i) =>
    sides[i] / 2 + (clamp(value, from[i], to[i]) - (from[i] + to[i]) / 2) * scale;
  return (...point) => point.map(place);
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

function drawBox([x1, y1, x2, y2, label, role], project) {
  const [start, end] = [project(x1, y1), project(x2, y2)];
  const box = area(start, end);
  const group = shape("g", { class: `box ${role}` }, ...outlined("rect", box));
  let top = box.y;
  if (role && Math.max(box.width, box.height) < 14) {
    const centre = { cx: box.x + box.width / 2, cy: box.y + box.height / 2 };
    group.append(...outlined("circle", { ...centre, r: 14 }));
    top = centre.cy - 14;
  } else if (role && (x1 > x2 || y1 > y2)) {
    group.append(...arrow(start, end)); // from the minimum to the maximum: the box is backwards
  }
  if (role || (label && box.width > 24)) {
    const onRight = box.x > CANVAS.width * 0.65;
    const lower = box.height > 90 ? box.y + 20 : box.y + box.height + (role ? 32 : 16);
    const place = {
      x: onRight ? box.x + box.width : box.x,
      y: top > 26 ? top - 7 : lower,
      "text-anchor": onRight ? "end" : "start",
    };
    group.append(shape("text", place, (MARKS[role] ?? "") + label));
  }
  return group;
}

function describe({ title, placeholder, boxes }) {
  const marked = boxes.find((box) => box[5]);
  const number = `${boxes.length} ${boxes.length === 1 ? "box" : "boxes"}`;
  const which = marked && `marked: ${marked[4]} at ${marked.slice(0, 4).join(", ")}`;
  return [title, placeholder || "The image", number, which].filter(Boolean).join("; ");
}

function drawPanel(panel, extent, images) {
  const project = projection(extent);
  const viewBox = `0 0 ${CANVAS.width} ${CANVAS.height}`;
  const canvas = shape("svg", { viewBox, role: "img", "aria-label": describe(panel) });
  const frame = panel.frame && area(project(0, 0), project(...panel.frame));
  if (panel.image !== null) {
    const href = `data:image/jpeg;base64,${images[panel.image]}`;
    canvas.append(shape("image", { ...frame, href, preserveAspectRatio: "none" }));
  } else {
    const blank = frame ?? area([8, 8], [CANVAS.width - 8, CANVAS.height - 8]);
    canvas.append(shape("rect", { ...blank, class: frame ? "empty" : "empty open" }));
    if (!panel.boxes.length) {
      canvas.append(shape("text", { x: 200, y: 155, class: "placeholder" }, panel.placeholder));
    }
  }
  if (panel.declared) {
    const declared = area(project(0, 0), project(...panel.declared));
    canvas.append(shape("g", { class: "declared" }, ...outlined("rect", declared)));
  }
  canvas.append(...panel.boxes.map((box) => drawBox(box, project)));
  return canvas;
}

