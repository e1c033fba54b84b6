// Cards, and the galleries that hold them. An item is a finding or a sampled record.

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const MOST_IN_KEY = 12;
const SMALL_SHARE = 1 / 12; // of the frame's longer side; a smaller box gets a close-up on its card
const DECISION_KEYS = { k: "keep", r: "repair", q: "quarantine" };

const fromTemplate = (name) => byId(`${name}-template`).content.cloneNode(true);
const nameOf = (item) => item.record?.id || item.path || "The whole dataset";
const datasetOf = (own) => (facts.datasets.length > 1 ? facts.datasets[own.dataset] : "");
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const itemsByCard = new WeakMap();

// A node that shows a decision is updated by this function, now and after each change.
const updaters = new WeakMap();
function live(node, update) {
  node.classList.add("live");
  updaters.set(node, update);
  update();
}

async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    const words = (button.dataset.words ??= button.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = words), 1500);
  } catch {
    // A page served over plain HTTP, or in a frame, has no clipboard.
    const field = document.createElement("input");
    Object.assign(field, {
      className: "by-hand",
      value: text,
      readOnly: true,
      ariaLabel: "Text to copy",
    });
    button.replaceWith(field);
    field.focus();
    field.select();
  }
}

function choiceButtons(record, item) {
  if (!canChoose("keep", record, item)) return "";
  const group = fromTemplate("choice").firstElementChild;
  group.ariaLabel = `Decide on ${record.id}`;
  for (const button of group.querySelectorAll("button")) {
    button.disabled = !canChoose(button.value, record, item);
    // Nobody looks for a repair on a sample, or on one side of a pair.
    if (button.disabled && (!item?.rule || item.panels?.[0]?.member)) button.remove();
    if (button.disabled) button.title = "dsclean has no safe repair for this record";
    button.addEventListener("click", () => toggle(button.value, record, item));
    live(button, () => (button.ariaPressed = isChosen(button.value, record, item)));
  }
  return group;
}

function fillKey(node, panel, colours) {
  const totals = new Map();
  for (const [, , , , label, role] of panel.boxes) {
    const [text, colour] = MARKS[role] ? [MARKS[role] + label, role] : [label, colours.get(label)];
    totals.set(text, [colour, (totals.get(text)?.[1] ?? 0) + 1]);
  }
  const entries = [...totals].reverse().filter(([text]) => text);
  for (const [text, [className, boxes]] of entries.slice(0, MOST_IN_KEY)) {
    const textContent = boxes > 1 ? `${text} ×${number(boxes)}` : text;
    node.append(Object.assign(document.createElement("span"), { className, textContent }), " ");
  }
  const rest = entries.slice(MOST_IN_KEY).map(([text]) => text);
  if (rest.length) node.append(`also ${rest.join(", ")}`);
}

// Returns the figure's node and its picture.
function figure(item, panel, view, colours) {
  const node = fromTemplate("figure").firstElementChild;
  const { member } = panel;
  const cut = wholeView([panel]).cut && "a box reaches further out than it is drawn";
  // In the frame, the placeholder's words would cover the boxes.
  const missing = panel.boxes.length && panel.placeholder;
  node.querySelector(".caption").textContent = joined(member?.id, panel.caption, cut, missing);
  if (!panel.hasNoKey) fillKey(node.querySelector(".key"), panel, colours);
  const title = node.querySelector("b");
  live(title, () => {
    const fate = member && (fateOf(member) === "quarantined" ? "quarantined" : "stays");
    const isRejected = panel.title === "After" && OUTCOMES[outcomeOf(item)[0]][1] !== "repaired";
    node.classList.toggle("rejected", isRejected);
    title.textContent = member
      ? joined(datasetOf(member), member.splits.join(", "), fate)
      : panel.title + (isRejected ? " (not applied)" : "");
  });
  if (member) node.append(choiceButtons(member, member === item.record ? item : null));
  return [node, new Picture(node.querySelector(".canvas"), panel, view, colours)];
}

// Panels of one image share a view, so that only the box moves.
const alikeIn = (panels, panel) =>
  panels.filter((other) => String(other.frame) === String(panel.frame));

// Returns the panels of a card, each with its view. A small box is shown close up.
function cardViews({ panels }) {
  const [first] = panels;
  const [box, close] = [markedBox(first), closeView(first)];
  const side = box && Math.max(Math.abs(box[2] - box[0]), Math.abs(box[3] - box[1]));
  if (!close || !first.closeUp || first.member || side > SMALL_SHARE * Math.max(...first.frame)) {
    return panels.map((panel) => [panel, wholeView(alikeIn(panels, panel))]);
  }
  const whole = { ...first, title: "", caption: panels.length > 1 ? "" : first.caption };
  const near = panels.length > 1 ? panels : [{ ...first, title: "Close-up", caption: "" }];
  return [
    [whole, wholeView([first])],
    ...near.map((panel) => [{ ...panel, hasNoKey: true }, close]),
  ];
}

