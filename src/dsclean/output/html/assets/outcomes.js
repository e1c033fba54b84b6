// What becomes of a finding and of a record, given the user's decisions.
// Without a new decision these are Python's words. With one, they follow scanning/overrule.py.

let decisions; // page.js makes it, once the tables are read

// The words of each outcome, and the value of the filter that finds it.
const OUTCOMES = {
  repaired: ["✓ repaired", "repaired"],
  dropped: ["✓ box dropped", "repaired"],
  "file-repaired": ["✓ file repaired", "repaired"],
  quarantined: ["✕ quarantined", "quarantined"],
  gone: ["✕ quarantined for another reason", "quarantined"],
  "others-quarantined": ["✕ the others are quarantined", "quarantined"],
  "left-out": ["✕ left out", "quarantined"],
  refused: ["! no remedy: correct it yourself", "no remedy"],
  kept: ["kept as it is", "kept"],
  sound: ["kept as it is", "kept"],
};
const QUARANTINE_WORDS = {
  "": "quarantines the record",
  mask: "masks the frame",
  sequence: "quarantines the whole sequence",
};

function fateOf(record) {
  if (!decisions.changes.has(record)) return record.fate;
  const fates = { keep: "kept", repair: "repaired", quarantine: "quarantined" };
  return fates[decisions.choice(record)?.decision] ?? record.usual;
}

// Returns the outcome's key, and the end of the message.
function outcomeOf(item) {
  const { record, usual } = item;
  if (!item.decidable || !decisions.changes.has(record)) return [item.outcome, item.rest];
  const choice = decisions.choice(record);
  if (choice?.decision === "keep") {
    const unless =
      record.frame && record.usual === "quarantined" ? ", unless its sequence goes" : "";
    return ["kept", `; you chose to keep the record as it is${unless}`];
  }
  if (choice?.decision === "quarantine") {
    return ["quarantined", `; clean ${QUARANTINE_WORDS[record.frame]}, as you chose`];
  }
  if (choice && item.repair && covers(choice, item.rule)) {
    const outcome = item.repair === "drops the box" ? "dropped" : "repaired";
    return [outcome, `; clean ${item.repair}, as you chose`];
  }
  return [fateOf(record) === "quarantined" && usual !== "quarantined" ? "gone" : usual, ""];
}

// `item` is the finding on whose card the user decides, or null beside another record's finding.
function canChoose(decision, record, item) {
  if (!record?.digest || (item && !item.decidable)) return false;
  return decision !== "repair" || Boolean(item?.repair);
}

function isChosen(decision, record, item) {
  const choice = decisions.choice(record);
  if (choice?.decision !== decision) return false;
  return (
    decision === "quarantine" ||
    !item ||
    !record.rules.includes(item.rule) ||
    covers(choice, item.rule)
  );
}

// A repair is for the card's own rule, and for those that would otherwise cost the record.
function newChoice(decision, record, item, earlier = decisions.choice(record)) {
  if (decision !== "repair") return { decision, rules: decision === "keep" ? record.rules : [] };
  const before = earlier?.decision === "repair" ? (earlier.rules ?? record.rules) : [];
  return { decision, rules: [...new Set([...before, ...record.fatal, item.rule])].sort() };
}

function toggle(decision, record, item) {
  if (!canChoose(decision, record, item)) return;
  const choice = isChosen(decision, record, item) ? null : newChoice(decision, record, item);
  decisions.set([[record, choice]]);
}

// With no `decision`, the records' choices are cleared.
function decideAll(decision, items) {
  const choices = new Map();
  for (const item of items.filter((one) => canChoose(decision, one.record, one))) {
    const choice = decision
      ? newChoice(decision, item.record, item, choices.get(item.record))
      : null;
    choices.set(item.record, choice);
  }
  decisions.set(choices);
}

// Returns words such as "2 records in val", for each evaluation split that cleaning changes.
function evaluationChanges() {
  const changed = new Map(Object.entries(facts.evaluation));
  for (const record of decisions.changes.keys()) {
    // A record that only leaves a training list does not change for evaluation.
    const choice = decisions.choice(record);
    const onlyUnlisted = choiceText(choice) === "repair split-leak" && record.usual === "kept";
    const step = (fateOf(record) !== "kept" && !onlyUnlisted) - (record.fate !== "kept");
    for (const split of record.splits)
      if (changed.has(split)) changed.set(split, changed.get(split) + step);
  }
  const lines = [...changed].filter(([, records]) => records > 0);
  return lines.map(([split, records]) => `${counted(records, "record")} in ${split}`).join(", ");
}
