// Builds elements. Text from the world only ever becomes text nodes and attribute values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * The element of index.html with this id.
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function part(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {Kind} */ (found);
}

/** @param {string} className @param {...(Node | string)} children */
export const div = (className, ...children) => element("div", { className }, ...children);

/** @param {string} className @param {...(Node | string)} children */
export const span = (className, ...children) => element("span", { className }, ...children);

/** @param {string} symbol @param {string} label @param {() => void} onclick */
export function iconButton(symbol, label, onclick) {
  return element("button", { className: "quiet icon", title: label, ariaLabel: label, onclick }, symbol);
}

/**
 * Leaves equal text alone, so that it stays selected and is not announced again.
 * @param {HTMLElement} target @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Makes `wanted` the children of `parent`, moving as few as it can so that the focus stays.
 * @param {HTMLElement} parent @param {HTMLElement[]} wanted
 */
export function setChildren(parent, wanted) {
  const kept = new Set(/** @type {Element[]} */ (wanted));
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Keeps what was made for each key from one redraw to the next.
 * @template Made
 */
export class Reused {
  /** @type {Map<string, Made>} */ #old = new Map();
  /** @type {Map<string, Made>} */ #new = new Map();

  /** @param {string} key @param {() => Made} make */
  get(key, make) {
    const made = this.#old.get(key) ?? make();
    this.#new.set(key, made);
    return made;
  }

  /** Forgets what was not asked for since the last sweep. */
  sweep() {
    [this.#old, this.#new] = [this.#new, new Map()];
  }
}

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en");

/** @param {string} name */
export const shortName = (name) => name.replace(/^sheaf::/, "");

/** How long each kind of notice shows, in milliseconds. The others stay until they are clicked. */
const LIFETIMES = new Map([["done", 3000], ["problem", 10000]]);

/** @param {string} text @param {"done" | "problem" | "warning" | "progress"} kind */
export function notify(text, kind) {
  const notices = part("notices");
  const notice = element("p", { className: kind, onclick: () => notice.remove() }, text);
  for (const old of [...notices.children]) if (old.textContent === text) old.remove();
  if (notices.children.length >= 3) notices.querySelector(":not(.progress)")?.remove();
  notices.append(notice);
  if (LIFETIMES.has(kind)) setTimeout(() => notice.remove(), LIFETIMES.get(kind));
  return notice;
}

/**
 * Says what is being done, and for how long, once it has taken a second. Returns what ends that.
 * @param {string} activity
 */
export function showProgress(activity) {
  const start = Date.now();
  /** @type {HTMLElement | undefined} */
  let notice;
  const timer = setInterval(() => {
    notice ??= notify(`${activity}…`, "progress");
    // Each new second would otherwise be read out.
    const seconds = element("span", { className: "figure", ariaHidden: "true" }, `${Math.round((Date.now() - start) / 1000)} s`);
    notice.replaceChildren(`${activity}… `, seconds);
  }, 1000);
  return () => {
    clearInterval(timer);
    notice?.remove();
  };
}
