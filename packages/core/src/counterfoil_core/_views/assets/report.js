// The list of receipts. Text from a record only ever reaches the page as a text node.

const PAGE_SIZE = 50;
const MOST_OPTIONS = 200;
// Option values are JSON, so that no name can be taken for "any".
const ANY = "";
const DISRUPTIVE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en-US");
const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
const spelled = (second) => new Date(second * 1000).toISOString().slice(0, -5).replace("T", " ");
const shortened = (text) => text.replace(/(sha256:[0-9a-f]{8})[0-9a-f]{56}/g, "$1…");
const visible = (text) =>
  text.replace(DISRUPTIVE, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);

const form = byId("filters");
const selects = [...form.querySelectorAll("select")];
const faults = new Map(
  [...document.querySelectorAll(".faults [data-line]")].map((row) => [
    Number(row.dataset.line),
    row.querySelector("th").textContent,
  ]),
);
const view = { receipts: [], matches: [], period: null, newestFirst: true, page: 0, opened: null };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function unpack(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const packed = new Response(bytes).body;
  return new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
}

function toReceipt(row, block, index) {
  const [line, id, second, outcome, adapter, agent, tool, rules, detail] = row;
  const words = [id, adapter, agent, tool, ...rules, detail].join("\n").toLowerCase();
  return { line, id, second, outcome, adapter, agent, tool, rules, detail, words, block, index };
}

async function load() {
  for (const script of document.querySelectorAll("script.rows")) {
    const block = script.nextElementSibling;
    (await unpack(script)).forEach((row, index) => view.receipts.push(toReceipt(row, block, index)));
  }
}

// Filters

function namesOf(receipt, filter) {
  if (filter !== "rule") return [receipt[filter]];
  return receipt.rules.length ? receipt.rules : [""];
}

function addOption(select, name) {
  const label = select.name === "outcome" ? capitalized(name) : name.slice(0, 80) || "None named";
  select.add(new Option(label, JSON.stringify(name)));
}

function fillSelect(select) {
  const filter = select.name;
  const counts = new Map();
  for (const receipt of view.receipts) {
    for (const name of namesOf(receipt, filter)) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_OPTIONS);
  select.add(new Option("Any", ANY));
  for (const name of commonest.map(([name]) => name).sort()) addOption(select, name);
  if (counts.size > MOST_OPTIONS) {
    select.add(Object.assign(new Option("Search for the rest", "rest"), { disabled: true }));
  }
}

function choose(filter, name) {
  const select = form.elements[filter];
  const value = JSON.stringify(name);
  if (![...select.options].some((option) => option.value === value)) addOption(select, name);
  select.value = value;
}

// Each filter that is set, as a test and the words that describe it.
function conditions() {
  const set = [];
  for (const select of selects.filter(({ value }) => value !== ANY)) {
    const [filter, name] = [select.name, JSON.parse(select.value)];
    const label = `${filter}: ${select.selectedOptions[0].text}`;
    set.push({ label, test: (receipt) => namesOf(receipt, filter).includes(name) });
  }
  if (view.period) {
    const [start, end] = view.period;
    const label = `from ${spelled(start)} to ${spelled(end)}`;
    set.push({ label, test: ({ second }) => start <= second && second < end });
  }
  const search = form.elements.search.value.trim();
  if (search) {
    const terms = search.toLowerCase().split(/\s+/);
    const test = ({ words }) => terms.every((term) => words.includes(term));
    set.push({ label: `search: ${search}`, test });
  }
  return set;
}

function applyFilters() {
  const tests = conditions().map(({ test }) => test);
  view.matches = view.receipts.filter((receipt) => tests.every((test) => test(receipt)));
  if (view.newestFirst) view.matches.reverse();
  turnTo(0);
}

function resetFilters() {
  form.reset();
  view.period = null;
}

// The list

