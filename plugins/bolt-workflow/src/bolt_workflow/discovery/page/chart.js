// A cluster's rows over time, with a bar for each period.
function timelineChart({ unit, periods, counts }, id, colour) {
  const most = Math.max(...counts[id]);
  const bars = counts[id].map((count, at) => {
    const total = Object.values(counts).reduce((sum, each) => sum + each[at], 0);
    return make("div", {
      title: `${periods[at]}: ${count.toLocaleString("en")} of ${total.toLocaleString("en")} rows`,
      style: `background: linear-gradient(${colour} 0 0) bottom / 100% ${(100 * count) / most}% no-repeat`,
    });
  });
  const axis = [periods[0], `Rows per ${unit}, at most ${most.toLocaleString("en")}`, periods.at(-1)];
  return [
    make("div", { id: "bars", role: "img", ariaLabel: "The rows over time" }, ...bars),
    make("figcaption", { id: "axis", className: "quiet" }, ...axis.map((words) => make("span", {}, words))),
  ];
}
