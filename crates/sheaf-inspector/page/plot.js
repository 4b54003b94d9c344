// The entities as points, by any two numeric fields, and coloured by a third field.

import { Refusal, ask, repeat } from "./api.js";
import { redrawWhenNeeded, surface, ticks } from "./canvas.js";
import { element, grouped, part, setText, shortName } from "./dom.js";
import { Palette } from "./palette.js";
import { on, reveal, state, toggled } from "./state.js";

/** How near to a point a click must be, in pixels. */
const REACH = 12;

const canvas = part("plot-canvas", HTMLCanvasElement);
const menus = [part("plot-x", HTMLSelectElement), part("plot-y", HTMLSelectElement)];
const colourMenu = part("plot-colour", HTMLSelectElement);
let palette = new Palette();
/** @type {Answers["plot"]} */
let data = { total: 0, points: [], shades: [], selected: [] };
/** The lowest and highest value shown along x and y. @type {[number, number][] | undefined} */
let view;
/** Whether the user has zoomed or panned. Until then, the view grows to hold every point. */
let steered = false;
let [offered, chosen] = ["", false];

/** @param {number} axis @param {number} value */
function toPixel(axis, value) {
  const [low, high] = view?.[axis] ?? [0, 1];
  const fraction = (value - low) / (high - low);
  return axis === 0 ? fraction * canvas.clientWidth : (1 - fraction) * canvas.clientHeight;
}

function frame() {
  if (steered || !data.points.length) return;
  const extents = [1, 2].map((axis) => {
    const values = data.points.map((point) => Number(point[axis]));
    return [Math.min(...values), Math.max(...values)];
  });
  let lengths = extents.map(([low, high]) => (high - low) * 1.16 || Math.abs(high) * 0.2 || 2);
  // Coordinates share one scale, so that a circle looks round.
  if (menus.every((menu) => /[".][xyz]"\}$/.test(menu.value))) {
    const pixels = [canvas.clientWidth, canvas.clientHeight];
    const unit = Math.max(lengths[0] / pixels[0], lengths[1] / pixels[1]);
    lengths = pixels.map((count) => count * unit);
  }
  // A view that still serves is kept, so that moving points do not shake the axes.
  const serves = view?.every(([low, high], axis) => {
    return low <= extents[axis][0] && extents[axis][1] <= high && high - low < 3 * lengths[axis];
  });
  if (!serves) view = extents.map(([low, high], axis) => [(low + high - lengths[axis]) / 2, (low + high + lengths[axis]) / 2]);
}

function draw() {
  const { pen, width, height, colour } = surface(canvas);
  if (!view || !data.points.length) {
    Object.assign(pen, { fillStyle: colour("faint"), textAlign: "center", font: pen.font.replace("10px", "13px") });
    pen.fillText("No entity has both of these numbers.", width / 2, height / 2, width - 16);
    return;
  }
  pen.textAlign = "left";
  const [grid, faint] = [colour("grid"), colour("faint")];
  /** Where the labels along the bottom have got to. */
  let free = 0;
  for (const axis of [0, 1]) {
    for (const value of ticks(...view[axis], (axis === 0 ? width : height) / 60)) {
      const at = Math.round(toPixel(axis, value));
      pen.fillStyle = grid;
      pen.fillRect(axis === 0 ? at : 0, axis === 0 ? 0 : at, axis === 0 ? 1 : width, axis === 0 ? height : 1);
      pen.fillStyle = faint;
      // A label that the edge would cut, or that would run into another, is left out.
      const end = at + 4 + pen.measureText(String(value)).width;
      if (axis === 0 && at > free && end < width) {
        pen.fillText(String(value), at + 4, height - 6);
        free = end;
      }
      if (axis === 1 && at > 14 && at < height - 20) pen.fillText(String(value), 6, at - 4);
    }
  }
  const radius = data.points.length > 1500 ? 1.5 : data.points.length > 100 ? 2.2 : 4;
  Object.assign(pen, { fillStyle: colour("series-0"), globalAlpha: 0.8 });
  /** Looking up a colour of the theme is slow. @type {Map<Shade, string>} */
  const known = new Map();
  for (const [at, [, x, y]] of data.points.entries()) {
    const shade = data.shades[at];
    if (shade !== undefined) {
      pen.fillStyle = known.get(shade) ?? palette.colour(shade, colour);
      known.set(shade, pen.fillStyle);
    }
    pen.beginPath();
    pen.arc(toPixel(0, x), toPixel(1, y), radius, 0, 2 * Math.PI);
    pen.fill();
  }
  Object.assign(pen, { fillStyle: colour("accent"), strokeStyle: colour("accent"), globalAlpha: 1, lineWidth: 1.5 });
  for (const [, x, y] of data.selected) {
    for (const size of [radius + 1, radius + 6]) {
      pen.beginPath();
      pen.arc(toPixel(0, x), toPixel(1, y), size, 0, 2 * Math.PI);
      if (size === radius + 1) pen.fill();
      else pen.stroke();
    }
  }
}

