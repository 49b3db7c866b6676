"use strict";

/* ---- Polynomials: lists of terms, each a coefficient followed by the numbers of its symbols. ---- */

function collect(terms) {
  const sums = new Map();
  for (const [coefficient, ...symbols] of terms) {
    const key = symbols.sort((a, b) => a - b).join();
    sums.set(key, [(sums.get(key)?.[0] ?? 0) + coefficient, ...symbols]);
  }
  return [...sums.values()].filter((term) => Math.abs(term[0]) > 1e-9);
}

const constant = (number) => [[number]];
const sum = (polys) => collect(polys.flat());
const times = (a, b) => collect(a.flatMap(([x, ...p]) => b.map(([y, ...q]) => [x * y, ...p, ...q])));
const product = (polys) => polys.reduce(times, constant(1));

/* ---- The model. Which of its formulas holds depends on the sizes, so it is evaluated for those that are typed. ---- */

class Model {
  constructor(data, sizeOf) {
    this.data = data;
    this.sizeOf = sizeOf;
  }

  /* Spells out the symbols that stand for products. */
  expand(poly) {
    const factor = (k) => (this.data.symbols[k].product ? this.expand(this.data.symbols[k].product) : [[1, k]]);
    return sum(poly.map(([coefficient, ...symbols]) => product([constant(coefficient), ...symbols.map(factor)])));
  }

  value(poly) {
    return poly.reduce((total, [c, ...symbols]) => total + symbols.reduce((p, k) => p * this.sizeOf(k), c), 0);
  }

  count(poly) {
    const expanded = this.expand(poly);
    return this.value(expanded) > 0 ? expanded : [];
  }

  /* Parts that lie apart take a cache line each, but never more than the distance between them. */
  boxBytes(box) {
    let bytes = constant(box.bytes);
    for (const dim of [...box.dims].reverse()) {
      const extent = product(dim.extent.map((factor) => this.count(factor)));
      if (!dim.dense && this.value(extent) > 1) {
        const stride = dim.stride && this.expand(dim.stride);
        const pitch = stride ? Math.abs(this.value(stride)) : Infinity;
        if (this.value(bytes) < Math.min(pitch, this.data.line)) bytes = constant(Math.min(pitch, this.data.line));
      }
      bytes = times(bytes, extent);
    }
    return bytes;
  }

  footprint(boxes) {
    return sum(boxes.map((box) => this.boxBytes(box)));
  }

  /* While one iteration fits the cache, the next finds there what they share, so each byte is fetched once. */
  traffic(scope, cache) {
    if (!scope.children.length || this.value(this.footprint(scope.iteration)) <= cache)
      return this.footprint(scope.whole);
    return times(this.count(scope.trips), sum(scope.children.map((child) => this.traffic(child, cache))));
  }

  operations(scope) {
    const body = sum([constant(scope.operations), ...scope.children.map((child) => this.operations(child))]);
    return times(this.count(scope.trips), body);
  }

  figures(scope, cache) {
    const storage = this.footprint(scope.whole.filter((box) => box.owned));
    return { moved: this.traffic(scope, cache), operations: this.operations(scope), storage };
  }

  /* The terms that make up a hundredth or more, largest first. */
  formula(poly) {
    const weight = (term) => Math.abs(this.value([term]));
    const terms = poly.filter((term) => weight(term) >= Math.abs(this.value(poly)) / 100);
    const parts = terms.sort((a, b) => weight(b) - weight(a)).map(([coefficient, ...symbols], index) => {
      const number = Number(Math.abs(coefficient).toPrecision(4));
      const factors = symbols.map((k) => this.data.symbols[k].name);
      const sign = coefficient < 0 ? " \u2212 " : index ? " + " : "";
      return sign + (number === 1 && factors.length ? factors : [number, ...factors]).join("\u00b7");
    });
    return (parts.join("") || "0") + (terms.length < poly.length ? " + \u2026" : "");
  }
}

