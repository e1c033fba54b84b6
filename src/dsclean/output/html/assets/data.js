// Unpacks what Python has put into the page. The dataset's text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("facts-data").textContent);
const pictures = JSON.parse(byId("pictures-data").textContent);

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// The first row of a table has the names of its fields, which rows.py explains.
function objects([fields, ...rows]) {
  return rows.map((row) => {
    const object = {};
    for (let i = 0; i < fields.length; i++) object[fields[i]] = row[i];
    return object;
  });
}

// A sample is an item like a finding, with no rule.
function sampleItem({ record, label, panels }, records) {
  const { dataset, file } = records[record];
  const blank = { rule: "", cause: "", line: null, rest: "", related: [], repair: "" };
  const own = { record: records[record], dataset, path: file, label, panels };
  return { ...blank, ...own, problem: "", outcome: "sound", usual: "sound", decidable: true };
}

async function readTables() {
  const text = atob(byId("tables-data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const tables = await new Response(stream).json();
  const [records, findings] = [tables.records, tables.findings].map(objects);
  for (const record of records) record.id ||= record.file;
  for (const finding of findings) {
    finding.record = records[finding.record] ?? null;
    finding.path ??= finding.record.file;
    finding.panels = pictures.panels[finding.number] ?? null;
    for (const panel of finding.panels ?? []) panel.member = records[panel.member] ?? null;
  }
  const samples = pictures.samples.map((sample) => sampleItem(sample, records));
  return { records, findings, samples, saved: tables.saved };
}
