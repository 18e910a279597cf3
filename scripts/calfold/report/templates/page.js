// The page reads without this script, which adds search, linked selection and more downloads.
document.documentElement.classList.add("live");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [tip, card] = ["tip", "chosen"].map((id) => document.getElementById(id));
const parsed = new WeakMap();
const data = (element, name) => {
  if (!parsed.has(element)) parsed.set(element, JSON.parse(element.dataset[name]));
  return parsed.get(element);
};
const add = (parent, tag, attributes = {}, text = "") => {
  const space = parent instanceof SVGElement || tag === "svg" ? "2000/svg" : "1999/xhtml";
  const child = parent.appendChild(document.createElementNS(`http://www.w3.org/${space}`, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return child;
};

// Spectra. A view holds whole numbers on a scale of its own, and a null in x marks a gap.
const scale = ([from, to], [start, end]) => (value) => start + ((value - from) / (to - from)) * (end - start);

function stretches(view, levels, across, up) {
  const found = [[]];
  view.x.forEach((x, index) =>
    x === null ? found.push([]) : found.at(-1).push([across(x), up(view.low + view.step * levels[index])]));
  return found.filter((points) => points.length);
}
const path = (lines) => lines.map((points) => `M${points[0]}L${points.join(" ")}`).join("");

function ticks(ends) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const decade = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = [1, 2, 5, 10].find((each) => (high - low) / (each * decade) <= 6) * decade;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(8));
}

function drawSpectrum(panel, spectra, view, key) {
  const box = add(panel, "div");
  add(box, "p", { class: "heading" }, view.title);
  const svg = add(box, "svg", { viewBox: "0 0 340 170", role: "img", "aria-label": view.title });
  const levels = [...view.band.flat(), ...view.lines[key]].filter((_, i) => view.x[i % view.x.length] !== null);
  const heights = [Math.min(...levels) - 1, Math.max(...levels) + 1].map((each) => view.low + view.step * each);
  const [across, up] = [scale(spectra.ends, [52, 326]), scale(heights, [136, 6])];
  const [lower, upper] = view.band.map((edge) => stretches(view, edge, across, up));
  add(svg, "path", { class: "band", d: path(lower.map((points, i) => [...points, ...upper[i].reverse()])) });
  add(svg, "path", { class: "line", d: path(stretches(view, view.lines[key], across, up)) });
  add(svg, "path", { class: "axis", d: "M50,4V138H328" });
  const label = (value) => (value && Math.abs(value) < 1e-3 ? value.toExponential() : `${value}`).replaceAll("-", "−");
  for (const x of ticks(spectra.ends)) add(svg, "text", { x: across(x), y: 151 }, label(x));
  for (const y of ticks(heights)) add(svg, "text", { x: 46, y: up(y) + 3, class: "y" }, label(y));
  add(svg, "text", { x: 189, y: 166 }, spectra.label);
}

function showSpectra(scope, key, name) {
  const holder = scope.querySelector("[data-spectra]");
  if (!holder) return;
  const [spectra, panel] = [data(holder, "spectra"), holder.querySelector(".spectra")];
  panel.replaceChildren();
  if (!spectra.views.raw.lines[key]) {
    add(panel, "p", { class: "note" }, `This page keeps the spectra of the worst samples only, which are marked ∿.`);
    return;
  }
  add(panel, "p", { class: "title" }, `Sample ${name}`);
  for (const view of ["raw", "departure"]) drawSpectrum(panel, spectra, spectra.views[view], key);
  add(panel, "p", { class: "note" }, `The grey band holds 90% of ${spectra.usual} calibration samples.`);
  for (const plot of all("[data-frame]", scope)) {
    const frame = data(plot, "frame"), view = spectra.views[frame.view];
    const within = (y) => Math.min(Math.max(scale(frame.y, frame.up)(y), frame.up[1]), frame.up[0]);
    const d = path(stretches(view, view.lines[key], scale(frame.x, frame.across), within));
    add(plot.querySelector("svg"), "path", { class: "mark", d });
  }
}

// Linked selection, within one response.
let chosenRow;

function clear() {
  for (const mark of all(".mark")) mark.remove();
  for (const panel of all(".spectra")) panel.replaceChildren();
  chosenRow?.removeAttribute("aria-current");
  card.hidden = true;
}

function choose(origin, key, name) {
  clear();
  const scope = origin.closest(".chapter, main");
  for (const plot of all("[data-samples]", scope)) {
    for (const [x, y] of data(plot, "samples").filter((sample) => sample[3] === key)) {
      const svg = plot.querySelector("svg"), mark = add(svg, "g", { class: "mark" });
      const left = x > svg.viewBox.baseVal.width / 2;
      add(mark, "circle", { cx: x, cy: y, r: 4.5 });
      add(mark, "text", { x: x + (left ? -7 : 7), y: y + 2.5, "text-anchor": left ? "end" : "start" }, name);
    }
  }
  showSpectra(scope, key, name);
  const text = card.firstElementChild;
  text.replaceChildren();
  add(text, "b", {}, name);
  chosenRow = all("[data-key]", scope).find((row) => row.dataset.key === key);
  card.querySelector("[value=find]").hidden = !chosenRow;
  card.hidden = false;
  if (!chosenRow) return;
  chosenRow.setAttribute("aria-current", "true");
  const header = chosenRow.closest("table").rows[0].cells;
  for (const cell of [...chosenRow.cells].slice(1).filter((each) => each.textContent)) {
    text.append(" ");
    add(text, "span", {}, `${header[cell.cellIndex].textContent}: ${cell.textContent}`);
  }
  const box = chosenRow.closest(".scroll");
  if (origin !== chosenRow) box.scrollTop = chosenRow.offsetTop - box.clientHeight / 2;
}

