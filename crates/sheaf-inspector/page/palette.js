// The colours of the plot's points, by the values of one field, and their legend.

import { span } from "./dom.js";

/** How many colours the theme has for categories. Its last one is for the rest. */
const SERIES = 5;
/** The hues of the lowest and the highest number. */
const HUES = [250, 25];

/** @param {number} fraction */
const ramp = (fraction) => `hsl(${Math.round(HUES[0] + (HUES[1] - HUES[0]) * fraction)} 70% 52%)`;

/** @param {string} colour @param {string} text */
function entry(colour, text) {
  const swatch = span("swatch");
  swatch.style.background = colour;
  return span("entry", swatch, text);
}

export class Palette {
  /** A value keeps its colour for as long as the field is shown. @type {Shade[]} */
  #categories = [];
  #isContinuous = false;
  #range = [0, 0];
  #hasOthers = false;

  /** Takes in the values of a new sample. A few whole numbers count as categories. @param {Shade[]} shades */
  update(shades) {
    const numbers = shades.filter((shade) => typeof shade === "number");
    const fresh = [...new Set(shades)].filter((shade) => shade !== null && !this.#categories.includes(shade));
    fresh.sort((a, b) => (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b))));
    const areMany = this.#categories.length + fresh.length > SERIES;
    this.#isContinuous ||= numbers.some((number) => areMany || !Number.isInteger(number));
    this.#categories.push(...fresh.slice(0, SERIES - this.#categories.length));
    if (numbers.length) this.#range = [Math.min(...numbers), Math.max(...numbers)];
    this.#hasOthers = shades.includes(null) || (areMany && !this.#isContinuous);
  }

  /** @param {Shade} shade @param {(name: string) => string} themed Looks up one of the theme's colours. */
  colour(shade, themed) {
    const [low, high] = this.#range;
    if (this.#isContinuous && typeof shade === "number") return ramp((shade - low) / (high - low) || 0);
    const position = this.#categories.indexOf(shade);
    return themed(`series-${position < 0 ? SERIES : position}`);
  }

  legend() {
    const [low, high] = this.#range;
    const stops = [0, 0.25, 0.5, 0.75, 1];
    const entries = this.#isContinuous
      ? stops.map((fraction) => entry(ramp(fraction), String(Number((low + (high - low) * fraction).toPrecision(4)))))
      : this.#categories.map((shade, position) => entry(`var(--series-${position})`, String(shade)));
    return this.#hasOthers ? [...entries, entry(`var(--series-${SERIES})`, "other")] : entries;
  }
}
