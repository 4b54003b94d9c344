// What the panels share, and how they hear of changes to it.

import { grouped, notify } from "./dom.js";

/** Tells this tab from others that show the same world. */
export const PAGE = crypto.randomUUID();

/** The server takes no more in one request. */
export const MAX_SELECTION = 1000;

export const state = {
  /** @type {Id[]} */
  selection: [],
  /** The text of the query box, while it is valid. */
  query: "",
  /** Grows whenever this page or another has changed the world. */
  revision: 0,
};

/** @typedef {"selection" | "reveal" | "query" | "world" | "theme"} Topic */

const bus = new EventTarget();

/** @param {Topic} topic @param {() => void} listener */
export const on = (topic, listener) => bus.addEventListener(topic, listener);

/** @param {Topic} topic */
export const announce = (topic) => bus.dispatchEvent(new Event(topic));

/** @param {Id[]} ids @param {number} [wanted] How many the user chose, if `ids` lacks some of those. */
export function select(ids, wanted = 0) {
  const distinct = [...new Set(ids)];
  const chosen = Math.max(distinct.length, wanted);
  if (chosen > MAX_SELECTION) {
    notify(`Only ${grouped(MAX_SELECTION)} of ${grouped(chosen)} entities are selected: no more can be edited at once.`, "problem");
  }
  state.selection = distinct.slice(0, MAX_SELECTION);
  announce("selection");
}

/** Selects the entities and scrolls the tree to the last. @param {Id[]} ids */
export function reveal(ids) {
  select(ids);
  announce("reveal");
}

/** The selection with `id` added or taken out. @param {Id} id */
export function toggled(id) {
  const others = state.selection.filter((other) => other !== id);
  return others.length < state.selection.length ? others : [...others, id];
}
