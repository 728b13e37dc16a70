// The microphone, cleaned as they speak.
import { h } from "../app/dom.js";
import { goLive } from "../app/live.js";
import { nameOf } from "../app/names.js";
import { change, draft, state } from "../app/state.js";
import { level } from "../app/words.js";
import { control } from "../forms/fields.js";
import { form } from "../forms/form.js";
import { findPeople } from "../forms/people.js";
import { ATTENUATION } from "../forms/tasks.js";
import { alert, button, card, facts } from "./parts.js";

const METER_DB = 70;
/** @type {Field} */
const LISTEN = {
  name: "listen",
  label: "Play the clean sound",
  type: "check",
  help: "Wear headphones, or the microphone will hear it again.",
};

export function livePage() {
  const { live } = state;
  const anybody = findPeople("", 1).data?.items.length !== 0;
  /** @type {Field} */
  const naming = { name: "identify", label: "Name the people who are enrolled", type: "check" };
  const fields = [ATTENUATION, { ...naming, initial: anybody, when: () => anybody }];
  return [
    h("h1", {}, "Live"),
    card(
      "Your microphone",
      h("p.help", {}, "The service cleans it as you speak, and keeps nothing."),
      control(LISTEN, "live-listen", draft("live"), (changes) => change(draft("live"), changes)),
      live ? readings(live) : form("live", fields, "Start", goLive),
    ),
  ];
}

/** @param {Live} live */
function readings(live) {
  return h(
    "div",
    { key: "readings" },
    h("p", { role: "status" }, h("strong", {}, whoTalks(live))),
    meter("Before", live.before),
    meter("After", live.after),
    facts([["Noise", live.noise === null ? "None" : level(live.noise, "dBFS")]]),
    alert(live.warning),
    h("div.buttons", {}, button("Stop", live.stop, { class: "primary", autofocus: true })),
  );
}

/** @param {Live} live */
function whoTalks({ speaking, speaker }) {
  if (!speaking) return "Nobody is talking";
  if (speaker === null) return "Somebody who is not enrolled is talking";
  return `${speaker ? nameOf(speaker) : "Somebody"} is talking`;
}

/** @param {string} text @param {number} peak */
function meter(text, peak) {
  const value = Math.max(0, 1 + (20 * Math.log10(peak)) / METER_DB);
  return h("label.progress", {}, text, h("progress", { value }));
}
