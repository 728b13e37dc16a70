// A form, from a list of fields. What is typed lives in the draft of the form's name.
import { act, dismiss, isBusy } from "../app/actions.js";
import { h } from "../app/dom.js";
import { change, draft, state } from "../app/state.js";
import { button, failure, sending } from "../views/parts.js";
import { control } from "./fields.js";

/**
 * @param {string} name @param {Field[]} fields @param {string} verb
 * @param {(action: Action, body: FormData, values: Values) => Promise<unknown>} work
 * @param {View} [otherButtons]
 */
export function form(name, fields, verb, work, otherButtons) {
  const initial = fields.map((field) => [field.name, field.initial ?? field.options?.[0][0]]);
  const values = { ...Object.fromEntries(initial), ...draft(name) };
  const shown = fields.filter((field) => !field.when || field.when(values));
  const set = (/** @type {Values} */ changes) => change(draft(name), changes);
  const draw = (/** @type {Field} */ field) =>
    control(field, `${encodeURIComponent(name)}-${field.name}`, values, set);
  const more = shown.filter((field) => field.more);
  const action = state.actions.get(name);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    act(name, (own) => work(own, bodyOf(shown, values), values));
  };
  return h(
    "form",
    { key: name, onsubmit },
    shown.filter((field) => !field.more).map(draw),
    more.length > 0 && h("details", {}, h("summary", {}, "More options"), more.map(draw)),
    h(
      "div.buttons",
      {},
      h("button.primary", { "aria-disabled": isBusy(name) }, verb),
      otherButtons,
      action?.sent !== undefined && button("Stop sending", () => dismiss(name)),
    ),
    action && sending(action),
    failure(name),
  );
}

/** @param {Field[]} fields @param {Values} values */
function bodyOf(fields, values) {
  const body = new FormData();
  for (const { name, label, required } of fields.filter((field) => !field.unsent)) {
    const given = [values[name]].flat().filter((value) => value);
    if (required && !given.length) throw new Error(`“${label}” is needed.`);
    for (const value of given) body.append(name, value);
  }
  return body;
}