/* ---- The page ---- */

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function withPrefix(number, unit) {
  const power = Math.min(6, Math.max(0, Math.floor(Math.log10(Math.abs(number) || 1) / 3)));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${" kMGTPE"[power].trim()}${unit}`;
}

function fillFigures(table, model, cache) {
  const sides = [model.data.before, model.data.after].map((scope) => model.figures(scope, cache));
  table.replaceChildren();
  for (const title of ["", "before", "after"]) add(table.rows[0] ?? table.insertRow(), "th", { textContent: title });
  const addRow = (title, describe) => {
    const row = table.insertRow();
    add(row, "th", { textContent: title });
    for (const side of sides) {
      const [value, text, formula] = describe(side);
      const cell = row.insertCell();
      cell.dataset.value = Number(value.toPrecision(9));
      add(cell, "b", { textContent: text });
      add(cell, "span", { className: "formula", textContent: formula });
    }
  };
  const plain = (poly, unit) => [model.value(poly), withPrefix(model.value(poly), unit), model.formula(poly)];
  addRow("Bytes moved", (side) => plain(side.moved, "B"));
  addRow("Operations", (side) => plain(side.operations, ""));
  addRow("Operations per byte", ({ moved, operations }) => {
    const ratio = model.value(operations) / model.value(moved);
    if (!Number.isFinite(ratio)) return [0, "\u2013", ""];
    return [ratio, Number(ratio.toPrecision(3)), `(${model.formula(operations)}) / (${model.formula(moved)})`];
  });
  addRow("Temporary storage", (side) => plain(side.storage, "B"));
}

/* A size gets a field once a formula asks for it. The address may give first values, as in ?n=500&cache=32768. */
function showModel(element) {
  const data = JSON.parse(element.querySelector("script").textContent);
  if (!data) {
    add(element, "p", { className: "note", textContent: "The figures need a larger -sluice-budget." });
    return;
  }
  const form = add(element, "div"), table = add(element, "table"), fields = new Map();
  const read = (key, name, nominal) => {
    if (!fields.has(key)) {
      const value = new URLSearchParams(location.search).get(name) ?? nominal;
      fields.set(key, add(add(form, "label", { textContent: name }), "input", { type: "number", required: true, name, value }));
    }
    return Number(fields.get(key).value);
  };
  const model = new Model(data, (k) => read(k, data.symbols[k].name, data.symbols[k].value));
  const update = () => fillFigures(table, model, read("cache", "cache", data.cache));
  form.addEventListener("input", update);
  update();
  fields.get("cache").title = "Bytes moved are those that miss a cache of this many bytes";
}

function showSteps(pane) {
  const steps = [...pane.querySelectorAll(".step")];
  const bar = Object.assign(document.createElement("div"), { className: "steps" });
  const select = (chosen) =>
    steps.forEach((step, index) => {
      step.hidden = index !== chosen;
      bar.children[index].setAttribute("aria-pressed", index === chosen);
    });
  steps.forEach((step, index) => add(bar, "button", { textContent: `${index + 1} ${step.dataset.pass}`, onclick: () => select(index) }));
  pane.querySelector("h4").after(bar);
  select(steps.length - 1);
}

/* Nodes, remarks and source lines of the same line share a class. */
function markLine(event) {
  const target = event.target.closest('[class*="at-"]');
  if (!target) {
    if (!event.target.closest(".node")) event.target.closest(".graph")?.classList.toggle("zoomed");
    return;
  }
  const name = [...target.classList].find((word) => word.startsWith("at-"));
  for (const element of document.querySelectorAll(".marked")) element.classList.remove("marked");
  for (const element of target.closest("section").querySelectorAll(`.${name}`)) element.classList.add("marked");
  target.closest(".region")?.querySelector(".line.marked")?.scrollIntoView({ block: "nearest" });
}

/* The address may name a line of the source, as in #line-14. A region that shows it comes before other places. */
function goToLine() {
  const number = /^#line-(\d+)$/.exec(location.hash)?.[1];
  const lines = [...document.querySelectorAll(".line")].filter((line) => line.firstChild.textContent === number);
  const line = lines.find((other) => !other.closest("details")) ?? lines[0];
  if (!line) return;
  line.closest("details")?.setAttribute("open", "");
  markLine({ target: line });
  (line.closest(".region") ?? line.closest("section")).scrollIntoView();
}

document.querySelectorAll(".model").forEach(showModel);
document.querySelectorAll(".pane.after").forEach(showSteps);
document.addEventListener("click", markLine);
goToLine();
