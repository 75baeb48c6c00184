"use strict";
// Only one page of cases is ever in the document, and text goes in through textContent alone.
const PAGE = 50;
const URGENCY = ["internal", "crash", "timeout", "error", "fail", "known", "unchecked", "unsupported", "pass"];
const FACETS = ["status", "op", "dtype", "layout"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const cases = data.cases.map(([id, kind, status, margin, text]) => {
  const [op, dtype, layout, kernel, args] = data.kinds[kind];
  const name = data.statuses[status];
  return { id, op, dtype, layout, kernel, args, margin, text, status: name, urgency: URGENCY.indexOf(name), words: "" };
});
cases.sort((a, b) => a.urgency - b.urgency);
let matching = cases;
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const figure = (number) => number.toLocaleString("en");
const quoted = (word) => (/^[\w.,:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function row(item) {
  const kernel = item.kernel === item.op ? "" : ` [${item.kernel}]`;
  const copy = element("button", "", "Copy");
  copy.dataset.copy = "";
  const heading = element(
    "summary",
    "",
    element("span", `badge ${item.status}`, item.status),
    element("code", "", item.id + kernel),
    element("span", "dim count", item.margin === null ? "" : `margin ${item.margin < 1000 ? item.margin : item.margin.toExponential(1)}`),
  );
  const command = element("code", "", `acl-validate repro ${quoted(item.id)} ${item.args}`);
  return element("details", "case", heading, element("p", "", item.text), element("div", "command", command, copy));
}

function show() {
  const pages = Math.max(Math.ceil(matching.length / PAGE), 1);
  const rows = matching.slice(page * PAGE, (page + 1) * PAGE).map(row);
  byId("list").replaceChildren(...(rows.length ? rows : [element("p", "empty dim", "No case matches.")]));
  byId("shown").textContent = `${figure(matching.length)} of ${figure(cases.length)}`;
  byId("page").textContent = `page ${figure(page + 1)} of ${figure(pages)}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
}

function filter() {
  const chosen = FACETS.map((facet) => [facet, byId(facet).value]).filter(([, value]) => value);
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const words = (item) => (item.words ||= `${item.id} ${item.kernel} ${item.status} ${item.text}`.toLowerCase());
  matching = cases.filter(
    (item) => chosen.every(([facet, value]) => item[facet] === value) && terms.every((term) => words(item).includes(term)),
  );
  if (byId("order").value) matching.sort((a, b) => (b.margin ?? -1) - (a.margin ?? -1));
  page = 0;
  show();
}

async function copyCommand(button) {
  const code = button.previousElementSibling;
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Pages served over plain HTTP, as CI artifacts often are, have no clipboard API.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function turn(step) {
  page += step;
  show();
  byId("cases").scrollIntoView();
}

for (const facet of FACETS) {
  for (const value of [...new Set(cases.map((item) => item[facet]))].sort()) byId(facet).add(new Option(value, value));
}
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.hasAttribute("data-copy")) copyCommand(button);
  if (button?.hasAttribute("data-filter")) {
    for (const facet of FACETS) byId(facet).value = button.dataset[facet] ?? "";
    byId("search").value = "";
    filter();
    byId("cases").scrollIntoView();
  }
});
filter();
