// The run's data, what the reader has chosen of it, and how its numbers are written.
'use strict';

/** @param {string} name */
function dataNamed(name) {
  return JSON.parse(document.querySelector(`script#${name}`)?.textContent ?? 'null');
}

/** @type {Summary} */
const summary = dataNamed('summary');
/** @type {Detail} */
const detail = dataNamed('detail');
const gpu = summary.gpu;
const definitions =
    new Map(detail.glossary.flatMap(group => group.definitions.map(row => [row.key, row])));

const chosen = {
  kernel: 0,
  /** @type {Set<number|undefined>} The PCs of the line. */
  pcs: new Set(),
};
const kernel = () => summary.kernels[chosen.kernel];
const kernelDetail = () => detail.kernels[chosen.kernel];

/** @param {string} key */
function meaningOf(key) {
  const row = definitions.get(key);
  return row ? `${row.key} (${row.unit}): ${row.meaning}` : key;
}

/** @param {Line} line @param {string} key */
function countOf(line, key) {
  return line.counts?.[kernelDetail().code.columns.indexOf(key)] ?? 0;
}

/** @param {number} pc */
function instructionAt(pc) {
  const lines = kernelDetail().code.machine;
  return lines[pc]?.at === pc ? lines[pc] : lines.find(line => line.at === pc);
}

/**
 * As in "line 12: LDS R4, [R2]".
 * @param {number} pc
 */
function describePc(pc) {
  const {cuda, origin} = kernelDetail().code;
  const line = instructionAt(pc);
  const source = cuda[line?.cuda ?? -1] ?? origin[line?.origin ?? -1];
  return `${source ? `line ${source.at}, ` : ''}PC ${pc}${line ? `: ${line.text}` : ''}`;
}

/** @template T @param {T[]} numbers @param {number} size */
function records(numbers, size) {
  return Array.from(
      {length: numbers.length / size}, (_, i) => numbers.slice(i * size, (i + 1) * size));
}

const kGrouped = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const kRounded = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 3});

/** @param {number} number */
const grouped = number => kGrouped.format(number);
/** @param {number} number */
const rounded = number => kRounded.format(number);
/** @param {number} part @param {number} whole */
const share = (part, whole) => whole ? part / whole : 0;
/** @param {number} fraction */
const percent = fraction =>
    `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.0995 ? 1 : 0)}%`;
/** @param {number} number @param {string} one @param {string} [many] */
const counted = (number, one, many = `${one}s`) =>
    `${grouped(number)} ${number === 1 ? one : many}`;
/** @param {string} key */
const spaced = key => key.replace(/_/g, ' ');
/** @param {number[]} sizes */
const sizesText = sizes => sizes.join('×').replace(/(×1)+$/, '');

/** @param {number} bytes */
function bytesText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${rounded(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** @param {number} cycles @param {number} mhz */
function timeText(cycles, mhz) {
  return cycles < 1000 * mhz ? `${rounded(cycles / mhz)} µs` : `${rounded(cycles / mhz / 1000)} ms`;
}

/** @param {string} key @param {number|undefined} value */
function figureText(key, value) {
  if (value === undefined) return '';
  if (definitions.get(key)?.unit.startsWith('share')) return percent(value);
  return Number.isInteger(value) ? grouped(value) : rounded(value);
}
