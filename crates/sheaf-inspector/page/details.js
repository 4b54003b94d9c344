// The side panel: the selected entities' components and links, or the resources.

import { addComponent, despawn, duplicate, edit, reparent } from "./actions.js";
import { ask, repeat } from "./api.js";
import { Reused, div, element, grouped, iconButton, part, setChildren, setText, shortName, span } from "./dom.js";
import { textBox, valueEditor } from "./fields.js";
import { on, reveal, state } from "./state.js";

const FIRST_ITEMS = 50;
const tabs = { selection: part("tab-selection"), resources: part("tab-resources") };
/** The names of the cards that are folded shut. @type {Set<string>} */
const folded = new Set();
let tab = "selection";
/** How many elements of each collection are shown. */
let items = FIRST_ITEMS;

/**
 * One block of the panel. `update` takes the same kind of data that it was made for.
 * @template Data
 * @typedef {{ root: HTMLElement, update: (data: Data) => void }} Block
 */

/** @type {Reused<Block<any>>} */
const blocks = new Reused();

/**
 * @template Data
 * @param {unknown[]} key Everything that the block does not update. @param {Data} data @param {() => Block<Data>} make
 */
function block(key, data, make) {
  const made = blocks.get(JSON.stringify(key), make);
  made.update(data);
  return made.root;
}

/** @param {string} text */
const message = (text) => block([text], null, () => ({ root: div("empty", text), update() {} }));

/** @param {ValueNode} node @param {Owner} of */
function editorOf(node, of) {
  return valueEditor(node, {
    label: shortName(of.name),
    send: (steps, action, gesture) => edit({ kind: "field", of, steps, action }, gesture),
    showMore: () => (items *= 4),
  });
}

/** @param {string} name @param {(Node | string)[]} heading @param {(Node | string)[]} body */
function foldable(name, heading, body) {
  const root = element("details", { className: "card", open: !folded.has(name) }, element("summary", {}, ...heading), ...body);
  root.ontoggle = () => (root.open ? folded.delete(name) : folded.add(name));
  return root;
}

/** @param {Card} card @param {Owner} owner @param {number} selected */
function cardBlock(card, owner, selected) {
  return block([owner, card.holders, card.problem, card.node?.kind], card, () => {
    const name = shortName(card.name);
    const notes = [card.holders < selected && `on ${card.holders} of ${selected}`, !card.node && !card.problem && "not Data"];
    const heading = [element("h3", { title: card.doc }, name), span("faint", notes.filter(Boolean).join(" · "))];
    if (card.node && owner.kind === "component") {
      const { entities } = owner;
      const remove = iconButton("×", `Remove ${name}`, () => edit({ kind: "remove", entities, component: card.name }));
      remove.addEventListener("click", (event) => event.preventDefault());
      heading.push(remove);
    }
    if (card.problem) return { root: foldable(card.name, heading, [div("problem", card.problem)]), update() {} };
    if (!card.node || (card.node.kind === "record" && !card.node.children.length)) {
      return { root: div("card", div("summary", ...heading)), update() {} };
    }
    const editor = editorOf(card.node, owner);
    return { root: foldable(card.name, heading, [editor.body]), update: ({ node }) => node && editor.update(node) };
  });
}

/** @param {Links} links @param {Id} source */
function linksBlock(links, source) {
  const { name, outgoing, total } = links;
  return block([source, name, outgoing, total, links.others.map(([other]) => other)], links, () => {
    const editors = links.others.map(([{ id }, node]) => node && editorOf(node, { kind: "link", name, source, target: id }));
    const body = links.others.map(([other], at) => {
      const link = element("button", { className: "link", onclick: () => reveal([other.id]) }, other.name ?? other.id);
      return div("fields", div("field", span("label", outgoing ? "to" : "from"), link), div("nested", editors[at]?.body ?? ""));
    });
    const shown = total > body.length ? `${body.length} of ${grouped(total)}` : String(total);
    const heading = [element("h3", {}, shortName(name)), span("faint", `${shown} ${total === 1 ? "link" : "links"} ${outgoing ? "out" : "in"}`)];
    return {
      root: foldable(`${outgoing} ${name}`, heading, body),
      update: ({ others }) => others.forEach(([, node], at) => node && editors[at]?.update(node)),
    };
  });
}

