// Search as you type, the models that cannot be told apart, tooltips, and charts as PNG files.

import { _, ngettext } from "./language.js";

const rows = [...document.querySelectorAll("tr[data-place]")];

function withSearch(address, search) {
  const url = new URL(address);
  if (search) url.searchParams.set("q", search);
  else url.searchParams.delete("q");
  return url;
}

const searchBox = document.querySelector("[data-matches]");
const searchFailed = document.querySelector("#search-failed");
let asking = null;

// The server says which rows match, so that there is one rule for it.
async function search() {
  const query = searchBox.value;
  asking?.abort();
  const { signal } = (asking = new AbortController());
  try {
    const reply = await fetch(withSearch(new URL(searchBox.dataset.matches, location.href), query), { signal });
    const places = new Set(await reply.json());
    for (const row of rows) row.hidden = !places.has(Number(row.dataset.place));
    document.querySelector("#none-found").hidden = places.size > 0;
    searchFailed.hidden = true;
  } catch {
    if (!signal.aborted) searchFailed.hidden = false;
  }
}

let pause = null;
searchBox?.addEventListener("input", () => {
  const query = searchBox.value;
  // This search is what the page shows, so it is what a reset of the form comes back to.
  searchBox.defaultValue = query;
  for (const link of document.querySelectorAll("[data-keeps-search]")) link.href = withSearch(link.href, query);
  history.replaceState(null, "", withSearch(location.href, query));
  clearTimeout(pause);
  pause = setTimeout(search, 80);
});
for (const type of ["online", "pageshow"]) addEventListener(type, () => searchFailed?.hidden === false && search());

// data-close has a bit for each place on the board, four to a hexadecimal digit.
function isClose(row, other) {
  const place = Number(other.dataset.place);
  return Boolean(parseInt(row.dataset.close[place >> 2], 16) & (8 >> (place & 3)));
}

for (const body of document.querySelectorAll("table.board tbody")) {
  const first = [...body.rows].reduce((a, b) => (Number(a.dataset.place) < Number(b.dataset.place) ? a : b));
  const shade = (pointed) => {
    for (const row of body.rows) {
      row.classList.toggle("close", isClose(pointed ?? first, row));
      row.classList.toggle("pointed", row === pointed);
    }
  };
  for (const type of ["pointerover", "focusin"]) body.addEventListener(type, ({ target }) => shade(target.closest("tr")));
  for (const type of ["pointerleave", "focusout"]) body.addEventListener(type, () => shade(null));
}

const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true, ariaHidden: "true" });
document.body.append(tooltip);

// A mark's <title> serves saved files and pages without scripts. Here it would show a second, slower tooltip.
for (const title of document.querySelectorAll(".chart-frame title")) {
  title.parentElement.dataset.tip = title.textContent;
  title.remove();
}

const matrices = new WeakMap();

function describeCell(area, { clientX, clientY }) {
  if (!matrices.has(area)) {
    const { names, votes, rates } = area.dataset;
    matrices.set(area, { names: names.split("\n"), votes: votes.split(","), rates: rates.split(",") });
  }
  const { names, votes, rates } = matrices.get(area);
  const box = area.getBoundingClientRect();
  const place = (share) => Math.min(Math.max(Math.floor(share * names.length), 0), names.length - 1);
  const row = place((clientY - box.top) / box.height);
  const column = place((clientX - box.left) / box.width);
  if (row === column) return names[row];
  const cell = row * names.length + column;
  const count = Number(votes[cell]);
  const result = count
    ? ngettext("Wins {percent}% of {n:,} vote", "Wins {percent}% of {n:,} votes", count, { percent: rates[cell] })
    : _("They never met");
  // Translators: the second line of a tooltip, under the other model's name.
  const against = _("against {model}", { model: names[column] });
  return [names[row], against, result].join("\n");
}

function showTooltip(event) {
  const mark = event.target.closest?.("[data-tip], [data-rates]");
  tooltip.hidden = !mark;
  if (!mark) return;
  tooltip.textContent = mark.dataset.tip ?? describeCell(mark, event);
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const above = event.clientY - height - 14;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX - width / 2, document.documentElement.clientWidth - width - 4))}px`;
  tooltip.style.top = `${above > 4 ? above : event.clientY + 20}px`;
}

document.addEventListener("pointermove", showTooltip);
document.addEventListener("pointerdown", showTooltip);
document.addEventListener("scroll", () => (tooltip.hidden = true), { capture: true });
document.addEventListener("keydown", ({ key }) => key === "Escape" && (tooltip.hidden = true));

async function saveAsPng(button) {
  const image = Object.assign(new Image(), { src: button.dataset.png });
  await image.decode();
  // Phones refuse a canvas of more than about 16 million pixels.
  const scale = Math.min(2, Math.sqrt(16e6 / (image.width * image.height)));
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const url = URL.createObjectURL(await new Promise((resolve) => canvas.toBlob(resolve)));
  Object.assign(document.createElement("a"), { href: url, download: `${button.dataset.name}.png` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

for (const button of document.querySelectorAll("[data-png]")) {
  button.addEventListener("click", () => saveAsPng(button).catch(() => (button.textContent = _("Could not save"))));
}
