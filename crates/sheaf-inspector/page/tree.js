// The entity tree. Only the rows on screen exist, here and in the server's answers.

import { despawn, reparent } from "./actions.js";
import { Refusal, ask, repeat } from "./api.js";
import { Reused, div, grouped, part, setChildren, setText, span } from "./dom.js";
import { MAX_SELECTION, PAGE, announce, on, select, state, toggled } from "./state.js";

const ROW_HEIGHT = 24;
/** Rows fetched above and below those on screen. */
const MARGIN = 60;
/** Browsers limit an element's height, so beyond this the scroll bar is scaled. */
const MAX_EXTENT = 8_000_000;

const [tree, extent, list] = [part("tree"), part("tree-extent"), part("tree-rows")];
const [search, query] = [part("search", HTMLInputElement), part("query", HTMLInputElement)];
/** @type {Set<Id>} */
const open = new Set();
/** @type {Reused<HTMLElement>} */
const elements = new Reused();
/** @type {Rows} */
let loaded = { total: 0, first: 0, rows: [], stale: true, found: null };
/** How far the list is scrolled, in its own pixels. */
let top = 0;
/** The scroll position that stands for `top`. */
let scrolled = 0;
/** The row that the keyboard is on. */
let cursor = -1;
/** The entity in that row, which the cursor follows as rows come and go. @type {Id | null} */
let underCursor = null;
/** The entity that a range is selected from. @type {Id | null} */
let anchor = null;
/** Counts the user's choices of rows, so that a slow one does not undo a later one. */
let choices = 0;
/** The entity to scroll to once its row is known. @type {Id | null} */
let sought = null;
/** @type {Id[]} */
let dragged = [];

const rowsOnScreen = () => Math.ceil(tree.clientHeight / ROW_HEIGHT);
const lowestTop = () => Math.max(0, loaded.total * ROW_HEIGHT - tree.clientHeight);
const scale = () => Math.max(1, lowestTop() / (MAX_EXTENT - tree.clientHeight));
/** @param {number} position @returns {Row | undefined} */
const rowAt = (position) => loaded.rows[position - loaded.first];

/** @param {Id | null} id The row's number, if it is loaded. */
function positionOf(id) {
  const at = loaded.rows.findIndex((row) => row.id === id);
  return at < 0 ? undefined : loaded.first + at;
}

/** @param {number} first @param {number} count @param {Id | null} find */
function fetchRows(first, count, find = sought) {
  return ask("outline", { page: PAGE, search: search.value, query: query.value, open: [...open], first, count, find });
}

/** @param {number} pixels */
function scrollTo(pixels) {
  top = Math.max(0, Math.min(pixels, lowestTop()));
  tree.scrollTop = top / scale();
  scrolled = tree.scrollTop;
  draw();
}

/** @param {number} position */
function moveCursor(position) {
  cursor = position;
  underCursor = rowAt(position)?.id ?? null;
  scrollTo(Math.min(Math.max(top, (cursor + 1) * ROW_HEIGHT - tree.clientHeight), cursor * ROW_HEIGHT));
}

/** @param {Row} row */
function rowElement({ id }) {
  const made = div("row", span("twist"), span("name"), span("summary"), span("figure", id));
  Object.assign(made, { id: `row-${id}`, role: "treeitem", draggable: true });
  made.dataset.id = id;
  return made;
}

