// Who is using the device, and the latest slow commands. Names only ever enter the page as text.

import { clock, count, duration } from "./format.js";

function node(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function clientCell({ client: { id, name, address }, connections, closed }) {
  const others = connections > 1 ? ` and ${connections - 1} more` : "";
  const details = [id && `client ${id}${others}`, name && address, closed && "closed"].filter(Boolean).join(" · ");
  return node("td", "who", node("b", "", name || address), node("small", "", details));
}

// The share of the device, records a second, queued records, wait and median of a client or a library.
export function usageCells(tag, { busy, rate, queued, wait, p50 }) {
  const meter = Object.assign(document.createElement("meter"), { value: busy });
  const share = busy > 0 && busy < 0.005 ? "<1%" : `${Math.round(100 * busy)}%`;
  const figures = [count(rate), count(queued), duration(wait), duration(p50)];
  return [node(tag, "share", meter, share), ...figures.map((figure) => node(tag, "figure", figure))];
}

function fill(id, rows) {
  const section = document.getElementById(id);
  if (!getSelection().isCollapsed && section.contains(getSelection().anchorNode)) return;  // It is being copied
  section.querySelector("tbody").replaceChildren(...rows);
  section.querySelector("table").hidden = rows.length === 0;
  section.querySelector("p").hidden = rows.length > 0;
}

export function drawUsage({ clients, slow_commands: commands }) {
  fill("clients", clients.map((row) =>
    node("tr", row.slowed ? "slowed" : "", clientCell(row), node("td", "name", row.library), ...usageCells("td", row))));
  fill("slow", commands.map(({ end, seconds, words, client }) => {
    const old = Date.now() / 1000 - end > 12 * 3600;
    const when = old ? new Date(end * 1000).toLocaleDateString("en-GB", { day: "numeric", month: "short" }) : clock(end);
    const who = node("td", "name", client.name || client.address);
    who.title = client.id ? `client ${client.id} at ${client.address}` : "";
    return node("tr", "", node("td", "muted", when), node("td", "figure", duration(seconds)), node("td", "name", words.join(" ")), who);
  }));
}
