// One SM, with a row for each warp and a column for each cycle.
'use strict';

const kSingle = detail.stalls.length;
const kDual = kSingle + 1;
const kOtherGrid = kSingle + 2;
const kSchedulerRow = 16;
/** @type {Record<string, string[]>} */
const kUnits = {
  Alu: ['#1d6b40', 'FP32, integer'],
  Fp64: ['#0b7285', 'FP64'],
  Sfu: ['#8a5a00', 'special function'],
  Shuffle: ['#a61e78', 'shuffle'],
  Memory: ['#173f8f', 'load, store'],
  Control: ['#343a40', 'control'],
};

/** @typedef {{start: number, cycles: number, what: number, warp: number, pc: number}} Run */

/** @type {?TimeView} */
let pipelineView = null;
let shownStretch = 0;

/** @param {Stretch} stretch @return {Run[][]} Of each scheduler. */
function runsOf(stretch) {
  return stretch.runs.map(numbers => {
    let end = stretch.start;
    return records(numbers, 4).map(([cycles, what, warp,
      pc]) => ({start: (end += cycles) - cycles, cycles, what, warp, pc}));
  });
}

/** @param {Run} run */
const pcsIssued = ({what, pc}) => what === kSingle ? [pc] : what === kDual ? [pc, pc + 1] : [];
/** @param {Run} run */
const hasWarp = ({what}) => what !== kOtherGrid && detail.stalls[what] !== 'idle';

/** @implements {Scene} */
class PipelineScene {
  /** @param {Stretch} stretch @param {number} sm */
  constructor(stretch, sm) {
    this.sm = sm;
    this.first = stretch.start;
    this.end = stretch.start + stretch.cycles;
    this.margin = 76;
    this.runs = runsOf(stretch);
    this.stays = records(stretch.stays, 5);
    this.lines = new Map(kernelDetail().code.machine.map(line => [line.at, line]));
    const slots = [...new Set(this.stays.map(stay => stay[2]))].sort((a, b) => a - b);
    this.rowHeight = slots.length > 32 ? 11 : 20;
    /** @type {{y: number, scheduler: number, warp?: number}[]} */
    this.rows = [];
    /** @type {number[]} */
    this.warpY = [];
    this.height = 0;
    this.schedulerY = this.runs.map((_, scheduler) => {
      const y = this.height;
      this.rows.push({y, scheduler});
      this.height += kSchedulerRow;
      for (const warp of slots.filter(slot => slot % gpu.schedulers === scheduler)) {
        this.rows.push({y: this.warpY[warp] = this.height, scheduler, warp});
        this.height += this.rowHeight;
      }
      this.height += 6;
      return y;
    });
  }

  /** @param {TimeView} view */
  draw(view) {
    for (const [start, end, warp] of this.stays)
      view.box(this.first + start, end - start, this.warpY[warp], this.rowHeight - 1, '#eef1f5');
    const inSight = this.runs.map(runs => runs.filter(run => run.start + run.cycles > view.from &&
                                          run.start < view.from + view.span));
    inSight.forEach((runs, scheduler) => {
      for (const run of runs) {
        const name =
            detail.stalls[run.what] ?? (run.what === kOtherGrid ? 'another grid' : 'issued');
        const isIssue = name === 'issued';
        view.box(run.start, run.cycles, this.schedulerY[scheduler], kSchedulerRow - 2,
            run.what === kOtherGrid ? '#6c757d' : colorOf(name), isIssue ? '' : spaced(name));
        if (hasWarp(run) && !isIssue)
          view.box(run.start, run.cycles, this.warpY[run.warp] + this.rowHeight / 2 - 2.5, 4,
              colorOf(name));
      }
    });
    for (const run of inSight.flat()) this.drawIssue(view, run);
  }

