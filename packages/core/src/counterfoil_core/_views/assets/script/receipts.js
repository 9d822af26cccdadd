// The list of receipts, and its filters.

const form = byId("filters");
const selects = [...form.querySelectorAll("select")];
const receiptPager = new Pager(byId("list"), "receipts", 25);

function setUpReceipts() {
  for (const select of selects) {
    const counts = new Map();
    for (const holder of blocks.flatMap((block) => block[tableOf(select.name)])) {
      for (const name of namesOf(holder, select.name)) {
        counts.set(name, (counts.get(name) ?? 0) + holder.count);
      }
    }
    fillSelect(select, counts);
  }
  listenTo(form, "receipts");
  byId("clear").addEventListener("click", () => go("#receipts"));
  byId("order").addEventListener("click", ({ target }) => {
    const order = target.dataset.order === "oldest" ? null : "oldest";
    go(addressOf("receipts", { order, page: null }), target);
  });
}

function showReceipts(parameters) {
  fillForm(form, parameters);
  const { kept, labels } = filtered(parameters);
  const order = parameters.get("order") === "oldest" ? "oldest" : "newest";
  const shown = receiptPager.turn(order === "oldest" ? kept : kept.reverse(), parameters);
  const range = shown.length ? receiptPager.range.textContent : "No receipt matches";
  byId("rows").replaceChildren(...[...shown].map(receiptAt).map(toRow));
  byId("status").replaceChildren(element("b", "", range), ["", ...labels].join(" · "));
  byId("clear").hidden = !labels.length;
  byId("order").dataset.order = order;
  byId("order").textContent = order === "oldest" ? "Oldest first ↑" : "Newest first ↓";
}

function toRow(receipt) {
  const { shape, run, line } = receipt;
  const fault = faults.get(line);
  const origin = [shape.adapter, ...shape.rules.slice(0, 5), shape.replayed && "replayed"];
  const happened = [
    fault && element("strong", "", fault.meaning),
    isolated(shortened(shape.detail.slice(0, 1000))),
    ...notesOn(receipt),
    element("small", "", origin.filter(Boolean).join(" · ")),
  ];
  const inRun = run.id && element("small", "", link(runAddress(run.id), run.id));
  return element(
    "tr",
    fault ? "faulty" : "",
    element("td", "line", figure(line)),
    element("td", "time", spelled(receipt.second)),
    element("td", "result", badge(shape)),
    element("td", "agent", isolated(receipt.agent), inRun),
    element("td", "detail", ...happened),
    element("td", "id", link(receiptAddress(receipt), receipt.id)),
  );
}
