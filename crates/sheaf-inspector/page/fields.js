// An editor for each kind of value. Editors are updated in place, so the focus stays as values change.

import { Reused, div, element, grouped, iconButton, setChildren, setText, span } from "./dom.js";
import { reveal, state } from "./state.js";

/**
 * @typedef {object} Context Where a value is, and how to change it.
 * @property {string} label Its path, for assistive technology.
 * @property {Step[]} steps
 * @property {(steps: Step[], action: Action, gesture?: string) => Promise<boolean>} send
 * @property {() => void} showMore Asks for more elements of long collections.
 *
 * @typedef {object} Editor
 * @property {HTMLElement} control What stands beside the field's name.
 * @property {HTMLElement} [body] What stands below it.
 * @property {(node: ValueNode) => void} update
 */

const NUMBER = /^[uif]\d+$|^Duration$/;
/** The server lists no more elements of one collection. */
const MAX_ITEMS = 2000;
const newGesture = () => crypto.randomUUID();

/**
 * A text box that follows the world, except while it is being typed in.
 * @param {string} label @param {(text: string) => Promise<unknown>} commit @param {boolean} [multiline]
 */
export function textBox(label, commit, multiline = false) {
  /** @type {HTMLElement & { value: string, placeholder: string }} */
  const input = multiline ? element("textarea") : element("input", { autocomplete: "off" });
  Object.assign(input, { ariaLabel: label, spellcheck: false });
  let typed = false;
  let shown = "";
  let revision = -1;
  input.oninput = () => (typed = true);
  function submit() {
    if (!typed) return;
    typed = false;
    commit(input.value);
  }
  input.onblur = submit;
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      submit();
    } else if (event.key === "Escape") {
      [typed, input.value] = [false, shown];
      input.blur();
    }
    // Undo belongs to the box only while it holds unsent typing.
    if (typed && event.key.toLowerCase() !== "s") event.stopPropagation();
  };
  /** @param {string} text @param {string} [placeholder] */
  function show(text, placeholder = "") {
    const held = typed || (document.activeElement === input && revision === state.revision);
    [shown, revision, input.placeholder] = [text, state.revision, placeholder];
    if (!held && input.value !== text) input.value = text;
  }
  return { input, show };
}

/** @param {ValueNode} first @param {Context} at @returns {Editor} */
function textEditor(first, at) {
  const box = textBox(at.label, (set) => at.send(at.steps, { set }), first.kind === "String");
  box.input.className = "text";
  return { control: box.input, update: (node) => (node.mixed ? box.show("", "mixed") : box.show(node.text)) };
}