card.addEventListener("click", ({ target }) => {
  if (target.value === "clear") clear();
  if (target.value !== "find") return;
  const input = chosenRow.closest(".samples").querySelector("input");
  if (chosenRow.hidden) [input.value = "", input.dispatchEvent(new Event("input"))];
  chosenRow.closest(".samples").scrollIntoView();
  chosenRow.focus();
});
addEventListener("keydown", (event) => { if (event.key === "Escape") clear(); });

for (const plot of all("[data-samples]")) {
  const svg = plot.querySelector("svg");
  const nearest = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    let found, reach = event.pointerType === "touch" ? 16 : 8;
    for (const sample of data(plot, "samples")) {
      const distance = Math.hypot(sample[0] - at.x, sample[1] - at.y);
      if (distance < reach) [found, reach] = [sample, distance];
    }
    return found;
  };
  plot.addEventListener("pointermove", (event) => {
    const sample = event.pointerType !== "touch" && nearest(event);
    tip.hidden = !sample;
    plot.style.cursor = sample ? "pointer" : "";
    if (!sample) return;
    const spot = new DOMPoint(sample[0], sample[1]).matrixTransform(svg.getScreenCTM());
    tip.firstElementChild.textContent = sample[2];
    tip.classList.toggle("left", spot.x > innerWidth / 2);
    tip.style.left = `${spot.x + scrollX}px`;
    tip.style.top = `${spot.y + scrollY}px`;
  });
  plot.addEventListener("pointerleave", () => { tip.hidden = true; });
  plot.addEventListener("click", (event) => {
    const sample = nearest(event);
    if (sample) choose(plot, sample[3], sample[2]);
  });
}

// The table of samples is one tab stop. The arrow keys move within it.
for (const holder of all(".samples")) {
  const [input, status, body] = ["input", "[role=status]", "tbody"].map((each) => holder.querySelector(each));
  const [rows, hint] = [[...body.rows], status.textContent];
  const shown = () => [...body.rows].filter((row) => !row.hidden);
  const kept = holder.dataset.spectra ? data(holder, "spectra").views.raw.lines : {};
  const enterAt = (first) => { for (const row of rows) row.tabIndex = row === first ? 0 : -1; };
  const pick = (row) => {
    if (!row) return;
    enterAt(row);
    row.focus();
    choose(row, row.dataset.key, row.cells[0].textContent);
  };
  for (const row of rows) if (kept[row.dataset.key]) row.classList.add("kept");
  body.closest(".scroll").tabIndex = -1;
  enterAt(rows[0]);
  body.addEventListener("click", (event) => pick(event.target.closest("tr")));
  body.addEventListener("keydown", (event) => {
    const list = shown(), at = list.indexOf(event.target);
    const to = { Enter: at, " ": at, ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: list.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(list[to]);
  });
  const wanted = () => input.value.trim().toLowerCase();
  const words = (row) => [...row.cells].slice(0, 3).map((cell) => cell.textContent.toLowerCase());
  input.addEventListener("input", () => {
    for (const row of rows) row.hidden = !words(row).some((cell) => cell.includes(wanted()));
    status.textContent = wanted() ? `${shown().length} of ${rows.length} match.` : hint;
    enterAt(shown()[0]);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    pick(shown().find((row) => words(row)[0] === wanted()) ?? shown()[0]);
  });
  for (const header of all("th.number", holder)) {
    const [name, size] = [header.textContent, (row) => +row.cells[header.cellIndex].textContent.replaceAll("−", "-") || 0];
    const rank = header.cellIndex === 5 ? (row) => Math.abs(size(row)) : size; // the error
    header.replaceChildren();
    add(header, "button", { title: "Sort, the largest first" }, name).addEventListener("click", () => {
      body.append(...[...rows].sort((a, b) => rank(b) - rank(a)));
      for (const each of all("th", holder)) each.ariaSort = each === header ? "descending" : null;
      enterAt(shown()[0]);
    });
  }
}

// Downloads.
function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function saveFigure(figure, format) {
  const svg = figure.querySelector("svg").cloneNode(true), name = `${figure.dataset.name}.${format}`;
  for (const mark of all(".mark", svg)) mark.remove();
  const text = new XMLSerializer().serializeToString(svg);
  if (format === "svg") return save(new Blob([text], { type: "image/svg+xml" }), name);
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const [width, height] = ["width", "height"].map((side) => Math.round((svg.viewBox.baseVal[side] * 300) / 72));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  canvas.toBlob((blob) => save(blob, name));
}

async function saveUnpacked(link) {
  const bytes = Uint8Array.from(atob(link.href.split(",")[1]), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  save(new Blob([await new Response(stream).blob()], { type: "text/csv" }), link.download.slice(0, -3));
}

// A link unfolds what it leads to.
function reveal(hash) {
  const folded = document.getElementById(hash.slice(1))?.closest("details");
  if (folded) folded.open = true;
  for (const menu of all(".menu")) menu.open = false;
}
reveal(location.hash);

addEventListener("click", (event) => {
  const target = event.target.closest("a, .files button");
  if (target?.value) saveFigure(target.closest("figure"), target.value);
  else if (target?.download.endsWith(".gz")) [event.preventDefault(), saveUnpacked(target)];
  else if (target?.hash) reveal(target.hash);
});

// Paper cannot be clicked, so print what is folded away.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all("main details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
