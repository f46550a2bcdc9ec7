// This run beside another: that of --baseline, or a report that the reader opens.
'use strict';

const kFirstCompared = [
  'cycles', 'warp_instructions', 'ipc', 'achieved_occupancy', 'transactions',
  'shared_bank_conflicts', 'dram_reads', 'dram_writes'
];

/** @type {?Summary} */
let baseline = dataNamed('baseline');

/** @param {number} before @param {number} after */
function changeText(before, after) {
  if (before === after) return '';
  if (!before || !after) return before ? 'gone' : 'new';
  return after >= 2 * before ? `×${rounded(after / before)}` :
      before >= 2 * after ? `÷${rounded(before / after)}` :
                            `${after > before ? '+' : '−'}${percent(Math.abs(after / before - 1))}`;
}

/**
 * @param {string} title
 * @param {Summary} run
 * @param {Kernel} of
 * @param {number} mostSlots
 * @param {Child} chooser
 */
function comparedRun(title, run, of, mostSlots, chooser) {
  const [finding] = of.findings;
  return html('article', {class: 'compared'}, html('h4', {}, title),
      hint(html('code', {}, run.program), ` on ${run.gpu.name}`), chooser,
      html('div', {class: 'tiles'}, tile('Cycles', grouped(of.figures.cycles), 'cycles'),
          tile('Time', timeText(of.figures.cycles, run.gpu.clock_mhz))),
      hint(launchText(of)), slotBar(key => of.figures[key], mostSlots),
      html('h3', {}, finding.title), ...findingBody(finding, false).slice(0, 2));
}

/** @param {Summary} other @param {number} index Of its kernel. */
function comparison(other, index) {
  const [before, after] = [other.kernels[index], kernel()];
  const speedUp =
      (before.figures.cycles / other.gpu.clock_mhz) / (after.figures.cycles / gpu.clock_mhz);
  const verdict = Math.abs(speedUp - 1) < 0.005 ? 'takes the same time as' :
      speedUp > 1                               ? `is ${rounded(speedUp)} times as fast as` :
                                                  `takes ${rounded(1 / speedUp)} times as long as`;
  const mostSlots = Math.max(before.figures.issue_slots, after.figures.issue_slots);
  /** @param {string[]} keys */
  const figureTable = keys => table(['', 'Baseline', 'This run', 'Change'],
      keys.map(key => [html('span', {title: meaningOf(key)}, spaced(key),
                           detail.stalls.includes(key) && ' stalls'),
                   figureText(key, before.figures[key]),
                   figureText(key, after.figures[key]),
                   changeText(before.figures[key], after.figures[key]),
  ]),
      'numbers');
  const used = [...definitions.keys()].filter(key => before.figures[key] || after.figures[key]);
  const settings =
      Object.keys(gpu.settings).filter(key => gpu.settings[key] !== other.gpu.settings[key]);
  return [
    html('p', {class: 'verdict'}, html('code', {}, after.name), ` ${verdict} the baseline’s `,
        html('code', {}, before.name), '.'),
    (other.stopped || summary.stopped) &&
        warning('One of the runs was stopped early, so they may not have done the same work.'),
    html('div', {class: 'columns'},
        comparedRun('Baseline', other, before, mostSlots,
            menu('The baseline’s kernel', other.kernels.map(of => of.name), index, showComparison)),
        comparedRun('This run', summary, after, mostSlots,
            menu('This run’s kernel', summary.kernels.map(of => of.name), chosen.kernel,
                chooseKernel))),
    html('div', {class: 'columns'}, figureTable(kFirstCompared),
        figureTable(detail.stalls.filter(key => used.includes(key)))),
    settings.length > 0 &&
        html('details', settings.length < 8 ? {open: ''} : {},
            html('summary', {}, `${counted(settings.length, 'setting')} changed`),
            table(['', 'Baseline', 'This run'],
                settings.map(
                    key => [key, String(other.gpu.settings[key] ?? ''), gpu.settings[key]]),
                'numbers')),
    html('details', {}, html('summary', {}, 'All counters'), figureTable(used)),
  ];
}

/**
 * The kernel of the same name, or else one that differs only in its template's arguments.
 * @param {Summary} other
 */
function counterpart(other) {
  /** @param {string} name */
  const stem = name => name.replace(/<.*/, '');
  const namesake = other.kernels.findIndex(of => of.name === kernel().name);
  return namesake >= 0 ?
      namesake :
      Math.max(0, other.kernels.findIndex(of => stem(of.name) === stem(kernel().name)));
}

/** @param {File} file */
async function openBaseline(file) {
  const text =
      (await file.text()).match(/<script id="summary" type="application\/json">([^<]*)/)?.[1];
  try {
    baseline = JSON.parse(text ?? '');
  } catch {
    baseline = null;
  }
  if (baseline?.format !== summary.format) baseline = null;
  showComparison();
  if (!baseline)
    found('#compare > div').append(warning(`${file.name} is not a report of this version of smx.`));
}

/** @param {number} [index] Of the baseline's kernel; by default that with the same name. */
function showComparison(index) {
  /** @type {HTMLInputElement} */
  const input = html('input', {
    type: 'file',
    accept: '.html',
    onchange: () => input.files?.[0] && openBaseline(input.files[0])
  });
  fillSection('compare',
      html('label', {class: 'hint'},
          'Give --baseline OLD.html, or open another report here: ', input));
  if (!baseline) return;
  /** @type {Child[]} */
  let parts;
  try {
    parts = baseline.kernels.length ? comparison(baseline, index ?? counterpart(baseline)) :
                                      [warning('The baseline launched no kernel.')];
  } catch {
    parts = [warning('The baseline is damaged. Make it again.')];
  }
  furnished(found('#compare > div'), {}, parts);
}
