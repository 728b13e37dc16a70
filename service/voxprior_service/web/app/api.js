// Calls to the service.
import { change, state } from "./state.js";

const ROOT = new URL("../..", import.meta.url);

export class Problem extends Error {
  /** @param {number} status 0 if nothing came back @param {string} [detail] */
  constructor(status, detail) {
    super(detail ?? (status ? `The request failed (${status}).` : "The service is not answering."));
    this.status = status;
    /** Worth trying again as it is. */
    this.passing = status === 0 || status === 429 || status >= 502;
    /** The service itself did not answer, though a proxy may have. */
    this.unanswered = this.passing && !detail;
  }
}

/** @param {string} path */
export const address = (path) => new URL(path, ROOT).href;
/** @param {string} id */
export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;
/** @param {string} id */
export const speakerPath = (id) => `v1/speakers/${encodeURIComponent(id)}`;

/**
 * Through XMLHttpRequest, as `fetch` cannot report an upload's progress.
 * @param {string} method @param {string} path
 * @param {{key: string | null, body?: FormData | Blob, headers?: Record<string, string>,
 *   signal?: AbortSignal, onProgress?: (share: number) => void}} options
 * @returns {Promise<Blob>}
 */
export function request(method, path, { key, body, headers = {}, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new Problem(0);
    const call = new XMLHttpRequest();
    call.open(method, address(path));
    call.responseType = "blob";
    const authorisation = key ? { Authorization: `Bearer ${key}` } : {};
    for (const [name, value] of Object.entries({ ...headers, ...authorisation })) {
      call.setRequestHeader(name, value);
    }
    call.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    call.onloadend = async () => {
      if (call.status >= 200 && call.status < 300) return resolve(call.response);
      if (call.status === 401 && key === state.key) change(state, { locked: true });
      const problem = await json(call.response).catch(() => null);
      reject(new Problem(call.status, problem?.detail));
    };
    signal?.addEventListener("abort", () => call.abort());
    call.send(body);
  });
}

/** @param {Blob} reply */
export const json = async (reply) => JSON.parse(await reply.text());
