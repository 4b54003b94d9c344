// What the plots share: sharp canvases, the theme's colours, and round numbers for axes.

import { on } from "./state.js";

/**
 * Sizes the canvas to its box, and returns its cleared context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("the browser has no 2D canvas");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  const style = getComputedStyle(canvas);
  pen.font = `10px ${style.fontFamily}`;
  /** @param {string} name */
  const colour = (name) => style.getPropertyValue(`--${name}`);
  return { pen, width, height, colour };
}

/** @param {HTMLCanvasElement} canvas @param {() => void} draw */
export function redrawWhenNeeded(canvas, draw) {
  new ResizeObserver(draw).observe(canvas);
  on("theme", draw);
}

/**
 * About `count` round numbers from `low` to `high`.
 * @param {number} low @param {number} high @param {number} count
 */
export function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 100) || 0;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}
