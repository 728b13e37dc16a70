// The first page: adding a recording, and those that are kept.
import { upload } from "../app/actions.js";
import { h } from "../app/dom.js";
import { record } from "../app/microphone.js";
import { jobList } from "./jobs.js";
import { button, card, fileButton } from "./parts.js";

export function recordingsPage() {
  const uploadAll = (/** @type {File[]} */ files) => files.map((file) => upload(file));
  return [
    h("h1", {}, "Recordings"),
    h(
      "div.drop",
      {},
      h("p", {}, "Drop sound or video here, to clean it up or to find out who is speaking."),
      h(
        "div.buttons",
        {},
        fileButton("Choose files", uploadAll, { multiple: true, class: "primary" }),
        button("Record", () => record(upload), { action: "microphone" }),
      ),
    ),
    card("Kept recordings", jobList({ kind: "recording" }, "None yet.")),
  ];
}
