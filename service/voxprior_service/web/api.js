// The HTTP API, with the key asked for when the service wants one.
import { $ } from "./dom.js";

const ROOT = new URL("..", import.meta.url); // behind a proxy, it has a prefix
let asking = null;
const storedKey = () => sessionStorage.getItem("apiKey");

function askForKey() {
  const dialog = $("key-dialog");
  asking ??= new Promise((resolve, reject) => {
    $("key-hint").textContent = storedKey()
      ? "That key was not accepted."
      : "It is kept in this tab only.";
    $("key").value = dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      if (!dialog.returnValue) return reject(new Error("This service needs an API key."));
      resolve(sessionStorage.setItem("apiKey", $("key").value.trim()));
    };
    dialog.showModal();
  });
  return asking;
}

export async function call(path, options = {}) {
  const headers = storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {};
  const reply = await fetch(new URL(path, ROOT), { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service cannot be reached.");
  });
  if (reply.status === 401) return askForKey().then(() => call(path, options));
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered with status ${reply.status}.`);
}

export const read = async (path, options) => (await call(path, options)).json();

/** Media elements cannot send a key, so they are given the file itself. */
export const localUrl = async (path, signal) =>
  URL.createObjectURL(await (await call(path, { signal })).blob());

/** Submit a job and follow it to its end. Aborting `signal` cancels it. */
export async function runJob(route, fields, signal, onProgress = () => {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== "") body.append(name, value);
  let job = await read(route, { method: "POST", body, signal });
  const cancel = () => call(`${job.links.self}/cancel`, { method: "POST" }).catch(() => {});
  signal.addEventListener("abort", cancel);
  while (job.status === "queued" || job.status === "running") {
    onProgress(job);
    job = await read(`${job.links.self}?wait=0.5`, { signal });
  }
  if (job.status !== "succeeded") throw new Error(job.error?.detail ?? "The job was cancelled.");
  return job;
}
