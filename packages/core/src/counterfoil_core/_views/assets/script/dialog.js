// An open receipt: what it says in words, and then the signed record.

const dialog = byId("receipt");
const DECISIONS = new Map([
  ["ALLOW", "ALLOW: no rule stopped it"],
  ["BLOCK", "BLOCK: a rule stopped it"],
  ["ESCALATE", "ESCALATE: a person must decide"],
]);
const SEVERITIES = new Map([
  ["warn", { outcome: "recorded", label: "Warning" }],
  ["escalate", { outcome: "unresolved", label: "Needs review" }],
  ["block", { outcome: "failed", label: "Blocks" }],
]);
let asked = null;

function setUpDialog() {
  const close = () => go(addressOf(here().view));
  byId("close").addEventListener("click", close);
  dialog.addEventListener("cancel", close);
}

function receiptNamed(parameters) {
  if (parameters.has("line")) return receiptOn(Number(parameters.get("line")));
  const named = receiptsNamed(parameters.get("receipt") || "\0");
  return named.find(({ line }) => !faults.has(line)) ?? named[0];
}

async function showDialog(parameters) {
  asked = parameters.has("line") || parameters.has("receipt") ? parameters : null;
  if (!asked) return dialog.close();
  const receipt = receiptNamed(parameters);
  const body = receipt ? told(receipt, await recordOf(receipt)) : ["It is not on this page."];
  if (asked !== parameters) return;
  const title = receipt ? `Receipt on line ${figure(receipt.line)}` : "No such receipt";
  const holder = dialog.querySelector(".receipt");
  byId("receipt-title").textContent = title;
  holder.replaceChildren(...body.filter(Boolean));
  byId("printed").replaceChildren(element("h2", "", title), ...holder.cloneNode(true).childNodes);
  if (!dialog.open) dialog.showModal();
  byId("close").focus();
  dialog.scrollTop = 0;
}

function cautionOn({ line, shape }) {
  const fault = faults.get(line);
  const texts = [
    fault && `${fault.meaning}: ${fault.found}.`,
    shape.outcome === "untrusted"
      ? "Nothing below can be relied on."
      : document.body.matches(".broken") &&
        "A trusted key signed this receipt, but the ledger around it is broken.",
  ].filter(Boolean);
  return texts.length && element("p", "caution", texts.join(" "));
}

const members = (value) =>
  new Map(value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : []);

function findingsOf({ rules }, metadata) {
  const [severities, sentences] = [members(metadata.severities), members(metadata.findings)];
  const all = new Set([...rules, ...severities.keys(), ...sentences.keys()]);
  const items = [...all].map((rule) => {
    const severity = SEVERITIES.get(severities.get(rule));
    const code = element("code", "", visible(rule));
    return element(
      "li",
      "",
      severity && badge(severity),
      isolated(asText(sentences.get(rule))),
      code,
    );
  });
  return items.length && element("ul", "found", ...items);
}

function figuresOf(figures) {
  const pairs = Array.isArray(figures) ? figures.map(members) : [];
  return pairs.map((pair) => `${asText(pair.get("name"))} ${asText(pair.get("value"))}`).join("; ");
}

function told(receipt, { record, content }) {
  const { shape, run } = receipt;
  const metadata = record.metadata ?? {};
  const code = (text) => text && element("code", "", text);
  const reason = visible(record.reason || record.note || "");
  const repeats =
    shape.detail.includes(reason) || [shape.rules.join(", "), shape.step].includes(reason);
  const listed = facts({
    Outcome: badge(shape),
    Decision: DECISIONS.get(metadata.decision) ?? asText(metadata.decision),
    Findings: findingsOf(shape, metadata),
    Claim: asText(metadata.claim),
    Verdict: asText(metadata.verdict),
    Figures: figuresOf(metadata.figures),
    Before: figuresOf(metadata.before),
    Samples: [...members(metadata.counts)]
      .map(([what, count]) => `${asText(count)} ${visible(what)}`)
      .join(", "),
    By: asText(metadata.by),
    Reason: asText(metadata.reason) || (!repeats && reason),
    Tool: shape.tool,
    Run: run.id && link(runAddress(run.id), run.id),
    Principal: visible(record.principal.id),
    Agent: receipt.agent,
    Time: `${spelled(receipt.second)} UTC${shape.replayed ? ", signed afterwards from a transcript or log" : ""}`,
    Adapter: shape.adapter,
    Trace: code(asText(metadata.trace_id)),
    "Receipt ID": code(receipt.id),
    "Signed by": code(visible(record.signature.publicKey)),
  });
  return [
    cautionOn(receipt),
    element("p", "sentence", isolated(shape.detail)),
    ...notesOn(receipt),
    listed,
    ...contentParts(content),
    element("h3", "", "The signed record"),
    element("pre", "record", visible(JSON.stringify(record, null, 2))),
  ];
}
