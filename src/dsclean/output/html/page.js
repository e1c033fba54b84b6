// Fills the galleries, and filters them. The dataset's text only ever becomes text nodes.

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const FATES = { kept: "kept", repaired: "✓ repaired", quarantined: "✕ quarantined" };

const filters = document.getElementById("filters");
const statusLine = document.getElementById("status");
const viewer = document.querySelector("dialog");
const pictures = JSON.parse(document.getElementById("pictures-data").textContent);
const number = (value) => value.toLocaleString("en");
const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("\\", "/");

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

async function readFindings() {
  const text = atob(document.getElementById("findings-data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const rows = await new Response(stream).json();
  return rows.map(
    ([index, rule, severity, record, path, line, message, splits, fate, related, image]) =>
      ({ index, rule, severity, record, path, line, message, splits, fate, related, image }),
  );
}

async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy path"), 1500);
  } catch {
    // A page served over plain HTTP, or in a frame, has no clipboard.
    const field = element("input", "by-hand");
    Object.assign(field, { value: text, readOnly: true, ariaLabel: "Path to copy" });
    button.replaceWith(field);
    field.focus();
    field.select();
  }
}

function figures(panels) {
  // Panels of one image share a scale, so that only the box moves.
  const alike = (a, b) => String(a.frame) === String(b.frame);
  return panels.map((panel) => {
    const extent = extentOf(panels.filter((other) => alike(panel, other)));
    const cut = extentOf([panel]).cut && "reaches further out than drawn";
    // In the frame, the placeholder's words would cover the boxes.
    const missing = panel.boxes.length && panel.placeholder;
    const words = [panel.caption, cut, missing].filter(Boolean).join(" · ");
    const title = panel.title && element("b", "", panel.title, " ");
    const caption = (title || words) && element("figcaption", "", title, words);
    return element("figure", "", drawPanel(panel, extent, pictures.images), caption);
  });
}

function enlarge(name, panels) {
  viewer.querySelector("h4").textContent = name;
  viewer.querySelector("div").replaceChildren(...figures(panels));
  viewer.showModal();
}

function picture(name, panels) {
  const zoom = element("button", "zoom");
  zoom.ariaLabel = `Enlarge the picture of ${name}`;
  zoom.addEventListener("click", () => enlarge(name, panels));
  return element("div", "panels", ...figures(panels), zoom);
}

function card({ index, record, path, line, message, splits, fate, image }) {
  const panels = pictures.panels[index] ?? [];
  // Where one file holds many records, the record's own name is the one to look for.
  const name = element("h4", "", record || path || "The whole dataset");
  const file = record && !record.includes(path) && path;
  const lineWords = line && `line ${line}`;
  const facts = element(
    "footer",
    "",
    file && element("span", "file", [file, lineWords].filter(Boolean).join(", ")),
    fate && element("span", `badge ${fate}`, FATES[fate]),
    element("span", "place", [splits.join(", "), !file && lineWords].filter(Boolean).join(" · ")),
  );
  if (record || path) {
    const button = element("button", "copy", "Copy path");
    Object.assign(button, { title: image || record || path, ariaLive: "polite" });
    button.addEventListener("click", () => copy(button.title, button));
    facts.append(button);
  }
  const node = element(
    "article",
    `card ${["plain", "single"][panels.length] ?? "several"}`,
    panels.length && picture(name.textContent, panels),
    element("div", "words", name, element("p", "", message), facts),
  );
  node.tabIndex = -1;
  return node;
}

class Gallery {
  findings = [];
  matching = [];

  constructor(section) {
    this.section = section;
    this.cards = section.querySelector(".cards");
    this.more = section.querySelector(".more");
    // The keyboard goes on from the first new card, also when the button has gone.
    this.more.addEventListener("click", () => this.extend(MORE_CARDS)[0].focus());
  }

  show(matches, cards) {
    this.matching = this.findings.filter(matches);
    this.section.hidden = !this.matching.length;
    this.cards.replaceChildren();
    this.extend(cards);
    return this.matching.length;
  }

  extend(most) {
    const shown = this.cards.childElementCount;
    const added = this.matching.slice(shown, shown + most).map(card);
    const rest = this.matching.length - shown - added.length;
    this.cards.append(...added);
    this.more.hidden = !rest;
    this.more.textContent =
      rest > MORE_CARDS ? `Show ${MORE_CARDS} more of ${number(rest)}` : `Show ${rest} more`;
    return added;
  }
}

function matcher() {
  const { search, rule, severity, split, fate } = Object.fromEntries(new FormData(filters));
  const words = fold(search).split(/\s+/).filter(Boolean);
  const text = (f) =>
    (f.text ??= fold([f.record, f.path, f.image, f.message, f.related].join("\n")));
  return (finding) =>
    (!rule || finding.rule === rule) &&
    (!severity || finding.severity === severity) &&
    (!split || finding.splits.includes(split)) &&
    (!fate || finding.fate === fate) &&
    words.every((word) => text(finding).includes(word));
}

function start(findings) {
  const sections = [...document.querySelectorAll(".rule")];
  const galleries = new Map(sections.map((section) => [section.id, new Gallery(section)]));
  for (const finding of findings) galleries.get(finding.rule).findings.push(finding);

  function update() {
    const matches = matcher();
    const cards = filters.elements.rule.value ? MORE_CARDS : FIRST_CARDS;
    let shown = 0;
    for (const gallery of galleries.values()) shown += gallery.show(matches, cards);
    const all = `${number(findings.length)} ${findings.length === 1 ? "finding" : "findings"}`;
    statusLine.textContent = shown === findings.length ? all : `${number(shown)} of ${all}`;
  }

  function reset(event) {
    event?.preventDefault();
    for (const control of filters.querySelectorAll("input, select")) control.value = "";
    update();
  }

  filters.addEventListener("input", () => {
    update();
    // The filters stay in view, but their results may now be far above.
    if (statusLine.getBoundingClientRect().top < 0) statusLine.scrollIntoView();
  });
  filters.addEventListener("reset", reset);
  filters.addEventListener("submit", (event) => event.preventDefault());
  for (const link of document.querySelectorAll("#rules a")) {
    link.addEventListener("click", () => galleries.get(link.textContent).section.hidden && reset());
  }
  viewer.addEventListener("click", ({ target }) => {
    if (target === viewer || target.matches("button")) viewer.close();
  });
  update();
  document.body.classList.add("ready");
}

if (globalThis.DecompressionStream) {
  statusLine.textContent = "Opening…";
  start(await readFindings());
} else {
  statusLine.textContent = "The galleries need a browser from 2023 or later.";
}
