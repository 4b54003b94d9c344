// The bar at the top: pause, step, the timeline, undo, saving and the theme.

import { command, redo, undo } from "./actions.js";
import { ask, repeat } from "./api.js";
import { element, grouped, notify, part, setText } from "./dom.js";
import { PAGE, announce, state } from "./state.js";

const timeline = part("timeline", HTMLInputElement);
/** @type {Status | undefined} */
let status;
let scrubbing = false;
/** How many snapshots each key moves the timeline by. @type {Record<string, number | undefined>} */
const TIMELINE_KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };

export function togglePause() {
  if (status?.simulated) command(status.timeline.paused ? "resume" : "pause").then(show);
}

export function step() {
  if (status?.simulated) command("step");
}

/** The save that is under way. @type {Promise<boolean> | undefined} */
let saving;

/** @param {number} output */
export async function save(output) {
  // Saving again after a refusal overwrites another program's file, so the user must have seen it.
  if (saving && !(await saving)) return;
  const mine = (saving = command("save", { output, page: PAGE }).then((saved) => {
    if (!saved) return false;
    const lines = [`Saved ${saved.outputs[output].path}`, ...saved.left_out.map(({ text }) => text)];
    notify(lines.join("\n"), saved.left_out.some(({ is_loss }) => is_loss) ? "warning" : "done");
    return true;
  }));
  await mine;
  if (saving === mine) saving = undefined;
}

/** @param {Status["outputs"][number]} output @param {number} at */
function saveButton({ label, path }, at) {
  const title = `Write ${path}${at === 0 ? " (Ctrl+S)" : ""}`;
  // The second half of a double click is no answer to a refusal.
  return element("button", { title, onclick: (event) => event.detail < 2 && save(at) }, label);
}

/** @param {Status | undefined} latest */
function show(latest) {
  if (!latest) return;
  if (!status) {
    part("outputs").append(...latest.outputs.map(saveButton));
    part("transport").classList.toggle("unused", !latest.simulated);
    part("systems").hidden = !latest.simulated;
  }
  // A box that has the focus takes a new value only after an edit, which may be another tab's.
  if (status && status.revision !== latest.revision) state.revision += 1;
  status = latest;
  const unsaved = status.unsaved && status.outputs.length > 0;
  setText(part("title"), status.title);
  part("title").title = status.title;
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
// The slider's own keys move by frames, of which many may have no snapshot.
timeline.addEventListener("keydown", (event) => {
  const snapshots = TIMELINE_KEYS[event.key];
  if (!snapshots || event.altKey) return;
  event.preventDefault();
  // A key that is held down must not pile up more moves than the program can make.
  command("seek", { snapshots }, event.repeat ? "seek" : undefined);
});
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