/** @param {Id[]} entities @param {boolean} inScene @returns {Block<Details>} */
function identity(entities, inScene) {
  const alone = entities.length === 1;
  const [title, note] = [element("h3"), span("figure")];
  const name = textBox("Name", (name) => edit({ kind: "rename", entity: entities[0], name: name.trim() }));
  name.input.title = "What the scene's file calls it";
  const key = textBox("Key", (key) => edit({ kind: "key", entity: entities[0], key: key.trim() }));
  const parent = textBox("Parent", (text) => reparent(entities, text.trim() || null));
  Object.assign(parent.input, { className: "number id", title: "An id or a name" });
  const link = element("button", { className: "link" });
  const buttons = div("group",
    element("button", { className: "primary", title: "A", onclick: addComponent }, "Add component…"),
    element("button", { title: "Ctrl+D", onclick: duplicate }, "Duplicate"),
    element("button", { className: "danger", title: "Delete, in the tree", onclick: despawn }, "Despawn"));
  const transient = div("note");
  const root = div("identity", div("title", title, note), transient,
    inScene ? div("field", span("label", "name"), name.input) : "",
    alone ? div("field", span("label", "key"), key.input) : "",
    div("field", span("label", "parent"), div("control", parent.input, link)), buttons);
  return {
    root,
    update(details) {
      setText(title, alone ? (details.entities[0].name ?? "Entity") : `${grouped(entities.length)} entities`);
      setText(note, alone ? [...details.archetypes, entities[0]].join(" · ") : "");
      const which = alone ? "Transient" : `${grouped(details.transients)} transient`;
      setText(transient, `${which}: outside the world's state, so not in saves or on the timeline.`);
      transient.hidden = details.transients === 0;
      name.show(details.scene_name ?? "", "made up on saving");
      key.show(details.key ?? "", "none");
      const above = details.ancestors.at(0);
      parent.show(above?.id ?? "", alone ? "none" : "various");
      setText(link, above ? (above.name ?? above.id) : "");
      link.hidden = !above;
      link.onclick = () => above && reveal([above.id]);
    },
  };
}

/** @param {Details} details */
function standInBlock({ entities }) {
  const alone = entities.length === 1;
  const title = alone ? (entities[0].name ?? "Entity") : `${grouped(entities.length)} entities`;
  const text = `${alone ? "This" : "One of these"} stands in for an entity of the game that the scene refers to. A stand-in is read-only, and is never saved.`;
  return block([title, text], null, () => ({ root: div("identity", div("title", element("h3", {}, title)), div("note", text)), update() {} }));
}

/** @param {Details} details */
function selectionBlocks(details) {
  const entities = details.entities.map(({ id }) => id);
  if (!entities.length) {
    return [message(state.selection.length ? "The selection is no longer alive." : "Select an entity in the tree or the plot.")];
  }
  return [
    details.stand_in ? standInBlock(details) : block([entities], details, () => identity(entities, details.scene_name !== null)),
    ...details.components.map((card) => cardBlock(card, { kind: "component", name: card.name, entities }, entities.length)),
    ...details.links.map((links) => linksBlock(links, entities[0])),
  ];
}

/** @param {Card[]} cards */
function resourceBlocks(cards) {
  if (!cards.length) return [message("The world has no resources.")];
  return cards.map((card) => cardBlock(card, { kind: "resource", name: card.name }, 1));
}

const refresh = repeat(100, async () => {
  const [asked, { selection, revision }] = [tab, state];
  const answer = await (tab === "resources" ? ask("resources", { items }) : ask("details", { entities: selection, items }));
  // An answer from before an edit would flash the old value.
  if (asked !== tab || selection !== state.selection || revision !== state.revision) return;
  setChildren(part("details"), Array.isArray(answer) ? resourceBlocks(answer) : selectionBlocks(answer));
  blocks.sweep();
});

/** @param {string} name */
function open(name) {
  [tab, items] = [name, FIRST_ITEMS];
  for (const [other, button] of Object.entries(tabs)) button.ariaPressed = String(other === name);
  refresh();
}

for (const [name, button] of Object.entries(tabs)) button.onclick = () => open(name);
on("selection", () => open("selection"));