function draw() {
  const selected = new Set(state.selection);
  const first = Math.floor(top / ROW_HEIGHT);
  const wanted = [];
  tree.removeAttribute("aria-activedescendant");
  for (let position = first; position <= Math.min(first + rowsOnScreen(), loaded.total - 1); position += 1) {
    const row = rowAt(position);
    if (!row) {
      wanted.push(div("row pending"));
      continue;
    }
    const made = elements.get(`${row.id} ${row.depth}`, () => rowElement(row));
    const [, name, summary] = made.querySelectorAll("span");
    setText(name, row.name ?? "");
    setText(summary, summaryOf(row));
    made.classList.toggle("transient", row.transient);
    made.classList.toggle("stand-in", row.stand_in);
    made.title = [row.name, row.summary].filter(Boolean).join(": ");
    made.ariaSelected = String(selected.has(row.id));
    made.ariaExpanded = row.children ? String(open.has(row.id)) : null;
    made.ariaLevel = String(row.depth + 1);
    made.dataset.position = String(position);
    made.style.paddingLeft = `${4 + Math.min(row.depth, 12) * 14}px`;
    made.classList.toggle("cursor", position === cursor);
    if (position === cursor) tree.setAttribute("aria-activedescendant", made.id);
    wanted.push(made);
  }
  if (!loaded.total) wanted.push(div("empty", loaded.stale ? "Looking…" : "No entities."));
  setChildren(list, wanted);
  elements.sweep();
  list.style.transform = `translateY(${tree.scrollTop - (top % ROW_HEIGHT)}px)`;
}

/** @param {string} problem */
function showProblem(problem) {
  setText(part("query-problem"), problem);
  part("query-problem").hidden = !problem;
  query.ariaInvalid = String(Boolean(problem));
}

const refresh = repeat(150, async () => {
  const [asked, seeking] = [query.value, sought];
  try {
    loaded = await fetchRows(Math.max(0, Math.floor(top / ROW_HEIGHT) - MARGIN), rowsOnScreen() + 2 * MARGIN);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return showProblem(error.message);
  }
  showProblem("");
  if (state.query !== asked) {
    state.query = asked;
    announce("query");
  }
  const filtered = search.value.trim() || asked.trim();
  part("entities").dataset.matches = filtered ? grouped(loaded.total) : "";
  tree.ariaBusy = String(loaded.stale);
  extent.style.height = `${Math.min(loaded.total * ROW_HEIGHT, MAX_EXTENT)}px`;
  cursor = positionOf(underCursor) ?? cursor;
  if (seeking && seeking === sought && !loaded.stale) {
    sought = null;
    if (loaded.found !== null) moveCursor(loaded.found);
    anchor = underCursor = seeking;
    refresh();
  }
  if (top > lowestTop()) scrollTo(top);
  draw();
});

/**
 * @param {number} position @param {boolean} extend Whether to select all from the anchor on.
 * @param {Id[]} [kept] What stays selected besides.
 */
async function selectAt(position, extend, kept = []) {
  if (!loaded.total) return;
  // What the user chooses now counts for more than an entity that is yet to be revealed.
  sought = null;
  moveCursor(Math.max(0, Math.min(position, loaded.total - 1)));
  const end = cursor;
  const turn = (choices += 1);
  const anchored = extend && anchor ? (positionOf(anchor) ?? (await fetchRows(0, 0, anchor)).found) : null;
  const start = anchored ?? end;
  const wanted = Math.abs(end - start) + 1;
  const count = Math.min(wanted, MAX_SELECTION);
  // Of a range that is too long, the part at the anchor is kept.
  const first = end < start ? start - count + 1 : start;
  const source = rowAt(first) && rowAt(first + count - 1) ? loaded : await fetchRows(first, count);
  if (turn !== choices) return;
  const ids = source.rows.slice(first - source.first).slice(0, count).map(({ id }) => id);
  if (anchored === null) anchor = underCursor = ids.at(0) ?? null;
  select([...kept, ...ids], wanted);
  refresh();
}

/** @param {Id} id @param {number} position */
function toggleAt(id, position) {
  choices += 1;
  sought = null;
  anchor = id;
  moveCursor(position);
  select(toggled(id));
}

/** @param {Id} id */
function fold(id) {
  if (!open.delete(id)) open.add(id);
  refresh();
}

/** @param {Event} event */
function rowOf({ target }) {
  const found = target instanceof Element ? target.closest(".row") : null;
  const { id, position } = found instanceof HTMLElement ? found.dataset : {};
  return id ? { id, position: Number(position), found } : undefined;
}

