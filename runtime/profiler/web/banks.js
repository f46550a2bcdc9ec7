// Where a warp's lanes fall in shared memory's banks and in global memory's lines, and how the
// registers lie in theirs.
'use strict';

const kCell = 17;
const kMapMargin = 62;

/**
 * In shared memory each bank stacks the rows that are wanted of it, so the highest stack is the
 * number of passes. In global memory each line that is touched is a row.
 * @param {LaneMap} map @param {boolean} isShared
 */
function laneMap(map, isShared) {
  /** @param {number[]} lane */
  const levels =
      ([, , column]) => [...new Set(map.lanes.filter(other => !isShared || other[2] === column)
                                        .map(other => other[3]))]
                            .sort((a, b) => a - b);
  /** @type {Map<string, {column: number, level: number, row: number, lanes: number[][]}>} */
  const cells = new Map();
  for (const lane of map.lanes) {
    const [, , column, row] = lane;
    const cell =
        cells.get(`${column} ${row}`) ?? {column, row, level: levels(lane).indexOf(row), lanes: []};
    cell.lanes.push(lane);
    cells.set(`${column} ${row}`, cell);
  }
  const rows = 1 + Math.max(...[...cells.values()].map(cell => cell.level));
  const pitch = rows > 16 ? 11 : kCell;
  const wide = Math.max(1, map.bytes / map.column_bytes);
  const picture = svg('svg', {
    viewBox: `0 0 ${kMapMargin + map.columns * kCell} ${(rows * pitch + 18)}`,
    class: 'lanes',
    'shape-rendering': 'crispEdges'
  },
      svg('text', {x: 0, y: 11}, isShared ? 'bank' : 'byte'));
  for (let column = 0; column < map.columns; ++column) {
    const x = kMapMargin + column * kCell;
    const group = isShared ? column : Math.floor(column / 8);
    picture.append(svg('rect',
        {x, y: 16, width: kCell, height: rows * pitch, fill: group % 2 ? '#e6eaf0' : '#f3f5f8'}));
    if (isShared)
      picture.append(svg('text', {x: x + kCell / 2, y: 11, class: 'middle'}, String(column)));
    if (!isShared && column % 8 === 0) picture.append(svg('text', {x, y: 11}, String(4 * column)));
  }
  const named = new Set();
  for (const {column, level, row, lanes} of cells.values()) {
    const [x, y] = [kMapMargin + column * kCell, 16 + level * pitch];
    const width = Math.min(wide, map.columns - column) * kCell - 1;
    if (!named.has(level))
      picture.append(svg(
          'text', {x: 0, y: y + pitch / 2 + 3}, isShared ? `pass ${level + 1}` : `line +${row}`));
    named.add(level);
    picture.append(svg('g', {},
        svg('title', {},
            lanes.map(([lane, address]) => `lane ${lane}: byte ${grouped(address)}`).join('\n')),
        svg('rect', {
          x,
          y,
          width,
          height: pitch - 1,
          rx: 2,
          fill: level < map.bytes / 4 / (isShared ? 2 : 1) ? kAccent : kColors.replay
        }),
        svg('text', {x: x + width / 2, y: y + pitch / 2 + 2.7, class: 'middle lane'},
            lanes.length > 1 ? `×${lanes.length}` : String(lanes[0][0]))));
  }
  return picture;
}

/** @param {LaneMap[]} maps @param {boolean} isShared */
function laneMapPanel(maps, isShared) {
  const title = html('h4', {}, isShared ? 'Shared memory’s banks' : 'Global memory’s lines');
  if (!maps.length) return null;
  const body = html('div');
  /** @param {number} index */
  const show = index => {
    const map = maps[index];
    const line = instructionAt(map.pc);
    const mean = line ?
        ` Its ${grouped(countOf(line, 'accesses'))} accesses take ${
            rounded(share(countOf(line, 'transactions'), countOf(line, 'accesses')))} on average.` :
        '';
    refill(body,
        html('p', {}, 'Its worst access takes ',
            html('b', {},
                isShared ? counted(map.passes, 'pass', 'passes') :
                           counted(map.passes, 'transaction')),
            `.${mean}`),
        html('div', {class: 'pannable'}, laneMap(map, isShared)),
        hint('A box shows its lane’s number, or ×n where n lanes are served together. ',
            isShared ?
                'A bank serves one row in a pass.' :
                'Each 128-byte line takes a transaction, and each shaded 32-byte sector that is touched is moved whole.'));
  };
  show(0);
  return html(
      'div', {}, title, menu('Instruction', maps.map(map => describePc(map.pc)), 0, show), body);
}

function registerMap() {
  const {registers, conflicts} = kernelDetail().banks;
  const most = Math.max(1, ...registers.map(([, reads]) => reads));
  const banks = [0, 1, 2,
    3].map(bank => html('div', {}, html('b', {}, `bank ${bank}`),
               ...registers.map(([own, reads, clashes], number) => own === bank &&
                       html('span', {
                         class: clashes ? 'clash' : '',
                         style: `background:rgba(78,121,199,${0.06 + 0.55 * reads / most})`,
                         title: `R${number} is a source of ${
                             grouped(reads)} instructions issued, and shares its bank in ${
                             grouped(clashes)}`,
                       },
                           `R${number}`))));
  const {register_bank_conflicts: clashing, warp_instructions: issued, register_bank: stalled} =
      kernel().figures;
  return html('div', {}, html('h4', {}, 'Register banks'),
      html('p', {},
          `${grouped(clashing)} of ${
              grouped(
                  issued)} instructions name two source registers in one bank. Reading operands stalls ${
              counted(stalled, 'slot')}.`),
      html('div', {class: 'registers pannable'}, ...banks),
      hint(
          'A darker register is read more often. A red edge marks one that meets another of its bank.'),
      html('ul', {},
          ...conflicts.map(pc => html('li', {},
                               html('a', {href: '#code', onclick: () => chooseInstruction(pc)},
                                   describePc(pc))))));
}

function showBanks() {
  const {shared, global} = kernelDetail().banks;
  fillSection('banks', !shared.length && hint('The kernel does not use shared memory.'),
      html('div', {class: 'columns'}, laneMapPanel(shared, true), laneMapPanel(global, false),
          registerMap()));
}
