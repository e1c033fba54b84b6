// The user's decisions: those of the file that the page was made with, and the new ones.

const MOST_UNDOS = 50;

// A short, stable stand-in for a text, because a browser stores only a few megabytes.
function hashOf(text) {
  let [a, b] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ text.charCodeAt(i), 0x5bd1e995);
    b ^= b >>> 15;
  }
  return `${(a >>> 0).toString(36)}.${(b >>> 0).toString(36)}`;
}

// A choice is { decision, rules }, or null for none. Without `rules`, it covers all.
const choiceText = (choice) => (choice ? [choice.decision, ...(choice.rules ?? [])].join(" ") : "");
const covers = (choice, rule) => !choice.rules || choice.rules.includes(rule);

function choiceFrom(text) {
  const [decision, ...rules] = text.split(" ");
  return decision ? { decision, rules } : null;
}

class Decisions extends EventTarget {
  changes = new Map(); // by record: its choice, where that is not the saved one
  history = [];
  isStored = true;
  #foreign = {}; // stored choices on records that this page lacks, such as under --split

  constructor(records, saved) {
    super();
    Object.assign(this, { records, saved });
    // Another file of decisions is a new start, so that old choices never override it.
    this.storageKey = `dsclean ${facts.name} ${hashOf(JSON.stringify(saved))}`;
    this.#load();
    addEventListener("storage", ({ key }) => {
      if (key !== this.storageKey) return;
      this.#load(); // the page is open in another tab too
      this.dispatchEvent(new Event("change"));
    });
  }

  savedChoice = (record) => this.saved[record.saved] ?? null;
  choice = (record) =>
    this.changes.has(record) ? this.changes.get(record) : this.savedChoice(record);

  // Takes pairs of a record and its new choice.
  set(pairs) {
    this.history = [...this.history.slice(1 - MOST_UNDOS), new Map(this.changes)];
    for (const [record, choice] of pairs) {
      if (choiceText(choice) === choiceText(this.savedChoice(record))) this.changes.delete(record);
      else this.changes.set(record, choice);
    }
    this.#changed();
  }

  discard() {
    this.set([...this.changes.keys()].map((record) => [record, this.savedChoice(record)]));
  }

  undo() {
    this.changes = this.history.pop() ?? this.changes;
    this.#changed();
  }

  // One decision on each line, in a fixed order, so that git shows only what has changed.
  fileText() {
    const replaced = new Set([...this.changes.keys()].map((record) => record.saved));
    const entries = this.saved.filter((_, index) => !replaced.has(index));
    for (const [record, choice] of this.changes) {
      if (!choice) continue;
      const { file, id, digest, copy, copies } = record;
      const rules = choice.decision === "quarantine" ? null : choice.rules;
      const before = this.savedChoice(record);
      const note = before?.decision === choice.decision ? before.note : null;
      entries.push({
        file,
        record: id,
        decision: choice.decision,
        rules,
        note,
        digest,
        copy,
        copies,
      });
    }
    const padded = (text) => text.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
    const place = (e) =>
      [padded(e.file), padded(e.record), e.file, e.record, e.digest, e.copy].join("\0");
    const byPlace = new Map(entries.map((entry) => [place(entry), entry]));
    const lines = [...byPlace.keys()].sort().map((key) => `\n${entryLine(byPlace.get(key))}`);
    return `{"schema_version": 1, "decisions": [${lines.join(",")}\n]}\n`;
  }

  #changed() {
    const stored = structuredClone(this.#foreign);
    for (const [record, choice] of this.changes)
      (stored[choiceText(choice)] ??= []).push(handleOf(record));
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(stored));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
    this.dispatchEvent(new Event("change"));
  }

  #load() {
    [this.changes, this.#foreign] = [new Map(), {}];
    try {
      const stored = Object.entries(JSON.parse(localStorage.getItem(this.storageKey)) ?? {});
      const byHandle = new Map(stored.length ? this.records.map((r) => [handleOf(r), r]) : []);
      for (const [text, handles] of stored) {
        const choice = choiceFrom(text);
        for (const handle of handles) {
          if (byHandle.has(handle)) this.changes.set(byHandle.get(handle), choice);
          else (this.#foreign[text] ??= []).push(handle);
        }
      }
    } catch {
      this.isStored = false;
    }
  }
}

function handleOf(record) {
  const { file, id, digest, copy, copies } = record;
  return (record.handle ??= hashOf([file, id, digest, copy, copies].join("\0")));
}

function entryLine(entry) {
  const keys = ["file", "record", "decision", "rules", "note", "digest", "copy", "copies"];
  const text = (value) =>
    Array.isArray(value) ? `[${value.map(text).join(", ")}]` : JSON.stringify(value);
  const given = keys.filter((key) => (entry[key] ?? null) !== null);
  return `{${given.map((key) => `"${key}": ${text(entry[key])}`).join(", ")}}`;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
