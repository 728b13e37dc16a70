// The recording that the page works on: chosen, dropped, or taken from the microphone.
import { $ } from "./dom.js";

let current = null;
let recorder = null;

export function recording() {
  if (recorder) throw new Error("Stop the recording first.");
  if (!current) throw new Error("Choose, drop or record some audio first.");
  return current;
}

function choose(file) {
  if (!file) return;
  current = file;
  $("chosen").textContent = `${file.name} (${Math.ceil(file.size / 1000).toLocaleString()} kB)`;
}

function showRecording(on) {
  $("record").textContent = on ? "Stop" : "Record";
  $("record").classList.toggle("on", on);
}

async function toggleMicrophone() {
  if (recorder) return recorder.stop();
  if (!navigator.mediaDevices) throw new Error("Browsers allow recording only on HTTPS or localhost.");
  // The browser's own clean-up would change both the voice and the noise.
  const audio = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`The microphone cannot be used: ${error.message}.`);
  });
  const parts = [];
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = ({ data }) => {
    parts.push(data);
    $("chosen").textContent = `Recording: ${parts.length} s`;
  };
  recorder.onstop = () => {
    for (const track of stream.getTracks()) track.stop();
    choose(new File(parts, "recording", { type: parts[0]?.type }));
    recorder = null;
    showRecording(false);
  };
  recorder.start(1000);
  $("chosen").textContent = "Recording: 0 s";
  showRecording(true);
}

export function setUpSource(onError) {
  $("choose").onclick = () => $("file").click();
  $("file").onchange = () => choose($("file").files[0]);
  $("record").onclick = () => toggleMicrophone().catch(onError);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") choose(event.dataTransfer.files[0]);
    });
  }
}
