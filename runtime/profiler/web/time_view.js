// A canvas whose horizontal axis is time, and which can be zoomed, dragged and pointed at.
'use strict';

const kAxisHeight = 22;
const kWidestCycle = 90;  // In pixels.

/**
 * @typedef {object} Scene
 * @property {number} first The cycles that there are.
 * @property {number} end
 * @property {number} height Below the axis.
 * @property {number} margin For the rows' names.
 * @property {(view: TimeView) => void} draw
 * @property {(pen: CanvasRenderingContext2D) => void} drawNames
 * @property {(cycle: number, y: number, slack: number) => string} describe
 * @property {(cycle: number, y: number, slack: number) => void} pick
 */

class TimeView {
  /** @param {Scene} scene @param {number} from @param {number} span The cycles shown at first. */
  constructor(scene, from, span) {
    this.scene = scene;
    this.from = from;
    this.span = span;
    this.width = 1;
    this.canvas = html('canvas', {style: `height:${scene.height + kAxisHeight}px`, tabindex: 0});
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    this.readout = html('p', {class: 'readout'},
        'Drag to move. Zoom with Ctrl and the wheel, or with + and −. Point at anything to read it.');
    /** @type {HTMLInputElement} */
    this.slider = html('input', {
      type: 'range',
      min: 0,
      max: 1,
      step: 'any',
      'aria-label': 'Position in time',
      oninput: () => this.show(scene.first + Number(this.slider.value) * this.spare(), this.span),
    });
    this.listen();
    new ResizeObserver(() => this.show(this.from, this.span)).observe(this.canvas);
  }

  /** @param {Child[]} tools */
  element(...tools) {
    const {first, end} = this.scene;
    return html('div', {class: 'time-view'},
        html('div', {class: 'tools'}, ...tools, button('+', () => this.zoom(0.5), 'Zoom in'),
            button('−', () => this.zoom(2), 'Zoom out'),
            button('All', () => this.show(first, end - first)), this.slider),
        this.readout, this.canvas);
  }

  spare() {
    return this.scene.end - this.scene.first - this.span;
  }
  scale() {
    return (this.width - this.scene.margin) / this.span;
  }
  /** @param {number} cycle */
  x(cycle) {
    return this.scene.margin + (cycle - this.from) * this.scale();
  }
  /** @param {number} x */
  cycleAt(x) {
    return this.from + (x - this.scene.margin) / this.scale();
  }

  /** @param {number} factor @param {number} [cycle] It stays in place. */
  zoom(factor, cycle = this.from + this.span / 2) {
    const span = this.possibleSpan(this.span * factor);
    this.show(cycle - (cycle - this.from) * span / this.span, span);
  }

  /** @param {number} span */
  possibleSpan(span) {
    return Math.min(Math.max(span, this.width / kWidestCycle), this.scene.end - this.scene.first);
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    this.span = this.possibleSpan(span);
    this.from = Math.max(this.scene.first, Math.min(from, this.scene.end - this.span));
    this.slider.value = String(share(this.from - this.scene.first, this.spare()));
    this.canvas.setAttribute(
        'aria-label', `Cycles ${Math.floor(this.from)} to ${Math.ceil(this.from + this.span) - 1}`);
    this.draw();
  }

  draw() {
    const {pen, scene} = this;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = (scene.height + kAxisHeight) * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '11px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    pen.translate(0, kAxisHeight);
    scene.draw(this);
    this.drawAxis();
    pen.clearRect(0, -kAxisHeight, scene.margin, scene.height + kAxisHeight);
    pen.fillStyle = '#444c56';
    pen.fillText('cycle', 4, -kAxisHeight / 2);
    scene.drawNames(pen);
  }

  drawAxis() {
    const least = Math.max(1, 80 / this.scale());
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find(factor => decade * factor >= least) ?? 10);
    for (let cycle = Math.ceil(this.from / step) * step; cycle < this.from + this.span;
         cycle += step) {
      this.pen.fillStyle = '#0002';
      this.pen.fillRect(
          Math.round(this.x(cycle)), -kAxisHeight, 1, this.scene.height + kAxisHeight);
      this.pen.fillStyle = '#444c56';
      this.pen.fillText(grouped(cycle), this.x(cycle) + 4, -kAxisHeight / 2);
    }
  }

  /**
   * A box that is at least a pixel wide, with its label if that fits.
   * @param {number} start @param {number} cycles @param {number} y @param {number} height
   * @param {string} color @param {string} [label]
   */
  box(start, cycles, y, height, color, label) {
    if (start + cycles <= this.from || start >= this.from + this.span) return;
    const left = Math.max(this.x(start), this.scene.margin);
    const width = Math.min(this.x(start + cycles), this.width) - left;
    this.pen.fillStyle = color;
    this.pen.fillRect(left, y, Math.max(width - (width > 5 ? 1 : 0), 1), height);
    if (!label || width < 16 || this.pen.measureText(label).width > width - 4) return;
    this.pen.fillStyle = '#fff';
    this.pen.fillText(label, left + 2, y + height / 2 + 1);
  }

  listen() {
    const {canvas, scene} = this;
    /** @type {?{x: number, from: number, moved: boolean}} */
    let drag = null;
    /** @param {MouseEvent} event @return {[number, number, number]} */
    const place =
        event => [this.cycleAt(event.offsetX), event.offsetY - kAxisHeight, 2 / this.scale()];
    /** @param {MouseEvent} event */
    const read = event => this.readout.textContent =
        scene.describe(...place(event)) || this.readout.textContent;
    canvas.onpointerdown = event => drag = {x: event.clientX, from: this.from, moved: false};
    canvas.onpointermove = event => {
      if (!drag || !event.buttons) return read(event);
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      if (drag.moved) this.show(drag.from - (event.clientX - drag.x) / this.scale(), this.span);
    };
    canvas.onclick = event => {
      if (drag?.moved) return;
      read(event);
      scene.pick(...place(event));
    };
    canvas.onwheel = event => {
      if (event.ctrlKey || event.metaKey) {
        this.zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100))),
            this.cycleAt(event.offsetX));
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.show(this.from + event.deltaX / this.scale(), this.span);
      } else {
        return;
      }
      event.preventDefault();
    };
    canvas.onkeydown = event => {
      const step = {ArrowLeft: -0.2, ArrowRight: 0.2}[event.key];
      if (step) this.show(this.from + step * this.span, this.span);
      if ('+=-'.includes(event.key) && !event.ctrlKey) this.zoom(event.key === '-' ? 2 : 0.5);
    };
  }
}
