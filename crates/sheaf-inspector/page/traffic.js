// What a server sends to each client, by type.

import { ask, repeat } from "./api.js";
import { div, grouped, part, setText, span } from "./dom.js";

/** @param {number} rate In bits per second. */
function kilobits(rate) {
  return `${(rate / 1000).toFixed(1)} kbit/s`;
}

repeat(1000, async () => {
  const traffic = await ask("traffic");
  part("traffic").hidden = !traffic;
  if (!traffic) return;
  const { rate, count, clients } = traffic;
  setText(part("traffic-total"), `${kilobits(rate)} to ${grouped(count)} ${count === 1 ? "client" : "clients"}`);
  const rows = clients.map((client) => {
    const bar = div("meter");
    bar.style.width = `${(100 * client.rate) / (clients[0].rate || 1)}%`;
    const types = client.types.map(([name, share]) => div("stat faint", span("name", name), span("figure", kilobits(share))));
    return div("table", div("stat", span("name", `Client ${client.id}`), span("figure", kilobits(client.rate))), bar, ...types);
  });
  const unlisted = count > clients.length ? div("empty", `and ${grouped(count - clients.length)} quieter ones`) : "";
  part("traffic-list").replaceChildren(...rows, unlisted);
});
