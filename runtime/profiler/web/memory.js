// The traffic at each level of the memory hierarchy, from the SMs down to DRAM.
'use strict';

const kSectorBytes = 32;

/**
 * @param {string} title
 * @param {string[]} keys The counters of its traffic.
 * @param {string} [note]
 */
function memoryPart(title, keys, note) {
  const count = keys.reduce((sum, key) => sum + kernel().figures[key], 0);
  return html('div', {class: count ? 'part' : 'part unused', title: keys.map(meaningOf).join('\n')},
      html('b', {}, title),
      html('span', {}, count ? `${grouped(count)} ${definitions.get(keys[0])?.unit}` : 'unused'),
      count > 0 && html('small', {}, note));
}

/** @param {number} hits @param {number} misses */
const hitRate = (hits, misses) => hits + misses ? `${percent(hits / (hits + misses))} hit` : 'no';

/** @param {number} read @param {number} written @param {string} key Of its share of the peak. */
function memoryLink(read, written, key) {
  const {cycles, [key]: use} = kernel().figures;
  return html('div', {class: 'link', title: meaningOf(key)},
      html('span', {}, `${bytesText(read)} read ↑`), html('i', {style: `width:${3 + 70 * use}px`}),
      html('span', {}, `↓ ${bytesText(written)} written`),
      html('small', {},
          `${rounded(share(read + written, cycles) * gpu.clock_mhz / 1000)} GB/s, ${
              percent(use)} of peak`));
}

function showMemory() {
  const {figures: f, bytes} = kernel();
  fillSection('memory',
      html('div', {class: 'level'},
          html('h4', {}, `In the SMs: lanes load and store ${bytesText(f.lane_bytes)}`),
          memoryPart(
              'Shared', ['shared_accesses'], `${grouped(f.shared_bank_conflicts)} more passes`),
          memoryPart('L1', ['l1_hits', 'l1_misses', 'local_stores'],
              `${hitRate(f.l1_hits, f.l1_misses)} loads`),
          memoryPart('Read-only', ['readonly_hits', 'readonly_misses'],
              hitRate(f.readonly_hits, f.readonly_misses)),
          memoryPart('Past L1', ['uncached_loads', 'global_stores', 'global_atomics'],
              `${grouped(f.uncached_loads)} of them loads`),
          memoryPart('Constant', ['constant_hits', 'constant_misses'],
              hitRate(f.constant_hits, f.constant_misses)),
          memoryPart('Instruction', ['instruction_hits', 'instruction_misses'],
              hitRate(f.instruction_hits, f.instruction_misses))),
      memoryLink(bytes.read, bytes.written, 'crossbar_use'),
      html('div', {class: 'level'}, html('h4', {}, `L2: ${percent(f.l2_use)} of peak`),
          memoryPart('Reads', ['l2_read_hits', 'l2_read_misses'],
              hitRate(f.l2_read_hits, f.l2_read_misses)),
          memoryPart('Writes', ['l2_write_hits', 'l2_write_misses'],
              hitRate(f.l2_write_hits, f.l2_write_misses))),
      memoryLink(f.dram_reads * kSectorBytes, f.dram_writes * kSectorBytes, 'dram_use'),
      html('div', {class: 'level'}, html('h4', {}, 'DRAM'),
          memoryPart('Rows', ['dram_row_hits', 'dram_row_misses'],
              hitRate(f.dram_row_hits, f.dram_row_misses))));
}
