// The list of runs. A ledger that has none has no such list.

const runForm = byId("run-filters");
const runPager = runForm && new Pager(byId("run-list"), "runs", 10);
let listedRuns = [];

function setUpRuns() {
  if (!runForm) return;
  listedRuns = [...runs.values()].filter((run) => run.id && !run.untrusted).reverse();
  fillSelect(runForm.elements.outcome, new Map(listedRuns.map(({ outcome }) => [outcome, 1])));
  listenTo(runForm, "runs");
  byId("run-list").hidden = false;
}

function showRuns(parameters) {
  if (!runForm) return;
  fillForm(runForm, parameters);
  const terms = termsOf(parameters.get("search") ?? "");
  const found = (run) => {
    run.text ??= [run.id, run.principal, run.agent, run.began, run.account]
      .join("\n")
      .toLowerCase();
    return run.text;
  };
  const kept = listedRuns.filter(
    (run) =>
      run.outcome === (parameters.get("outcome") ?? run.outcome) &&
      terms.every((term) => found(run).includes(term)),
  );
  const rows = runPager.turn(kept, parameters).map(toRunRow);
  const none = Object.assign(element("td", "", "No run matches"), { colSpan: 5 });
  byId("run-rows").replaceChildren(...(rows.length ? rows : [element("tr", "", none)]));
}

const accountOf = (run) => badge({ outcome: run.outcome, label: run.account });

function toRunRow(run) {
  return element(
    "tr",
    "",
    element("td", "id", link(runAddress(run.id), run.id)),
    element("td", "principal", isolated(run.principal)),
    element("td", "time", run.began),
    element("td", "calls", figure(run.calls)),
    element("td", "account", accountOf(run)),
  );
}
