// Each system's time over the recent frames, stacked.

import { ask, repeat } from "./api.js";
import { redrawWhenNeeded, surface, ticks } from "./canvas.js";
import { div, part, setText, span } from "./dom.js";

const FRAMES = 240;
const COLOURS = 6;

const canvas = part("systems-canvas", HTMLCanvasElement);
/** @type {Series[]} */
let systems = [];

/** @param {number} micros */
function duration(micros) {
  const [amount, unit] = micros >= 999.5 ? [micros / 1000, "ms"] : [micros, "µs"];
  return `${Number(amount.toPrecision(3))} ${unit}`;
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
/** @param {Series} series */
const mean = ({ micros }) => sum(micros) / Math.max(micros.length, 1);

function draw() {
  const { pen, width, height, colour } = surface(canvas);
  let tops = Array.from({ length: FRAMES }, () => 0);
  const layers = systems.map(({ micros }) => (tops = tops.map((below, at) => below + (micros.at(at - FRAMES) ?? 0))));
  // A few slow frames run off the top rather than flatten the rest.
  const sorted = tops.filter(Boolean).sort((a, b) => a - b);
  const ceiling = 1.5 * (sorted[Math.floor(sorted.length * 0.95)] ?? 1);
  /** @param {number} micros */
  const level = (micros) => height * (1 - micros / ceiling);
  for (const [position, layer] of [...layers.entries()].reverse()) {
    pen.fillStyle = colour(`series-${position % COLOURS}`);
    pen.beginPath();
    pen.moveTo(0, height);
    layer.forEach((micros, at) => pen.lineTo((at * width) / (FRAMES - 1), level(micros)));
    pen.lineTo(width, height);
    pen.fill();
  }
  for (const micros of sorted.length ? ticks(0, ceiling * 0.8, 3).slice(-1) : []) {
    pen.fillStyle = colour("line");
    pen.fillRect(0, Math.round(level(micros)), width, 1);
    pen.fillStyle = colour("panel");
    pen.fillRect(6, level(micros) - 13, pen.measureText(duration(micros)).width + 8, 13);
    pen.fillStyle = colour("faint");
    pen.fillText(duration(micros), 10, level(micros) - 3);
  }
}

repeat(250, async () => {
  if (part("systems").hidden) return;
  systems = await ask("timings");
  const rows = systems.map((series, position) => {
    const swatch = span("swatch");
    swatch.style.background = `var(--series-${position % COLOURS})`;
    return div("stat", swatch, span("name", series.name), span("faint", series.phase), span("figure", duration(mean(series))));
  });
  part("systems-list").replaceChildren(...(rows.length ? rows : [div("empty", "Call record_timings after each frame.")]));
  setText(part("systems-total"), rows.length ? `${duration(sum(systems.map(mean)))} a frame` : "");
  draw();
});
redrawWhenNeeded(canvas, draw);
