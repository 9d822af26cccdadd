// One run as a sequence of steps, with an arrow from a held call to where its value came from.

const MOST_LANES = 4;
const stepPager = new Pager(byId("run-steps"), "run", 200);

function showRun(parameters) {
  const run = runs.get(parameters.get("id"));
  const steps = receiptsOf(run);
  byId("run-id").textContent = visible(parameters.get("id") ?? "");
  byId("run-facts").replaceChildren(...aboutRun(run, steps));
  byId("run-evals").replaceChildren(...evalsOf(run));
  byId("run-steps").hidden = !steps.length;
  const shown = stepPager.turn(steps, parameters);
  const sources = sourcesOf(steps);
  const origins = new Set(sources.values());
  const rows = shown.map((step, at) =>
    toStep(step, shown[at - 1], sources.get(step), origins.has(step)),
  );
  rows.forEach((row, place) => (row.style.gridRow = place + 1));
  byId("sequence").replaceChildren(...rows, ...arrows(shown, sources));
  if (document.body.dataset.content) return addContent(shown, rows);
}

function aboutRun(run, steps) {
  if (!run || run.untrusted) return ["No trusted receipt on this page belongs to this run."];
  const cautions = [
    run.replayed && run.calls && "This run was replayed afterwards, so its checks stopped nothing.",
    steps.length < run.receipts &&
      "Its first steps are not on this page: see counterfoil show --run.",
  ];
  const listed = facts({
    Outcome: accountOf(run),
    Principal: isolated(run.principal),
    Agent: isolated(run.agent),
    "Began (UTC)": run.began,
    Size: [run.calls && counted(run.calls, "call"), counted(run.receipts, "receipt")]
      .filter(Boolean)
      .join(", "),
  });
  return [listed, ...cautions.filter(Boolean).map((text) => element("p", "caution", text))];
}

// The cards of the run's evals, each with the other attempts at its task.
function evalsOf(run) {
  const own = (card) =>
    [...card.querySelectorAll("[data-run]")].filter((row) => row.dataset.run === run?.id);
  const cards = [...document.querySelectorAll("#evals .eval")].filter((card) => own(card).length);
  return cards.map((card) => {
    const copy = card.cloneNode(true);
    for (const row of own(copy)) row.classList.add("current");
    if (copy.querySelector(".folded .current")) copy.querySelector("details").open = true;
    return copy;
  });
}

// For the first step of a call that names a source: the result that it names.
function sourcesOf(steps) {
  const [results, traced, sources] = [new Map(), new Set(), new Map()];
  for (const step of steps) {
    if (results.has(step.fromCall) && !traced.has(step.call)) {
      traced.add(step.call);
      sources.set(step, results.get(step.fromCall));
    }
    if (step.call && (step.shape.step === "outcome" || !results.has(step.call))) {
      results.set(step.call, step);
    }
  }
  return sources;
}

function toStep(step, previous, source, isOrigin) {
  const { shape, call, line } = step;
  const begins = !call || previous?.call !== call;
  const from = source && `the result of call ${source.call}, ${source.shape.tool}`;
  const fault = faults.get(line);
  const row = element(
    "div",
    `step ${shape.outcome}${begins ? " begins" : ""}${fault ? " faulty" : ""}`,
    element(
      "p",
      "call",
      ...(call && begins ? [element("small", "", `Call ${call}`), isolated(shape.tool)] : []),
    ),
    element("p", "label", badge(shape)),
    element(
      "div",
      "said",
      fault && element("strong", "", fault.meaning),
      element("p", "", isolated(shortened(shape.detail))),
      source &&
        element("p", "tie source", "Its value came from ", link(receiptAddress(source), from), "."),
      step.fromCall < 0 &&
        element("p", "tie source", "Its value came from text that has no receipt in this run."),
      isOrigin && element("p", "tie origin", "A later call used a value from this result."),
      ...notesOn(step).filter((note) => !note.querySelector("a")),
    ),
    element(
      "p",
      "when",
      spelled(step.second).slice(-8),
      link(receiptAddress(step), `Line ${figure(line)}`),
    ),
  );
  row.setAttribute("role", "listitem");
  return row;
}

// Each runs in a lane beside the steps, and ends in a head if its source is on this page.
function arrows(shown, sources) {
  const lanes = new Map();
  const drawn = shown.flatMap((step, place) => {
    const source = sources.get(step);
    if (!source) return [];
    if (!lanes.has(source)) lanes.set(source, lanes.size % MOST_LANES);
    const top = shown.indexOf(source);
    const arrow = element("div", top < 0 ? "arrow from-before" : "arrow");
    arrow.style.gridRow = `${Math.max(top, 0) + 1} / ${Math.max(place + 1, 2)}`;
    arrow.style.gridColumn = `2 / span ${lanes.get(source) + 1}`;
    Object.assign(arrow.dataset, { from: step.line, to: source.line });
    arrow.setAttribute("aria-hidden", "true");
    return [arrow];
  });
  byId("sequence").style.setProperty("--lanes", Math.min(Math.max(lanes.size, 1), MOST_LANES));
  return drawn;
}

// A call's input is kept with each of its receipts, and is shown again only if it differs.
async function addContent(shown, rows) {
  let last = {};
  for (const [place, step] of shown.entries()) {
    const { content } = await recordOf(step);
    if (!rows[place].isConnected) return;
    const repeats = step.call === last.call && "output" in content && content.input === last.input;
    const { input, ...rest } = content;
    rows[place].querySelector(".said").append(...contentParts(repeats ? rest : content));
    last = { call: step.call, input };
  }
}
