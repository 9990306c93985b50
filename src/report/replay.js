// Draws the map at any moment from the data of replay.json.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [BLUE, VERMILION, GREEN, PURPLE, ORANGE] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"];
const MOST_LINKS = 20000;
const few = data.nodes.length <= 120;
const radius = few ? 6 : 2.5;

// How each thing looks, for the map and the legend alike. Size or outline differs wherever colour does.
const LOOKS = {
  node: { r: radius, fill: "#999999", stroke: "white" },
  waiting: { r: radius + 1, fill: ORANGE, stroke: "#222222" },
  inside: { r: radius + 4, fill: BLUE, stroke: "#222222" },
  "no leader": { r: radius, fill: ORANGE, stroke: "#222222" },
  crashed: { r: radius, fill: "black", stroke: "black" },
  "radio off": { r: radius, fill: "white", stroke: "black" },
  token: { r: radius + 8, fill: "none", stroke: GREEN, "stroke-width": 3 },
  "token on its way": { r: radius + 8, fill: "none", stroke: GREEN, "stroke-width": 2, "stroke-dasharray": "3 3" },
  leader: { r: radius + 6, fill: "none", stroke: BLUE, "stroke-width": 3 },
  link: { stroke: "#c4c4c4" },
  "cut link": { stroke: VERMILION, "stroke-dasharray": "2 4", "stroke-width": 1.5 },
  "disturbed link": { stroke: ORANGE, "stroke-width": 1.5 },
  "region border": { stroke: PURPLE, "stroke-dasharray": "10 4", "stroke-width": 2 },
};

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes, text = "") {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// The ground in view: the terrain, and wherever nodes go beyond it.
let [west, south, east, north] = data.terrain;
for (const { path } of data.nodes) {
  for (let i = 0; i < path.length; i += 3) {
    [west, east] = [Math.min(west, path[i] / 10), Math.max(east, path[i] / 10)];
    [south, north] = [Math.min(south, path[i + 1] / 10), Math.max(north, path[i + 1] / 10)];
  }
}
const [LEFT, INSET] = [64, 18];
const zoom = Math.min(590 / (east - west), 540 / (north - south));
const bottom = Math.max((north - south) * zoom, 30) + 2 * INSET;
const right = LEFT + (east - west) * zoom + 2 * INSET;
const toX = (x) => +(LEFT + INSET + (x - west) * zoom).toFixed(1);
const toY = (y) => +(bottom - INSET - (y - south) * zoom).toFixed(1);

function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10(70 / zoom));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((step) => step * zoom >= 70);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => +((first + n) * step).toPrecision(10));
}