/** @param {ValueNode} first @param {Context} at @returns {Editor} */
function numberEditor(first, at) {
  const whole = /^[ui]/.test(first.kind);
  const [min, max] = [Number(first.min ?? -Infinity), Number(first.max ?? Infinity)];
  const box = textBox(at.label, (set) => at.send(at.steps, { set }));
  const range = first.min === null && first.max === null ? "" : `, ${first.min ?? ""}..=${first.max ?? ""}`;
  Object.assign(box.input, { className: "number", title: first.kind === "Duration" ? "seconds" : first.kind + range });

  /** @param {string} set @param {string} gesture */
  function slide(set, gesture) {
    box.input.value = set;
    at.send(at.steps, { set }, gesture);
  }

  let nudges = "";
  box.input.onfocus = () => (nudges = newGesture());
  box.input.addEventListener("keydown", (event) => {
    if (!["ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const by = (event.key === "ArrowUp" ? 1 : -1) * (event.shiftKey ? 10 : 1);
    const text = box.input.value.trim();
    if (!text || !Number.isFinite(Number(text)) || (whole && !/^-?\d+$/.test(text))) return;
    const unit = max - min <= 10 ? 0.1 : 1;
    const next = whole ? BigInt(text) + BigInt(by) : Number((Number(text) + by * unit).toPrecision(12));
    slide(next < min && first.min ? first.min : next > max && first.max ? first.max : String(next), nudges);
  });

  const control = div("control", box.input);
  const slider = element("input", { type: "range", ariaLabel: `${at.label} slider` });
  let drag = "";
  // A slider holds doubles, which would round the ends of a wider range.
  if (Math.max(Math.abs(min), Math.abs(max)) <= Number.MAX_SAFE_INTEGER && min < max) {
    const step = whole ? 1 : 10 ** Math.floor(Math.log10((max - min) / 100));
    Object.assign(slider, { min, max, step });
    slider.onpointerdown = () => (drag = newGesture());
    slider.onpointerup = slider.onpointercancel = () => (drag = "");
    slider.onfocus = () => (nudges = newGesture());
    slider.oninput = () => slide(whole ? slider.valueAsNumber.toFixed(0) : slider.value, drag || nudges || newGesture());
    control.prepend(slider);
  }
  return {
    control,
    update(node) {
      if (drag) return;
      box.show(node.mixed ? "" : node.text, node.mixed ? "mixed" : "");
      slider.value = node.text;
    },
  };
}

/** @param {string} label @param {(checked: boolean) => void} change */
function checkbox(label, change) {
  const box = element("input", { type: "checkbox", ariaLabel: label, onchange: () => change(box.checked) });
  return box;
}

/** @param {ValueNode} _ @param {Context} at @returns {Editor} */
function boolEditor(_, at) {
  const box = checkbox(at.label, (checked) => at.send(at.steps, { set: String(checked) }));
  return {
    control: div("control", box),
    update: (node) => Object.assign(box, { checked: node.text === "true", indeterminate: node.mixed }),
  };
}

/** @param {ValueNode} _ @param {Context} at @returns {Editor} */
function entityEditor(_, at) {
  let id = "";
  const box = textBox(at.label, (set) => at.send(at.steps, { set }));
  Object.assign(box.input, { className: "number id", title: "An id or a name. You can also drop an entity here." });
  const link = element("button", { className: "link", onclick: () => reveal([id]) });
  const control = div("control", box.input, link);
  control.ondragover = (event) => event.preventDefault();
  control.ondrop = (event) => {
    event.preventDefault();
    const set = event.dataTransfer?.getData("text/plain");
    if (set) at.send(at.steps, { set });
  };
  return {
    control,
    update(node) {
      id = node.mixed ? "" : node.text;
      box.show(id, node.mixed ? "mixed" : "none");
      setText(link, id ? (node.target ?? "despawned") : "");
      link.disabled = !id || node.target === null;
    },
  };
}

/** @param {ValueNode} first @param {Context} at @returns {Editor} */
function enumEditor(first, at) {
  const options = first.variants.map(([name, title]) => element("option", { value: name, title }, name));
  const mixed = element("option", { value: "", hidden: true }, "mixed");
  const control = element("select", { ariaLabel: at.label }, mixed, ...options);
  control.onchange = () => at.send(at.steps, { variant: control.value });
  const fields = rows(at);
  let [shown, revision] = ["", -1];
  return {
    control,
    body: fields.body,
    update(node) {
      const text = node.mixed ? "" : node.text;
      // Setting it for nothing would undo the user's move through an open list.
      if (text !== shown || revision !== state.revision) control.value = text;
      [shown, revision] = [text, state.revision];
      fields.update(node);
    },
  };
}

/** @param {ValueNode} _ @param {Context} at @returns {Editor} */
function optionEditor(_, at) {
  const box = checkbox(`${at.label} is set`, (present) => at.send(at.steps, { present }));
  const [control, body, none] = [div("control", box), div(""), span("faint", "None")];
  /** @type {Reused<Editor>} */
  const made = new Reused();
  return {
    control,
    body,
    update(node) {
      Object.assign(box, { checked: node.text === "Some", indeterminate: node.mixed });
      setText(none, node.mixed ? "mixed" : "None");
      const inner = node.children.at(0);
      const editor = inner && made.get(form(inner), () => editorFor(inner, { ...at, steps: [...at.steps, "inside"] }));
      made.sweep();
      if (inner) editor?.update(inner);
      setChildren(control, [box, editor?.control ?? none]);
      setChildren(body, editor?.body ? [editor.body] : []);
    },
  };
}

/** @param {ValueNode} first @param {Context} at @returns {Editor} */
function collectionEditor(first, at) {
  const [count, items] = [span("faint"), rows(at)];
  const more = element("button", { className: "link", onclick: at.showMore });
  const control = div("control", count);
  if (first.kind !== "array") control.append(iconButton("+", `Add to ${at.label}`, () => at.send(at.steps, "push")));
  return {
    control,
    body: div("", items.body, more),
    update(node) {
      setText(count, node.mixed ? "mixed lengths" : `${grouped(node.length)} ${node.length === 1 ? "item" : "items"}`);
      const hidden = node.mixed ? 0 : node.length - node.children.length / (node.kind === "map" ? 2 : 1);
      more.disabled = node.length - hidden >= MAX_ITEMS;
      setText(more, `${grouped(hidden)} more${more.disabled ? " cannot be shown" : "…"}`);
      more.hidden = hidden === 0;
      items.update(node);
    },
  };
}

/** @param {ValueNode} _ @param {Context} at @returns {Editor} */
function recordEditor(_, at) {
  return { control: span(""), ...rows(at) };
}

/** @param {ValueNode} node @param {Context} at @returns {Editor} */
function editorFor(node, at) {
  if (NUMBER.test(node.kind)) return numberEditor(node, at);
  /** @type {Record<string, typeof editorFor | undefined>} */
  const editors = {
    bool: boolEditor, char: textEditor, String: textEditor, Entity: entityEditor, enum: enumEditor, option: optionEditor,
    list: collectionEditor, array: collectionEditor, map: collectionEditor, record: recordEditor,
  };
  const shown = span("faint");
  return editors[node.kind]?.(node, at) ?? { control: shown, update: ({ text }) => setText(shown, text) };
}

/** An editor serves every value of the same form. @param {ValueNode} node */
const form = (node) => JSON.stringify([node.kind, node.step, node.min, node.max, node.variants]);

/**
 * A named row for each child of a value.
 * @param {Context} at
 */
function rows(at) {
  const body = div("fields");
  /** @type {Reused<{ root: HTMLElement, editor: Editor }>} */
  const made = new Reused();

  /** @param {ValueNode} parent @param {ValueNode} node */
  function row(parent, node) {
    const { step } = node;
    if (step === "inside") throw new Error("an option has no rows");
    const position = "item" in step ? step.item : "key" in step ? step.key : -1;
    const entryPart = "key" in step ? "key" : "value";
    const lone = parent.children.length === 1 && "field" in step && step.field === "0";
    const name = "field" in step ? (lone ? "value" : step.field) : parent.kind === "map" ? entryPart : String(position);
    const label = position < 0 ? `${at.label}.${name}` : `${at.label}[${position}]${"key" in step ? " key" : ""}`;
    const editor = editorFor(node, { ...at, label, steps: [...at.steps, step] });
    const title = element("span", { className: node.doc ? "label documented" : "label", title: node.doc || name }, name);
    const line = div("field", title, editor.control);
    if (parent.kind === "list" || "key" in step) {
      line.append(iconButton("×", `Delete ${at.label}[${position}]`, () => at.send(at.steps, { delete: position })));
    }
    return { editor, root: editor.body ? div("", line, div("nested", editor.body)) : line };
  }

  /** @param {ValueNode} parent */
  function update(parent) {
    setChildren(body, parent.children.map((node) => {
      const { root, editor } = made.get(parent.text + form(node), () => row(parent, node));
      editor.update(node);
      return root;
    }));
    made.sweep();
  }
  return { body, update };
}

/**
 * The editors for a whole component, resource or payload.
 * @param {ValueNode} first @param {Omit<Context, "steps">} context
 */
export function valueEditor(first, context) {
  const at = { ...context, steps: [] };
  if (first.kind === "record") return rows(at);
  const { control, body, update } = editorFor(first, at);
  return { body: div("fields", div("field", span("label", "value"), control), body ?? ""), update };
}
