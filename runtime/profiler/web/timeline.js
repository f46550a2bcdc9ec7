// The whole run: the copies and grids of each stream, and the blocks on each SM.
'use strict';

const kDirections = ['Copy to the GPU', 'Copy from the GPU', 'Copy within the GPU', 'Fill'];
const kKernelColors =
    ['#2757a5', '#c2571a', '#2e8b57', '#8a3fa0', '#b8294b', '#0b7285', '#7a6a00', '#5f3dc4'];
const kMostStreams = 32;
const kMostStacked = 16;

/**
 * @typedef {{start: number, cycles: number, kernel: number, label: string, text: () => string}}
 * Span
 * @typedef {{name: string, y: number, height: number, spans: Span[]}} Track
 */

/** @param {number} index */
const kernelColor = index => index < 0 ? '#7d8590' : kKernelColors[index % kKernelColors.length];
/** @param {number} index */
const kernelName = index => summary.kernels[index]?.name ?? 'another kernel';

/**
 * Puts spans that overlap in rows of their own.
 * @param {Span[]} spans
 */
function stacked(spans) {
  /** @type {Span[][]} */
  const rows = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const free =
        rows.find(row => row[row.length - 1].start + row[row.length - 1].cycles <= span.start);
    (free ?? rows[kMostStacked - 1] ?? (rows[rows.length] = [])).push(span);
  }
  return rows;
}

/** @implements {Scene} */
class TimelineScene {
  constructor() {
    this.margin = 76;
    this.height = 0;
    this.first = Infinity;
    this.end = 0;
    /** @type {Track[]} */
    this.tracks = [];
    const grids = records(detail.timeline.grids, 8);
    this.addStreams(grids);
    this.addSms(new Map(grids.map(grid => [grid[2], grid[3]])));
  }

  /** @param {string} name @param {Span[][]} rows @param {number} height Of each row. */
  addGroup(name, rows, height) {
    rows.forEach((spans, i) => this.tracks.push(
                     {name: i ? '' : name, y: this.height + i * height, height, spans}));
    for (const {start, cycles} of rows.flat()) {
      this.first = Math.min(this.first, start);
      this.end = Math.max(this.end, start + cycles);
    }
    this.height += Math.max(rows.length * height, 12) + 4;
  }

  /** @param {number[][]} grids */
  addStreams(grids) {
    /** @type {Map<string, Span[]>} */
    const streams = new Map();
    /** @param {string} name @param {Span} span */
    const add = (name, span) => {
      const key = streams.has(name) || streams.size < kMostStreams ? name : 'the others';
      if (!streams.has(key)) streams.set(key, []);
      streams.get(key)?.push(span);
    };
    for (const [start, cycles, launch, index, stream, parent, depth, blocks] of grids) {
      const text = () => `Launch ${launch} of ${kernelName(index)}, ${counted(blocks, 'block')}, ` +
          (parent ? `a child of launch ${parent}` : `in stream ${stream}`);
      add(depth ? `children ${depth}` : `stream ${stream}`,
          {start, cycles, kernel: index, label: kernelName(index), text});
    }
    for (const [start, cycles, direction, stream, bytes] of records(detail.timeline.copies, 5)) {
      const label = `${kDirections[direction]}, ${bytesText(bytes)}`;
      add(`stream ${stream}`,
          {start, cycles, kernel: -1, label, text: () => `${label}, in stream ${stream}`});
    }
    /** @param {string} name */
    const order = name => name.replace('children', 'z');
    const names =
        [...streams.keys()].sort((a, b) => order(a).localeCompare(order(b), 'en', {numeric: true}));
    for (const name of names) {
      const rows = stacked(streams.get(name) ?? []);
      this.addGroup(name, rows, rows.length > 4 ? 5 : 18);
    }
    this.height += 6;
  }