const refresh = repeat(40, async () => {
  const asked = menus.map((menu) => menu.value);
  if (asked.includes("")) return;
  const [x, y] = asked.map((axis) => JSON.parse(axis));
  const colouring = colourMenu.value;
  const colour = colouring ? JSON.parse(colouring) : null;
  const answer = await ask("plot", { x, y, colour, query: state.query, selected: state.selection }).catch((error) => {
    if (error instanceof Refusal) return { total: 0, points: [], shades: [], selected: [] };
    throw error;
  });
  if (menus.some((menu, axis) => menu.value !== asked[axis]) || colourMenu.value !== colouring) return;
  if (view && JSON.stringify(answer) === JSON.stringify(data)) return;
  data = answer;
  palette.update(data.shades);
  part("plot-legend").replaceChildren(...(colour ? palette.legend() : []));
  const share = data.points.length < data.total ? ` of ${grouped(data.total)}` : "";
  setText(part("plot-count"), `${grouped(data.points.length)}${share} points`);
  frame();
  draw();
});

function fit() {
  [view, steered] = [undefined, false];
  refresh();
}

/** Forgets the colours of the field that was shown. */
function recolour() {
  palette = new Palette();
  data = { ...data, total: -1, shades: [] };
  refresh();
}

/** @param {{ component: string, path: string }} field */
function option(field) {
  const label = [shortName(field.component), field.path].filter(Boolean).join(".");
  return element("option", { value: JSON.stringify(field) }, label);
}

repeat(2000, async () => {
  const { components } = await ask("catalogue");
  const axes = components.flatMap(({ name, axes }) => axes.map((path) => ({ component: name, path })));
  const fields = components.flatMap(({ name, axes, categories }) => [...categories, ...axes].map((path) => ({ component: name, path })));
  if (JSON.stringify(fields) === offered) return;
  offered = JSON.stringify(fields);
  const colouring = colourMenu.value;
  colourMenu.replaceChildren(element("option", { value: "" }, "None"), ...fields.map(option));
  colourMenu.value = colouring;
  if (!colourMenu.value) colourMenu.selectedIndex = 0;
  const xs = axes.filter(({ path }) => /(^|\.)x$/.test(path));
  const position = xs.find((axis) => /pos|transform|translation|location/i.test(axis.component + axis.path)) ?? xs[0];
  const first = Math.max(axes.indexOf(position), 0);
  menus.forEach((menu, axis) => {
    const old = menu.value;
    menu.replaceChildren(...axes.map(option));
    const cut = components.filter(({ more }) => more).map(({ name }) => shortName(name));
    if (cut.length) menu.append(element("option", { value: "", disabled: true }, "More fields are not listed"));
    menu.title = cut.length ? `Not every field is listed of: ${cut.join(", ")}` : "";
    menu.value = old;
    if (!chosen || !menu.value) menu.selectedIndex = Math.min(first + axis, axes.length - 1);
  });
  fit();
});

let travelled = 0;
canvas.addEventListener("pointerdown", (event) => {
  travelled = 0;
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  travelled += Math.hypot(event.movementX, event.movementY);
  if (travelled < 4) return;
  const shifts = [-event.movementX / canvas.clientWidth, event.movementY / canvas.clientHeight];
  view = view?.map(([low, high], axis) => [low + shifts[axis] * (high - low), high + shifts[axis] * (high - low)]);
  steered = true;
  draw();
});
canvas.addEventListener("click", (event) => {
  if (travelled >= 4) return;
  let [nearest, distance] = ["", REACH];
  for (const [id, x, y] of [...data.selected, ...data.points]) {
    const away = Math.hypot(toPixel(0, x) - event.offsetX, toPixel(1, y) - event.offsetY);
    if (away < distance) [nearest, distance] = [id, away];
  }
  if (nearest) reveal(event.ctrlKey || event.metaKey || event.shiftKey ? toggled(nearest) : [nearest]);
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const factor = Math.exp(Math.max(-0.3, Math.min(0.3, event.deltaY * (event.deltaMode ? 0.05 : 0.002))));
  const fractions = [event.offsetX / canvas.clientWidth, 1 - event.offsetY / canvas.clientHeight];
  view = view?.map(([low, high], axis) => {
    const fixed = low + fractions[axis] * (high - low);
    return [fixed + (low - fixed) * factor, fixed + (high - fixed) * factor];
  });
  steered = true;
  draw();
}, { passive: false });

for (const menu of menus) {
  menu.onchange = () => {
    chosen = true;
    fit();
  };
}
colourMenu.onchange = recolour;
part("plot-fit").onclick = fit;
on("query", refresh);
on("selection", refresh);
redrawWhenNeeded(canvas, () => {
  if (!steered) view = undefined;
  frame();
  draw();
});
