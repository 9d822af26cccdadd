// Shows what the address names, and moves the focus there.

const NONE = new URLSearchParams();
const VIEWS = { receipts: showReceipts, runs: showRuns, run: showRun };
const drawn = new Map();
let lastPlace = null;

// `arrive` is false while a control of the view is in use.
function show({ arrive }) {
  const { view, parameters } = here();
  const place = addressOf(view);
  const [stays, wasOpen] = [place === lastPlace, asked];
  lastPlace = place;
  byId("overview").hidden = view === "run";
  byId("run").hidden = view !== "run";
  for (const [name, draw] of Object.entries(VIEWS)) {
    // A list is left as it is under a receipt, so that closing that gives the focus back.
    const state = name === view ? place : `#${name}`;
    if (drawn.get(name) !== state) draw(name === view ? parameters : NONE)?.catch(showTrouble);
    drawn.set(name, state);
  }
  showDialog(parameters).catch(showTrouble);
  const heading = document.querySelector(`section#${CSS.escape(view || "none")} [tabindex="-1"]`);
  if (!arrive || !heading || (stays && (asked || wasOpen))) return;
  if (!asked) heading.focus({ preventScroll: true });
  if (view === "run" || view === "verdict") scrollTo(0, 0);
  else byId(view).scrollIntoView();
}

function onClick(event) {
  if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const row = getSelection().isCollapsed && event.target.closest(".list tbody tr");
  const target = event.target.closest("a[href]") ?? (row && row.querySelector(".id a"));
  if (!target) return;
  event.preventDefault();
  target.focus({ preventScroll: true });
  const parameters = new URLSearchParams(target.hash.split("?")[1]);
  const [opens] = Object.keys(OVERLAYS).filter((name) => parameters.has(name));
  // A receipt opens over whatever is on the screen now.
  go(opens ? addressOf(here().view, { [opens]: parameters.get(opens) }) : target.hash);
}

function showTrouble(error) {
  byId("trouble").hidden = false;
  console.error(error);
}

try {
  await load();
  setUpReceipts();
  setUpRuns();
  setUpDialog();
  byId("loading").hidden = true;
  byId("list").hidden = false;
  show({ arrive: true });
  document.addEventListener("click", onClick);
  addEventListener("popstate", () => {
    [unwritten, typingIn] = [null, null];
    show({ arrive: true });
  });
} catch (error) {
  byId("loading").hidden = true;
  showTrouble(error);
}
