// The golden angle keeps the hues of neighbouring ids apart.
const colourOf = (cluster) => `hsl(${(cluster * 137.5) % 360} 65% 48%)`;
const CHARACTERS_OF_A_POINT = 200;

class TextMap {
  constructor(canvas, caption, points, { isNew, nameOf, onPick }) {
    Object.assign(this, { canvas, points, isNew });
    canvas.onmousemove = canvas.onmouseleave = (event) => {
      const point = this.pointAt(event);
      const mark = point?.text.length >= CHARACTERS_OF_A_POINT ? "…" : "";
      caption.textContent = point ? `${nameOf(point.cluster)}: ${point.text}${mark}` : "";
    };
    canvas.onclick = (event) => {
      const point = this.pointAt(event);
      if (point) onPick(point.cluster);
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  place(share) {
    const margin = 10;
    return margin + share * (this.canvas.clientWidth - 2 * margin);
  }

  pointAt({ offsetX, offsetY }) {
    let [best, least] = [null, 15];
    const [start, span] = [this.place(0), this.place(1) - this.place(0)];
    for (const [x, y, cluster, text] of this.points) {
      const distance = Math.hypot(start + x * span - offsetX, start + y * span - offsetY);
      if (distance < least) [best, least] = [{ cluster, text }, distance];
    }
    return best;
  }

  choose(cluster) {
    if (cluster === this.chosen) return;
    this.chosen = cluster;
    this.draw();
  }

  draw() {
    const { chosen } = this;
    const [start, span] = [this.place(0), this.place(1) - this.place(0)];
    this.canvas.width = this.canvas.height = this.canvas.clientWidth * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = getComputedStyle(this.canvas).color;
    const radius = this.points.length > 800 ? 1.5 : 3;
    for (const [x, y, cluster] of this.points) {
      const grey = cluster < 0 ? "#8884" : "#888a";
      pen.fillStyle = this.isNew(cluster) ? colourOf(cluster) : grey;
      pen.beginPath();
      pen.arc(start + x * span, start + y * span, radius + (cluster === chosen), 0, 2 * Math.PI);
      pen.fill();
      if (cluster === chosen) pen.stroke();
    }
  }
}
