// Starts the page: the filters, the galleries, the keyboard and the tray of decisions.

const filters = byId("filters"); // null if there are no findings
const tray = byId("tray");

function filtered(findings) {
  const {
    search: query,
    dataset,
    rule,
    severity,
    split,
    outcome,
  } = Object.fromEntries(new FormData(filters));
  const hasOutcome = (finding) =>
    outcome === "decided"
      ? finding.record && decisions.choice(finding.record)
      : OUTCOMES[outcomeOf(finding)[0]][1] === outcome;
  const matches = (finding) =>
    (!dataset || facts.datasets[finding.dataset] === dataset) &&
    (!rule || finding.rule === rule) &&
    (!severity || finding.severity === severity) &&
    (!split || finding.record?.splits.includes(split)) &&
    (!outcome || hasOutcome(finding));
  return search(findings.filter(matches), query);
}

// Returns the galleries of the rules.
function startFindings(findings, makeGallery) {
  const galleries = new Map(
    [...document.querySelectorAll(".rule")].map((own) => [own.id, makeGallery(own)]),
  );
  let matching;

  function update() {
    matching = filtered(findings);
    const byRule = new Map([...galleries.keys()].map((rule) => [rule, []]));
    for (const finding of matching) byRule.get(finding.rule).push(finding);
    for (const [rule, gallery] of galleries) {
      gallery.show(byRule.get(rule), filters.elements.rule.value ? MORE_CARDS : FIRST_CARDS);
      gallery.section.hidden = !gallery.matching.length;
    }
    const all = counted(findings.length, "finding");
    byId("status").textContent =
      matching.length === findings.length ? all : `${number(matching.length)} of ${all}`;
    const records = new Set(
      matching.filter((one) => canChoose("keep", one.record, one)).map((one) => one.record),
    );
    byId("bulk").hidden = !records.size;
    byId("bulk-title").textContent = `Decide for ${counted(records.size, "record")}:`;
    byId("bulk").querySelector("[value=repair]").disabled = !matching.some(
      (finding) => finding.repair,
    );
  }

  filters.addEventListener("input", () => {
    update();
    // The filters stay in view, but their results may now be far above.
    if (byId("status").getBoundingClientRect().top < 0) byId("status").scrollIntoView();
  });
  filters.addEventListener("reset", (event) => {
    event.preventDefault();
    for (const control of filters.querySelectorAll("input, select")) control.value = "";
    filters.dispatchEvent(new Event("input"));
  });
  byId("bulk").addEventListener(
    "click",
    ({ target }) => target.matches("button") && decideAll(target.value, matching),
  );
  for (const link of document.querySelectorAll("#rules a")) {
    link.addEventListener(
      "click",
      () => galleries.get(link.textContent).section.hidden && filters.reset(),
    );
  }
  // A link's target must land just below the filters, where those stay in view.
  new ResizeObserver(() => {
    const height = getComputedStyle(filters).position === "sticky" ? filters.offsetHeight : 0;
    document.documentElement.style.setProperty("--filters-height", `${height}px`);
  }).observe(filters);
  update();
  return [...galleries.values()];
}

function startSamples(samples, makeGallery) {
  const gallery = makeGallery(byId("samples"));
  const menu = gallery.section.querySelector("select");

  function update() {
    const query = filters?.elements.search.value ?? "";
    const own = search(
      samples.filter(({ label }) => !menu.value || label === menu.value),
      query,
    );
    gallery.show(own, menu.value ? MORE_CARDS : 2 * FIRST_CARDS);
    byId("samples-status").textContent =
      query.trim() && `The search finds ${number(own.length)} of them.`;
  }

  for (const control of [menu, filters]) control?.addEventListener("input", update);
  update();
  return gallery;
}

function showDecisions() {
  for (const node of document.querySelectorAll(".live")) updaters.get(node)();
  const totals = { keep: 0, repair: 0, quarantine: 0, "take back": 0 };
  for (const choice of decisions.changes.values()) totals[choice?.decision ?? "take back"] += 1;
  const parts = Object.entries(totals)
    .filter(([, n]) => n)
    .map(([word, n]) => `${word} ${number(n)}`);
  const isDecided = decisions.changes.size > 0;
  const evaluation = isDecided || !facts.cleaned ? evaluationChanges() : "";
  document.body.classList.toggle("decided", isDecided);
  Object.assign(byId("evaluation"), { hidden: !evaluation }).querySelector("span").textContent =
    evaluation;
  tray.hidden = !isDecided && !decisions.history.length;
  tray.querySelector("p").textContent = [
    isDecided ? `New decisions: ${parts.join(", ")}.` : "No new decisions.",
    isDecided && evaluation && `▲ Changes ${evaluation}.`,
    isDecided &&
      !decisions.isStored &&
      "This browser cannot remember them, so save before you leave.",
  ]
    .filter(Boolean)
    .join(" ");
  tray.querySelector("[data-do=undo]").disabled = !decisions.history.length;
  for (const name of ["discard", "save"])
    tray.querySelector(`[data-do=${name}]`).disabled = !isDecided;
}

function startDecisions() {
  const actions = {
    undo: () => decisions.undo(),
    discard: () => decisions.discard(),
    save() {
      download(facts.file.split(/[\\/]/).pop(), decisions.fileText());
      byId("next").scrollIntoView();
    },
  };
  for (const button of document.querySelectorAll("#tray button, #next [data-do]")) {
    button.addEventListener("click", actions[button.dataset.do]);
  }
  decisions.addEventListener("change", showDecisions);
  showDecisions();
}

function start({ records, findings, samples, saved }) {
  decisions = new Decisions(records, saved);
  const galleries = [];
  const galleryOf = (item) => galleries.find(({ matching }) => matching.includes(item));
  // Findings follow each other across their rules. Samples are a list of their own.
  const neighbours = (item) =>
    galleries
      .filter((own) => (own.section.id === "samples") === !item.rule)
      .flatMap((own) => own.matching);
  const focusOn = (item) => galleryOf(item).cardAt(galleryOf(item).matching.indexOf(item)).focus();
  const viewer = new Viewer(focusOn);
  const makeGallery = (section) =>
    new Gallery(section, (item) => viewer.open(neighbours(item), item));
  if (filters) galleries.push(...startFindings(findings, makeGallery));
  if (samples.length) galleries.push(startSamples(samples, makeGallery));

  document.querySelector("main").addEventListener("keydown", (event) => {
    const item = itemsByCard.get(event.target.closest(".card"));
    if (!item || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input"))
      return;
    const [key, step] = [event.key.toLowerCase(), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (DECISION_KEYS[key]) decideByKey(key, event.target, item);
    else if (step) focusOn(neighbours(item)[neighbours(item).indexOf(item) + step] ?? item);
    else if (key === "enter" && event.target.matches(".card")) viewer.open(neighbours(item), item);
    else return;
    event.preventDefault();
  });
  startDecisions();
  document.body.classList.add("ready");
  // The cards have moved the section that the address links to.
  requestAnimationFrame(() =>
    requestAnimationFrame(() => byId(location.hash.slice(1))?.scrollIntoView()),
  );
}

for (const form of document.forms)
  form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", () => copy(button.previousElementSibling.textContent, button));
}
if (globalThis.DecompressionStream) {
  byId("status")?.replaceChildren("Opening…");
  start(await readTables());
} else {
  byId("status")?.replaceChildren("The galleries need a browser from 2023 or later.");
}
