"use strict";

function sortBy(heading) {
  const table = heading.closest("table");
  const isNumeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const isDescending = before ? before === "ascending" : isNumeric;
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

function draw(figure) {
  const { views, layout } = JSON.parse(figure.querySelector("script").textContent);
  const axis = { gridcolor: "#8884", zeroline: false, automargin: true };
  const isNarrow = figure.clientWidth < 480;
  const theme = {
    font: { family: "system-ui, sans-serif", color: getComputedStyle(figure).color },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    margin: { t: 24, r: 10, b: 40, l: 40 },
    showlegend: true,
    legend: isNarrow ? { orientation: "h", yref: "container", y: 0, yanchor: "bottom", maxheight: 130 } : {},
    hoverlabel: { namelength: -1 },
    xaxis: axis,
    yaxis: axis,
  };
  Plotly.react(
    figure.querySelector(".plot"),
    views[figure.querySelector("select").value],
    { ...layout, template: { layout: theme } },
    {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
      toImageButtonOptions: { format: "svg" },
    },
  );
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("select").addEventListener("change", () => draw(figure));
  draw(figure);
}
