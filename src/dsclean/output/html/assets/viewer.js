// The enlarged view of a card: zoom, pan, a switch for the boxes, and the way to the next card.

const ZOOM_STEP = 1.5;
const SMALLEST_VIEW = 12; // pixels of the image
const PAN_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const VIEWER_KEYS = {
  ArrowLeft: "previous",
  ArrowRight: "next",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  c: "closeUp",
  w: "whole",
  b: "switchBoxes",
};

class Viewer {
  dialog = byId("viewer");
  stage = this.dialog.querySelector(".panels");
  boxes = this.dialog.querySelector("input");
  pictures = [];

  // `onClose` gets the item that was shown last.
  constructor(onClose) {
    const { dialog, stage } = this;
    dialog.addEventListener("close", () => onClose(this.item));
    dialog.addEventListener("click", ({ target }) =>
      target === dialog ? this.close() : this[target.dataset.do]?.(),
    );
    dialog.addEventListener("keydown", (event) => this.#onKey(event));
    this.boxes.addEventListener("change", () =>
      stage.classList.toggle("bare", !this.boxes.checked),
    );
    stage.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => this.#onDrag(event));
  }

  open(items, item) {
    this.items = items;
    this.#show(items.indexOf(item));
    this.dialog.showModal();
    // With `autofocus`, a browser complains when the page is opened at a section.
    this.dialog.querySelector("[data-do=close]").focus();
  }

  close = () => this.dialog.close();
  previous = () => this.#show(Math.max(this.index - 1, 0));
  next = () => this.#show(Math.min(this.index + 1, this.items.length - 1));
  zoomIn = () => this.#zoom(ZOOM_STEP);
  zoomOut = () => this.#zoom(1 / ZOOM_STEP);
  whole = () => this.#setViews(({ panel }) => wholeView(alikeIn(this.item.panels, panel)));
  switchBoxes = () => this.boxes.click();

  closeUp() {
    const [first] = this.item.panels ?? [];
    const close = first && closeView(first);
    if (close)
      this.#setViews(({ panel, view }) =>
        String(panel.frame) === String(first.frame) ? close : view,
      );
  }

  #show(index) {
    const item = this.items[index];
    const panels = item.panels ?? [];
    Object.assign(this, { index, item });
    const colours = coloursOf(panels);
    const made = panels.map((panel) =>
      figure(item, panel, wholeView(alikeIn(panels, panel)), colours),
    );
    this.pictures = made.map(([, picture]) => picture);
    this.stage.replaceChildren(...made.map(([node]) => node));
    const hadFocus = this.dialog.contains(document.activeElement);
    fillWords(this.dialog.querySelector(".words"), item);
    byId("viewer-position").textContent = `${number(index + 1)} of ${number(this.items.length)}`;
    byId("viewer-detail").textContent = detailWords(panels[0]);
    const canCloseUp = panels.length && closeView(panels[0]);
    this.dialog.querySelector("[data-do=closeUp]").ariaDisabled = !canCloseUp;
    // A sample is judged as a whole, and a finding by its box.
    if (item.rule && !panels[0]?.member) this.closeUp();
    if (this.dialog.open && !(hadFocus && this.dialog.contains(document.activeElement))) {
      this.dialog.querySelector("[data-do=next]").focus();
    }
  }

  #setViews(viewOf) {
    for (const picture of this.pictures) Object.assign(picture, { view: viewOf(picture) }).draw();
  }

  // `offset` is the point that stays in place, in pixels of the screen from the picture's centre.
  #zoom(factor, offset = [0, 0]) {
    this.#setViews(({ panel, view, scale }) => {
      const size = ({ from, to }) => Math.max(to[0] - from[0], to[1] - from[1]);
      const shrink =
        clamp(size(view) / factor, SMALLEST_VIEW, 2 * size(wholeView([panel]))) / size(view);
      const moved = (value, i) => {
        const fixed = (view.from[i] + view.to[i]) / 2 + offset[i] / scale;
        return fixed + (value - fixed) * shrink;
      };
      return { from: view.from.map(moved), to: view.to.map(moved) };
    });
  }

  #pan(step) {
    this.#setViews(({ view, scale }) => {
      const moved = (value, i) => value + step[i] / scale;
      return { from: view.from.map(moved), to: view.to.map(moved) };
    });
  }

  #onWheel(event) {
    const bounds = event.target.closest(".canvas")?.getBoundingClientRect();
    if (!bounds) return;
    event.preventDefault();
    const offset = [
      event.clientX - bounds.x - bounds.width / 2,
      event.clientY - bounds.y - bounds.height / 2,
    ];
    this.#zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 300), offset);
  }

  #onDrag(start) {
    const canvas = start.target.closest(".canvas");
    if (!canvas || !start.isPrimary) return;
    let last = start;
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      if (!event.isPrimary) return;
      this.#pan([last.clientX - event.clientX, last.clientY - event.clientY]);
      last = event;
    };
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches(".by-hand")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.shiftKey && PAN_KEYS[key]) this.#pan(PAN_KEYS[key].map((sign) => 60 * sign));
    else if (VIEWER_KEYS[key]) this[VIEWER_KEYS[key]]();
    else if (DECISION_KEYS[key]) decideByKey(key, event.target, this.item);
    else return;
    event.preventDefault();
  }
}

// In a pair, the key is for the record whose buttons have the focus.
function decideByKey(key, focused, item) {
  const group = focused.closest(".choice");
  if (group) group.querySelector(`[value=${DECISION_KEYS[key]}]`)?.click();
  else toggle(DECISION_KEYS[key], item.record, item);
}

function detailWords(panel) {
  if (!panel || panel.image === null) return "";
  const size = `${panel.frame.join("×")} pixels`;
  if (Math.max(...panel.frame) <= facts.thumbnailSide) return `${size}, in full resolution.`;
  if (!panel.closeUp) return `${size}, reduced to keep the page small.`;
  return `${size}, in ${panel.closeUp[2] ? "more detail" : "full resolution"} around the marked box.`;
}
