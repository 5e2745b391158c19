// Search and browse, and one entry's own page.

import { SEVERITIES, button, copy, entryLink, entryPath, fill, h, problem, select } from "./dom.js";
import { rowList } from "./rows.js";
import { request } from "./server.js";

const PAGE = 50;
const TYPING_PAUSE_MS = 250;
const FILTERS = {
  type: { "": "Bugs and conditions", bug: "Bugs", condition: "Conditions" },
  severity: { "": "Any severity", ...SEVERITIES },
  source: { "": "Any source", corpus: "Shipped", site: "This site's" },
};

export async function entriesView() {
  const given = new URLSearchParams(location.search);
  const words = h("input", {
    type: "search",
    name: "q",
    value: given.get("q"),
    "aria-label": "Search",
    placeholder: "Words, a ticket, a function or a piece of a message",
    maxlength: 1000,
    spellcheck: "false",
    autocomplete: "off",
  });
  const filters = Object.entries(FILTERS).map(([name, choices]) =>
    Object.assign(select(name, choices, given.get(name)), { ariaLabel: name }),
  );
  const form = h("form", { class: "actions search", role: "search", oninput, onsubmit }, words, filters);
  const status = h("div", { class: "muted", "aria-live": "polite" });
  const list = h("ul", { class: "entries" });
  const more = h("div");
  let latest = 0;
  let timer;

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => form.isConnected && form.requestSubmit(), TYPING_PAUSE_MS);
  }

  function onsubmit(event) {
    event.preventDefault();
    clearTimeout(timer);
    history.replaceState(null, "", `/entries?${query()}`.replace(/\?$/, ""));
    load(0);
  }

  function query() {
    return new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  }

  async function load(offset) {
    const turn = ++latest;
    const path = query().has("q") ? "search?" : `entries?offset=${offset}&`;
    const found = await request(`/api/v1/${path}limit=${PAGE}&${query()}`).catch((error) => ({ error, entries: [] }));
    if (turn !== latest) return;
    const items = found.entries.map(item);
    fill(list, offset > 0 && [...list.children], items);
    if (offset) items[0]?.querySelector("a").focus();
    fill(status, found.error ? problem(found.error.message) : h("p", {}, outcome(found, list.children.length)));
    fill(more, found.next_offset && button("Show more", () => load(found.next_offset)));
  }

  await load(0);
  return h("div", { class: "narrow" }, h("h1", {}, "Entries"), form, status, list, more);
}

function outcome({ corrections, next_offset }, shown) {
  if (!shown) return "No entry matches.";
  const corrected = Object.entries(corrections ?? {}).map(([typed, meant]) => `Nothing has ${typed}; searched for ${meant}. `);
  const cut = next_offset || (corrections && shown === PAGE);
  return [corrected, `${cut ? "The first " : ""}${shown} ${shown === 1 ? "entry" : "entries"}`];
}

function item(entry) {
  const detail = entry.snippet ? marked(entry) : entry.reason;
  return h("li", {}, entryLink(entry.id, entry.title || entry.id), tags(entry), detail && h("p", {}, detail));
}

function tags(entry) {
  const origin = entry.imported_from ? `Imported from ${entry.imported_from}` : entry.local && "This site's";
  return h(
    "div",
    { class: "tags" },
    h("span", { class: "mono" }, entry.id),
    entry.severity !== "unknown" && h("span", { class: entry.severity }, SEVERITIES[entry.severity]),
    origin && h("span", {}, origin),
  );
}

function marked({ snippet, marks }) {
  const letters = [...snippet]; // the marks count code points
  const edges = [0, ...marks.flat(), letters.length];
  return edges.slice(1).map((end, index) => {
    const text = letters.slice(edges[index], end).join("");
    return index % 2 ? h("mark", {}, text) : text;
  });
}

export async function entryView(id) {
  const entry = await request(`/page${entryPath(id)}`);
  const logs = [
    ...entry.seen.filter(({ log }) => log).map(({ log, same, confirmed }) => [same ? (entry.origin && !confirmed ? "A log quoted in its source" : "A log seen here") : "A look-alike rejected here", log]),
    ...entry.examples.map(({ log, matches }) => [matches ? "An example" : "A near miss, which is not this", log]),
  ].map(([label, log]) => h("details", { class: "working" }, h("summary", {}, label), h("pre", { tabindex: 0 }, log)));
  const tools = [
    button("Copy link", () => copy(location.origin + entryPath(entry.id), "the link")),
    button("Copy as Markdown", () => copy(entry.markdown, "the entry as Markdown")),
  ];
  return h(
    "article",
    { class: "narrow" },
    h("h1", { tabindex: -1 }, entry.title || entry.id),
    h("div", { class: "bar" }, tags(entry), h("div", { class: "actions" }, tools)),
    h("div", { class: "card" }, rowList(entry.rows), logs),
    entry.related.length > 0 && [
      h("h2", { class: "label" }, "Related"),
      h("ul", { class: "entries" }, entry.related.map(item)),
    ],
  );
}
