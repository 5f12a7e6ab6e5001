// The slice viewer: one position, window and zoom, shared by a series and what is beside it.

import { Pane } from "./pane.js";

const WHEEL_STEP = 40;
const ZOOM_STEP = 1.25;
const WINDOW_A_PIXEL = 0.003;

class SliceViewer extends HTMLElement {
  connectedCallback() {
    if (this.panes) return;
    this.controls = Object.fromEntries([...this.querySelectorAll("[name]")].map((c) => [c.name, c]));
    this.panes = [...this.querySelectorAll(".pane")].map((figure) => new Pane(figure, () => this.draw()));
    this.pan = { x: 0, y: 0 };
    this.wheeled = 0;
    const area = this.querySelector(".panes");
    area.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    area.addEventListener("pointerdown", (event) => this.drag(area, event));
    area.addEventListener("contextmenu", (event) => event.preventDefault());
    this.addEventListener("input", () => this.draw());
    this.controls.beside?.addEventListener("change", ({ target }) => target.blur());
    this.controls.overlay?.addEventListener("click", () => this.toggleOverlay());
    this.controls.reset.addEventListener("click", () => this.reset());
    this.querySelector(".cursor").style.width = `${100 / this.panes[0].count}%`;
    this.draw();
  }

  value(name) {
    return Number(this.controls[name]?.value ?? 0);
  }

  set(name, value) {
    this.controls[name].value = value; // a slider keeps it within its range
    this.draw();
  }

  draw() {
    const [own] = this.panes;
    const index = this.value("slice");
    const zoom = this.value("zoom");
    const reach = (zoom - 1) / 2;
    for (const axis of "xy") this.pan[axis] = Math.max(-reach, Math.min(reach, this.pan[axis]));
    const overlay = this.controls.overlay?.getAttribute("aria-pressed") === "true";
    const view = { level: this.value("level"), width: this.value("width"), zoom, pan: this.pan, overlay };
    const shown = new Set([own, this.panes[this.value("beside")]]);
    for (const pane of this.panes) pane.figure.hidden = !shown.has(pane);
    for (const pane of shown) pane.draw(pane.indexAt(own.offsetMm(index)), view);
    this.querySelector(".cursor").style.left = `${(100 * index) / own.count}%`;
    this.controls.slice.setAttribute("aria-valuetext", `Image ${own.layout.numbers[index]}`);
  }

  press(event) {
    if (event.target.type === "range" && /^(Arrow|Page|Home|End)/.test(event.key)) return;
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    const zoom = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
    const { beside } = this.controls;
    if (step) this.set("slice", this.value("slice") + step);
    else if (zoom) this.set("zoom", this.value("zoom") * zoom);
    else if (beside && event.key.toLowerCase() === "c") this.set("beside", (this.value("beside") + 1) % beside.length);
    else return;
    event.preventDefault();
  }

  wheel(event) {
    event.preventDefault();
    if (event.ctrlKey) return this.set("zoom", this.value("zoom") * ZOOM_STEP ** -Math.sign(event.deltaY));
    this.wheeled += event.deltaMode ? event.deltaY * WHEEL_STEP : event.deltaY;
    if (Math.abs(this.wheeled) < WHEEL_STEP) return;
    this.set("slice", this.value("slice") + Math.sign(this.wheeled));
    this.wheeled = 0;
  }

  /** Pans once zoomed in. Otherwise a finger scrolls and a mouse sets the window. */
  drag(area, start) {
    const from = { ...this.pan, level: this.value("level"), width: this.value("width"), slice: this.value("slice") };
    const { clientWidth, clientHeight } = this.panes[0].figure;
    area.setPointerCapture(start.pointerId);
    area.onpointermove = ({ clientX, clientY }) => {
      const [dx, dy] = [clientX - start.clientX, clientY - start.clientY];
      if (this.value("zoom") > 1 && start.button === 0) {
        this.pan = { x: from.x + dx / clientWidth, y: from.y + dy / clientHeight };
      } else if (start.pointerType === "touch") {
        this.controls.slice.value = from.slice + ((dx + dy) / clientHeight) * this.panes[0].count;
      } else {
        this.controls.width.value = from.width + dx * WINDOW_A_PIXEL;
        this.controls.level.value = from.level + dy * WINDOW_A_PIXEL;
      }
      this.draw();
    };
    area.onlostpointercapture = () => (area.onpointermove = null);
  }

  toggleOverlay() {
    const { overlay } = this.controls;
    overlay.setAttribute("aria-pressed", overlay.getAttribute("aria-pressed") !== "true");
    this.draw();
  }

  reset() {
    for (const name of ["slice", "level", "width", "zoom"]) this.set(name, this.controls[name].defaultValue);
  }
}

customElements.define("slice-viewer", SliceViewer);
