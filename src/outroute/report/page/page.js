"use strict";

const audit = JSON.parse(document.getElementById("audit").textContent);
const byId = (id) => document.getElementById(id);

// A flow's tone is its fault, or else its route. Worst first.
const TONES = ["error", "warning", "proxy", "unknown", "direct"];
const toneOf = (flow) => flow.fault || (flow.route === "error" ? "error" : flow.route);
const rank = (flow) => TONES.indexOf(toneOf(flow));
const VIEWS = {
  All: () => true,
  Misrouted: (flow) => flow.fault,
  "Via the proxy": (flow) => flow.route === "proxy",
  Direct: (flow) => flow.route === "direct",
  Unknown: (flow) => flow.route === "unknown",
};
// From the top, so that the calls which belong in the proxy have the shortest way from it.
const SIDES = { outside: "Outside", site: "On the site", cluster: "Inside the cluster" };
const MOST = { components: 16, destinations: 22, proxies: 4, ofAKind: 3, rows: 100, findings: 50 };

const flows = audit.flows.slice().sort((a, b) => rank(a) - rank(b));
const state = { view: "All", words: [] };

// Building blocks. Strings become text nodes, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
const nothing = (text) => html("p", { class: "empty" }, text);

function shorten(text, most) {
  const tail = Math.floor(most / 2);
  return text.length <= most ? text : `${text.slice(0, most - tail - 1)}\u2026${text.slice(-tail)}`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Appends a batch of items to `list`, and offers the next with a button in `holder`.
function inBatches(holder, list, items, size, draw) {
  let shown = 0;
  const more = html("button", { class: "more" });
  more.onclick = () => {
    list.append(...items.slice(shown, (shown += size)).map(draw));
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  };
  holder.append(more);
  more.onclick();
}

// The map: components on the left, proxies in the middle, destinations on the right.

const MAP = { width: 1160, top: 34, row: 30, box: 24, caption: 26, left: [16, 290], hub: [440, 210], right: [790, 354] };

// Many destinations that are called for one purpose, with one outcome, become one box: "500 addresses".
function destinationBoxes(shown) {
  const boxes = new Map();
  const destinations = [...groupBy(shown, (flow) => flow.destination).values()];
  for (const kind of groupBy(destinations, ([flow]) => [flow.side, flow.purpose, toneOf(flow)].join()).values()) {
    for (const group of kind.length > MOST.ofAKind ? [kind] : kind.map((one) => [one])) {
      const [[first]] = group;
      const extra = group.length > 1 ? ` +${number(group.length - 1)}` : "";
      const query = group.length > 1 ? first.purpose : first.destination;
      const box = { label: first.destination, extra, query, detail: first.purpose, side: first.side, rank: rank(first) };
      for (const [flow] of group) boxes.set(flow.destination, box);
    }
  }
  return boxes;
}

function layOut(shown) {
  const components = new Map();
  for (const flow of shown) {
    if (components.size < MOST.components && !components.has(flow.component)) {
      components.set(flow.component, { label: flow.component, query: flow.component, rank: rank(flow) });
    }
  }
  const own = shown.filter((flow) => components.has(flow.component));
  const boxes = destinationBoxes(own);
  const kept = new Set([...new Set(boxes.values())].sort((a, b) => a.rank - b.rank).slice(0, MOST.destinations));
  const hubs = new Map();
  const edges = new Map();
  let drawn = 0;
  for (const flow of own) {
    const [from, to] = [components.get(flow.component), boxes.get(flow.destination)];
    const address = flow.route === "proxy" ? flow.proxy || "the proxy" : null;
    if (!kept.has(to) || (address && !hubs.has(address) && hubs.size >= MOST.proxies)) continue;
    if (address && !hubs.has(address)) {
      hubs.set(address, { label: address.replace(/^\w+:\/\/(.*@)?|\/$/g, ""), query: address, edges: [] });
    }
    const key = JSON.stringify([from.label, to.label, address, toneOf(flow)]);
    if (!edges.has(key)) edges.set(key, { from, to, hub: hubs.get(address), flow });
    drawn += 1;
  }
  const all = [...edges.values()];
  for (const edge of all) edge.hub?.edges.push(edge);
  const left = [...components.values()].filter((box) => all.some((edge) => edge.from === box));
  const right = [...kept].filter((box) => all.some((edge) => edge.to === box));
  return { left, right, hubs: [...hubs.values()], edges: all, drawn };
}

// Gives each box its `y`, and returns the height and the captions of the destinations' groups.
function place({ left, right, hubs, edges }) {
  const captions = [];
  let y = MAP.top - MAP.caption + 4;
  for (const [side, text] of Object.entries(SIDES)) {
    const boxes = right.filter((box) => box.side === side);
    if (boxes.length) captions.push({ text, y: (y += MAP.caption) - 12 });
    for (const box of boxes) box.y = (y += MAP.row) - MAP.row / 2 - 3;
  }
  // Lines through a proxy meet in a band of their own, above the rest; each has its own lane in it.
  let below = MAP.top;
  for (const hub of hubs) {
    hub.lane = Math.min(7, 110 / hub.edges.length);
    hub.height = 44 + hub.lane * hub.edges.length;
    hub.top = below;
    below += hub.height + 14;
  }
  const height = Math.max(y, MAP.top + left.length * MAP.row, below) + 10;
  const pitch = Math.min(MAP.row * 2, (height - MAP.top - 10) / left.length);
  left.forEach((box, index) => (box.y = MAP.top + index * pitch + MAP.box / 2 + 4));
  for (const hub of hubs) {
    hub.edges.sort((a, b) => a.from.y - b.from.y || a.to.y - b.to.y);
    hub.edges.forEach((edge, index) => (edge.via = hub.top + 38 + (index + 0.5) * hub.lane));
  }
  // The others pass beneath, so that no direct call seems to cross a proxy.
  const passing = edges.filter((edge) => !edge.hub).sort((a, b) => a.from.y + a.to.y - b.from.y - b.to.y);
  let floor = hubs.length ? below : 0;
  const lane = Math.min(7, 160 / passing.length);
  for (const edge of passing) floor = edge.via = Math.max(floor + lane, (edge.from.y + edge.to.y) / 2);
  return { height: Math.max(height, floor + 14), captions };
}

function drawEdge({ from, to, via, hub, flow }) {
  const [start, enter, leave, end] = [MAP.left[0] + MAP.left[1], MAP.hub[0], MAP.hub[0] + MAP.hub[1], MAP.right[0]];
  const bend = (x1, y1, x2, y2) => `C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
  const d = `M${start},${from.y} ${bend(start, from.y, enter, via)} H${leave} ${bend(leave, via, end, to.y)}`;
  const title = svg("title", {}, `${flow.component} to ${flow.destination} (${flow.purpose}): ${flow.reason}`);
  return svg("path", { d, class: `edge ${toneOf(flow)}${hub ? " through" : ""}` }, title);
}

function drawBox(box, [x, width]) {
  const tone = box.rank < 2 ? TONES[box.rank] : "";
  const y = box.y + 4;
  const label = shorten(box.label, Math.floor((width - 34) / 7.3) - (box.extra || "").length) + (box.extra || "");
  const room = Math.floor((width - 44 - label.length * 7.3) / 6.4);
  return svg(
    "g",
    { class: `node ${tone}` },
    svg("title", {}, [box.label + (box.extra || ""), box.detail].filter(Boolean).join(": ")),
    svg("rect", { x, y: box.y - MAP.box / 2, width, height: MAP.box, rx: 5 }),
    tone && svg("text", { x: x + 8, y, class: "mark" }, tone === "error" ? "\u2715" : "!"),
    svg("text", { x: x + (tone ? 23 : 10), y }, label),
    box.detail?.length <= room && svg("text", { x: x + width - 8, y, class: "detail", "text-anchor": "end" }, box.detail),
  );
}

function drawHub(hub) {
  const [x, width] = MAP.hub;
  return svg(
    "g",
    { class: "node hub" },
    svg("title", {}, hub.query),
    svg("rect", { x, y: hub.top + 4, width, height: hub.height - 4, rx: 8 }),
    svg("text", { x: x + width / 2, y: hub.top + 24, "text-anchor": "middle" }, shorten(hub.label, 27)),
  );
}

function drawMap(shown) {
  const layout = layOut(shown);
  const { left, right, hubs, edges, drawn } = layout;
  byId("map-note").textContent = !shown.length
    ? ""
    : drawn < shown.length
      ? `The map shows ${number(drawn)} of ${counted(shown.length, "call")}, worst first. Filter to see the others.`
      : "Point at a box to trace its calls; click it to filter.";
  if (!shown.length) return nothing(flows.length ? "No call matches the filter." : "The sources show no call.");
  const { height, captions } = place(layout);
  const caption = (text, x, y) => svg("text", { x, y, class: "caption" }, text);
  const map = svg("svg", { viewBox: `0 0 ${MAP.width} ${height}`, role: "group", "aria-label": "Map of calls" });
  for (const box of left) box.element = drawBox(box, MAP.left);
  for (const box of right) box.element = drawBox(box, MAP.right);
  for (const hub of hubs) hub.element = drawHub(hub);
  for (const edge of edges) edge.element = drawEdge(edge);
  const elements = (items) => items.map((item) => item.element);
  map.append(
    caption("Component", MAP.left[0], MAP.top - 8),
    ...(hubs.length ? [caption("Proxy", MAP.hub[0], MAP.top - 8)] : []),
    ...captions.map(({ text, y }) => caption(text, MAP.right[0], y)),
    ...elements([...hubs, ...edges.slice().reverse(), ...left, ...right]),
  );
  for (const box of [...left, ...hubs, ...right]) makeLive(map, box, edges);
  return map;
}

function makeLive(map, box, edges) {
  const own = edges.filter((edge) => [edge.from, edge.hub, edge.to].includes(box));
  const trace = (on) => () => {
    map.classList.toggle("tracing", on);
    for (const edge of own) {
      for (const part of [edge, edge.from, edge.hub, edge.to]) part?.element.classList.toggle("traced", on);
    }
  };
  const choose = () => setFilter(byId("filter").value === box.query ? "" : box.query);
  const element = fill(box.element, { tabindex: 0, role: "button" }, []);
  for (const name of ["mouseenter", "focus"]) element.addEventListener(name, trace(true));
  for (const name of ["mouseleave", "blur"]) element.addEventListener(name, trace(false));
  element.addEventListener("click", choose);
  element.addEventListener("keydown", (event) => event.key === "Enter" && choose());
}

// Findings and the table of calls.

function someOf(names) {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}

function drawPatch(lines) {
  const kinds = { "+": "added", "-": "removed" };
  const drawn = lines.map((line) => html("div", { class: kinds[line[0]] || "aside" }, line));
  return html("details", { class: "patch", open: "" }, html("summary", {}, "What --fix changes"), drawn);
}

function drawFinding(finding) {
  const details = [...finding.evidence.map((quote) => ["Seen", quote]), ["Symptom", finding.symptom], ["At", finding.location], ["Fix", finding.fix]];
  return html(
    "article",
    { class: `card finding ${finding.severity}` },
    html(
      "h3",
      {},
      html("span", { class: "tag" }, finding.severity),
      html("span", {}, someOf(finding.components)),
      html("span", { class: "aside", title: audit.rules[finding.rule] || "" }, finding.rule),
    ),
    html("p", {}, prose(finding.message)),
    html("dl", {}, details.flatMap(([name, text]) => (text ? [html("dt", {}, name), html("dd", {}, prose(text))] : []))),
    finding.patch.length && drawPatch(finding.patch),
  );
}

function drawCall(flow) {
  const outcome = { error: ", wrong", warning: ", doubtful" }[flow.fault] || "";
  const route = html("span", { class: `tag ${toneOf(flow)}` }, flow.route === "error" ? "fails" : flow.route + outcome);
  const ought = flow.fault && flow.route !== "error" ? `; but ${flow.why}` : "";
  const cells = [flow.component, flow.destination, flow.purpose, route, prose(flow.reason + ought)];
  return html("tr", { class: flow.fault || "" }, cells.map((cell) => html("td", {}, cell)));
}

function matching(items, fields) {
  if (!state.words.length) return items;
  return items.filter((item) => {
    const text = fields.map((field) => item[field]).join(" ").toLowerCase();
    return state.words.every((word) => text.includes(word));
  });
}

function draw() {
  const found = matching(flows, ["component", "destination", "purpose", "proxy", "reason"]);
  const shown = found.filter(VIEWS[state.view]);
  for (const button of byId("views").children) {
    button.textContent = `${button.name} ${number(found.filter(VIEWS[button.name]).length)}`;
    button.setAttribute("aria-pressed", button.name === state.view);
  }
  byId("map").replaceChildren(drawMap(shown));

  const findings = matching(audit.findings, ["components", "destination", "rule", "severity", "message", "location"]);
  const list = html("div", {});
  const none = audit.findings.length ? "No finding matches the filter." : "None, in what was covered.";
  byId("findings").replaceChildren(findings.length ? list : html("div", { class: "card" }, nothing(none)));
  inBatches(byId("findings"), list, findings, MOST.findings, drawFinding);

  const headings = ["Component", "Destination", "Purpose", "Route", "Why"].map((text) => html("th", {}, text));
  const rows = html("tbody", {});
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), rows);
  byId("calls").replaceChildren(shown.length ? table : nothing("No call to show."));
  inBatches(byId("calls"), rows, shown, MOST.rows, drawCall);
}

function setFilter(text) {
  if (byId("filter").value !== text) byId("filter").value = text;
  state.words = text.toLowerCase().split(/\s+/).filter(Boolean);
  draw();
}

function start() {
  const having = (severity) => audit.findings.filter((finding) => finding.severity === severity).length;
  const count = (amount, noun, tone) =>
    html("li", { class: (amount && tone) || "" }, html("b", {}, number(amount)), noun + (amount === 1 ? "" : "s"));
  byId("verdict").textContent = audit.verdict;
  byId("verdict").className = ["error", "warning"].find(having) || "";
  fill(byId("counts"), {}, [
    count(having("error"), "error", "error"),
    count(having("warning"), "warning", "warning"),
    audit.silenced.length && count(audit.silenced.length, "silenced finding"),
    count(new Set(flows.map((flow) => flow.component)).size, "component"),
    count(flows.length, "call"),
  ]);
  for (const name of ["covered", "unseen"]) {
    fill(byId(name), {}, (audit[name].length ? audit[name] : ["Nothing."]).map((text) => html("li", {}, prose(text))));
  }
  for (const name of Object.keys(VIEWS)) {
    const button = byId("views").appendChild(html("button", { name }));
    button.onclick = () => {
      state.view = name;
      draw();
    };
  }
  byId("filter").oninput = (event) => setFilter(event.target.value);
  setFilter(byId("filter").value);
}

start();
