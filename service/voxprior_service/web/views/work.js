// A recording or one of its jobs, beside what else can be done with that recording.
import { submit } from "../app/actions.js";
import { jobPath } from "../app/api.js";
import { h } from "../app/dom.js";
import { isUnderWay, need } from "../app/resources.js";
import { jobPage } from "../app/routes.js";
import { change, draft } from "../app/state.js";
import { KINDS, moment, titleOf } from "../app/words.js";
import { form } from "../forms/form.js";
import { enrol, findPeople } from "../forms/people.js";
import { sourceFields, TASKS } from "../forms/tasks.js";
import { deck } from "./deck.js";
import { jobButtons, jobList, statusOf } from "./jobs.js";
import { alert, card, cautions, loaded, progress } from "./parts.js";
import { details, highlights } from "./result.js";
import { talkers } from "./talkers.js";

/** @param {string} id */
export function workPage(id) {
  /** @type {Resource<Job>} */
  const found = need(jobPath(id));
  if (found.error?.status === 404) {
    return [
      h("h1", {}, "Not here"),
      h("p", {}, "This was deleted, has expired, or belongs to another key."),
    ];
  }
  return loaded(found, (job) => {
    const recording = recordingOf(job);
    const usable = recording && (isUnderWay(recording) || recording.result);
    return h(
      "div.columns",
      {},
      h(
        "div",
        { key: job.id },
        heading(job, recording),
        job.result && [deck(job, recording), talkers(job), details(job)],
      ),
      usable &&
        h(
          "div",
          { key: `beside ${recording.id}` },
          taskCard(recording),
          card("Jobs on this recording", jobList({ source: recording.id }, "None yet.")),
        ),
    );
  });
}

/** @param {Job} job @returns {Job | undefined} */
function recordingOf(job) {
  if (job.kind === "recording") return job;
  return job.source && !job.talker ? need(jobPath(job.source)).data : undefined;
}

/** @param {Job} job @param {Job | undefined} recording */
function heading(job, recording) {
  const own = job === recording;
  const file = recording ? h("a", { href: jobPage(recording) }, titleOf(job)) : titleOf(job);
  const working = own ? "Preparing it to play" : "Progress";
  return h(
    "section.card",
    {},
    !own && h("p.help", {}, `${KINDS[job.kind] ?? job.kind} · `, file),
    h(
      "h1",
      { "aria-live": isUnderWay(job) ? "off" : "polite" },
      own ? titleOf(job) : statusOf(job),
    ),
    isUnderWay(job) && progress(working, job.status === "running" ? job.progress : undefined),
    own && job.status === "cancelled" && h("p", {}, "This upload was cancelled."),
    alert(job.error?.detail),
    cautions(job.result?.warnings ?? []),
    h(
      "div.buttons",
      {},
      job.result && highlights(job),
      jobButtons(job, recording && !own ? jobPage(recording) : "#/"),
      job.expires_at && h("span.help", {}, `Kept until ${moment(job.expires_at)}`),
    ),
  );
}

/** @param {Job} recording */
function taskCard(recording) {
  const chosen = draft(`task ${recording.id}`);
  const kind = chosen.kind ?? "enhance";
  const anybody = findPeople("", 1).data?.items.length !== 0;
  const fields = TASKS[kind].fields({ anybody, video: recording.result?.video });
  /** @param {Action} action @param {FormData} body @param {Values} values */
  const start = async (action, body, values) => {
    body.set("recording", recording.id);
    if (kind === "enhance") body.set("preview", "true");
    if (values.voices === "main") body.set("keep_main", "true");
    if (kind === "enrol") return jobPage(await enrol(action, body, values));
    return jobPage(await submit(action, `v1/${kind}`, body));
  };
  const choices = Object.keys(TASKS).map((own) => {
    const onchange = () => change(chosen, { kind: own });
    const radio = h("input", { type: "radio", name: "task", checked: own === kind, onchange });
    return h("label.chip", {}, radio, KINDS[own]);
  });
  return card(
    "What to do",
    h("div.chips", { role: "radiogroup", "aria-label": "What to do" }, choices),
    h("p.help", {}, TASKS[kind].about),
    form(`${kind} ${recording.id}`, [...fields, ...sourceFields(recording.result)], "Start", start),
  );
}
