// Which receipts the filters and the search keep.

const DAY = 86_400;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, "0"));

// Text copied from the list may end in the mark of a cut.
const termsOf = (search) =>
  search
    .toLowerCase()
    .split(/[\s…·\0\x01]+/)
    .filter(Boolean);

const tableOf = (filter) => (filter === "agent" ? "actors" : "shapes");

function namesOf(holder, filter) {
  if (filter !== "rule") return [holder[filter]];
  return holder.rules.length ? holder.rules : [""];
}

const actorWords = ({ run, agent, principal }) => `${run.id}\n${agent}\n${principal}`;

function shapeWords({ outcome, label, adapter, tool, rules, detail, words, replayed }) {
  const mark = replayed ? "replayed" : "";
  return `${outcome}\n${label}\n${adapter}\n${tool}\n${rules}\n${detail}\n${words}\n${mark}`;
}

// 1 for each entry of a table that passes the test.
function marked(table, test) {
  const marks = new Uint8Array(table.length);
  for (let at = 0; at < table.length; at++) if (test(table[at])) marks[at] = 1;
  return marks;
}

// The lines that the term names, or whose row has it in a fault or in a note.
function linesNoted(term) {
  const has = (text) => text.toLowerCase().includes(term);
  const lines = new Set(/^[\d,]+$/.test(term) ? [Number(term.replaceAll(",", ""))] : []);
  for (const [line, { meaning }] of faults) if (has(meaning)) lines.add(line);
  for (const [line, { shape }] of answers) if (has(shape.label)) lines.add(line);
  if (has(NO_OUTCOME)) {
    for (const { waiting } of runs.values()) for (const line of waiting) lines.add(line);
  }
  return lines.size ? lines : null;
}

// Whether a second is spelled with the term. Receipts come in order, so most share the last's.
function timesWith(term) {
  if (!/^[\d:-]+$/.test(term)) return null;
  let [last, minute, start, found] = [NaN, NaN, "", false];
  return (second) => {
    if (second === last) return found;
    if (!(minute <= second && second < minute + 60)) {
      minute = Math.floor(second / 60) * 60;
      start = spelled(minute).slice(0, -2);
    }
    last = second;
    return (found = (start + TWO_DIGITS[second - minute]).includes(term));
  };
}

// Narrows a block's rows, in place, to those that have the term. What they share is searched once.
function withTerm(block, rows, { term, noted, timely }) {
  const { line, second, shape, actor } = block.columns;
  const has = (words) => (each) => (each.text ??= words(each).toLowerCase()).includes(term);
  const inShape = marked(block.shapes, has(shapeWords));
  const inActor = marked(block.actors, has(actorWords));
  const inOwn = new Uint8Array(line.length);
  for (const row of rowsWith(block, term)) inOwn[row] = 1;
  let count = 0;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    const shared = inShape[shape[row]] | inActor[actor[row]] | inOwn[row];
    if (shared || noted?.has(line[row]) || timely?.(second[row])) rows[count++] = row;
  }
  return rows.subarray(0, count);
}

function periodOf(parameters) {
  const day = (name) => form.elements[name].valueAsNumber / 1000;
  const second = (name) => Number.parseInt(parameters.get(name));
  const known = (...bounds) => bounds.filter((bound) => Math.abs(bound) < 1e12);
  return [
    Math.max(...known(day("from"), second("start"))),
    Math.min(...known(day("to") + DAY, second("end"))),
  ];
}

function rowsKept(block, wanted, start, end) {
  const [shapeKept, actorKept] = ["shapes", "actors"].map((table) => {
    const own = wanted.filter(({ filter }) => tableOf(filter) === table);
    if (!own.length) return new Uint8Array(block[table].length).fill(1);
    return marked(block[table], (each) =>
      own.every(({ filter, name }) => namesOf(each, filter).includes(name)),
    );
  });
  const { shape, actor, second } = block.columns;
  const rows = new Int32Array(shape.length);
  let count = 0;
  for (let row = 0; row < shape.length; row++) {
    const kept = shapeKept[shape[row]] & actorKept[actor[row]];
    if (kept && start <= second[row] && second[row] < end) rows[count++] = row;
  }
  return rows.subarray(0, count);
}

// The indexes of the receipts that the parameters keep, and words for each filter that is set.
function filtered(parameters) {
  const named = selects.filter(({ name }) => parameters.has(name));
  const wanted = named.map(({ name }) => ({ filter: name, name: parameters.get(name) }));
  const [start, end] = periodOf(parameters);
  const search = (parameters.get("search") ?? "").trim();
  const searches = termsOf(search).map((term) => ({
    term,
    noted: linesNoted(term),
    timely: timesWith(term),
  }));
  const kept = new Int32Array(indexOf(blocks.length, 0));
  let count = 0;
  for (const [place, block] of blocks.entries()) {
    let rows = rowsKept(block, wanted, start, end);
    for (const each of searches) rows = withTerm(block, rows, each);
    for (let at = 0; at < rows.length; at++) kept[count++] = indexOf(place, rows[at]);
  }
  const labels = [
    ...named.map(({ name, selectedOptions }) => `${name}: ${selectedOptions[0].text}`),
    start > -Infinity && `from ${spelled(start)}`,
    end < Infinity && `before ${spelled(end)}`,
    search && `search: ${search}`,
  ];
  return { kept: kept.subarray(0, count), labels: labels.filter(Boolean) };
}
