// One enrolled person: their name, and the samples of their voice.
import { act, send, submit } from "../app/actions.js";
import { speakerPath } from "../app/api.js";
import { h } from "../app/dom.js";
import { called } from "../app/names.js";
import { need } from "../app/resources.js";
import { jobPage } from "../app/routes.js";
import { state } from "../app/state.js";
import { duration, moment } from "../app/words.js";
import { form } from "../forms/form.js";
import { button, card, failure, loaded, saver } from "./parts.js";
import { SPEECH } from "./people.js";

/** @param {string} id */
export function personPage(id) {
  const path = speakerPath(id);
  /** @type {Resource<Speaker>} */
  const found = need(path);
  if (found.error?.status === 404) return h("h1", {}, "Nobody is enrolled under this id");
  /** @param {Action} action @param {FormData} body */
  const addSample = async (action, body) => {
    const job = await submit(action, `${path}/enrolments`, body);
    state.drafts.delete(`add ${id}`);
    return jobPage(job);
  };
  return loaded(found, (speaker) => {
    const samples = speaker.enrolments.map((own) => sample(path, own));
    return h(
      "div.columns",
      { key: id },
      h("div", {}, about(path, speaker), card("Samples", h("ul.rows", {}, samples))),
      h("div", {}, card("Add a sample", form(`add ${id}`, [SPEECH], "Add", addSample))),
    );
  });
}

/** @param {string} path @param {Speaker} speaker */
function about(path, speaker) {
  /** @type {Field} */
  const name = { name: "name", label: "Name", type: "text", initial: speaker.name, required: true };
  const question = `Delete ${called(speaker)}? Their voice and name go, from earlier results too.`;
  const remove = () =>
    confirm(question) && act(path, (action) => send(action, "DELETE", path).then(() => "#/people"));
  return h(
    "section.card",
    {},
    h("p.help", {}, `Id: ${speaker.id}`),
    h("h1", { "aria-live": "polite" }, called(speaker)),
    form(`rename ${path}`, [name], "Rename", (action, body) => send(action, "PATCH", path, body), [
      saver("Export", `${path}/archive`, `${speaker.id}.zip`),
      button("Delete this person", remove, { action: path }),
    ]),
    failure(path),
  );
}

/** @param {string} speaker their path @param {Speaker["enrolments"][0]} enrolment */
function sample(speaker, { id, filename, speech_seconds, created_at }) {
  const path = `${speaker}/enrolments/${id}`;
  const title = filename || "Untitled";
  const remove = () =>
    confirm(`Remove the sample ${title}?`) && act(path, (action) => send(action, "DELETE", path));
  return h(
    "li",
    { key: id },
    h(
      "div",
      {},
      title,
      h("p.help", {}, `${duration(speech_seconds)} of speech · ${moment(created_at)}`),
    ),
    button("Remove", remove, { action: path, label: `Remove ${title}` }),
    failure(path),
  );
}
