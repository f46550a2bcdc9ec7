// The kernel's rate of arithmetic against its arithmetic for each byte, under the GPU's peaks.
'use strict';

const kKinds = {
  fp32: 'FP32',
  fp64: 'FP64',
  integer: 'integer'
};

function showRoofline() {
  const {kind, operations, rate, dram_intensity, l2_intensity} = kernel().roofline;
  if (!operations) return fillSection('roofline', hint('The kernel does no arithmetic.'));
  const giga = gpu.clock_mhz / 1000;  // From a cycle's worth to billions a second.
  const peak = gpu.peaks[kind] * giga;
  const levels = [
    {
      name: 'DRAM',
      bandwidth: gpu.peaks.dram * giga,
      intensity: dram_intensity,
      color: kColors.replay
    },
    {name: 'L2', bandwidth: gpu.peaks.l2 * giga, intensity: l2_intensity, color: kAccent},
  ];
  const used = levels.filter(level => level.intensity > 0);
  const powers = used.map(level => Math.log10(level.intensity));
  const [left, right] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(2, ...powers))];
  const [bottom, top] = [
    Math.floor(Math.min(Math.log10(rate * giga), Math.log10(peak) - 2)),
    Math.ceil(Math.log10(peak * 1.5))
  ];
  /** @param {number} intensity */
  const x = intensity => 52 + 390 * (Math.log10(intensity) - left) / (right - left);
  /** @param {number} value */
  const y = value => 275 - 265 * (Math.log10(value) - bottom) / (top - bottom);
  /** @param {number} power */
  const tick = power => Math.abs(power) > 4 ? `1e${power}` : rounded(10 ** power);
  const unit = kind === 'integer' ? 'G operations/s' : 'GFLOP/s';
  const chart = svg('svg', {viewBox: '0 0 460 315', class: 'chart'},
      svg('text', {x: 250, y: 310, class: 'middle'}, 'operations for each byte'),
      svg('text', {transform: 'translate(10 140) rotate(-90)', class: 'middle'}, unit));
  for (let power = left; power <= right; ++power) {
    chart.append(svg('path', {d: `M${x(10 ** power)},10V275`, class: 'grid'}),
        svg('text', {x: x(10 ** power), y: 290, class: 'middle'}, tick(power)));
  }
  for (let power = bottom; power <= top; ++power) {
    chart.append(svg('path', {d: `M52,${y(10 ** power)}H442`, class: 'grid'}),
        svg('text', {x: 48, y: y(10 ** power) + 4, class: 'end'}, tick(power)));
  }
  for (const {bandwidth, color} of levels) {
    const start = Math.max(10 ** left, 10 ** bottom / bandwidth);
    const ridge = Math.min(peak / bandwidth, 10 ** right);
    chart.append(svg('path', {
      d: `M${x(start)},${y(start * bandwidth)}L${x(ridge)},${y(ridge * bandwidth)}`,
      stroke: color,
      'stroke-width': 2
    }));
  }
  const corner = Math.min(10 ** right, peak / Math.max(...levels.map(level => level.bandwidth)));
  chart.append(svg('path', {d: `M${x(corner)},${y(peak)}H442`, stroke: '#222', 'stroke-width': 2}),
      svg('text', {x: 440, y: y(peak) - 6, class: 'end'}, `${kKinds[kind]} peak, ${grouped(peak)}`),
      ...used.map(({intensity, color}, i) => svg('circle', {
        cx: x(intensity),
        cy: y(rate * giga),
        r: 7 - 2.5 * i,
        fill: color,
        stroke: '#fff'
      })));
  const roof = Math.min(peak, ...used.map(level => level.intensity * level.bandwidth));
  fillSection('roofline',
      html('p', {title: meaningOf('operations')}, 'The kernel does ',
          html('b', {}, `${rounded(rate * giga)} ${unit}`),
          `, which is ${percent(rate * giga / roof)} of the ${
              rounded(roof)} that its traffic and the ${kKinds[kind]} peak allow.`),
      chart,
      html('div', {class: 'legend'},
          html('p', {},
              ...levels.map(
                  ({name, bandwidth, intensity, color}) => swatch(color,
                      `${name}, ${grouped(bandwidth)} GB/s: ${
                          intensity ? `${rounded(intensity)} operations a byte` : 'no traffic'}`,
                      meaningOf('intensity'))))));
}
