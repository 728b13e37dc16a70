// What people do. Each action has a name, runs once at a time, and keeps the key it began with.
import { json, Problem, request } from "./api.js";
import { refresh, remember } from "./resources.js";
import { jobPage } from "./routes.js";
import { change, redraw, state } from "./state.js";

const RETRY_MS = 1500;
const MOST_SENDS = 4;

/** @param {string} name */
export const isBusy = (name) => state.actions.has(name) && !state.actions.get(name)?.error;

/**
 * `work` may return a page, which opens unless they have moved on meanwhile.
 * @param {string} name @param {(action: Action) => Promise<unknown>} work @param {File} [upload]
 */
export async function act(name, work, upload) {
  if (isBusy(name)) return;
  const { route, key } = state;
  /** @type {Action} */
  const action = { key, stop: new AbortController(), upload };
  state.actions.set(name, action);
  redraw();
  try {
    const page = await work(action);
    if (typeof page === "string" && route === state.route && key === state.key) {
      location.hash = page;
    }
  } catch (error) {
    if (!action.stop.signal.aborted) action.error = /** @type {Error} */ (error).message;
  }
  if (!action.error) state.actions.delete(name);
  if (!upload) action.sent = undefined;
  refresh();
}

/** @param {Action} action @param {string} method @param {string} path @param {FormData | Blob} [body] */
export function send(action, method, path, body) {
  return request(method, path, { key: action.key, signal: action.stop.signal, body });
}

/**
 * Sent again after a dropped connection, under a key that makes it one job.
 * @param {Action} action @param {string} path @param {FormData} body @returns {Promise<Job>}
 */
export async function submit(action, path, body) {
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const onProgress = (/** @type {number} */ sent) => change(action, { sent, waiting: false });
  const options = { key: action.key, signal: action.stop.signal, body, headers, onProgress };
  onProgress(0);
  for (let sends = 1; ; sends++) {
    try {
      const job = await json(await request("POST", path, options));
      if (action.key === state.key) remember(job);
      return job;
    } catch (error) {
      if (!(error instanceof Problem && error.unanswered) || sends === MOST_SENDS) throw error;
      await serviceAnswers(action);
    }
  }
}

/** @param {File} file @param {string} name */
export function upload(file, name = `upload ${Math.random()}`) {
  const body = new FormData();
  body.append("audio", file);
  act(name, async (action) => jobPage(await submit(action, "v1/recordings", body)), file);
}

/** @param {string} name @param {string} path @param {string} filename */
export function download(name, path, filename) {
  act(name, async (action) => save(await send(action, "GET", path), filename));
}

/** @param {Blob} blob @param {string} filename */
export function save(blob, filename) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} name */
export function dismiss(name) {
  state.actions.get(name)?.stop.abort();
  if (!isBusy(name)) state.actions.delete(name);
  redraw();
}

/** A failed upload stays, as it may hold the only copy of a recording. */
export function forgetErrors() {
  for (const [name, action] of state.actions) {
    if (action.error && !action.upload) state.actions.delete(name);
  }
}

/** @param {Action} action */
async function serviceAnswers(action) {
  change(action, { waiting: true });
  do {
    action.stop.signal.throwIfAborted();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  } while (!(await send(action, "GET", "healthz").catch(() => false)));
}
