// The memory of each table, as bars.

import { ask, repeat } from "./api.js";
import { div, element, grouped, part, setText, span } from "./dom.js";

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

repeat(1000, async () => {
  const { bytes, count, tables } = await ask("memory");
  setText(part("memory-total"), `${size(bytes)} in ${grouped(count)} ${count === 1 ? "table" : "tables"}`);
  part("memory-list").replaceChildren(...tables.map((table) => {
    const title = table.components.join(", ") || "no components";
    const rows = span("faint", `${grouped(table.rows)} ${table.rows === 1 ? "row" : "rows"}`);
    const bar = div("meter");
    bar.style.width = `${(100 * table.bytes) / tables[0].bytes}%`;
    return div("table", div("stat", element("span", { className: "name", title }, title), rows, span("figure", size(table.bytes))), bar);
  }));
});
