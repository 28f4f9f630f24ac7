"use strict";

function sortBy(heading) {
  const table = heading.closest("table");
  const isNumeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const isDescending = before ? before === "ascending" : heading.dataset.first === "descending";
  const direction = isDescending ? -1 : 1;
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!isNumeric) return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    // A cell with no number goes last, whichever way the column runs.
    return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y);
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

const filter = document.querySelector("#filter");
const figures = [...document.querySelectorAll("figure")];
const choices = figures.map((figure) => figure.querySelector("select"));

function isWanted(name) {
  const parts = filter.value.toLowerCase().split(",").map((part) => part.trim()).filter(Boolean);
  return !parts.length || parts.some((part) => name.toLowerCase().includes(part));
}

/** The chosen view of a figure, as Plotly takes it. */
function chart(figure, style) {
  const { views, layout } = JSON.parse(figure.querySelector("script").textContent);
  const choice = figure.querySelector("select");
  let data = views[choice.value];
  // Only a method's trace has a symbol. A training curve's are named for what they show.
  if (filter.value.trim() && data[0].marker.symbol) {
    data = data.filter((trace) => isWanted(trace.name.replaceAll("<br>", ""))).map((trace) => ({ ...trace, visible: true }));
  }
  if (!data.some((trace) => trace.yaxis === "y2")) delete layout.yaxis2;
  // Plotly reads some HTML in a title, so the name goes in escaped.
  layout.yaxis ??= { title: { text: choice.selectedOptions[0].innerHTML } };
  const axis = { gridcolor: "#8884", zeroline: false, automargin: true, visible: data.length > 0 };
  const theme = {
    font: { family: "system-ui, sans-serif", color: style.ink },
    paper_bgcolor: style.paper,
    plot_bgcolor: style.paper,
    margin: { t: 24, r: 10, b: 40, l: 40 },
    showlegend: true,
    legend: style.legend,
    hoverlabel: { namelength: -1 },
    xaxis: axis,
    yaxis: axis,
  };
  return { data, layout: { ...layout, template: { layout: theme } } };
}

/** A saved chart is for print, so it is dark on white and has room for its whole legend. */
function save(figure) {
  const printed = chart(figure, { ink: "#1c2128", paper: "#fff", legend: {} });
  const onScreen = figure.querySelector(".plot").data;
  printed.data = printed.data.filter((_, at) => onScreen[at].visible !== "legendonly");
  const height = Math.max(500, 80 + 36 * printed.data.length);
  Plotly.downloadImage(printed, { format: "svg", width: 1200, height, filename: "bolt-chart" });
}

function draw(figure) {
  const { color: ink, backgroundColor: paper } = getComputedStyle(document.documentElement);
  const legend = { orientation: "h", yref: "container", y: 0, yanchor: "bottom", maxheight: 110 };
  const saving = { name: "save", title: "Save as SVG", icon: Plotly.Icons.camera, click: () => save(figure) };
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [[saving, "zoom2d", "pan2d", "resetScale2d"]],
  };
  Plotly.react(figure.querySelector(".plot"), { ...chart(figure, { ink, paper, legend }), config });
}

function show() {
  for (const table of document.querySelectorAll("table")) {
    if (table.querySelector("th.name").textContent !== "method") continue;
    for (const row of table.tBodies[0].rows) row.hidden = !isWanted(row.querySelector(".name").textContent);
  }
  figures.forEach(draw);
}

// Browsers restore a form at different moments, and without an event, so the page does it itself.
function remember() {
  history.replaceState({ filter: filter.value, views: choices.map((choice) => choice.selectedOptions[0].text) }, "");
}

filter.value = history.state?.filter ?? "";
choices.forEach((choice, at) => {
  choice.selectedIndex = Math.max(0, [...choice.options].findIndex((each) => each.text === history.state?.views[at]));
  choice.addEventListener("change", () => {
    remember();
    draw(figures[at]);
  });
});
let typing;
filter.addEventListener("input", () => {
  remember();
  clearTimeout(typing);
  typing = setTimeout(show, 200);
});
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
