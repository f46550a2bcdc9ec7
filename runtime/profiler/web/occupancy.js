// How many warps an SM holds, and how that would change with each of the kernel's needs.
'use strict';

/** @type {Record<string, string>} */
const kLimiters = {
  warps: 'the SM’s warp slots',
  blocks: 'the SM’s block slots',
  registers: 'registers',
  shared_memory: 'shared memory',
};

/**
 * @param {string} title
 * @param {number[][]} points
 * @param {number} now
 * @param {(value: number) => string} text
 */
function occupancyCurve(title, points, now, text) {
  const {blocks, block_warps} = kernelDetail().occupancy;
  const last = Math.max(now, points[points.length - 1][0]);
  /** @param {number} value */
  const x = value => 30 + 290 * value / last;
  /** @param {number} warps */
  const y = warps => 125 - 110 * warps / gpu.warps;
  const path = `M${x(0)},${y(points[0][1])}` +
      points.map(([value, warps]) => `H${x(value)}V${y(warps)}`).join('');
  return html('div', {}, html('h4', {}, `${title}: now ${text(now)}`),
      svg('svg', {viewBox: '0 0 345 145', class: 'chart'},
          ...[0, 0.25, 0.5, 0.75, 1].flatMap(
              part => [svg('path', {d: `M30,${y(part * gpu.warps)}H320`, class: 'grid'}),
                  svg('text', {x: 24, y: y(part * gpu.warps) + 4, class: 'end'},
                      grouped(part * gpu.warps)),
                  svg('text', {x: x(part * last), y: 140, class: 'middle'},
                      text(Math.round(part * last))),
  ]),
          svg('path', {d: path, fill: 'none', stroke: kAccent, 'stroke-width': 2}),
          svg('circle', {cx: x(now), cy: y(blocks * block_warps), r: 5, fill: kColors.replay})));
}

function showOccupancy() {
  const {figures, block, grid, registers, shared_bytes} = kernel();
  const {blocks, block_warps, limiter, by_threads, by_registers, by_shared} =
      kernelDetail().occupancy;
  /** @param {number[]} sizes */
  const product = sizes => sizes[0] * sizes[1] * sizes[2];
  fillSection('occupancy',
      html('div', {class: 'tiles'},
          tile('Achieved', percent(figures.achieved_occupancy), 'achieved_occupancy'),
          tile('Possible', percent(figures.theoretical_occupancy), 'theoretical_occupancy'),
          tile('An SM holds', `${counted(blocks, 'block')} of ${counted(block_warps, 'warp')}`),
          tile('Limited by', kLimiters[limiter]),
          tile('The grid fills the GPU', `${rounded(product(grid) / (blocks * gpu.sms))} times`)),
      hint('The warps that an SM could hold, if one need changed and the others stayed:'),
      html('div', {class: 'columns three'},
          occupancyCurve('Threads of a block', by_threads, product(block), grouped),
          occupancyCurve('Registers of a thread', by_registers, registers, grouped),
          occupancyCurve('Shared memory of a block', by_shared, shared_bytes, bytesText)));
}
