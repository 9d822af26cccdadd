// All that the page shows is in its address: #VIEW?PARAMETERS. `receipt` or `line` opens a receipt.

const OVERLAYS = { receipt: null, line: null };

function here() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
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

let typingIn = null;

// Each letter typed into one `control` takes the place of the last in the history.
function go(address, control = null) {
  const repeats = address === location.hash || (control?.matches("input") && control === typingIn);
  history[repeats ? "replaceState" : "pushState"](null, "", address);
  typingIn = control;
  show({ arrive: !control });
}

function listenTo(form, view) {
  const changed = ({ target }) =>
    go(addressOf(view, { [target.name]: valueOf(target), page: null }), target);
  form.addEventListener("input", (event) => event.target.type === "search" && changed(event));
  form.addEventListener("change", (event) => event.target.type !== "search" && changed(event));
  form.addEventListener("submit", (event) => event.preventDefault());
}
