// Sends the user's changes to the world, in order.

import { ask } from "./api.js";
import { notify, showProgress } from "./dom.js";
import { pick } from "./picker.js";
import { announce, reveal, select, state } from "./state.js";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** The latest request, while it waits. @type {{ gesture?: string, superseded: boolean } | undefined} */
let latest;

/**
 * Sends a request once the earlier ones are answered, and shows any failure.
 * Of the waiting requests of one `gesture`, only the last is sent.
 * @template {keyof Answers} Request
 * @param {Request} request @param {object} [details] @param {string} [gesture]
 * @returns {Promise<Answers[Request] | undefined>}
 */
export function command(request, details = {}, gesture = undefined) {
  if (gesture && latest?.gesture === gesture) latest.superseded = true;
  const turn = (latest = { gesture, superseded: false });
  const answer = queue.then(async () => {
    if (turn.superseded) return undefined;
    const endProgress = showProgress(request === "save" ? "Saving" : "Working");
    try {
      // Giving up would not stop the program, and would hide what came of it.
      return await ask(request, details, true);
    } catch (error) {
      notify(error instanceof Error ? error.message : String(error), "problem");
      return undefined;
    } finally {
      endProgress();
      state.revision += 1;
      announce("world");
    }
  });
  queue = answer;
  return answer;
}

/** @param {Outcome | undefined} outcome */
function report(outcome) {
  if (outcome?.spawned.length) reveal(outcome.spawned);
  if (outcome?.lost.length) notify(`This could not be brought back: ${outcome.lost.join(", ")}`, "warning");
  return outcome !== undefined;
}

/** Resolves to whether the edit was made. @param {Edit} edit @param {string} [gesture] */
export const edit = (edit, gesture) => command("edit", { edit, gesture }, gesture).then(report);

export const undo = () => command("undo").then(report);
export const redo = () => command("redo").then(report);

export function duplicate() {
  if (state.selection.length) edit({ kind: "duplicate", entities: state.selection });
}

export async function despawn() {
  if (state.selection.length && (await edit({ kind: "despawn", entities: state.selection }))) select([]);
}

/** @param {Id[]} entities @param {string | null} parent An id or a name. */
export async function reparent(entities, parent) {
  if (await edit({ kind: "reparent", entities, parent })) reveal(entities);
}

export async function spawn() {
  const catalogue = await command("catalogue");
  if (!catalogue) return;
  const prefabs = catalogue.prefabs.map((name) => ({ name, category: "Prefabs", doc: "", detail: "" }));
  const empty = { name: "Empty entity", category: "", doc: "", detail: "" };
  const chosen = await pick("Spawn", [empty, ...prefabs]);
  if (chosen) edit({ kind: "spawn", prefab: chosen === empty ? null : chosen.name });
}

export async function addComponent() {
  const entities = state.selection;
  if (!entities.length) return;
  const [catalogue, details] = await Promise.all([command("catalogue"), command("details", { entities, items: 0 })]);
  if (!catalogue || !details) return;
  const onAll = details.components.filter((card) => card.holders === details.entities.length);
  const choices = catalogue.components
    .filter(({ name }) => !onAll.some((card) => card.name === name))
    .map((offer) => ({ ...offer, category: offer.category ?? "", detail: offer.default === "()" ? "" : offer.default }));
  const chosen = await pick("Add component", choices);
  if (chosen) edit({ kind: "add", entities: details.entities.map(({ id }) => id), component: chosen.name });
}
