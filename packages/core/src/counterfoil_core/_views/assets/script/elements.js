// Making elements. Text from a record only ever reaches the page as a text node.

const DISRUPTIVE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const MOST_OPTIONS = 200;
// Option values are JSON, so that no name can be taken for "any".
const ANY = "";

const byId = (id) => document.getElementById(id);
const figure = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalized = (word) => word.charAt(0).toUpperCase() + word.slice(1);
const spelled = (second) => new Date(second * 1000).toISOString().slice(0, -5).replace("T", " ");
const shortened = (text) => text.replace(/(sha256:[0-9a-f]{8})[0-9a-f]{56}/g, "$1…");
const visible = (text) =>
  text.replace(DISRUPTIVE, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);
const asText = (value) =>
  visible(typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

// Children that are empty, 0, false or missing are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const isolated = (text) => element("bdi", "", text);
const badge = ({ outcome, label }) => element("span", `outcome ${outcome}`, label);

function link(address, ...children) {
  return Object.assign(element("a", "", ...children), { href: address });
}

function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => value);
  const pairs = known.map(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element("dl", "facts", ...pairs.map((pair) => element("div", "", ...pair)));
}

function contentParts(content) {
  return Object.entries(content).map(([part, text]) => {
    const caption = element("figcaption", "", capitalized(visible(part)));
    return element("figure", "content", caption, element("pre", "", visible(text)));
  });
}

function addOption(select, name) {
  const label = select.name === "outcome" ? capitalized(name) : name.slice(0, 80);
  select.add(new Option(label || "None named", JSON.stringify(name)));
}

function fillSelect(select, counts) {
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_OPTIONS);
  select.add(new Option("Any", ANY));
  for (const name of commonest.map(([name]) => name).sort()) addOption(select, name);
  if (counts.size > MOST_OPTIONS) {
    select.add(Object.assign(new Option("Search for the rest", "rest"), { disabled: true }));
  }
}

// A form's controls are named as the parameters of an address.
function fillForm(form, parameters) {
  for (const control of form.elements) {
    const given = parameters.get(control.name);
    let value = given ?? "";
    if (control.type === "date" && !/^\d{4,}-\d\d-\d\d$/.test(value)) value = "";
    if (control.options && given !== null) {
      value = JSON.stringify(given);
      if (![...control.options].some((option) => option.value === value)) addOption(control, given);
    }
    if (control.value !== value) control.value = value;
  }
}

function valueOf(control) {
  if (control.value === ANY) return null;
  return control.options ? JSON.parse(control.value) : control.value;
}
