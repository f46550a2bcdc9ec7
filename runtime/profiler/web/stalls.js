// The kernel's issue slots, by the reason for each stall and by the cause behind it.
'use strict';

function showStalls() {
  const {figures, causes} = kernel();
  const whole = figures.issue_slots;
  const reasons =
      detail.stalls.filter(key => figures[key] > 0).sort((a, b) => figures[b] - figures[a]);
  const byReason = ['issued_slots', ...reasons].map(key => {
    const name = key.replace('_slots', '');
    return {
      label: spaced(name),
      fraction: share(figures[key], whole),
      color: colorOf(name),
      title: meaningOf(key),
      value: grouped(figures[key])
    };
  });
  const byCause = causes.filter(({slots}) => slots >= whole / 200)
                      .sort((a, b) => b.slots - a.slots)
                      .map(({title, slots}) => ({label: title, fraction: slots / whole}));
  const commonest = reasons.find(key => key !== 'idle');
  fillSection('stalls',
      hint(`A slot is one scheduler in one cycle, and this kernel had ${
          grouped(whole)}. In each, the scheduler either issues or stalls for one reason.`),
      slotBar(key => figures[key], whole),
      html('div', {class: 'columns'},
          html('div', {}, html('h4', {}, 'By reason, counted exactly'), bars(byReason),
              commonest &&
                  hint(html('b', {}, `${spaced(commonest)}: `),
                      `${definitions.get(commonest)?.meaning}. `,
                      html('a', {href: '#counters'}, 'All reasons'))),
          html('div', {}, html('h4', {}, 'By cause, estimated from those counts'), bars(byCause))));
}