function drawGround(map) {
  set(map, { viewBox: `0 0 700 ${bottom + 42}` });
  const [x0, y0, x1, y1] = data.terrain;
  add(map, "rect", { width: "100%", height: "100%", fill: "white" });
  add(map, "rect", { x: toX(x0), y: toY(y1), width: (x1 - x0) * zoom, height: (y1 - y0) * zoom, fill: "#f7f7f7" });
  let axes = `M${LEFT} 0V${bottom}H${right}`;
  for (const x of ticks(west, east)) {
    axes += `M${toX(x)} ${bottom}v4`;
    add(map, "text", { x: toX(x), y: bottom + 17, "text-anchor": "middle" }, x);
  }
  for (const y of ticks(south, north)) {
    axes += `M${LEFT} ${toY(y)}h-4`;
    add(map, "text", { x: LEFT - 7, y: toY(y) + 4, "text-anchor": "end" }, y);
  }
  add(map, "path", { d: axes, fill: "none", stroke: "#222222" });
  add(map, "text", { x: (LEFT + right) / 2, y: bottom + 36, "text-anchor": "middle" }, "x (m)");
  add(map, "text", { transform: `translate(14 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, "y (m)");
}

const kindOf = (fact) => (typeof fact === "string" ? fact : Object.keys(fact)[0]);
const kinds = new Set(data.changes.map(([, , fact]) => kindOf(fact)));
const elects = data.changes.some(([, , fact]) => typeof fact.follows === "number");

function drawLegend() {
  const occurs = {
    node: true,
    waiting: kinds.has("waiting"),
    inside: kinds.has("inside"),
    "no leader": elects,
    leader: elects,
    token: kinds.has("held_by"),
    "token on its way": kinds.has("sent_to"),
    crashed: kinds.has("crashed"),
    "radio off": kinds.has("radio_off"),
    link: true,
    "cut link": data.faults.some((fault) => fault.cuts),
    "disturbed link": data.faults.some((fault) => !fault.cuts),
    "region border": data.borders.length > 0,
  };
  for (const name of Object.keys(occurs).filter((name) => occurs[name])) {
    const row = byId("legend").appendChild(document.createElement("div"));
    const sample = add(row, "svg", { width: 34, height: 26, viewBox: "-20 -16 40 32" });
    if (LOOKS[name].r) add(sample, "circle", LOOKS[name]);
    else add(sample, "path", { d: "M-18 0H18", ...LOOKS[name] });
    row.append(name);
  }
}

function factsAt(time) {
  const facts = { section: new Map(), health: new Map(), leader: new Map(), token: new Map() };
  for (const [since, subject, fact] of data.changes) {
    if (since > time) break;
    if (fact.follows !== undefined) facts.leader.set(subject, fact.follows);
    else if (typeof fact !== "string" || fact === "gone") facts.token.set(subject, fact);
    else facts[["idle", "waiting", "inside"].includes(fact) ? "section" : "health"].set(subject, fact);
  }
  return facts;
}

function positionAt({ path }, time) {
  const last = path.length / 3 - 1;
  const step = Math.min(time / data.step_s || 0, last);
  const [before, after] = [Math.floor(step) * 3, Math.ceil(step) * 3];
  return [0, 1, 2].map((axis) => (path[before + axis] + (path[after + axis] - path[before + axis]) * (step % 1)) / 10);
}

const places = new Map(data.nodes.map(({ id }, place) => [id, place]));

// Pairs of places in data.nodes.
function pairsAt(time, points) {
  if (data.range_m === null) {
    const latest = new Map(data.contacts.filter(([since]) => since <= time).map((c) => [`${c[1]} ${c[2]}`, c]));
    return [...latest.values()].filter((contact) => contact[3]).map(([, a, b]) => [places.get(a), places.get(b)]);
  }
  const order = [...points.keys()].sort((a, b) => points[a][0] - points[b][0]);
  const pairs = [];
  for (let i = 0; i < order.length && pairs.length <= MOST_LINKS; i++) {
    const [x, y, z] = points[order[i]];
    for (let j = i + 1; j < order.length && points[order[j]][0] - x <= data.range_m; j++) {
      const [u, v, w] = points[order[j]];
      if (Math.hypot(u - x, v - y, w - z) <= data.range_m) pairs.push([order[i], order[j]]);
    }
  }
  return pairs;
}

function hits({ link, sides }, a, b) {
  if (link) return link.includes(data.nodes[a].id) && link.includes(data.nodes[b].id);
  return !sides || sides[a] !== sides[b];
}

const map = byId("map");
drawGround(map);
drawLegend();
const lines = Object.fromEntries(
  ["link", "disturbed link", "cut link", "region border"].map((name) => {
    return [name, add(map, "path", { class: name.replace(" ", "-"), fill: "none", ...LOOKS[name] })];
  }),
);
const dots = data.nodes.map(({ id }) => add(map, "circle", { class: "node", "data-id": id }));
dots.forEach((dot, place) => add(dot, "title", {}, `node ${data.nodes[place].id}`));
const labels = few ? data.nodes.map(({ id }) => add(map, "text", { "font-size": 11 }, id)) : [];
const rings = add(map, "g", { class: "rings" });
const segment = (x0, y0, x1, y1) => `M${toX(x0)} ${toY(y0)}L${toX(x1)} ${toY(y1)}`;

function drawNodes(facts, points) {
  const marks = [...new Set(facts.leader.values())].map((node) => ["leader", node]);
  for (const fact of facts.token.values()) marks.push(["token", fact.held_by], ["token on its way", fact.sent_to]);
  const marked = marks.filter(([, node]) => places.has(node));
  rings.replaceChildren();
  for (const [name, node] of marked) {
    const [x, y] = points[places.get(node)];
    add(rings, "circle", { cx: toX(x), cy: toY(y), ...LOOKS[name] });
  }
  const ringed = new Set(marked.map(([, node]) => node));
  data.nodes.forEach(({ id, guest }, place) => {
    const health = facts.health.get(id) ?? "up";
    const leaderless = elects && !guest && (facts.leader.get(id) ?? null) === null;
    const look = LOOKS[health.replace("_", " ")] ?? LOOKS[facts.section.get(id)] ?? LOOKS[leaderless ? "no leader" : "node"];
    const display = health === "absent" || (guest && !ringed.has(id)) ? "none" : "inline";
    const [cx, cy] = [toX(points[place][0]), toY(points[place][1])];
    const gap = ringed.has(id) ? 13 : 8;
    set(dots[place], { cx, cy, display, ...look });
    if (few) set(labels[place], { x: cx + gap, y: cy - gap + 2, display });
  });
  return marked;
}

function drawLinks(time, facts, points, faults) {
  const paths = { link: "", "disturbed link": "", "cut link": "" };
  const works = data.nodes.map(({ id, guest }) => !guest && (facts.health.get(id) ?? "up") === "up");
  const pairs = pairsAt(time, points);
  for (const [a, b] of pairs.length > MOST_LINKS ? [] : pairs.filter(([a, b]) => works[a] && works[b])) {
    const own = faults.filter((fault) => hits(fault, a, b));
    const name = own.some((fault) => fault.cuts) ? "cut link" : own.length > 0 ? "disturbed link" : "link";
    paths[name] += segment(points[a][0], points[a][1], points[b][0], points[b][1]);
  }
  const borders = data.borders.findLast(([since]) => since <= time)?.[1] ?? [];
  paths["region border"] = borders.map((border) => segment(...border)).join("");
  for (const [name, d] of Object.entries(paths)) set(lines[name], { d });
  return pairs.length <= MOST_LINKS;
}

function list(heading, nodes) {
  const more = nodes.length > 12 ? ` and ${nodes.length - 12} more` : "";
  return nodes.length > 0 ? [`${heading}: ${nodes.sort((a, b) => a - b).slice(0, 12).join(", ")}${more}`] : [];
}

let now = 0;

function show(time) {
  now = Math.min(time, data.end_s);
  const facts = factsAt(now);
  const points = data.nodes.map((node) => positionAt(node, now));
  const faults = data.faults.filter(({ from_s, to_s }) => from_s <= now && (now < to_s || to_s === data.end_s));
  const marked = drawNodes(facts, points);
  const linksDrawn = drawLinks(now, facts, points, faults);
  const having = (entries, wanted) => [...entries].filter(([, fact]) => fact === wanted).map(([node]) => node);
  const ringed = (wanted) => marked.filter(([name]) => name === wanted).map(([, node]) => node);
  byId("state").textContent = [
    ...list("Inside", having(facts.section, "inside")),
    ...list("Token at", ringed("token")),
    ...list("Token on its way to", ringed("token on its way")),
    ...list("Waiting", having(facts.section, "waiting")),
    ...list("Leading", ringed("leader")),
    ...list("Crashed", having(facts.health, "crashed")),
    ...faults.slice(0, 5).map(({ text }) => `Fault: ${text}`),
    ...(linksDrawn ? [] : ["There are too many links to draw."]),
  ].join("\n");
  byId("slider").value = now;
  byId("clock").textContent = `${now.toFixed(data.end_s < 10 ? 3 : 2)} s`;
}

let frame = null;

function pause() {
  cancelAnimationFrame(frame);
  [frame, byId("play").textContent] = [null, "Play"];
}

function play() {
  let last = null;
  const advance = (clock) => {
    show(now + ((clock - (last ?? clock)) / 1000) * byId("speed").value);
    last = clock;
    if (now < data.end_s) frame = requestAnimationFrame(advance);
    else pause();
  };
  if (now >= data.end_s) now = 0;
  [frame, byId("play").textContent] = [requestAnimationFrame(advance), "Pause"];
}

// The usual speed plays the whole run in one or two minutes.
const usual = 10 ** Math.round(Math.log10(Math.max(data.end_s, 1e-3) / 60));
for (const factor of [0.01, 0.1, 0.3, 1, 3, 10]) {
  const speed = +(usual * factor).toPrecision(1);
  byId("speed").add(new Option(`\u00d7${speed}`, speed, false, factor === 1));
}
byId("slider").max = data.end_s;
byId("slider").oninput = (event) => show(+event.target.value);
byId("play").onclick = () => (frame === null ? play() : pause());
byId("violation").hidden = !data.sequence;
byId("violation").onclick = () => {
  pause();
  show(data.sequence.time_s);
};
byId("save").onclick = () => {
  const picture = encodeURIComponent(new XMLSerializer().serializeToString(map));
  const download = `map-${now.toFixed(2)}s.svg`;
  Object.assign(document.createElement("a"), { href: `data:image/svg+xml,${picture}`, download }).click();
};
show(0);
