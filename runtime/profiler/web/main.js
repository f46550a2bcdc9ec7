// Puts the page together, and draws it again when another kernel is chosen.
'use strict';

/** @param {number} index */
function chooseKernel(index) {
  chosen.kernel = index;
  /** @type {HTMLSelectElement} */ (found('#kernel')).selectedIndex = index;
  pipelineView = null;
  for (const show of [showLimits, showStalls, showCode, showPipeline, showBanks, showOccupancy,
           showMemory, showRoofline, showComparison, showCounters])
    show();
}

function showRun() {
  const {program, launches, figures, model} = summary;
  document.title = `${program} · smx report`;
  refill(found('#run'), html('h1', {}, html('span', {}, 'smx report'), html('code', {}, program)),
      html('p', {},
          `${gpu.name} with ${counted(gpu.sms, 'SM')}, model ${model} · ${
              counted(launches, 'launch', 'launches')} · ` +
              `${counted(figures.cycles, 'cycle')} · ${
                  counted(figures.warp_instructions, 'warp instruction')}`),
      summary.stopped &&
          warning('The run was stopped, so the page shows only what it had done by then.'),
      !summary.repeatable &&
          warning(
              'The host’s speed decided when some of the work ran, so another run may differ, and a GTKWave command may miss its moment.'));
}

function showPage() {
  showRun();
  showTimeline();
  if (summary.kernels.length) {
    furnished(found('#kernel'), {onchange: event => chooseKernel(event.target.selectedIndex)},
        summary.kernels.map(of => html('option', {}, of.name)));
    chooseKernel(0);
  } else {
    fillSection('limits', html('p', {}, 'No kernel was launched.'));
    showCounters();
    for (const empty of document.querySelectorAll('section > div:empty'))
      empty.parentElement?.remove();
    found('#kernel').remove();
  }
  for (const section of document.querySelectorAll('section'))
    found('#links').append(html('a', {href: `#${section.id}`}, section.dataset.link));
}

showPage();
