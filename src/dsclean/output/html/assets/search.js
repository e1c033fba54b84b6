// The search. It takes words, and also what a terminal prints: a path, path:line, or a whole line.

const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("\\", "/");

function searchText(item) {
  const { id = "", image = "", labels = [] } = item.record ?? {};
  const { path, rule, cause, severity = "", problem, rest, related } = item;
  const parts = [id, path, image, rule, cause, severity, problem + rest, ...labels, ...related];
  return (item.text ??= fold(parts.join("\n")));
}

// A pasted path may start above the dataset.
function endsWithItsPath(word, { path, record }) {
  return [path, record?.id, record?.image].some((own) => own && word.endsWith(`/${fold(own)}`));
}

// Returns the items that have every word. If none is at a line that is named, any line will do.
function search(items, query) {
  const terms = [];
  for (const written of fold(query).split(/\s+/)) {
    const [, word, line] = written.match(
      /^["'(]*(.*?)(?:(?<=\.[a-z]\w*):(\d+)(?::\d+)?)?["'):;,]*$/,
    );
    if (word) terms.push({ word, line: Number(line), isPath: word.includes("/") });
  }
  if (!terms.length) return items;
  const found = items.filter((item) =>
    terms.every(
      ({ word, isPath }) =>
        searchText(item).includes(word) || (isPath && endsWithItsPath(word, item)),
    ),
  );
  const exact = found.filter((item) => terms.every(({ line }) => !line || line === item.line));
  return exact.length ? exact : found;
}
