// The lead: what limits each kernel, the evidence, the line, and what to try.
'use strict';

/** @param {Place} place @param {boolean} isLive Whether it belongs to the chosen kernel. */
function placeBox(place, isLive) {
  const parts = [
    html('span', {}, `${place.file}:${place.line}`),
    html('code', {}, place.text || place.instruction)
  ];
  if (!isLive) return html('div', {class: 'place'}, ...parts);
  const onclick = () => {
    chooseInstruction(place.pc);
    found('#code').scrollIntoView();
  };
  return html('button', {class: 'place', type: 'button', onclick}, ...parts,
      html('em', {}, 'See the line →'));
}

/** @param {Finding} finding @param {boolean} isLive */
function findingBody(finding, isLive) {
  return [
    finding.place && placeBox(finding.place, isLive),
    html('ul', {}, ...finding.evidence.map(sentence => html('li', {}, sentence))),
    html('p', {class: 'advice'}, html('b', {}, 'Try this. '), finding.advice),
  ];
}

/** @param {Kernel} of */
function launchText(of) {
  const needs = [counted(of.registers, 'register')];
  if (of.shared_bytes) needs.push(`${bytesText(of.shared_bytes)} shared`);
  if (of.local_bytes) needs.push(`${bytesText(of.local_bytes)} local`);
  return `${of.launches > 1 ? `${grouped(of.launches)} launches, the longest with ` : ''}` +
      `grid ${sizesText(of.grid)}, block ${sizesText(of.block)}, ${needs.join(', ')}` +
      `${of.finished ? '' : '; stopped before its end'}`;
}

function kernelList() {
  const cycles = Math.max(...summary.kernels.map(of => of.figures.cycles));
  return html('div', {class: 'kernels'},
      ...summary.kernels.map(
          (of, index) => html('button', {
            type: 'button',
            'aria-pressed': String(index === chosen.kernel),
            onclick: () => chooseKernel(index)
          },
              html('code', {title: of.name}, of.name),
              html('span', {class: 'cost', style: `--part:${100 * of.figures.cycles / cycles}%`},
                  `${grouped(of.figures.cycles)} cycles`),
              html('b', {}, of.findings[0].title))));
}

function showLimits() {
  const {figures, findings: [first, ...others], name} = kernel();
  const scrolled = document.querySelector('.kernels')?.scrollTop ?? 0;
  fillSection('limits', summary.kernels.length > 1 && kernelList(),
      summary.kernels_left_out > 0 &&
          hint(`The page leaves out ${
              counted(summary.kernels_left_out, 'shorter kernel')}. --stats lists them all.`),
      html('div', {class: 'lead'},
          html('article', {},
              html('p', {class: 'subject'}, html('code', {}, name), ' is limited by'),
              html('h3', {}, first.title), ...findingBody(first, true),
              ...others.map(finding => html('details', {},
                                html('summary', {}, 'Also: ', html('b', {}, finding.title)),
                                ...findingBody(finding, true)))),
          html('aside', {},
              html('div', {class: 'tiles'}, tile('Cycles', grouped(figures.cycles), 'cycles'),
                  tile('Time', timeText(figures.cycles, gpu.clock_mhz), 'cycles'),
                  tile('Warp IPC', rounded(figures.ipc), 'ipc'),
                  tile('Occupancy', percent(figures.achieved_occupancy), 'achieved_occupancy')),
              hint(launchText(kernel())), html('h4', {}, 'Share of each peak in use'),
              bars(detail.resources.map(({key,
                title}) => ({label: title, fraction: figures[key], title: meaningOf(key)}))))));
  document.querySelector('.kernels')?.scrollTo(0, scrolled);
}
