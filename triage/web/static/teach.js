// Confirm, reject and save: the only things that store any of a log.

import { SEVERITIES, ask, button, entryPath, field, h, select, toast } from "./dom.js";
import { access, askForToken, request } from "./server.js";

export function teachingButtons(card, log, refresh) {
  if (!access.writable || card.file) return []; // the routes that teach take one log, not an archive
  const guarded = (label, action) =>
    button(label, async () => {
      try {
        if ((access.write || (await askForToken("write"))) && (await action())) refresh();
      } catch (error) {
        toast(error.message);
      }
    });
  const [id] = card.matches;
  return [
    id && guarded("Confirm", () => teach(card, log, id, "confirm")),
    id && guarded("Reject", () => teach(card, log, id, "reject")),
    card.verdict !== "known" && guarded("Save as a new entry", () => save(card, log)),
  ];
}

// What would be stored is always shown first, since redaction can miss a name.
async function draftOf(card, log) {
  const source = { log_base64: await base64(log), line: card.line };
  const draft = await request("/api/v1/entries", { json: { ...source, dry_run: true } });
  const note = h("p", { class: "muted" }, "Only this redacted excerpt of the log is stored:");
  return { source, title: draft.title, excerpt: [note, h("pre", { tabindex: 0 }, draft.seen[0].log)] };
}

async function teach(card, log, id, verb) {
  const same = verb === "confirm";
  return ask({
    title: same ? `This is the same problem as ${id}` : `This only looks like ${id}`,
    body: (await draftOf(card, log)).excerpt,
    action: same ? "Confirm" : "Reject",
    async submit() {
      const { changed } = await request(`/api/v1${entryPath(id)}/${verb}?line=${card.line}`, { body: log });
      toast(`${id} ${changed ? "now" : "already"} has this as a ${same ? "variant" : "near miss"}`);
    },
  });
}

async function save(card, log) {
  const { source, title, excerpt } = await draftOf(card, log);
  const prose = (label, name) => field(label, h("textarea", { name, rows: 2, maxlength: 8000 }));
  return ask({
    title: "Save as a new entry",
    body: [
      field("Title", h("input", { name: "title", value: title.slice(0, 200), required: true, maxlength: 200 })),
      field("Severity", select("severity", SEVERITIES, "unknown")),
      prose("Cause", "cause"),
      prose("What to do now", "workaround"),
      prose("Lasting fix", "fix"),
      excerpt,
    ],
    action: "Save",
    async submit(values) {
      const { id } = await request("/api/v1/entries", { json: { ...source, ...values } });
      toast(`Saved ${id}`);
    },
  });
}

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
