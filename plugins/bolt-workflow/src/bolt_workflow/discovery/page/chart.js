// A bar for each period. Returns the words that go with the drawing.
function drawTimeline(bars, timeline, id, colour) {
  const { unit, periods, counts } = timeline;
  const own = counts[id] ?? periods.map(() => 0);
  const most = Math.max(...own, 1);
  bars.replaceChildren(...own.map((count, at) => {
    const total = Object.values(counts).reduce((sum, each) => sum + each[at], 0);
    const bar = document.createElement("div");
    bar.title = `${periods[at]}: ${count.toLocaleString("en")} of ${total.toLocaleString("en")} rows`;
    bar.style.background = `linear-gradient(${colour} 0 0) bottom / 100% ${(100 * count) / most}% no-repeat`;
    return bar;
  }));
  return [periods[0], `Rows per ${unit}, at most ${Math.max(...own).toLocaleString("en")}`, periods.at(-1)];
}
