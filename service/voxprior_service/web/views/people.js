// Everybody who is enrolled, and adding somebody.
import { send } from "../app/actions.js";
import { speakerPath } from "../app/api.js";
import { h } from "../app/dom.js";
import { called } from "../app/names.js";
import { jobPage, personPage, readRoute, withQuery } from "../app/routes.js";
import { change, state } from "../app/state.js";
import { duration, several } from "../app/words.js";
import { form } from "../forms/form.js";
import { ENROLEE, enrol, findPeople } from "../forms/people.js";
import { card, loaded, pager } from "./parts.js";

const PAGE = 50;

/** @type {Field} */
export const SPEECH = {
  name: "audio",
  label: "Their voice",
  type: "file",
  several: true,
  required: true,
  help: "At least 5 seconds of them alone. 20 seconds, from more than one day, works much better.",
};
/** @type {Field[]} */
const IMPORT = [
  {
    name: "archive",
    label: "Exported ZIP file",
    type: "file",
    required: true,
    limits: { accept: ".zip" },
  },
  { name: "id", label: "Id to keep them under", type: "text", required: true },
  { name: "replace", label: "Replace whoever has that id", type: "check" },
];

export function peoplePage() {
  return [
    h("h1", {}, "People"),
    h(
      "div.columns",
      {},
      h("div", {}, h("div.card", {}, list())),
      h(
        "div",
        {},
        card("Add a person", form("add", [ENROLEE, SPEECH], "Enrol", add)),
        h(
          "details.card",
          {},
          h("summary", {}, "Import a person"),
          form("import", IMPORT, "Import", restore),
        ),
      ),
    ),
  ];
}

function list() {
  const { query } = state.route;
  const words = query.get("q") ?? "";
  const oninput = (/** @type {any} */ event) => {
    history.replaceState(null, "", withQuery("#/people", { q: event.target.value }));
    change(state, { route: readRoute() });
  };
  const none = words ? "Nobody matches." : "Nobody is enrolled yet.";
  return [
    h("input", {
      type: "search",
      "aria-label": "Search people",
      placeholder: "Search",
      value: words,
      oninput,
    }),
    loaded(findPeople(words, PAGE, query.get("after")), ({ items, next }) => [
      items.length ? h("ul.rows", {}, items.map(row)) : h("p.help", {}, none),
      pager(next),
    ]),
  ];
}

/** @param {Speaker} speaker */
function row(speaker) {
  const { id, enrolments, speech_seconds } = speaker;
  const about = `${duration(speech_seconds)} of speech in ${several(enrolments.length, "sample")}`;
  const link = h("a", { href: personPage(id) }, called(speaker));
  return h("li", { key: id }, h("div", {}, link, h("p.help", {}, `${about} · ${id}`)));
}

/** @param {Action} action @param {FormData} body @param {Values} values */
async function add(action, body, values) {
  const job = await enrol(action, body, values);
  state.drafts.delete("add");
  return jobPage(job);
}

/** @param {Action} action @param {FormData} _ @param {Values} values */
async function restore(action, _, { id, archive, replace }) {
  await send(
    action,
    "PUT",
    withQuery(`${speakerPath(id.trim())}/archive`, { replace }),
    archive[0],
  );
  state.drafts.delete("import");
  return personPage(id.trim());
}