tree.addEventListener("click", (event) => {
  const row = rowOf(event);
  if (!row) return;
  const adds = event.ctrlKey || event.metaKey;
  if (event.target instanceof Element && event.target.matches("[aria-expanded] > .twist")) fold(row.id);
  else if (adds && !event.shiftKey) toggleAt(row.id, row.position);
  else selectAt(row.position, event.shiftKey, adds ? state.selection : []);
});

tree.addEventListener("keydown", (event) => {
  const [row, screen] = [rowAt(cursor), rowsOnScreen() - 1];
  /** @type {Record<string, number | undefined>} */
  const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: screen, PageUp: -screen, Home: -Infinity, End: Infinity };
  const move = moves[event.key];
  if (move) selectAt(cursor + move, event.shiftKey);
  else if (event.key === "Delete") despawn();
  else if (event.key === "ArrowRight" && row?.children) {
    if (open.has(row.id)) selectAt(cursor + 1, false);
    else fold(row.id);
  } else if (event.key === "ArrowLeft" && row) {
    const parent = loaded.rows.slice(0, cursor - loaded.first).findLastIndex(({ depth }) => depth < row.depth);
    if (row.children && open.has(row.id)) fold(row.id);
    else if (parent >= 0) selectAt(loaded.first + parent, false);
  } else return;
  event.preventDefault();
});

tree.onscroll = () => {
  if (tree.scrollTop === scrolled) return;
  scrolled = tree.scrollTop;
  top = Math.min(Math.round(scrolled * scale()), lowestTop());
  draw();
  refresh();
};

// With a scaled scroll bar, the wheel would skip rows.
tree.addEventListener("wheel", (event) => {
  if (scale() === 1 || event.ctrlKey) return;
  event.preventDefault();
  scrollTo(top + event.deltaY * (event.deltaMode ? ROW_HEIGHT : 1));
  refresh();
}, { passive: false });

const unmarkTarget = () => list.querySelector(".target")?.classList.remove("target");
tree.addEventListener("dragstart", (event) => {
  const id = rowOf(event)?.id;
  if (!id) return;
  dragged = state.selection.includes(id) ? state.selection : [id];
  event.dataTransfer?.setData("text/plain", id);
});
tree.addEventListener("dragover", (event) => {
  if (!dragged.length) return;
  event.preventDefault();
  unmarkTarget();
  rowOf(event)?.found?.classList.add("target");
});
tree.addEventListener("drop", (event) => {
  event.preventDefault();
  const parent = rowOf(event)?.id ?? null;
  if (dragged.length && !(parent && dragged.includes(parent))) reparent(dragged, parent);
});
tree.ondragleave = unmarkTarget;
tree.ondragend = () => {
  dragged = [];
  unmarkTarget();
};

for (const box of [search, query]) {
  box.oninput = () => {
    cursor = -1;
    anchor = underCursor = null;
    scrollTo(0);
    refresh();
  };
  box.onkeydown = async (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    // The rows on screen may be from before the last keystroke.
    const typed = box.value;
    try {
      do loaded = await fetchRows(0, rowsOnScreen());
      while (loaded.stale && box.value === typed);
    } catch {
      return;
    }
    if (!loaded.total || box.value !== typed) return;
    tree.focus();
    selectAt(0, false);
  };
}

on("selection", draw);
on("reveal", async () => {
  const id = state.selection.at(-1);
  const turn = (choices += 1);
  anchor = id ?? null;
  const details = id && (await ask("details", { entities: [id], items: 0 }).catch(() => undefined));
  if (!details) return;
  for (const ancestor of details.ancestors) open.add(ancestor.id);
  if (turn === choices) sought = id;
  refresh();
});
new ResizeObserver(draw).observe(tree);

/** @param {Row} row */
function summaryOf(row) {
  if (row.stand_in) return "stand-in";
  if (!row.alive) return "despawned";
  if (row.transient) return row.summary ? `transient · ${row.summary}` : "transient";
  return row.summary || "no components";
}
