// CUDA, PTX and machine code side by side. Choosing a line in one marks its part of the others.
'use strict';

const kRowHeight = 20;
const kRowsDrawn = 60;  // A listing may be long, so only the rows in sight are elements.
const kMetrics = [
  {key: 'warp_instructions', label: 'Issues'},
  {key: 'stalled', label: 'Stalls'},
  {key: 'conflicts', label: 'Confl.'},
  {key: 'transactions', label: 'Trans.'},
];

/** @param {Line} line */
const slotsOf = line => countOf(line, 'stalled') + countOf(line, 'issued_slots');

class Listing {
  /** @param {Level} level @param {string} title */
  constructor(level, title) {
    this.level = level;
    this.lines = kernelDetail().code[level];
    /** @type {Set<number|undefined>} */
    this.marked = new Set();
    this.firstDrawn = -1;
    /** @param {(line: Line) => number} of */
    const most = of => this.lines.reduce((sofar, line) => Math.max(sofar, of(line)), 0);
    this.mostSlots = most(slotsOf);
    this.metrics = kMetrics.filter(({key}) => kernelDetail().code.columns.includes(key));
    const widths =
        this.metrics.map(({key}) => Math.max(6, String(most(line => countOf(line, key))).length));
    const numbers = String(most(line => line.at ?? 0)).length;
    const columns =
        `${widths.map(width => `${width + 1}ch`).join(' ')} ${Math.max(numbers, 2) + 1.5}ch auto`;
    this.rows = html('div', {class: 'rows', style: `height:${this.lines.length * kRowHeight}px`});
    this.scroller = html('div',
        {class: 'scroller', style: `--columns:${columns}`, onscroll: () => this.draw(false)},
        html('div', {class: 'row head'},
            ...this.metrics.map(({key, label}) => html('span', {title: meaningOf(key)}, label)),
            html('span', {class: 'at'}, level === 'machine' ? 'PC' : '#'), html('code')),
        this.rows);
    const widen =
        button('⇔', () => this.element.classList.toggle('wide'), 'Widen or narrow this listing');
    this.element =
        html('div', {class: `listing ${level}`}, html('h4', {}, title, widen), this.scroller);
  }

  /** @param {boolean} hasChanged */
  draw(hasChanged) {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / kRowHeight / 10) * 10 - 10);
    if (first === this.firstDrawn && !hasChanged) return;
    this.firstDrawn = first;
    this.rows.style.paddingTop = `${first * kRowHeight}px`;
    refill(this.rows,
        ...this.lines.slice(first, first + kRowsDrawn).map((line, i) => this.row(line, first + i)));
  }

  /** @param {Line} line @param {number} index */
  row(line, index) {
    if (line.file)
      return html('div', {class: 'row file', title: line.file}, line.file.replace(/.*\//, ''));
    const follows =
        (line.at ?? 0) - (this.lines[index - 1]?.at ?? Infinity) > 1 && this.level === 'cuda';
    const kind = `row${this.marked.has(index) ? ' marked' : ''}${
        line.counts?.length ? '' : ' quiet'}${follows ? ' after-gap' : ''}`;
    const onclick = () => chooseLine(this.level, index);
    /** @param {KeyboardEvent} event */
    const onkeydown = event => {
      if (event.key === 'Enter') onclick();
    };
    return html('div', {class: kind, onclick, onkeydown, tabindex: line.counts?.length ? 0 : -1},
        slotBar(key => countOf(line, key), this.mostSlots),
        ...this.metrics.map(({key}) => html('span', {}, String(countOf(line, key) || ''))),
        html('span', {class: 'at'}, String(line.at ?? '')),
        html('code', {title: line.text ?? ''}, line.text));
  }

  /**
   * @param {(number|undefined)[]} rows
   * @param {number|undefined} shown The row to bring into sight.
   */
  mark(rows, shown) {
    this.marked = new Set(rows);
    const {scrollTop, clientHeight} = this.scroller;
    const top = (shown ?? NaN) * kRowHeight;
    if (top < scrollTop || top > scrollTop + clientHeight - 3 * kRowHeight)
      this.scroller.scrollTop = top - kRowHeight * Math.floor(clientHeight / kRowHeight / 2);
    this.draw(true);
  }
}

/** @type {Listing[]} */
let listings = [];

/** @param {Level} level @param {number} index @param {number} [pc] Its instruction to dwell on. */
function chooseLine(level, index, pc) {
  const code = kernelDetail().code;
  /** @param {Level} of @param {number} row Of an instruction. */
  const rowIn = (of, row) => of === 'machine' ? row : code.machine[row]?.[of];
  const rows = [...code.machine.keys()].filter(row => rowIn(level, row) === index);
  /** @param {Line} line A replayed access is what makes the instructions after it wait. */
  const weight = line => line.at === pc ? Infinity :
                                          (line.moment ? 1 + slotsOf(line) : 0) +
          100 * Math.max(0, countOf(line, 'transactions') - countOf(line, 'needed_transactions'));
  const main = rows.reduce(
      (best, row) => weight(code.machine[row]) > weight(code.machine[best]) ? row : best, rows[0]);
  for (const listing of listings) {
    const isOwn = listing.level === level;
    listing.mark(isOwn ? [index] : rows.map(row => rowIn(listing.level, row)),
        isOwn ? index : rowIn(listing.level, main));
  }
  chosen.pcs = new Set(rows.map(row => code.machine[row].at));
  showLineDetail(code[level][index], code.machine[main]);
  pipelineView?.draw();
}

/**
 * Chooses its source line.
 * @param {number} pc
 */
function chooseInstruction(pc) {
  const line = instructionAt(pc);
  if (line?.cuda !== undefined) {
    chooseLine('cuda', line.cuda, pc);
  } else if (line) {
    chooseLine('machine', kernelDetail().code.machine.indexOf(line));
  }
}

function showCode() {
  const code = kernelDetail().code;
  listings = [new Listing('origin', code.origin_kind), new Listing('machine', 'Machine code')];
  if (code.cuda.length) listings.unshift(new Listing('cuda', 'CUDA'));
  fillSection('code', ...code.notes.map(warning),
      hint(
          'Issues, stalled slots, bank conflicts and memory transactions, counted exactly over all SMs and launches. ' +
          'The bar under a line is its slots, in the colours above. ' +
          'A stall counts for the instruction that waits, so a slow load shows where its result is used. Choose a line.'),
      html('div', {class: 'listings'}, ...listings.map(listing => listing.element)),
      html('div', {id: 'line'}));
  const costliest = code.machine.reduce(
      (best, line) => line.at !== undefined && slotsOf(line) > slotsOf(best) ? line : best);
  for (const listing of listings) listing.draw(true);
  chooseInstruction(
      kernel().findings.find(finding => finding.place)?.place?.pc ?? costliest.at ?? 0);
}
