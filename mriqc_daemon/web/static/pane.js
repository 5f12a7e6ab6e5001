// One series on a canvas. Every slice is fetched ahead, so scrolling never waits for the node.

const CHUNK = 8;
const FAULT_LEVEL = 127.5;
const FAULT_COLOUR = "#ffbe4d";
const RETRY_MS = 2000;

export class Pane {
  constructor(figure, redraw) {
    this.figure = figure;
    this.redraw = redraw;
    this.layout = JSON.parse(figure.dataset.layout);
    const [count, rows, cols] = this.layout.shape;
    this.count = count;
    this.slices = [];
    this.canvas = figure.querySelector("canvas");
    this.image = new ImageData(cols, rows);
    this.buffer = Object.assign(document.createElement("canvas"), { width: cols, height: rows });
    new ResizeObserver(([{ contentRect }]) => {
      this.canvas.width = contentRect.width * devicePixelRatio;
      this.canvas.height = contentRect.height * devicePixelRatio;
      redraw();
    }).observe(figure);
  }

  /** From the middle of the stack, which is how two series are matched. */
  offsetMm(index) {
    return (index - (this.count - 1) / 2) * this.layout.step_mm;
  }

  indexAt(offsetMm) {
    const index = Math.round(offsetMm / (this.layout.step_mm || 1) + (this.count - 1) / 2);
    return Math.max(0, Math.min(this.count - 1, index));
  }

  /** Always next the chunk nearest to where the person is looking. */
  async load() {
    const starts = Array.from({ length: Math.ceil(this.count / CHUNK) }, (_, n) => n * CHUNK);
    const distance = (start) => Math.abs(start + (CHUNK - 1) / 2 - this.index);
    while (starts.length && this.figure.isConnected) {
      starts.sort((a, b) => distance(a) - distance(b));
      this.failed = !(await this.fetchChunk(starts[0]).catch(() => false));
      if (this.isWaiting) this.redraw();
      if (this.failed) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      else starts.shift();
    }
    this.figure.dataset.loaded = "";
  }

  async fetchChunk(start) {
    const count = Math.min(CHUNK, this.count - start);
    const volume = this.layout.source.join("-");
    const response = await fetch(`${this.figure.dataset.url}/${start}-${start + count}?volume=${volume}`);
    const bytes = new Uint8Array(await response.arrayBuffer());
    const [size, faultSize] = [this.layout.shape, this.layout.fault_shape].map((s) => (s ? s[1] * s[2] : 0));
    if (!response.ok || bytes.length !== count * (size + faultSize)) return false;
    for (let n = 0; n < count; n++) {
      const faultsAt = count * size + n * faultSize;
      this.slices[start + n] = {
        pixels: bytes.subarray(n * size, (n + 1) * size),
        faults: bytes.subarray(faultsAt, faultsAt + faultSize),
      };
    }
    return true;
  }

  draw(index, view) {
    this.index = index;
    this.loading ??= this.load();
    const { canvas, layout } = this;
    const slice = this.slices[index];
    this.isWaiting = !slice;
    const waiting = slice ? "" : this.failed ? ": cannot be loaded" : ": loading";
    this.figure.querySelector(".place").textContent = `Image ${layout.numbers[index]}${waiting}`;
    const context = canvas.getContext("2d", { alpha: false });
    context.resetTransform();
    context.clearRect(0, 0, canvas.width, canvas.height);
    if (!slice) return;
    const scale = view.zoom * Math.min(canvas.height / layout.size_mm[0], canvas.width / layout.size_mm[1]);
    const [height, width] = layout.size_mm.map((mm) => mm * scale);
    context.translate((0.5 + view.pan.x) * canvas.width - width / 2, (0.5 + view.pan.y) * canvas.height - height / 2);
    context.drawImage(this.windowed(slice.pixels, view), 0, 0, width, height);
    if (!view.overlay || !slice.faults.length) return;
    const [, rows, cols] = layout.fault_shape;
    const path = new Path2D();
    path.addPath(outline(slice.faults, rows, cols), { a: width / cols, d: height / rows });
    Object.assign(context, { strokeStyle: FAULT_COLOUR, lineWidth: 2 * devicePixelRatio, lineCap: "round" });
    context.stroke(path);
  }

  /** A byte is the square root of the signal (imaging/preview.py). */
  windowed(pixels, { level, width }) {
    const greys = Uint8ClampedArray.from({ length: 256 }, (_, byte) => {
      return (((byte / 255) ** 2 / this.layout.white - level) / width + 0.5) * 255;
    });
    const colours = Uint32Array.from(greys, (grey) => 0xff000000 | (grey * 0x010101));
    const shown = new Uint32Array(this.image.data.buffer);
    for (let at = 0; at < pixels.length; at++) shown[at] = colours[pixels[at]];
    this.buffer.getContext("2d").putImageData(this.image, 0, 0);
    return this.buffer;
  }
}

/** Marching squares round where the map is high, in units of its cells. */
function outline(map, rows, cols) {
  const path = new Path2D();
  const point = (x, y) => [x + 0.5, y + 0.5, x >= 0 && x < cols && y >= 0 && y < rows ? map[y * cols + x] : 0];
  for (let y = -1; y < rows; y++) {
    for (let x = -1; x < cols; x++) {
      const corners = [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
      let crossings = 0;
      corners.forEach(([x0, y0, from], n) => {
        const [x1, y1, to] = corners[(n + 1) % 4];
        if (from > FAULT_LEVEL === to > FAULT_LEVEL) return;
        const along = (FAULT_LEVEL - from) / (to - from);
        path[crossings++ % 2 ? "lineTo" : "moveTo"](x0 + along * (x1 - x0), y0 + along * (y1 - y0));
      });
    }
  }
  return path;
}
