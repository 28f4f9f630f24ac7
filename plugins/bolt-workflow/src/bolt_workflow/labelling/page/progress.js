// Fetches and draws the learning curve and the suspect labels, without holding up the questions.

const PLOT = { left: 34, width: 240, bottom: 104, height: 96 };
const measuring = { isRunning: false, isStale: false };

const percent = (share) => `${Math.round(100 * share)}%`;

async function measure() {
  measuring.isStale = true;
  if (measuring.isRunning) return;
  measuring.isRunning = true;
  try {
    while (measuring.isStale) {
      measuring.isStale = false;
      state.progress = await ask("progress");
    }
  } finally {
    measuring.isRunning = false;
  }
  drawProgress();
}

function drawProgress() {
  const { curve, measured, suspects } = state.progress;
  const now = curve.at(-1);
  byId("accuracy").hidden = !now;
  byId("curve").toggleAttribute("hidden", !now);
  byId("measured").textContent = now
    ? `Measured on your ${counted(measured, "random text")}, each by a model that has not learned it. The band is the 95% interval.`
    : "Too early to tell. Every fifth text is drawn at random, and five of those give a first estimate.";
  if (now) drawCurve(curve, now);
  byId("doubts").hidden = !suspects.length || state.queue.length > 0;
  byId("suspects").textContent = `${counted(suspects.length, "text reads", "texts read")} like another class.`;
}

function drawCurve(curve, now) {
  const points = (figure) => curve.map((point) => [PLOT.left + (PLOT.width * point.answers) / now.answers, PLOT.bottom - PLOT.height * point[figure]]);
  byId("share").textContent = percent(now.accuracy);
  byId("interval").textContent = `right, likely ${percent(now.low)} to ${percent(now.high)}`;
  byId("line").setAttribute("points", points("accuracy").join(" "));
  byId("band").setAttribute("points", [...points("high"), ...points("low").reverse()].join(" "));
  byId("curve-end").textContent = counted(now.answers, "answer");
}
