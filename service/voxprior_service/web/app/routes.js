// The page's own addresses, such as `#/jobs/ID` and `#/people?q=ada`.

/** @returns {Route} */
export function readRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  const [section, id = ""] = path.split("/");
  const decoded = new URLSearchParams(`id=${id.replaceAll("+", "%2B")}`).get("id") ?? "";
  return { section: section || "recordings", id: decoded, query: new URLSearchParams(query) };
}

/** @param {Job} job */
export function jobPage(job) {
  return `#/${job.kind === "recording" ? "recordings" : "jobs"}/${job.id}`;
}

/** @param {string} id */
export function personPage(id) {
  return `#/people/${encodeURIComponent(id)}`;
}

/** @param {string} path @param {Record<string, string | number | null | undefined>} values */
export function withQuery(path, values) {
  const given = Object.entries(values).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${path}?${query}` : path;
}
