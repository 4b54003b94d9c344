// The bar at the top: pause, step, the timeline, undo, saving and the theme.

import { command, redo, undo } from "./actions.js";
import { ask, repeat } from "./api.js";
import { element, grouped, notify, part, setText } from "./dom.js";
import { announce, state } from "./state.js";

const timeline = part("timeline", HTMLInputElement);
/** @type {Status | undefined} */
let status;
let scrubbing = false;

export function togglePause() {
  if (status?.simulated) command(status.timeline.paused ? "resume" : "pause").then(show);
}

export function step() {
  if (status?.simulated) command("step");
}

/** @param {number} output */
export async function save(output) {
  const saved = await command("save", { output });
  if (saved) notify(`Saved ${saved.outputs[output].path}`, "done");
}

/** @param {Status | undefined} latest */
function show(latest) {
  if (!latest) return;
  if (!status) {
    part("outputs").append(...latest.outputs.map(({ label, path }, at) => {
      return element("button", { title: `Write ${path}${at === 0 ? " (Ctrl+S)" : ""}`, onclick: () => save(at) }, label);
    }));
    part("transport").classList.toggle("unused", !latest.simulated);
    part("systems").hidden = !latest.simulated;
  }
  status = latest;
  const unsaved = status.unsaved && status.outputs.length > 0;
  setText(part("title"), status.title);
  part("title").classList.toggle("unsaved", unsaved);
  document.title = `${unsaved ? "• " : ""}${status.title} · Sheaf`;
  const { matches } = part("entities").dataset;
  setText(part("count"), `${matches ? `${matches} of ` : ""}${grouped(status.entities)}`);
  Object.assign(part("undo"), { disabled: !status.undo, title: `Undo ${status.undo ?? ""} (Ctrl+Z)` });
  Object.assign(part("redo"), { disabled: !status.redo, title: `Redo ${status.redo ?? ""} (Ctrl+Shift+Z)` });

  const { paused, frame, span, problem } = status.timeline;
  setText(part("pause"), paused ? "Resume" : "Pause");
  part("pause").classList.toggle("primary", paused);
  const behind = span && span[1] > frame ? ` (−${grouped(span[1] - frame)})` : "";
  setText(part("frame"), problem && !span ? "no timeline ⚠" : `frame ${grouped(frame)}${behind}`);
  part("frame").title = timeline.title = problem ?? "Drag back through recent frames";
  timeline.disabled = !span;
  if (span && !scrubbing) Object.assign(timeline, { min: span[0], max: span[1], value: frame });
}

repeat(100, async () => {
  const { revision } = state;
  const latest = await ask("status");
  if (revision === state.revision) show(latest);
});

timeline.onpointerdown = () => {
  scrubbing = true;
  command("pause");
};
timeline.onpointerup = timeline.onpointercancel = () => (scrubbing = false);
timeline.oninput = () => command("scrub", { frame: timeline.valueAsNumber }, "scrub");
part("pause").onclick = togglePause;
part("step").onclick = step;
part("undo").onclick = undo;
part("redo").onclick = redo;

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @param {string | null} choice */
function setTheme(choice) {
  document.documentElement.dataset.theme = choice ?? (prefersDark.matches ? "dark" : "light");
  announce("theme");
}
part("theme").onclick = () => {
  const choice = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme(choice);
  localStorage.setItem("theme", choice);
};
prefersDark.onchange = () => setTheme(localStorage.getItem("theme"));
setTheme(localStorage.getItem("theme"));
