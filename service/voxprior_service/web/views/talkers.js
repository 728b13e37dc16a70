// The people in a recording: listening to each, and naming them.
import { h } from "../app/dom.js";
import { talkersOf, whoIs } from "../app/names.js";
import { pause } from "../app/player.js";
import { playable } from "../app/resources.js";
import { personPage } from "../app/routes.js";
import { change, draft, state } from "../app/state.js";
import { duration } from "../app/words.js";
import { form } from "../forms/form.js";
import { ENROLEE, enrol } from "../forms/people.js";
import { alert, button, card, cautions } from "./parts.js";
import { COLOURS } from "./timeline.js";

/** @param {Job} job */
export function talkers(job) {
  const rows = talkersOf(job).map((talker, number) => row(job, talker, number));
  return rows.length > 0 && card("Who talks", h("ul.rows", {}, rows));
}

/** @param {Job} job @param {Talker} talker @param {number} number */
function row(job, talker, number) {
  const { id, name, pending, failure, warnings } = whoIs(job, talker);
  const clip = job.links[talker.talker];
  const open = draft(`naming ${job.id}`);
  const naming = open.talker === talker.talker;
  const listening = state.player.clip === clip;
  const listen = () => {
    pause();
    change(state.player, { clip: listening ? "" : clip });
  };
  const toggle = () => change(open, { talker: naming ? null : talker.talker });
  const src = listening && playable(clip);
  return h(
    `li.colour${number % COLOURS}`,
    { key: talker.talker },
    h(
      "div",
      {},
      h("strong.swatch", {}, id ? h("a", { href: personPage(id) }, name) : name),
      h(
        "p.help",
        { role: "status" },
        pending ? "Enrolling…" : `Talks for ${duration(talker.seconds)}`,
      ),
    ),
    clip &&
      button(listening ? "Stop" : "Listen", listen, {
        key: "listen",
        label: `${listening ? "Stop" : "Listen to"} ${name}`,
      }),
    clip &&
      !id &&
      button("Name", toggle, { key: "name", label: `Name ${name}`, "aria-expanded": `${naming}` }),
    src && h("audio", { src, controls: true, autoplay: true, "aria-label": `${name} alone` }),
    !id && !pending && alert(failure),
    cautions(warnings),
    naming && namingForm(job, talker, () => change(open, { talker: null })),
  );
}

/** @param {Job} job @param {Talker} talker @param {() => void} close */
function namingForm(job, { talker }, close) {
  const name = `name ${job.id} ${talker}`;
  return form(name, [ENROLEE], "Save", async (action, body, values) => {
    body.set("job", job.id);
    body.set("talker", talker);
    await enrol(action, body, values);
    state.drafts.delete(name);
    close();
  });
}
