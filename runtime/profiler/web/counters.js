// Every counter, with its value, its unit and its definition.
'use strict';

function showCounters() {
  const own = kernel()?.figures ?? {};
  const wasOpen =
      [...document.querySelectorAll('#counters details')].map(group => group.hasAttribute('open'));
  fillSection('counters',
      ...detail.glossary.map(
          ({title, introduction, definitions: rows}, index) => html('details',
              wasOpen[index] ?? rows[0].key === detail.stalls[0] ? {open: ''} : {},
              html('summary', {}, title), hint(introduction),
              table(['Name', 'This kernel', 'Whole run', 'Unit', 'Meaning'],
                  rows.map(
                      ({key, unit, meaning}) => [html('code', {}, key), figureText(key, own[key]),
                          figureText(key, summary.figures[key]), unit, meaning]),
                  'glossary'))));
}
