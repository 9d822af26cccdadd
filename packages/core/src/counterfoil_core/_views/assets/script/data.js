// The receipts and runs that listing.py packed, and the faults of the verdict.

const NO_OUTCOME = "No outcome was recorded: this call may have run.";

const blocks = [];
const runs = new Map();
const answers = new Map();
const faults = new Map(
  [...document.querySelectorAll(".faults [data-line]")].map((row) => [
    Number(row.dataset.line),
    { meaning: row.querySelector("th").textContent, found: row.querySelector("span").textContent },
  ]),
);

function unpack(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const packed = new Response(bytes).body;
  return new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
}

function runNamed(id) {
  // A receipt that is not trusted may name a run that no other does.
  if (!runs.has(id)) runs.set(id, { id, waiting: [], untrusted: true });
  return runs.get(id);
}

async function load() {
  const holders = [...document.querySelectorAll(".block")];
  const scripts = [byId("packed-runs"), ...holders.map((holder) => holder.firstElementChild)];
  const [listed, ...unpacked] = await Promise.all(scripts.map(unpack));
  for (const run of listed) runs.set(run.id, run);
  for (const [place, block] of unpacked.entries()) {
    const { line, shape, actor, answers: answered } = block.columns;
    block.parcels = [...holders[place].children].slice(1);
    block.made = new Map();
    for (const each of block.actors) each.run = runNamed(each.run);
    for (const each of [...block.shapes, ...block.actors])
      Object.assign(each, { count: 0, text: null });
    for (let row = 0; row < line.length; row++) {
      block.shapes[shape[row]].count++;
      block.actors[actor[row]].count++;
      if (answered[row] && !answers.has(answered[row])) {
        answers.set(answered[row], { line: line[row], shape: block.shapes[shape[row]] });
      }
    }
    blocks.push(block);
  }
}

// A receipt's index is its block's and its row's, in one number.
const ROW_BITS = 14; // A block has at most 10,000 rows.
const indexOf = (place, row) => (place << ROW_BITS) | row;

// Where each row's ID and words begin in its block's text.
function startsIn(block) {
  if (!block.starts) {
    block.starts = new Int32Array(block.columns.line.length + 1);
    for (let row = 1; row < block.starts.length; row++) {
      block.starts[row] = block.text.indexOf("\0", block.starts[row - 1]) + 1;
    }
  }
  return block.starts;
}

function receiptAt(index) {
  const [block, row] = [blocks[index >> ROW_BITS], index & ((1 << ROW_BITS) - 1)];
  if (!block.made.has(row)) {
    const [receipt, start] = [{}, startsIn(block)[row]];
    for (const name in block.columns) receipt[name] = block.columns[name][row];
    receipt.id = block.text.slice(start, block.text.indexOf("\x01", start));
    receipt.shape = block.shapes[receipt.shape];
    ({ run: receipt.run, agent: receipt.agent } = block.actors[receipt.actor]);
    receipt.parcel = block.parcels[receipt.parcel];
    block.made.set(row, receipt);
  }
  return block.made.get(row);
}

// The rows of a block whose own text has `needle`, each once.
function rowsWith(block, needle) {
  const rows = [];
  // Most words have a letter that no ID has, and one letter is found much faster than a word.
  if (![...needle].every((letter) => block.text.includes(letter))) return rows;
  for (let row = 0, at = block.text.indexOf(needle); at >= 0;) {
    const starts = startsIn(block);
    while (starts[row + 1] <= at) row++;
    rows.push(row);
    at = block.text.indexOf(needle, starts[row + 1]);
  }
  return rows;
}

function receiptsWhere(rowsOf) {
  return blocks.flatMap((block, place) =>
    rowsOf(block).map((row) => receiptAt(indexOf(place, row))),
  );
}

function receiptOn(line) {
  const place = blocks.findLastIndex(({ columns }) => columns.line[0] <= line);
  const row = place < 0 ? -1 : blocks[place].columns.line.indexOf(line);
  return row < 0 ? null : receiptAt(indexOf(place, row));
}

function receiptsNamed(id) {
  return receiptsWhere((block) => rowsWith(block, `${id}\x01`)).filter((found) => found.id === id);
}

function receiptsOf(run) {
  return receiptsWhere(({ actors, columns: { actor } }) => {
    if (!actors.some((each) => each.run === run)) return [];
    return [...actor.keys()].filter((row) => actors[actor[row]].run === run);
  });
}

let lastParcel = {};

async function recordOf({ parcel, place }) {
  if (lastParcel.parcel !== parcel) lastParcel = { parcel, records: unpack(parcel) };
  const [record, content] = (await lastParcel.records)[place];
  return { record, content };
}

// What ties a receipt to others, and what a reader must know of it.
function notesOn(receipt) {
  const to = (other, text) => link(receiptAddress(other), `${text}: line ${figure(other.line)}`);
  const [answer, answered] = [answers.get(receipt.line)?.line, receipt.answers].map(receiptOn);
  const notes = [
    answer && element("p", `tie ${answer.shape.outcome}`, to(answer, answer.shape.label)),
    answered && element("p", "tie", to(answered, `Answers “${answered.shape.label}”`)),
    receipt.run.waiting.includes(receipt.line) && element("p", "tie unresolved", NO_OUTCOME),
  ];
  return notes.filter(Boolean);
}
