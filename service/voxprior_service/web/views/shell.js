// The frame of every page: where to go, and what is going on.
import { dismiss, upload } from "../app/actions.js";
import { address } from "../app/api.js";
import { h } from "../app/dom.js";
import { isCutOff } from "../app/resources.js";
import { state } from "../app/state.js";
import { clock } from "../app/words.js";
import { jobsPage } from "./jobs.js";
import { keyPage } from "./key.js";
import { livePage } from "./live.js";
import { alert, button, failure, sending } from "./parts.js";
import { peoplePage } from "./people.js";
import { personPage } from "./person.js";
import { recordingsPage } from "./recordings.js";
import { workPage } from "./work.js";

export function shell() {
  const content = page(); // first, as it decides what is needed of the service
  return [
    h("header", {}, h("a.brand", { href: "#/" }, "voxprior"), navigation()),
    h(
      "section.tray",
      { "aria-label": "Under way" },
      isCutOff() &&
        h("p.caution", { role: "status" }, "The service is not answering. Trying again…"),
      microphone(),
      [...state.actions].map(([name, action]) => uploading(name, action)),
    ),
    h("main", { tabindex: -1 }, content),
  ];
}

function page() {
  const { section, id } = state.route;
  if (state.locked || section === "key") return keyPage();
  if (section === "live") return livePage();
  if (section === "people") return id ? personPage(id) : peoplePage();
  if (section === "jobs") return id ? workPage(id) : jobsPage();
  if (section === "recordings") return id ? workPage(id) : recordingsPage();
  return h("h1", {}, "There is no such page");
}

function navigation() {
  const sections = ["Recordings", "Jobs", "People", "Live", ...(state.key ? ["Key"] : [])];
  const links = sections.map((text) => {
    const section = text.toLowerCase();
    const current = state.route.section === section && "page";
    return h("a", { key: text, href: `#/${section}`, "aria-current": current }, text);
  });
  return h("nav", {}, links, h("a", { href: address("docs") }, "API"));
}

function microphone() {
  const { microphone } = state;
  if (!microphone) return failure("microphone");
  return h(
    "div.notice.live",
    {},
    h("span", { role: "timer" }, `Recording ${clock(microphone.seconds)}`),
    button("Stop and keep", () => microphone.stop(true), { class: "primary", autofocus: true }),
    button("Discard", () => microphone.stop(false)),
  );
}

/** @param {string} name @param {Action} action */
function uploading(name, action) {
  const { upload: file, error } = action;
  if (!file) return null;
  return h(
    "div.notice",
    { key: name },
    h("div", {}, h("strong", {}, file.name), sending(action), alert(error)),
    error && button("Try again", () => upload(file, name), { key: "again" }),
    button(error ? "Discard" : "Stop sending", () => dismiss(name)),
  );
}