function turnTo(page) {
  view.page = page;
  const start = page * PAGE_SIZE;
  const shown = view.matches.slice(start, start + PAGE_SIZE);
  const end = start + shown.length;
  const labels = conditions().map(({ label }) => label);
  const range = shown.length
    ? `${figure(start + 1)}–${figure(end)} of ${figure(view.matches.length)}`
    : "No receipt matches";
  byId("rows").replaceChildren(...shown.map(toRow));
  byId("status").replaceChildren(element("b", "", range), ["", ...labels].join(" · "));
  byId("clear").hidden = !labels.length;
  byId("order").textContent = view.newestFirst ? "Newest first ↓" : "Oldest first ↑";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end >= view.matches.length;
}

function badge(outcome) {
  return element("span", `outcome ${outcome}`, capitalized(outcome));
}

function toRow(receipt) {
  const fault = faults.get(receipt.line);
  const origin = [receipt.adapter, ...receipt.rules.slice(0, 5)].filter(Boolean).join(" · ");
  const happened = [element("bdi", "", shortened(receipt.detail)), element("small", "", origin)];
  if (fault) happened.unshift(element("strong", "", fault));
  const row = element(
    "tr",
    fault ? "faulty" : "",
    element("td", "line", figure(receipt.line)),
    element("td", "time", spelled(receipt.second)),
    element("td", "result", badge(receipt.outcome)),
    element("td", "agent", element("bdi", "", receipt.agent)),
    element("td", "detail", ...happened),
    element("td", "id", element("button", "", receipt.id)),
  );
  row.addEventListener("click", () => openReceipt(receipt).catch(showTrouble));
  return row;
}

async function openReceipt(receipt) {
  view.opened = receipt;
  const record = (await unpack(receipt.block))[receipt.index];
  if (view.opened !== receipt) return;
  const facts = {
    Fault: faults.get(receipt.line),
    Outcome: badge(receipt.outcome),
    "Receipt ID": element("code", "", receipt.id),
    Time: `${spelled(receipt.second)} UTC`,
    Adapter: receipt.adapter,
    Agent: receipt.agent,
    Tool: receipt.tool,
    Rules: receipt.rules.join(", "),
    Action: visible([record.action?.type, record.action?.target].join(" ").trim()),
    Subject: visible(record.subject ?? ""),
    Reason: visible(record.reason || record.note || ""),
    "Signed by": element("code", "", record.signature.publicKey),
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  byId("receipt-title").textContent = `Receipt on line ${figure(receipt.line)}`;
  byId("facts").replaceChildren(
    ...known.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]),
  );
  byId("record").textContent = visible(JSON.stringify(record, null, 2));
  byId("receipt").showModal();
  byId("receipt").scrollTop = 0;
}

function showTrouble(error) {
  byId("trouble").hidden = false;
  console.error(error);
}

function listen() {
  const onClick = (id, act) => byId(id).addEventListener("click", act);
  form.addEventListener("input", ({ target }) => target.type === "search" && applyFilters());
  form.addEventListener("change", ({ target }) => target.type !== "search" && applyFilters());
  form.addEventListener("submit", (event) => event.preventDefault());
  onClick("previous", () => turnTo(view.page - 1));
  onClick("next", () => turnTo(view.page + 1));
  onClick("order", () => {
    view.newestFirst = !view.newestFirst;
    applyFilters();
  });
  onClick("clear", () => {
    resetFilters();
    applyFilters();
  });
  for (const button of document.querySelectorAll("[data-filter], [data-start]")) {
    button.disabled = false;
    button.addEventListener("click", () => drillInto(button.dataset));
  }
}

// Lists the receipts behind a bar of the timeline or a count of failures.
function drillInto({ filter, name, start, end }) {
  resetFilters();
  if (filter) {
    choose("outcome", "failed");
    choose(filter, name);
  } else {
    view.period = [Number(start), Number(end)];
  }
  applyFilters();
  byId("receipts").scrollIntoView();
}

try {
  await load();
  selects.forEach(fillSelect);
  listen();
  applyFilters();
  byId("list").hidden = false;
} catch (error) {
  showTrouble(error);
}
byId("loading").remove();
