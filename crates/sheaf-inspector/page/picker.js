// A searchable menu in a dialog, for components and prefabs.

import { div, part, shortName, span } from "./dom.js";

/** @typedef {{ name: string, category: string, doc: string, detail: string }} Choice */

const dialog = part("picker", HTMLDialogElement);
const search = part("picker-search", HTMLInputElement);
const list = part("picker-list");

dialog.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
});

/**
 * @param {string} title @param {Choice[]} choices
 * @returns {Promise<Choice | undefined>}
 */
export function pick(title, choices) {
  if (dialog.open) return Promise.resolve(undefined);
  const sorted = [...choices].sort((a, b) => a.category.localeCompare(b.category));
  /** @type {Choice[]} */
  let matches = [];
  /** @type {Choice | undefined} */
  let chosen;
  let active = 0;

  /** @param {Choice | undefined} choice */
  function choose(choice) {
    chosen = choice;
    if (choice) dialog.close();
  }

  /** @param {number} position */
  function activate(position) {
    active = position;
    list.querySelectorAll(".choice").forEach((option, at) => {
      option.ariaSelected = String(at === active);
      if (at === active) option.scrollIntoView({ block: "nearest" });
    });
    search.setAttribute("aria-activedescendant", `choice-${active}`);
  }

  function filter() {
    const text = search.value.trim().toLowerCase();
    matches = sorted.filter(({ name, category, doc }) => `${name} ${category} ${doc}`.toLowerCase().includes(text));
    list.replaceChildren(...matches.flatMap((choice, at) => {
      const title = div("", span("name", shortName(choice.name)), span("figure", choice.detail));
      const option = div("choice", title, div("doc", choice.doc.split("\n")[0]));
      Object.assign(option, { id: `choice-${at}`, role: "option", onclick: () => choose(choice) });
      const opens = choice.category && choice.category !== matches[at - 1]?.category;
      return opens ? [div("category", choice.category), option] : [option];
    }));
    if (!matches.length) list.append(div("empty", "Nothing matches."));
    const names = matches.map(({ name }) => shortName(name).toLowerCase());
    const ranks = [names.indexOf(text), names.findIndex((name) => name.includes(text)), 0];
    activate(ranks.find((at) => at >= 0) ?? 0);
  }

  search.oninput = filter;
  search.onkeydown = (event) => {
    if (event.key === "Enter") choose(matches[active]);
    else if (event.key === "ArrowDown") activate((active + 1) % matches.length);
    else if (event.key === "ArrowUp") activate((active + matches.length - 1) % matches.length);
    else return;
    event.preventDefault();
  };
  part("picker-title").textContent = title;
  search.value = "";
  dialog.showModal();
  filter();
  return new Promise((resolve) => (dialog.onclose = () => resolve(chosen)));
}
