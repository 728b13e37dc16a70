// Giving, changing and forgetting the API key.
import { h } from "../app/dom.js";
import { useKey } from "../app/key.js";
import { state } from "../app/state.js";
import { form } from "../forms/form.js";
import { alert, button } from "./parts.js";

/** @type {Field} */
const KEY = {
  name: "key",
  label: "API key",
  type: "password",
  required: true,
  help: "It is kept in this tab only.",
  limits: { pattern: "\\s*[!-~]+\\s*", title: "A key has no spaces or accents.", autofocus: true },
};

export function keyPage() {
  const { key, locked, route } = state;
  const leave = (/** @type {string | null} */ next) => {
    useKey(next);
    if (route.section === "key") location.hash = "#/";
  };
  const forget = key && button("Forget the key", () => leave(null));
  return h(
    "section.card.narrow",
    {},
    h("h1", {}, locked ? "This service needs a key" : "Change the key"),
    locked && key && alert("That key was not accepted."),
    form("key", [KEY], "Use this key", async (_, __, values) => leave(values.key.trim()), forget),
  );
}
