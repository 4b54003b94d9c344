// Talks to the server, and shows whether it answers.

import { part, setText } from "./dom.js";
import { on } from "./state.js";

/** The server understood the request and declined it. */
export class Refusal extends Error {}

/** The request did not get through. The banner says why. */
export class Outage extends Error {}

const CONNECTIONS = {
  live: ["Live", ""],
  waiting: ["Waiting", "Waiting for the program. It may be busy with a save, at a breakpoint, or no longer calling poll."],
  lost: ["Disconnected", "The connection is lost, and what you see is out of date. If the program was restarted, open the new URL that it printed."],
};

/** @param {keyof CONNECTIONS} connection */
function showConnection(connection) {
  const [label, explanation] = CONNECTIONS[connection];
  document.body.dataset.connection = connection;
  setText(part("connection"), label);
  setText(part("banner"), explanation);
  part("banner").hidden = !explanation;
}

/**
 * @template {keyof Answers} Request
 * @param {Request} request
 * @param {object} [details]
 * @param {boolean} [patient] Whether to wait for the answer however long it takes.
 * @returns {Promise<Answers[Request]>}
 */
export async function ask(request, details = {}, patient = false) {
  let status = 0;
  let text;
  try {
    const body = JSON.stringify({ do: request, ...details });
    const headers = { "content-type": "application/json" };
    const signal = patient ? null : AbortSignal.timeout(10000);
    const response = await fetch("api", { method: "POST", headers, body, signal });
    text = await response.text();
    status = response.status;
  } catch (error) {
    // A debugger stops the server's thread too, which shows as a timeout.
    if (error instanceof DOMException && error.name === "TimeoutError") status = 503;
    text = "the program cannot be reached";
  }
  const connection = [0, 403].includes(status) ? "lost" : [429, 503].includes(status) ? "waiting" : "live";
  showConnection(connection);
  if (connection !== "live") throw new Outage(text);
  if (status !== 200) throw new Refusal(text);
  return JSON.parse(text);
}

/**
 * Runs `refresh` again and again, one at a time, and at once after the page changes the world.
 * Returns a function that asks for an early run.
 * @param {number} pause Milliseconds between runs.
 * @param {() => Promise<void>} refresh
 */
export function repeat(pause, refresh) {
  let running = false;
  let wanted = false;
  let timer = 0;
  async function run() {
    wanted = running;
    if (running) return;
    clearTimeout(timer);
    running = true;
    let delay = document.hidden ? 1000 : pause;
    try {
      await refresh();
    } catch (error) {
      delay = 1000;
      if (!(error instanceof Outage)) console.error(error);
    }
    running = false;
    timer = setTimeout(run, wanted ? 0 : delay);
  }
  on("world", run);
  timer = setTimeout(run);
  return run;
}
