// Lists of jobs, and stopping and deleting one.
import { act, send } from "../app/actions.js";
import { jobPath, json } from "../app/api.js";
import { h } from "../app/dom.js";
import { isUnderWay, need } from "../app/resources.js";
import { jobPage, withQuery } from "../app/routes.js";
import { state } from "../app/state.js";
import { duration, KINDS, moment, percent, titleOf } from "../app/words.js";
import { button, failure, loaded, pager } from "./parts.js";
import { verdict } from "./verdict.js";

const PAGE = 20;
const STATUSES = { queued: "Waiting", failed: "Failed", cancelled: "Cancelled" };

export function jobsPage() {
  const status = state.route.query.get("status");
  const filters = Object.entries({ "": "All", running: "Working", succeeded: "Done", ...STATUSES });
  const links = filters.map(([own, text]) => {
    const href = withQuery("#/jobs", { status: own });
    return h("a", { href, "aria-current": own === (status ?? "") }, text);
  });
  return [
    h("h1", {}, "Jobs"),
    h("nav.filters", { "aria-label": "Filter" }, links),
    h("div.card", {}, jobList({ status }, status ? "None just now." : "None yet.")),
  ];
}

/** @param {Record<string, string | null>} filters @param {string} ifNone */
export function jobList(filters, ifNone) {
  const after = state.route.query.get("after");
  /** @type {Resource<Page<Job>>} */
  const found = need(withQuery("v1/jobs", { ...filters, after, limit: PAGE }));
  return loaded(found, ({ items, next }) => [
    items.length
      ? h(
          "ul.rows",
          {},
          items.map((job) => row(job, filters)),
        )
      : h("p.help", {}, ifNone),
    pager(next),
  ]);
}

/** @param {Job} job */
export function statusOf(job) {
  if (job.status === "running") return `Working: ${percent(job.progress)}`;
  if (job.status !== "succeeded") return STATUSES[job.status];
  return job.kind === "recording" ? duration(job.result.input.seconds) : verdict(job);
}

/** @param {Job} job @param {string} [thenOpen] */
export function jobButtons(job, thenOpen) {
  const name = `end ${job.id}`;
  const what = `${KINDS[job.kind] ?? job.kind}, ${titleOf(job)}`;
  const cancel = () => act(name, (action) => send(action, "POST", `${jobPath(job.id)}/cancel`));
  const question =
    job.kind === "recording"
      ? `Delete ${titleOf(job)}, and every job that was run on it?`
      : `Delete this result (${what})?`;
  const remove = () =>
    confirm(question) && act(name, (action) => erase(action, job).then(() => thenOpen));
  return [
    isUnderWay(job)
      ? button("Cancel", cancel, { key: "cancel", action: name, label: `Cancel: ${what}` })
      : button("Delete", remove, { key: "delete", action: name, label: `Delete: ${what}` }),
    failure(name),
  ];
}

/** @param {Job} job @param {Record<string, string | null>} filters */
function row(job, { kind, source }) {
  const title = [!kind && (KINDS[job.kind] ?? job.kind), !source && titleOf(job)];
  const current = job.id === state.route.id && "page";
  return h(
    "li",
    { key: job.id },
    h(
      "div",
      {},
      h("a", { href: jobPage(job), "aria-current": current }, title.filter(Boolean).join(": ")),
      h("p.help", {}, `${statusOf(job)} · ${moment(job.created_at)}`),
    ),
    jobButtons(job),
  );
}

/** @param {Action} action @param {Job} job */
async function erase(action, job) {
  for (let more = job.kind === "recording"; more; ) {
    /** @type {Page<Job>} */
    const page = await json(await send(action, "GET", withQuery("v1/jobs", { source: job.id })));
    for (const { id } of page.items) await send(action, "DELETE", jobPath(id));
    more = page.next !== null;
  }
  await send(action, "DELETE", jobPath(job.id));
}
