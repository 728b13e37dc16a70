// Both versions play together and one is muted, so switching between them leaves no gap.
import { $ } from "./dom.js";

const original = $("input-audio");
const enhanced = $("enhanced-audio");
const version = (name) => document.querySelector(`[name=version][value=${name}]`);

function listen() {
  enhanced.muted = version("input").checked;
  original.muted = !enhanced.muted;
  if (Math.abs(original.currentTime - enhanced.currentTime) > 0.1) original.currentTime = enhanced.currentTime;
}

function follow() {
  const position = enhanced.currentTime / enhanced.duration || 0;
  $("position").value = position;
  $("figures").style.setProperty("--position", `${100 * position}%`);
  if (!enhanced.paused) requestAnimationFrame(follow);
}

export function load(originalUrl, enhancedUrl, filename) {
  version("input").disabled = false;
  original.src = originalUrl;
  enhanced.src = $("download").href = enhancedUrl;
  $("download").download = `${filename.replace(/\.[^.]*$/, "")}-enhanced.wav`;
  $("player").hidden = false;
  listen();
}

export function unload() {
  for (const audio of [original, enhanced]) {
    audio.pause();
    URL.revokeObjectURL(audio.src);
  }
  $("player").hidden = true;
}

$("version").onchange = listen;
$("play").onclick = () => (enhanced.paused ? enhanced.play() : enhanced.pause());
$("position").oninput = () => {
  original.currentTime = enhanced.currentTime = $("position").value * enhanced.duration;
};
enhanced.onseeked = enhanced.onloadedmetadata = follow;
enhanced.onplay = () => {
  $("play").textContent = "Pause";
  original.currentTime = enhanced.currentTime;
  original.play().catch(() => {});
  follow();
};
enhanced.onpause = enhanced.onemptied = () => {
  $("play").textContent = "Play";
  original.pause();
};
original.onerror = () => {
  version("input").disabled = version("enhanced").checked = true;
  const note = "This browser cannot play the original's format, so only the result can be heard.";
  $("warnings").append(Object.assign(document.createElement("li"), { textContent: note }));
  listen();
};
