// Starts the panels, and binds the keys that work anywhere.

import { addComponent, duplicate, redo, spawn, undo } from "./actions.js";
import "./details.js";
import { part } from "./dom.js";
import "./memory.js";
import "./plot.js";
import "./timings.js";
import { save, step, togglePause } from "./toolbar.js";
import "./traffic.js";
import "./tree.js";

function saveTyping() {
  // Leaving a box sends what was typed in it.
  if (document.activeElement instanceof HTMLElement && document.activeElement.closest("#details")) document.activeElement.blur();
  save(0);
}

/** @type {Record<string, (() => unknown) | undefined>} */
const WITH_CONTROL = { z: undo, Z: redo, y: redo, d: duplicate, s: saveTyping };
/** @type {Record<string, (() => unknown) | undefined>} */
const PLAIN = {
  "/": () => part("search", HTMLInputElement).select(),
  q: () => part("query", HTMLInputElement).select(),
  t: () => part("tree").focus(),
  a: addComponent,
  n: spawn,
  p: togglePause,
  ".": step,
};

part("spawn").onclick = spawn;
document.onkeydown = (event) => {
  const { target, key } = event;
  if (event.altKey || !(target instanceof Element) || target.closest("dialog")) return;
  const typing = target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  const letter = event.shiftKey ? key.toUpperCase() : key.toLowerCase();
  const filtering = target.matches("[type=search]") && letter !== "s";
  const action = event.ctrlKey || event.metaKey ? !filtering && WITH_CONTROL[letter] : !typing && PLAIN[key];
  if (!action) return;
  event.preventDefault();
  // A second save confirms an overwrite, which a key that is held down must not do.
  if (!(event.repeat && action === saveTyping)) action();
};
