// All counts of the chosen line, and the command that opens one of its moments in GTKWave.
'use strict';

const kCyclesBefore = 100;
const kCyclesAfter = 400;

/** @param {number} cycle @param {number} sm */
function waveCommand(cycle, sm) {
  const [before, after] = detail.wave;
  return `${before} --sm ${sm} --cycles ${Math.max(0, cycle - kCyclesBefore)}:${
      cycle + kCyclesAfter} --mark ${cycle} ${after}`;
}

/** @param {number} cycle @param {number} sm */
function commandBox(cycle, sm) {
  // An option is not to be broken at its hyphens.
  const parts = waveCommand(cycle, sm).split(/(?<= )(--\w+)/);
  const text = html('code', {}, ...parts.map((part, i) => i % 2 ? html('span', {}, part) : part));
  // Where the clipboard is closed to the page, the text at least stays selected.
  const copy = button('Copy', () => {
    getSelection()?.selectAllChildren(text);
    navigator.clipboard?.writeText(waveCommand(cycle, sm))
        .then(() => copy.textContent = 'Copied', () => {});
  });
  return html('div', {class: 'command'}, text, copy);
}

/** @param {Line|undefined} instruction */
function momentBox(instruction) {
  if (!instruction?.moment) return hint('No instruction of this line was issued.');
  const [cycle, sm, warp, launch] = instruction.moment;
  const seek = button('Find it in the pipeline', () => {
    seekChosenLine();
    found('#pipeline').scrollIntoView();
  });
  return html('div', {}, html('h4', {}, 'Watch it in GTKWave'),
      html('p', {}, html('code', {}, instruction.text),
          ` in warp slot ${warp}, on scheduler ${warp % gpu.schedulers} of SM ${sm}, at cycle ${
              grouped(cycle)} (launch ${launch}):`),
      commandBox(cycle, sm), kernelDetail().pipeline && seek);
}

/** @param {Line} line @param {Line|undefined} instruction Its costliest. */
function showLineDetail(line, instruction) {
  const keys =
      kernelDetail().code.columns.filter(key => countOf(line, key) > 0 && key !== 'conflicts');
  const stalls = keys.filter(key => detail.stalls.includes(key))
                     .sort((a, b) => countOf(line, b) - countOf(line, a));
  const others = keys.filter(key => !detail.stalls.includes(key));
  refill(found('#line'),
      html('div', {}, html('h4', {}, html('code', {}, line.text?.trim())), bars(stalls.map(key => ({
        label: spaced(key),
        fraction: countOf(line, key) / countOf(line, 'stalled'),
        color: colorOf(key),
        title: meaningOf(key),
        value: grouped(countOf(line, key)),
      }))),
          html('p', {class: 'counts'},
              ...others.map(key => html('span', {title: meaningOf(key)}, `${spaced(key)} `,
                                html('b', {}, grouped(countOf(line, key))))))),
      momentBox(instruction));
}