  /** @param {TimeView} view @param {Run} run */
  drawIssue(view, run) {
    const pcs = pcsIssued(run);
    if (pcs.length === 0) return;
    const {pen} = view;
    const y = this.warpY[run.warp];
    const x = view.x(run.start);
    const height = this.rowHeight - 1;
    const width = view.scale();
    if (width >= 2 && pcs.some(pc => chosen.pcs.has(pc))) {
      pen.fillStyle = '#ffc400';
      pen.fillRect(x - 1.5, y - 1.5, width + (width > 5 ? 2 : 3), height + 3);
    }
    pen.font = '9px system-ui, sans-serif';
    pcs.forEach((pc, i) => {
      const line = this.lines.get(pc);
      const mnemonic = height / pcs.length > 9 ? line?.text?.match(/^(@\S+ )?(\w+)/)?.[2] : '';
      view.box(run.start, 1, y + i * height / 2, height / pcs.length,
          kUnits[line?.unit ?? 'Alu'][0], mnemonic);
    });
    pen.font = '11px system-ui, sans-serif';
    if (pcs.length === 1 || width < 2) return;
    pen.fillStyle = '#fff';
    pen.fillRect(x, y + height / 2 - 0.75, width - (width > 5 ? 1 : 0), 1.5);
    pen.fillStyle = '#000';
    pen.beginPath();
    pen.arc(x + (width - 1) / 2, this.schedulerY[run.warp % gpu.schedulers] + kSchedulerRow / 2 - 1,
        Math.min(3, width / 2.5), 0, 2 * Math.PI);
    pen.fill();
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawNames(pen) {
    for (const {y, scheduler, warp} of this.rows) {
      pen.font =
          warp === undefined ? 'bold 10px system-ui, sans-serif' : '10px system-ui, sans-serif';
      if (warp === undefined)
        pen.fillText(`scheduler ${scheduler}`, 4, y + kSchedulerRow / 2, this.margin - 8);
      if (warp !== undefined) pen.fillText(`warp ${warp}`, 14, y + this.rowHeight / 2);
    }
  }

  /** @param {number} cycle @param {number} y */
  at(cycle, y) {
    const row = this.rows.filter(candidate => candidate.y <= y).pop();
    const run = row &&
        this.runs[row.scheduler].find(
            ({start, cycles}) => start <= cycle && cycle < start + cycles);
    return row && run && {...row, run, isOwn: hasWarp(run) && (row.warp ?? run.warp) === run.warp};
  }

  /** @param {number} cycle @param {number} y */
  describe(cycle, y) {
    const here = this.at(cycle, y);
    if (!here) return '';
    const {run, isOwn} = here;
    const warp = isOwn ? run.warp : here.warp;
    const stay = this.stays.find(([start, end, slot]) => slot === warp &&
            start <= cycle - this.first && cycle - this.first < end);
    const who = `Cycle ${grouped(Math.floor(cycle))}, ` +
        (warp === undefined ? `scheduler ${here.scheduler}` : `warp slot ${warp}`) +
        (stay ? ` (warp ${stay[4]} of block ${grouped(stay[3])})` : '');
    if (!isOwn && warp !== undefined) return `${who}: ${stay ? 'does not issue' : 'empty'}`;
    if (!isOwn)
      return `${who}: ${
          run.what === kOtherGrid ? 'a warp of another grid has the slot' : 'no warp'}`;
    if (run.what >= kSingle)
      return `${who} ${run.what === kDual ? 'dual-issues' : 'issues'} ${
          pcsIssued(run).map(describePc).join('  and  ')}`;
    const reason = detail.stalls[run.what];
    return `${who} stalls at ${describePc(run.pc)}. ${spaced(reason)}: ${
        definitions.get(reason)?.meaning}`;
  }

  /** @param {number} cycle @param {number} y */
  pick(cycle, y) {
    const here = this.at(cycle, y);
    if (!here) return;
    if (here.isOwn) chooseInstruction(here.run.pc);
    refill(found('#picked'), hint(`To open cycle ${grouped(Math.floor(cycle))} in GTKWave:`),
        commandBox(Math.floor(cycle), this.sm));
  }
}

/** Shows the chosen line's next issue, going round the stretches. */
function seekChosenLine() {
  const stretches = kernelDetail().pipeline?.stretches ?? [];
  if (!pipelineView) return;
  const {from, span} = pipelineView;
  for (let step = 0; step <= stretches.length; ++step) {
    const index = (shownStretch + step) % stretches.length;
    const issues = runsOf(stretches[index])
                       .flat()
                       .filter(run => pcsIssued(run).some(pc => chosen.pcs.has(pc)) &&
                               (step > 0 || run.start > from + span / 2 + 1));
    if (issues.length)
      return showPipeline(index,
          issues.reduce((first, run) => Math.min(first, run.start), Infinity), Math.min(span, 400));
  }
  pipelineView.readout.textContent =
      'The chosen line was not issued in the cycles that this page holds.';
}

/**
 * As many cycles as show some dozens of each scheduler's issues, if a cycle is still to be seen.
 * @param {Stretch} stretch
 */
function spanToRead(stretch) {
  const width = found('#pipeline').clientWidth;
  const issues =
      runsOf(stretch).flat().filter(run => pcsIssued(run).length).length / gpu.schedulers;
  return Math.min(Math.max(width / 12, 40 * stretch.cycles / issues), width / 2);
}

function pipelineLegend() {
  const units = Object.entries(kUnits).filter(
      ([unit]) => kernelDetail().code.machine.some(line => line.unit === unit));
  const reasons = detail.stalls.filter(key => kernel().figures[key] > 0);
  return html('div', {class: 'legend'},
      html('p', {}, html('b', {}, 'Issues'),
          ...units.map(([, [color, label]]) => swatch(color, label)),
          swatch(`linear-gradient(${kUnits.Alu[0]} 42%, #fff 0 58%, ${kUnits.Memory[0]} 0)`,
              'dual issue (● on the scheduler)'),
          swatch('#ffc400', 'the chosen line')),
      html('p', {}, html('b', {}, 'Stalls'),
          ...reasons.map(key => swatch(colorOf(key), spaced(key), meaningOf(key)))));
}

/**
 * @param {number} [index] Of the stretch.
 * @param {number} [middle]
 * @param {number} [span]
 */
function showPipeline(index, middle, span) {
  const pipeline = kernelDetail().pipeline;
  pipelineView = null;
  if (!pipeline) {
    return fillSection('pipeline',
        hint(
            'The page holds no cycles of this kernel. Run again with --kernel, and with an --sm and --cycles in which it runs.'));
  }
  const {stretches, sm, launch} = pipeline;
  shownStretch = index ?? Math.floor(stretches.length / 2);
  const stretch = stretches[shownStretch];
  span ??= spanToRead(stretch);
  const view = pipelineView = new TimeView(new PipelineScene(stretch, sm),
      (middle ?? stretch.start + stretch.cycles / 2) - span / 2, span);
  const names = stretches.map(
      ({start, cycles}) => `Cycles ${grouped(start)} to ${grouped(start + cycles - 1)}`);
  fillSection('pipeline',
      hint(
          `SM ${sm} in launch ${
              launch}. A box is an issue. A thin line is a stall, drawn on the warp nearest to issuing. ` +
          'Click on a cycle for its GTKWave command. --kernel, --sm and --cycles choose what the page holds.'),
      pipelineLegend(),
      view.element(
          menu('Stretch', names, shownStretch, next => showPipeline(next, undefined, view.span)),
          button('Next issue of the line', seekChosenLine)),
      html('div', {id: 'picked'}));
}