  /** @param {Map<number, number>} kernels By launch. */
  addSms(kernels) {
    const most = Math.max(...detail.timeline.sms.map(slots => slots.length));
    detail.timeline.sms.forEach((slots, sm) => {
      const rows = slots.map(numbers => records(numbers,
                                 6).map(([start, cycles, launch, block, blocks, suspended]) => {
        const index = kernels.get(launch) ?? -1;
        const text = () =>
            `SM ${sm}: ${
                blocks > 1 ? `${grouped(blocks)} blocks in turn` : `block ${grouped(block)}`} of ` +
            (launch ? `launch ${launch} of ${kernelName(index)}` : 'several launches') +
            (suspended ? ', until suspended to wait for children' : '');
        return {start, cycles, kernel: index, label: '', text};
      }));
      this.addGroup(
          `SM ${sm}`, rows.length ? rows : [[]], Math.max(2, Math.min(12, Math.floor(24 / most))));
    });
  }

  /** @param {TimeView} view */
  draw(view) {
    for (const {y, height, spans} of this.tracks) {
      view.box(this.first, this.end - this.first, y, height, '#f3f5f8');
      spans.forEach(({start, cycles, kernel: index, label}, i) => {
        const shade =
            label || i % 2 ? '' : 'b0';  // So that blocks which follow each other stand apart.
        view.box(start, cycles, y, height > 2 ? height - 1 : height, kernelColor(index) + shade,
            height > 12 ? label : '');
      });
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawNames(pen) {
    for (const {name, y} of this.tracks) pen.fillText(name, 4, y + 8, this.margin - 8);
  }

  /** @param {number} cycle @param {number} y @param {number} slack */
  at(cycle, y, slack) {
    const spans =
        this.tracks.find(track => track.y <= y && y < track.y + track.height)?.spans ?? [];
    /** @param {number} by */
    const within = by =>
        spans.find(({start, cycles}) => start - by <= cycle && cycle < start + cycles + by);
    return within(0) ?? within(slack);
  }

  /** @param {number} cycle @param {number} y @param {number} slack */
  describe(cycle, y, slack) {
    const span = this.at(cycle, y, slack);
    return span ? `${span.text()}: ${counted(span.cycles, 'cycle')} from ${grouped(span.start)}` :
                  '';
  }

  /** @param {number} cycle @param {number} y @param {number} slack */
  pick(cycle, y, slack) {
    const span = this.at(cycle, y, slack);
    if (span) timelineView?.show(span.start - span.cycles / 10, span.cycles * 1.2);
  }
}

/** @type {?TimeView} */
let timelineView = null;

function showTimeline() {
  const scene = new TimelineScene();
  if (scene.first >= scene.end) return fillSection('timeline', hint('Nothing ran on the GPU.'));
  const grids = records(detail.timeline.grids, 8);
  const start =
      grids.reduce((first, grid) => Math.min(first, grid[0]), grids[0]?.[0] ?? scene.first);
  const cycles = grids.reduce((last, grid) => Math.max(last, grid[0] + grid[1]),
                     grids.length ? 0 : scene.end) -
      start;
  const view = timelineView = new TimeView(scene, start - cycles / 20, cycles * 1.1);
  const {left_out} = detail.timeline;
  fillSection('timeline',
      hint(`From the first copy or grid to the last, the run takes ${
               counted(scene.end - scene.first, 'cycle')}, and kernels run in ${
               percent(summary.figures.cycles / (scene.end - scene.first))} of them. `,
          'Each thin row of an SM is one place for a block. Click on a grid, copy or block to zoom to it.',
          left_out > 0 &&
              ` The ${
                  grouped(
                      left_out)} shortest grids and copies are left out; --stats lists them all.`),
      html('div', {class: 'legend'},
          html('p', {},
              ...summary.kernels.slice(0, kKernelColors.length)
                  .map((of, index) => swatch(kernelColor(index), of.name)),
              swatch(kernelColor(-1), 'copies, and blocks of several launches'))),
      view.element(button('Kernels', () => view.show(start - cycles / 20, cycles * 1.1))));
}
