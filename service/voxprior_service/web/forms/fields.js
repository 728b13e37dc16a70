// One control for each type of field.
import { h } from "../app/dom.js";
import { record } from "../app/microphone.js";
import { bytes, listed } from "../app/words.js";
import { button, fileButton } from "../views/parts.js";
import { enrolee, peoplePicker } from "./people.js";

/**
 * @param {Field} field @param {string} id @param {Values} values
 * @param {(changes: Values) => void} set
 */
export function control(field, id, values, set) {
  const { name, type, label, required } = field;
  const help = field.help && h("p.help", { id: `${id}-help` }, field.help);
  const common = { id, required, "aria-describedby": help && `${id}-help`, ...field.limits };
  const value = values[name];
  const typed = (/** @type {any} */ event) => set({ [name]: event.target.value });
  const labelled = (/** @type {View} */ input) =>
    h("div.field", { key: name }, h("label", { for: id }, label), input, help);
  const grouped = (/** @type {View} */ inputs) =>
    h("fieldset.field", { key: name }, h("legend", {}, label), inputs, help);

  if (type === "check") {
    const onchange = (/** @type {any} */ event) => set({ [name]: event.target.checked });
    const box = h("input", { ...common, type: "checkbox", checked: Boolean(value), onchange });
    return h("div.field", { key: name }, h("label.option", {}, box, label), help);
  }
  if (type === "choice") {
    const options = field.options?.map(([own, text]) =>
      h("option", { key: own, value: own, selected: own === value }, text),
    );
    return labelled(h("select", { ...common, oninput: typed }, options));
  }
  if (type === "file") return grouped(files(field, value ?? [], (own) => set({ [name]: own })));
  if (type === "people") return grouped(peoplePicker(field, id, values, set));
  if (type === "enrolee") return enrolee(id, values, set);
  return labelled(h("input", { ...common, type, value: value ?? "", oninput: typed }));
}

/** @param {Field} field @param {File[]} chosen @param {(files: File[]) => void} choose */
function files({ several, limits }, chosen, choose) {
  const add = (/** @type {File[]} */ more) => choose(several ? [...chosen, ...more] : more);
  return [
    h(
      "div.buttons",
      {},
      fileButton(several ? "Choose files" : "Choose a file", add, { multiple: several, ...limits }),
      !limits?.accept &&
        button("Record", () => record((file) => add([file])), { action: "microphone" }),
      chosen.length > 0 && button("Clear", () => choose([])),
    ),
    h("p", { role: "status" }, listed(chosen.map((file) => `${file.name} (${bytes(file.size)})`))),
  ];
}
