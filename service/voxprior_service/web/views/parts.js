// Small pieces that many views share.
import { download, isBusy } from "../app/actions.js";
import { address } from "../app/api.js";
import { h } from "../app/dom.js";
import { withQuery } from "../app/routes.js";
import { state } from "../app/state.js";
import { percent } from "../app/words.js";

/**
 * While its `action` runs it does nothing, but can keep the focus.
 * @param {string} text @param {() => unknown} press @param {Shape["props"]} [props]
 */
export function button(text, press, { action = "", label, ...props } = {}) {
  const busy = isBusy(action);
  const onclick = () => void (busy || press());
  const aria = { "aria-disabled": busy, "aria-label": label };
  return h("button", { type: "button", onclick, ...aria, ...props }, text);
}

/** @param {string} text @param {(files: File[]) => void} choose @param {Shape["props"]} [props] */
export function fileButton(text, choose, { multiple, accept, ...props } = {}) {
  /** @param {any} event */
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = ""; // or the same file could not be chosen again
    if (files.length) choose(files);
  };
  const onclick = (/** @type {any} */ event) => event.target.nextSibling.click();
  return [
    h("button", { type: "button", onclick, ...props }, text),
    h("input", { type: "file", hidden: true, multiple, accept, onchange }),
  ];
}

/**
 * A link cannot carry a key, so with one the page fetches the file itself.
 * @param {string} text @param {string} path @param {string} filename @param {string} [look]
 */
export function saver(text, path, filename, look = "") {
  const props = { key: path, class: `button ${look}` };
  if (!state.key) return h("a", { ...props, href: address(path), download: filename }, text);
  const press = () => download(path, path, filename);
  return [
    button(isBusy(path) ? "Fetching…" : text, press, { ...props, action: path }),
    failure(path),
  ];
}

/** @param {string | undefined} text */
export const alert = (text) => text && h("p.error", { role: "alert" }, text);

/** @param {string} name of an action */
export const failure = (name) => alert(state.actions.get(name)?.error);

/** @param {{message: string}[]} warnings */
export const cautions = (warnings) => warnings.map(({ message }) => h("p.caution", {}, message));

/** @param {string} text @param {number} [share] */
export function progress(text, share) {
  const known = share === undefined ? { key: "unknown" } : { value: share };
  return h("label.progress", {}, text, h("progress", known));
}

/** @param {Action} action */
export function sending({ sent, waiting, error }) {
  if (sent === undefined || error) return null;
  if (waiting) return progress("No connection. It will be sent when there is one.");
  return progress(`Sending: ${percent(sent)}`, sent);
}

/**
 * What has not arrived, or could not, is never shown as empty.
 * @template Data @param {Resource<Data>} resource @param {(data: Data) => View} draw
 */
export function loaded({ data, error }, draw) {
  if (data !== undefined) return draw(data);
  return error ? alert(error.message) : h("p.help", { role: "status" }, "Loading…");
}

/** @param {string | null} next */
export function pager(next) {
  const { section, id, query } = state.route;
  const page = (/** @type {string | null} */ after) =>
    withQuery(`#/${section}${id && `/${id}`}`, { ...Object.fromEntries(query), after });
  return h(
    "div.buttons",
    {},
    query.has("after") && h("a", { key: "first", href: page(null) }, "First page"),
    next && h("a", { key: "next", href: page(next) }, "Next page"),
  );
}

/** @param {[string, string][]} rows */
export function facts(rows) {
  const fact = (/** @type {string[]} */ [name, value]) =>
    h("div", { key: name }, h("dt", {}, name), h("dd", {}, value));
  return h("dl.facts", {}, rows.map(fact));
}

/** @param {string[]} headings @param {View[][]} rows */
export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** @param {string} title @param {View[]} content */
export const card = (title, ...content) =>
  h("section.card", { key: title }, h("h2", {}, title), content);
