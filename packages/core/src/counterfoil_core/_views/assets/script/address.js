// All that the page shows is in its address: #VIEW?PARAMETERS. `receipt` or `line` opens a receipt.

const OVERLAYS = { receipt: null, line: null };
let [unwritten, typingIn] = [null, null];

function here() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(unwritten?.address ?? location.hash);
  return { view, parameters: new URLSearchParams(query) };
}

// A parameter that is null is taken out. Those of another view are not carried over.
function addressOf(view, changes = {}) {
  const now = here();
  const parameters = now.view === view ? now.parameters : new URLSearchParams();
  for (const [name, value] of Object.entries({ ...OVERLAYS, ...changes })) {
    if (value === null) parameters.delete(name);
    else parameters.set(name, value);
  }
  const query = parameters.toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

const runAddress = (id) => `#run?${new URLSearchParams({ id })}`;

// A faulty receipt may have taken another's ID, so it goes by its line.
function receiptAddress(receipt) {
  const name = faults.has(receipt.line) ? { line: receipt.line } : { receipt: receipt.id };
  return addressOf(here().view, name);
}

function go(address, control = null) {
  remember();
  unwritten = { address, control };
  // Writing history wakes the rest of the browser, so a filter's rows are drawn first.
  if (control?.matches("input, select")) requestAnimationFrame(() => setTimeout(remember, 10));
  else remember();
  show({ arrive: !control });
}

// Each letter typed into one control takes the place of the last in the history.
function remember() {
  if (!unwritten) return;
  const { address, control } = unwritten;
  const repeats = address === location.hash || (control?.matches("input") && control === typingIn);
  [unwritten, typingIn] = [null, control];
  history[repeats ? "replaceState" : "pushState"](null, "", address);
}

function listenTo(form, view) {
  const changed = ({ target }) =>
    go(addressOf(view, { [target.name]: valueOf(target), page: null }), target);
  form.addEventListener("input", (event) => event.target.type === "search" && changed(event));
  form.addEventListener("change", (event) => event.target.type !== "search" && changed(event));
  form.addEventListener("submit", (event) => event.preventDefault());
}
