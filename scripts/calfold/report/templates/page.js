// The page reads without this script, which adds search, linked selection and more downloads.
document.documentElement.classList.add("live");

const tip = document.getElementById("tip"); // names the sample under the pointer
const card = document.getElementById("chosen"); // describes the chosen sample
const parsedData = new WeakMap();

// Return the elements that match a selector, as an array.
function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

// Return the JSON in an element's data attribute. An element has one, which is parsed on first use.
function readData(element, name) {
  if (!parsedData.has(element)) parsedData.set(element, JSON.parse(element.dataset[name]));
  return parsedData.get(element);
}

// Append a new HTML or SVG element to a parent, and return it.
function add(parent, tag, attributes = {}, text = "") {
  const isSvg = parent instanceof SVGElement || tag === "svg";
  const namespace = isSvg ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const child = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

// ---- Spectra. A view holds whole numbers (levels) on a scale of its own, and a null in x marks a gap.

// Return a function that maps one interval linearly onto another.
function linearScale([from, to], [start, end]) {
  return (value) => start + ((value - from) / (to - from)) * (end - start);
}

// Turn a level into the spectrum's own units.
function valueAt(view, level) {
  return view.low + view.step * level;
}

// Return the [x, y] points of a line, in one array for each stretch between gaps.
function stretches(view, levels, across, up) {
  const found = [[]];
  for (const [index, x] of view.x.entries()) {
    if (x === null) found.push([]);
    else found.at(-1).push([across(x), up(valueAt(view, levels[index]))]);
  }
  return found.filter((points) => points.length);
}

// Return the SVG path that draws each array of points as a line.
function pathThrough(lines) {
  return lines.map((points) => `M${points[0]}L${points.join(" ")}`).join("");
}

// Return round values that divide an axis into at most six steps.
function ticks(ends) {
  const low = Math.min(...ends);
  const high = Math.max(...ends);
  const decade = 10 ** Math.floor(Math.log10((high - low) / 6));
  const multiple = [1, 2, 5, 10].find((each) => (high - low) / (each * decade) <= 6);
  const step = multiple * decade;
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  const values = [];
  for (let index = 0; index < count; index++) {
    const value = (first + index) * step;
    values.push(Number(value.toPrecision(8))); // 0.3, not 0.30000000000000004
  }
  return values;
}

// Write a tick's value with a true minus sign, and with an exponent if it is tiny.
function tickLabel(value) {
  const isTiny = value !== 0 && Math.abs(value) < 1e-3;
  const text = isTiny ? value.toExponential() : String(value);
  return text.replaceAll("-", "−");
}

// Return the limits of a y axis that holds a view's band and one line.
function yLimits(view, line) {
  const levels = [];
  for (const curve of [...view.band, line]) {
    levels.push(...curve.filter((_, index) => view.x[index] !== null));
  }
  return [valueAt(view, Math.min(...levels) - 1), valueAt(view, Math.max(...levels) + 1)];
}

// Draw one view of a sample's spectrum, over the band of the calibration spectra.
function drawSpectrum(panel, spectra, view, key) {
  const box = add(panel, "div");
  add(box, "p", { class: "heading" }, view.title);
  const svg = add(box, "svg", { viewBox: "0 0 340 170", role: "img", "aria-label": view.title });
  const line = view.lines[key];
  const limits = yLimits(view, line);
  const across = linearScale(spectra.ends, [52, 326]);
  const up = linearScale(limits, [136, 6]);

  const lower = stretches(view, view.band[0], across, up);
  const upper = stretches(view, view.band[1], across, up);
  const outlines = lower.map((points, index) => points.concat(upper[index].reverse()));
  add(svg, "path", { class: "band", d: pathThrough(outlines) });
  add(svg, "path", { class: "line", d: pathThrough(stretches(view, line, across, up)) });

  add(svg, "path", { class: "axis", d: "M50,4V138H328" });
  for (const x of ticks(spectra.ends)) add(svg, "text", { x: across(x), y: 151 }, tickLabel(x));
  for (const y of ticks(limits)) add(svg, "text", { x: 46, y: up(y) + 3, class: "y" }, tickLabel(y));
  add(svg, "text", { x: 189, y: 166 }, spectra.label);
}

// Draw a sample's spectrum over a figure of spectra, as far as it stays within the axes.
function markSpectrum(plot, spectra, key) {
  const frame = readData(plot, "frame");
  const view = spectra.views[frame.view];
  const [bottom, top] = frame.up;
  const across = linearScale(frame.x, frame.across);
  const up = linearScale(frame.y, frame.up);
  const lines = stretches(view, view.lines[key], across, up);
  const svg = plot.querySelector("svg");
  const id = `within-${frame.view}`;
  add(add(svg, "clipPath", { class: "mark", id }), "rect", { y: top, width: "100%", height: bottom - top });
  add(svg, "path", { class: "mark", d: pathThrough(lines), "clip-path": `url(#${id})` });
}

// Show a sample's spectrum beside the table and in the figures, if the page has it.
function showSpectra(scope, key, name) {
  const finder = scope.querySelector("[data-spectra]");
  if (!finder) return;
  const spectra = readData(finder, "spectra");
  const panel = finder.querySelector(".spectra");
  panel.replaceChildren();
  if (!spectra.views.raw.lines[key]) {
    const note = "This page keeps the spectra of the worst samples only, which are marked ∿.";
    add(panel, "p", { class: "note" }, note);
    return;
  }
  add(panel, "p", { class: "title" }, `Sample ${name}`);
  drawSpectrum(panel, spectra, spectra.views.raw, key);
  drawSpectrum(panel, spectra, spectra.views.departure, key);
  add(panel, "p", { class: "note" }, `The grey band holds 90% of ${spectra.usual} calibration samples.`);
  for (const plot of all("[data-frame]", scope)) markSpectrum(plot, spectra, key);
}

// ---- Linked selection, within one response. A figure's samples are each [x, y, name, key].

let chosenRow;

// Remove every sign of the chosen sample.
function clearChoice() {
  for (const mark of all(".mark")) mark.remove();
  for (const panel of all(".spectra")) panel.replaceChildren();
  chosenRow?.removeAttribute("aria-current");
  card.hidden = true;
}

// Ring a sample wherever a figure has it, and name it on the side that has more room.
function markSample(plot, key, name) {
  const svg = plot.querySelector("svg");
  for (const [x, y, , sampleKey] of readData(plot, "samples")) {
    if (sampleKey !== key) continue;
    const mark = add(svg, "g", { class: "mark" });
    add(mark, "circle", { cx: x, cy: y, r: 4.5 });
    if (x > svg.viewBox.baseVal.width / 2) {
      add(mark, "text", { x: x - 7, y: y + 2.5, "text-anchor": "end" }, name);
    } else {
      add(mark, "text", { x: x + 7, y: y + 2.5, "text-anchor": "start" }, name);
    }
  }
}

// Show a sample's name on the card, with its response if there are several, and with the cells of its row if the table lists it.
function showCard(name, row, response) {
  const text = card.firstElementChild;
  text.replaceChildren();
  add(text, "b", {}, response ? `${name} (${response})` : name);
  card.querySelector("[value=find]").hidden = !row;
  card.hidden = false;
  if (!row) return;
  const headers = row.closest("table").rows[0].cells;
  for (const cell of [...row.cells].slice(1)) {
    if (!cell.textContent) continue;
    text.append(" ");
    add(text, "span", {}, `${headers[cell.cellIndex].textContent}: ${cell.textContent}`);
  }
}

// Mark a sample throughout its response. `origin` is the figure or row in which it was chosen.
function choose(origin, key, name) {
  clearChoice();
  const scope = origin.closest(".chapter, main");
  for (const plot of all("[data-samples]", scope)) markSample(plot, key, name);
  showSpectra(scope, key, name);
  chosenRow = all("[data-key]", scope).find((row) => row.dataset.key === key);
  showCard(name, chosenRow, scope.querySelector(":scope > summary h2")?.firstChild.textContent.trim());
  if (!chosenRow) return;
  chosenRow.setAttribute("aria-current", "true");
  if (origin !== chosenRow) {
    const box = chosenRow.closest(".scroll");
    box.scrollTop = chosenRow.offsetTop - box.clientHeight / 2;
  }
}

// Go to the chosen sample's row, and drop any search that hides it.
function goToChosenRow() {
  const finder = chosenRow.closest(".samples");
  if (chosenRow.hidden) {
    const input = finder.querySelector("input");
    input.value = "";
    input.dispatchEvent(new Event("input"));
  }
  finder.scrollIntoView();
  chosenRow.focus();
}

// Find the sample that is nearest to a pointer event, if one is within reach.
function nearestSample(plot, event) {
  const screenToFigure = plot.querySelector("svg").getScreenCTM().inverse();
  const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(screenToFigure);
  let reach = event.pointerType === "touch" ? 16 : 8;
  let nearest;
  for (const [x, y, name, key] of readData(plot, "samples")) {
    const distance = Math.hypot(x - pointer.x, y - pointer.y);
    if (distance < reach) {
      nearest = { x, y, name, key };
      reach = distance;
    }
  }
  return nearest;
}

// Name the sample under the mouse, or hide the tip if there is none.
function showTip(plot, event) {
  const sample = event.pointerType === "touch" ? undefined : nearestSample(plot, event);
  tip.hidden = !sample;
  plot.style.cursor = sample ? "pointer" : "";
  if (!sample) return;
  const figureToScreen = plot.querySelector("svg").getScreenCTM();
  const spot = new DOMPoint(sample.x, sample.y).matrixTransform(figureToScreen);
  tip.firstElementChild.textContent = sample.name;
  tip.classList.toggle("left", spot.x > innerWidth / 2);
  tip.style.left = `${spot.x + scrollX}px`;
  tip.style.top = `${spot.y + scrollY}px`;
}

for (const plot of all("[data-samples]")) {
  plot.addEventListener("pointermove", (event) => showTip(plot, event));
  plot.addEventListener("pointerleave", () => {
    tip.hidden = true;
  });
  plot.addEventListener("click", (event) => {
    const sample = nearestSample(plot, event);
    if (sample) choose(plot, sample.key, sample.name);
  });
}
card.addEventListener("click", (event) => {
  if (event.target.value === "clear") clearChoice();
  if (event.target.value === "find") goToChosenRow();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  clearChoice();
  for (const menu of all(".menu")) menu.open = false;
});

// ---- The table of samples. It is one tab stop, and the arrow keys move within it.

const SEARCHED_COLUMNS = 3; // the sample, what it was used for, and its flags
const ERROR_COLUMN = 5;

// Return the rows that the search has left, in their present order.
function shownRows(body) {
  return [...body.rows].filter((row) => !row.hidden);
}

// Make one row the place at which Tab enters the table.
function setTabStop(body, stop) {
  for (const row of [...body.rows]) row.tabIndex = row === stop ? 0 : -1;
}

// Focus a row, if there is one, and choose its sample.
function chooseRow(body, row) {
  if (!row) return;
  setTabStop(body, row);
  row.focus();
  choose(row, row.dataset.key, row.cells[0].textContent);
}

// Choose the row to which a key leads.
function followKey(body, event) {
  const rows = shownRows(body);
  const here = rows.indexOf(event.target);
  const places = {
    Enter: here,
    " ": here,
    ArrowDown: here + 1,
    ArrowUp: here - 1,
    Home: 0,
    End: rows.length - 1,
  };
  const place = places[event.key];
  if (place === undefined) return;
  event.preventDefault();
  chooseRow(body, rows[place]);
}

// Return a text as a search compares it: in lower case, and with T² as t2.
function searchable(text) {
  return text.normalize("NFKC").toLowerCase();
}

// Return the texts of a row that a search looks at. The first is the sample's name.
function searchedTexts(row) {
  const cells = [...row.cells].slice(0, SEARCHED_COLUMNS);
  return cells.map((cell) => searchable(cell.textContent));
}

// Let the search box hide rows, and choose the sample of that very name or else the first match.
function enableSearch(finder, body) {
  const input = finder.querySelector("input");
  const status = finder.querySelector("[role=status]");
  const hint = status.textContent;
  const query = () => searchable(input.value.trim());
  input.addEventListener("input", () => {
    const wanted = query();
    for (const row of [...body.rows]) row.hidden = !searchedTexts(row).some((text) => text.includes(wanted));
    const matches = shownRows(body);
    status.textContent = wanted ? `${matches.length} of ${body.rows.length} match.` : hint;
    setTabStop(body, matches[0]);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const matches = shownRows(body);
    const exact = matches.find((row) => searchedTexts(row)[0] === query());
    chooseRow(body, exact ?? matches[0]);
  });
}

// Return the number by which a row sorts: 0 for a cell without one, and an error's size.
function sortValue(row, column) {
  const value = Number(row.cells[column].textContent.replaceAll("−", "-")) || 0;
  return column === ERROR_COLUMN ? Math.abs(value) : value;
}

// Turn the header of each column of numbers into a button that sorts by it.
function enableSorting(finder, body) {
  const originalOrder = [...body.rows]; // decides ties
  for (const header of all("th.number", finder)) {
    const name = header.textContent;
    const column = header.cellIndex;
    header.replaceChildren();
    const button = add(header, "button", { title: "Sort; click again to reverse" }, name);
    button.addEventListener("click", () => {
      const order = header.ariaSort === "descending" ? "ascending" : "descending";
      const sign = order === "ascending" ? 1 : -1;
      body.append(...[...originalOrder].sort((a, b) => sign * (sortValue(a, column) - sortValue(b, column))));
      for (const each of all("th", finder)) each.ariaSort = each === header ? order : null;
      setTabStop(body, shownRows(body)[0]);
    });
  }
}

// Mark the rows whose spectra the page holds.
function markRowsWithSpectra(finder, body) {
  if (!finder.dataset.spectra) return;
  const lines = readData(finder, "spectra").views.raw.lines;
  for (const row of [...body.rows]) {
    if (lines[row.dataset.key]) row.classList.add("kept");
  }
}

for (const finder of all(".samples")) {
  const body = finder.querySelector("tbody");
  markRowsWithSpectra(finder, body);
  body.closest(".scroll").tabIndex = -1;
  setTabStop(body, body.rows[0]);
  body.addEventListener("click", (event) => chooseRow(body, event.target.closest("tr")));
  body.addEventListener("keydown", (event) => followKey(body, event));
  enableSearch(finder, body);
  enableSorting(finder, body);
}

// ---- Downloads.

const PNG_DPI = 300;
const POINTS_PER_INCH = 72;
const PNG_HEADER = 33; // bytes, to the end of the IHDR chunk
const PNG_RESOLUTION = "AAAACXBIWXMAAC4jAAAuIwF4pT92"; // a pHYs chunk for PNG_DPI, which a canvas does not write

// Return the bytes that a text in base64 stands for.
function fromBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

// Hand a file to the browser as a download.
function save(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Download a figure as "svg" or "png", without the marks of the chosen sample.
async function saveFigure(figure, format) {
  const name = `${figure.dataset.name}.${format}`;
  const svg = figure.querySelector("svg").cloneNode(true);
  for (const mark of all(".mark", svg)) mark.remove();
  const markup = new XMLSerializer().serializeToString(svg);
  if (format === "svg") {
    save(new Blob([markup], { type: "image/svg+xml" }), name);
    return;
  }
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(markup)}`;
  await image.decode();
  const size = svg.viewBox.baseVal;
  const canvas = document.createElement("canvas");
  canvas.width = Math.round((size.width * PNG_DPI) / POINTS_PER_INCH);
  canvas.height = Math.round((size.height * PNG_DPI) / POINTS_PER_INCH);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => {
    const parts = [blob.slice(0, PNG_HEADER), fromBase64(PNG_RESOLUTION), blob.slice(PNG_HEADER)];
    save(new Blob(parts, { type: blob.type }), name);
  });
}

// Download the CSV that a link holds as .csv.gz.
async function saveUnpacked(link) {
  const packed = fromBase64(link.href.split(",")[1]);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const unpacked = await new Response(stream).blob();
  const name = link.download.slice(0, -".gz".length);
  save(new Blob([unpacked], { type: "text/csv" }), name);
}

// ---- Links, and what is folded away.

// Unfold the part that a link leads to, and close the menu.
function reveal(hash) {
  const details = document.getElementById(hash.slice(1))?.closest("details");
  if (details) details.open = true;
  for (const menu of all(".menu")) menu.open = false;
}

reveal(location.hash);
addEventListener("click", (event) => {
  const target = event.target.closest("a, .files button");
  if (!target) return;
  if (target.value) {
    saveFigure(target.closest("figure"), target.value);
  } else if (target.download.endsWith(".gz")) {
    event.preventDefault();
    saveUnpacked(target);
  } else if (target.hash) {
    reveal(target.hash);
  }
});

// Paper cannot be clicked, so print what is folded away.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("main details:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});
