// Building blocks of the page. Text only ever becomes text nodes, and never markup.
'use strict';

/** @typedef {Node|string|null|undefined|false} Child */
/** @typedef {Record<string, string|number|((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnished(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      node.addEventListener(name.slice('on'.length), value);
    } else {
      node.setAttribute(name, String(value));
    }
  }
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return furnished(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes = {}, ...children) {
  return furnished(
      document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} selector */
function found(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {Element} node @param {Child[]} children */
function refill(node, ...children) {
  node.replaceChildren();
  furnished(node, {}, children);
}

/** @param {string} id @param {Child[]} children */
function fillSection(id, ...children) {
  refill(found(`#${id} > div`), ...children);
}

/** @param {Child[]} children */
const hint = (...children) => html('p', {class: 'hint'}, ...children);
/** @param {string} text */
const warning = text => html('p', {class: 'warning'}, text);
/** @param {string} label @param {() => void} onclick @param {string} [title] */
const button = (label, onclick, title = '') =>
    html('button', {type: 'button', onclick, title}, label);

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} index
 * @param {(index: number) => void} choose
 */
function menu(label, options, index, choose) {
  /** @type {HTMLSelectElement} */
  const select = html('select', {'aria-label': label, onchange: () => choose(select.selectedIndex)},
      ...options.map(text => html('option', {}, text)));
  select.selectedIndex = index;
  return select;
}

/** @param {string[]} headings @param {Child[][]} rows @param {string} kind */
function table(headings, rows, kind) {
  return html('table', {class: kind},
      html('thead', {}, html('tr', {}, ...headings.map(text => html('th', {}, text)))),
      html('tbody', {},
          ...rows.map(cells => html('tr', {}, ...cells.map(cell => html('td', {}, cell))))));
}

/** @type {Record<string, string>} */
const kColors = {
  issued: '#6cc794',
  idle: '#d9dde3',
  register_bank: '#b07aa1',
  unit_busy: '#8c6d31',
  replay: '#d62f3a',
  memory_queue: '#f28e2b',
  dependency: '#e3bd1c',
  branch: '#76b7b2',
  fetch: '#9edae5',
  constant: '#f4a6c0',
  memory: '#4e79c7',
  barrier: '#7b52ab',
  drain: '#9aa3ad',
  policy: '#6b8e23',
};
const kAccent = '#2757a5';
/** @param {string} key */
const colorOf = key => kColors[key] ?? '#444c56';

/** @param {string} color @param {string} label @param {string} [title] */
function swatch(color, label, title = '') {
  return html('span', {class: 'swatch', title}, html('i', {style: `background:${color}`}), label);
}

/**
 * @typedef {{label: string, fraction: number, color?: string, title?: string, value?: string}} Bar
 */

/** @param {Bar[]} rows */
function bars(rows) {
  return html('div', {class: 'bars'},
      ...rows.flatMap(row => [html('span', {title: row.title ?? ''}, row.label),
                          html('div', {}, html('i', {
                            style: `width:${100 * row.fraction}%;background:${row.color ?? kAccent}`
                          })),
                          html('b', {}, percent(row.fraction)),
                          html('small', {}, row.value),
  ]));
}

/**
 * One bar of the slots that issued and stalled.
 * @param {(key: string) => number} slots
 * @param {number} whole
 */
function slotBar(slots, whole) {
  const parts = ['issued_slots', ...detail.stalls].filter(key => slots(key) > 0);
  return html('span', {class: 'slots'}, ...parts.map(key => html('i', {
    style: `width:${100 * slots(key) / whole}%;background:${colorOf(key.replace('_slots', ''))}`,
    title: `${spaced(key)}: ${grouped(slots(key))}`,
  })));
}

/**
 * A figure under its name.
 * @param {string} label
 * @param {string} value
 * @param {string} [key]
 */
function tile(label, value, key) {
  return html('div', {class: 'tile', title: key ? meaningOf(key) : ''}, html('small', {}, label),
      html('b', {}, value));
}
