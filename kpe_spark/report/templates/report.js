"use strict";
// Users' text reaches the page through textContent alone.

const byId = (id) => document.getElementById(id);
const phrases = JSON.parse(byId("phrases").textContent);
const charts = JSON.parse(byId("charts").textContent);
const detail = byId("detail");
const courses = [];
let chosen = null;
let opener = null;

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function paragraph(className, ...children) {
  return Object.assign(element("p", className, ...children), { dir: "auto" });
}

function example({ id, date, title, field, pieces }) {
  const marked = pieces.map(([text, mark]) =>
    mark ? element("mark", mark === 2 ? "chosen" : "", text) : text,
  );
  const facts = [date, field !== "text" && field, id].filter(Boolean);
  const source = facts.flatMap((fact) => [" · ", element("bdi", "", fact)]).slice(1);
  const heading = title ? [paragraph("title", title)] : [];
  return element("li", "", ...heading, paragraph("text", ...marked), element("p", "source", ...source));
}

function drawCourses() {
  for (const { place, bars, index } of chosen ? courses : []) {
    const documents = chosen.courses[index];
    const share = documents.map((count, at) => count / (bars.data.total[at] || 1));
    bars.data = { ...bars.data, documents, share };
    const peak = share.indexOf(Math.max(...share));
    const highest = `${number(documents[peak])} of ${number(bars.data.total[peak])}`;
    place.setAttribute("aria-label", `Highest in ${bars.data.period[peak]}, with ${highest}.`);
    place.parentElement.hidden = !documents[peak];
  }
}

function choose(key) {
  chosen = phrases[key];
  for (const button of document.querySelectorAll(".phrase[aria-current]")) {
    button.removeAttribute("aria-current");
  }
  for (const button of document.querySelectorAll(`[data-phrase="${key}"]`)) {
    button.setAttribute("aria-current", "true");
  }
  const fields = chosen.fields.map(([field, count]) => `${field} ${number(count)}`).join(", ");
  byId("chosen").textContent = chosen.phrase;
  byId("counts").textContent =
    `${counted(chosen.documents, "document")}, ${counted(chosen.texts, "distinct text")}.` +
    (fields && ` In papers, from: ${fields}.`);
  const none = [element("li", "about", "The results do not hold the text of this phrase.")];
  byId("examples").replaceChildren(...(chosen.examples.length ? chosen.examples.map(example) : none));
  detail.hidden = false;
  detail.scrollTop = 0;
  drawCourses();
}

function openDetail(key, from) {
  opener = from;
  detail.classList.add("open");
  choose(key);
  if (getComputedStyle(detail).position === "fixed") detail.focus();
}

function closeDetail() {
  detail.classList.remove("open");
  opener?.focus();
}

function sort(heading) {
  const isNumber = heading.classList.contains("n");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : isNumber;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const body = heading.closest("table").tBodies[0];
  const compare = isNumber ? (a, b) => a - b : new Intl.Collator().compare;
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, value: isNumber ? Number(cell.dataset.value) : cell.firstChild.textContent };
  });
  rows.sort((a, b) => compare(a.value, b.value) * (descending ? -1 : 1));
  body.append(...rows.map(({ row }) => row));
}

function search({ target }) {
  const wanted = folded(target.value.trim());
  const rows = [...document.querySelectorAll("#top tbody tr")];
  for (const row of rows) row.hidden = !folded(row.cells[0].textContent).includes(wanted);
  const found = rows.filter((row) => !row.hidden).length;
  byId("found").textContent = wanted ? `${number(found)} of ${number(rows.length)}` : "";
}

async function embed(chart, place, source) {
  const views = await Bokeh.embed.embed_item(chart, place.id);
  return views.roots[0].model.document.get_model_by_name(source);
}

async function drawCharts() {
  for (const [index, place] of document.querySelectorAll(".course").entries()) {
    courses.push({ place, index, bars: await embed(charts.courses[index], place, "bars") });
  }
  drawCourses();
  if (charts.graph) {
    const nodes = await embed(charts.graph, byId("graph"), "nodes");
    nodes.selected.properties.indices.change.connect(() => {
      const [at] = nodes.selected.indices;
      if (at === undefined) return;
      nodes.selected.indices = [];
      openDetail(nodes.data.number[at], byId("graph").parentElement);
    });
  }
  document.body.dataset.drawn = "true";
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".phrase") ?? target.closest("tbody tr")?.querySelector(".phrase");
  const heading = target.closest(".sortable thead th");
  if (button) openDetail(button.dataset.phrase, button);
  if (heading) sort(heading);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeDetail());
byId("close").addEventListener("click", closeDetail);
byId("search")?.addEventListener("input", search);

const first = document.querySelector(".phrase");
if (first) choose(first.dataset.phrase);
drawCharts();
