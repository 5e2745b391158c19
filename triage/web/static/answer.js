// A card for each incident, beside the log.

import { button, entryLink, h } from "./dom.js";
import { logPane } from "./log.js";
import { rowList } from "./rows.js";
import { teachingButtons } from "./teach.js";

const PROMISES = {
  known: "This is it",
  likely: "Probably this; confirm it",
  related: "No match, but there is a lead",
  unknown: "No entry matches",
};

export function answerView(answer, log, tools, refresh) {
  const pane = logPane(answer, log.name);
  const ids = answer.cards.flatMap((card) => card.matches);
  const element = (card) => cardView(card, ids, pane, teachingButtons(card, log, refresh));
  const leading = answer.cards.filter((card) => card.leading);
  const others = answer.cards.filter((card) => !card.leading);
  const harmless = answer.harmless.map((id, index) => [index > 0 && ", ", entryLink(id)]);
  const cards = h(
    "div",
    { class: "cards" },
    answer.warnings.map((warning) => h("p", { class: "problem" }, warning)),
    answer.summary && h("p", { class: leading.length ? "muted" : "card empty" }, answer.summary),
    leading.map(element),
    others.length > 0 && [h("h2", { class: "label" }, "Also in this log"), others.map(element)],
    answer.left_out > 0 && h("p", { class: "muted" }, `And ${answer.left_out} more; triage paste --explain lists all.`),
    harmless.length > 0 && h("p", { class: "muted" }, "Harmless: ", harmless),
  );
  if (leading.length) pane.highlight(leading[0]);
  const heading = h("h1", { class: "label", tabindex: -1 }, "Answer");
  return [
    h("div", { class: "bar" }, heading, h("div", { class: "actions" }, tools)),
    h("div", { class: "beside" }, cards, pane.element),
  ];
}

function cardView(card, ids, pane, teaching) {
  const choose = () => pane.highlight(card);
  const verdict = h("span", { class: "verdict" }, card.verdict);
  const promise = card.fallout ? "Fallout of another incident" : PROMISES[card.verdict];
  const aside = [promise, card.entry_id].filter(Boolean).join(" · ");
  return h(
    "details",
    { class: `card ${card.verdict}`, open: card.leading, onfocusin: choose, onpointerdown: choose },
    h("summary", {}, verdict, h("span", { class: "muted" }, aside), h("h2", {}, card.heading)),
    rowList(card.rows, ids),
    card.alignment.length > 0 && stacks(card, pane),
    h("details", { class: "working" }, h("summary", {}, "How this was decided"), rowList(card.working)),
    h("div", { class: "actions" }, card.entry_id && entryLink(card.entry_id, "Open the entry"), teaching),
  );
}

function stacks(card, pane) {
  const row = ([ours, theirs, line]) => {
    const sign = !ours || !theirs ? "" : ours === theirs ? "=" : "≈";
    const name = ours && line ? button(ours, () => pane.reveal(card, line), "frame") : (ours ?? "·");
    return h("tr", { class: !sign && "apart" }, h("td", {}, name), h("td", {}, sign), h("td", {}, theirs ?? "·"));
  };
  const head = h("tr", {}, h("th", {}, "This log"), h("td"), h("th", {}, entryLink(card.matches[0])));
  const parts = [h("thead", {}, head), h("tbody", {}, card.alignment.map(row))];
  return h("table", { class: "stacks", "aria-label": "The two stacks, aligned" }, parts);
}
