// Choosing among the people who are enrolled, however many there are.
import { submit } from "../app/actions.js";
import { speakerPath } from "../app/api.js";
import { h } from "../app/dom.js";
import { called, speakerOf } from "../app/names.js";
import { need } from "../app/resources.js";
import { withQuery } from "../app/routes.js";
import { loaded } from "../views/parts.js";

const OFFERED = 6;
const SEARCH_LENGTH = 200;

/** @type {Field} */
export const ENROLEE = { name: "name", label: "Name", type: "enrolee" };

/** @param {string} words @param {number} limit @param {string | null} [after] */
export function findPeople(words, limit, after) {
  const q = words.trim().slice(0, SEARCH_LENGTH);
  return /** @type {Resource<Page<Speaker>>} */ (
    need(withQuery("v1/speakers", { q, limit, after }))
  );
}

/**
 * @param {Field} field @param {string} id @param {Values} values
 * @param {(changes: Values) => void} set
 */
export function peoplePicker({ name, several }, id, values, set) {
  /** @type {string[]} */
  const chosen = values[name] ?? [];
  const words = values.search ?? "";
  const found = findPeople(words, OFFERED);
  const toggled = (/** @type {string} */ own) =>
    chosen.includes(own) ? chosen.filter((other) => other !== own) : [...chosen, own];
  const oninput = (/** @type {any} */ event) => set({ search: event.target.value });
  const search = { type: "search", "aria-label": "Search people", placeholder: "Search" };
  return [
    h("input", { ...search, value: words, oninput }),
    withChosen(found, chosen).map((speaker) =>
      option(
        several ? "checkbox" : "radio",
        id,
        fullName(speaker),
        chosen.includes(speaker.id),
        () => set({ [name]: several ? toggled(speaker.id) : [speaker.id] }),
      ),
    ),
    loaded(found, ({ items, next }) => [
      next && h("p.help", {}, "Search to find the others."),
      !items.length && h("p.help", {}, words ? "Nobody matches." : "Nobody is enrolled yet."),
    ]),
  ];
}

/**
 * A new person, unless they choose to add to somebody.
 * @param {string} id @param {Values} values @param {(changes: Values) => void} set
 */
export function enrolee(id, { name = "", into = "", id: own = "" }, set) {
  const known = withChosen(name.trim() ? findPeople(name, OFFERED) : {}, into ? [into] : []);
  /** @param {string} field @param {string} label @param {Shape["props"]} props */
  const text = (field, label, props) => {
    const oninput = (/** @type {any} */ event) => set({ [field]: event.target.value, into: "" });
    const input = h("input", { id: `${id}-${field}`, autocomplete: "off", oninput, ...props });
    return h("div.field", { key: field }, h("label", { for: input.props.id }, label), input);
  };
  return [
    text("name", "Name", { value: name, required: !into, maxlength: 1000 }),
    known.length > 0 &&
      h(
        "fieldset.field",
        {},
        h("legend", {}, "Somebody you know already?"),
        option("radio", id, "No, a new person", !into, () => set({ into: "" })),
        known.map((speaker) =>
          option("radio", id, `Add to ${fullName(speaker)}`, into === speaker.id, () =>
            set({ into: speaker.id }),
          ),
        ),
      ),
    !into && text("id", "Id, for programs (optional)", { value: own, placeholder: idFor(name) }),
  ];
}

/** @param {Action} action @param {FormData} body @param {Values} values */
export function enrol(action, body, { name, into, id }) {
  if (into) body.delete("name");
  else body.set("new", "true");
  return submit(action, `${speakerPath(into || id?.trim() || idFor(name))}/enrolments`, body);
}

/** @param {string} name */
function idFor(name) {
  const words = name.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return [...words.join("-")].slice(0, 100).join("") || (name && "person");
}

/** @param {Speaker} speaker */
function fullName(speaker) {
  return speaker.name ? `${called(speaker)} (${speaker.id})` : speaker.id;
}

/**
 * Those who are chosen stay in sight, whatever is searched for.
 * @param {{data?: Page<Speaker>}} found @param {string[]} chosen
 */
function withChosen(found, chosen) {
  const items = found.data?.items ?? [];
  const others = chosen.filter((id) => !items.some((speaker) => speaker.id === id));
  return [...others.flatMap((id) => speakerOf(id) ?? { id, name: null }), ...items].map(
    (speaker) => /** @type {Speaker} */ (speaker),
  );
}

/**
 * @param {string} type @param {string} name @param {string} label @param {boolean} checked
 * @param {() => void} onchange
 */
function option(type, name, label, checked, onchange) {
  return h("label.option", { key: label }, h("input", { type, name, checked, onchange }), label);
}
