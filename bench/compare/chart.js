// The comparison as a chart: for each result, a bar from its target to what was reached, on a scale of doublings.
import { figure, goalOf, labelOf, verdictOf } from './table.js';

const [WIDTH, TOP, ROW, BOTTOM] = [960, 64, 24, 34];
const [PLOT_LEFT, PLOT_RIGHT] = [440, 760];
/** The scale runs from a quarter of the target to 16 times it. A bar stops there, and the figures beside it do not. */
const [LEAST, MOST] = [-2, 4];
const COLOURS = { met: '#1a7f64', missed: '#c4432b', text: '#1f2328', faint: '#59636e', grid: '#d8dee4' };

const escape = (words) => words.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const text = (x, y, words, { anchor = 'start', fill = COLOURS.text, weight = 400 } = {}) =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${fill}" font-weight="${weight}">${escape(words)}</text>`;

function xOf(doublings) {
  const share = (Math.min(MOST, Math.max(LEAST, doublings)) - LEAST) / (MOST - LEAST);
  return Math.round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT));
}

function bar({ label, result }, index) {
  const { ratio, goal, atMost } = result;
  const y = TOP + index * ROW;
  const [from, to] = [xOf(0), xOf(Math.log2(atMost ? goal / ratio : ratio / goal))];
  const fill = COLOURS[verdictOf(result)];
  return [
    text(PLOT_LEFT - 12, y + 16, label, { anchor: 'end' }),
    `<rect x="${Math.min(from, to)}" y="${y + 5}" width="${Math.max(2, Math.abs(to - from))}" height="14" fill="${fill}"/>`,
    text(PLOT_RIGHT + 56, y + 16, figure(ratio), { anchor: 'end', weight: 600 }),
    text(PLOT_RIGHT + 70, y + 16, goalOf(result), { fill: COLOURS.faint }),
    text(WIDTH - 16, y + 16, verdictOf(result), { anchor: 'end', fill }),
  ];
}

function gridLine(doublings, bottom) {
  const x = xOf(doublings);
  const [label, stroke] = doublings ? [`${2 ** doublings}×`, COLOURS.grid] : ['target', COLOURS.text];
  return [
    `<path d="M${x} ${TOP}V${bottom}" stroke="${stroke}"/>`,
    text(x, bottom + 18, label, { anchor: 'middle', fill: COLOURS.faint }),
  ];
}

export function chart(outcomes) {
  const bars = outcomes.flatMap((outcome) =>
    outcome.results
      .filter(({ goal }) => goal !== undefined)
      .map((result) => ({ label: labelOf(outcome, result), result })),
  );
  const bottom = TOP + bars.length * ROW;
  const title = 'How far each result is from its target. Further right is better.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + BOTTOM}" role="img" font-family="system-ui, sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    // It brings its own background, since an image cannot know whether the page around it is light or dark.
    `<rect width="100%" height="100%" rx="8" fill="#fff"/>`,
    text(16, 28, title, { weight: 600 }),
    text(PLOT_RIGHT + 56, TOP - 6, 'Ratio', { anchor: 'end', fill: COLOURS.faint }),
    text(PLOT_RIGHT + 70, TOP - 6, 'Target', { fill: COLOURS.faint }),
    ...Array.from({ length: MOST - LEAST + 1 }, (_, i) => gridLine(LEAST + i, bottom)).flat(),
    ...bars.flatMap(bar),
    '</svg>\n',
  ].join('\n');
}
