// Where the texts come from: the server, or the sample that a read-only copy holds.
const TEXTS_A_PAGE = 100;

function findTexts(question) {
  const given = Object.entries(question).filter(([, value]) => (value ?? null) !== null);
  if (!embedded) return ask(`texts?${new URLSearchParams(given)}`);
  const { cluster, search, offset, at } = question;
  const wanted = folded(search);
  const found = embedded.examples.filter((row) =>
    cluster === undefined ? folded(row.text + row.rest).includes(wanted) : row.cluster === cluster);
  const position = found.findIndex((row) => row.id === at);
  const start = position < 0 ? offset : position - (position % TEXTS_A_PAGE);
  return { total: found.length, offset: start, texts: found.slice(start, start + TEXTS_A_PAGE) };
}

const findRest = (row) => row.rest ?? ask(`texts/${row.id}/rest`);

function folded(text) {
  const plain = text.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-");
  return plain.toLowerCase().replace(/\s+/g, " ").trim();
}
