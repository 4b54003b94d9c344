// The memory of each table, as bars.

import { ask, repeat } from "./api.js";
import { div, grouped, part, setText, span } from "./dom.js";

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

repeat(1000, async () => {
  const { bytes, count, tables } = await ask("memory");
  setText(part("memory-total"), `${size(bytes)} in ${grouped(count)} ${count === 1 ? "table" : "tables"}`);
  const bars = tables.map((table) => {
    const title = `${table.components.join(", ") || "no components"}${table.sparse ? " (sparse)" : ""}`;
    const rows = span("faint", `${grouped(table.rows)} ${table.rows === 1 ? "row" : "rows"}`);
    const bar = div("meter");
    bar.style.width = `${(100 * table.bytes) / tables[0].bytes}%`;
    return div("table", div("stat", span("name", title), rows, span("figure", size(table.bytes))), bar);
  });
  const unlisted = count > tables.length ? div("empty", `and ${grouped(count - tables.length)} smaller ones`) : "";
  part("memory-list").replaceChildren(...bars, unlisted);
});