function whyNoPicture({ panels, record, path, severity, related }) {
  if (panels)
    return panels.length
      ? ""
      : "No picture: the record could not be read, so its image is not known.";
  if (!record && !/\.(jpe?g|png|bmp|webp|gif|tiff?)$/i.test(path)) {
    return `No picture: this is about ${path ? "a file" : "the dataset"}, not about one image.`;
  }
  return severity === "note" && !related.length
    ? `No picture: the page has room for at most ${facts.notesPictured} of each rule of notes.`
    : "No picture: the page has room only for the worst of each rule.";
}

function fillWords(node, item) {
  const { record, path, line } = item;
  node.replaceChildren(fromTemplate("words"));
  const part = (selector) => node.querySelector(selector);
  // Where one file holds many records, the record's own name is the one to look for.
  part("h4").textContent = nameOf(item);
  const file = record && !record.id.includes(path) && path;
  const lineWords = line && `line ${line}`;
  part(".file").textContent = file ? [file, lineWords].filter(Boolean).join(", ") : "";
  part(".place").textContent = joined(
    datasetOf(item),
    record?.splits.join(", "),
    !file && lineWords,
  );
  const others = record?.rules.filter((rule) => rule !== item.rule).join(", ");
  part(".aside").textContent = joined(
    others && `This record also has ${others}`,
    whyNoPicture(item),
  );
  live(part(".outcome"), () => {
    const [outcome, rest] = outcomeOf(item);
    const [words, group] = OUTCOMES[outcome];
    part(".message").textContent = (item.rule ? item.problem : `Sampled for ${item.label}`) + rest;
    Object.assign(part(".outcome"), { textContent: words }).dataset.group = group;
  });
  const isPath = !record || record.id === record.file || record.id.startsWith(`${record.file}#`);
  const text =
    isPath || record.image.startsWith("…") ? record?.id || path : record.image || record.id;
  Object.assign(part(".copy"), {
    title: text,
    hidden: !text,
    onclick: ({ target }) => copy(text, target),
  });
  if (!item.panels?.[0]?.member) node.append(choiceButtons(record, item));
}

function card(item, enlarge) {
  const node = fromTemplate("card").firstElementChild;
  const views = item.panels?.length ? cardViews(item) : [];
  node.classList.add(["plain", "single", "pair"][views.length] ?? "row");
  const colours = coloursOf(item.panels ?? []);
  for (const [index, [panel, view]] of views.entries()) {
    const [own, { holder }] = figure(item, panel, view, colours);
    // The keyboard needs only one stop for all of a card's pictures.
    const zoom = Object.assign(document.createElement("button"), {
      className: "zoom",
      tabIndex: index ? -1 : 0,
    });
    Object.assign(zoom, {
      ariaLabel: `Enlarge the picture of ${nameOf(item)}`,
      onclick: () => enlarge(item),
    });
    holder.append(zoom);
    node.querySelector(".panels").append(own);
  }
  fillWords(node.querySelector(".words"), item);
  itemsByCard.set(node, item);
  return node;
}

class Gallery {
  matching = [];

  constructor(section, enlarge) {
    Object.assign(this, { section, enlarge });
    this.cards = section.querySelector(".cards");
    this.more = section.querySelector(".more");
    // The keyboard goes on from the first new card, also when the button has gone.
    this.more.addEventListener("click", () => this.extend(MORE_CARDS)[0].focus());
  }

  show(matching, cards) {
    this.matching = matching;
    this.cards.replaceChildren();
    this.extend(cards);
  }

  extend(most) {
    const shown = this.cards.childElementCount;
    const added = this.matching.slice(shown, shown + most).map((item) => card(item, this.enlarge));
    const rest = this.matching.length - shown - added.length;
    this.cards.append(...added);
    this.more.hidden = !rest;
    this.more.textContent =
      rest > MORE_CARDS ? `Show ${MORE_CARDS} more of ${number(rest)}` : `Show ${rest} more`;
    return added;
  }

  // Returns the card at this position among the matching items, and makes it if need be.
  cardAt(index) {
    if (index >= this.cards.childElementCount)
      this.extend(index + 1 - this.cards.childElementCount);
    return this.cards.children[index];
  }
}
