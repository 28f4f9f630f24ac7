// The golden angle keeps the hues of neighbouring ids apart.
const colourOf = (cluster) => `hsl(${(cluster * 137.5) % 360} 65% 48%)`;

class TextMap {
  constructor(canvas, points, isNew, onHover, onPick) {
    Object.assign(this, { canvas, points, isNew });
    canvas.onmousemove = (event) => onHover(this.pointAt(event));
    canvas.onclick = (event) => {
      const point = this.pointAt(event);
      if (point) onPick(point);
    };
    new ResizeObserver(() => this.draw(this.chosen)).observe(canvas);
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

  draw(chosen) {
    this.chosen = chosen;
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
