// The comparison's results as text. An outcome is a row with its `results`.
import { cpus, totalmem, type } from 'node:os';

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
export const goalOf = ({ goal, atMost }) => `${atMost ? '≤' : '≥'} ${figure(goal)}`;
export const verdictOf = ({ met }) => (met ? 'met' : 'missed');

/** Without what the work says in brackets, for which a table and a chart have no room. */
export function labelOf({ work, results }, { what }) {
  const short = work.replace(/ \(.*?\)/, '');
  return results.length > 1 ? `${short}: ${what}` : short;
}

const restOf = ({ rest = [] }) => rest.map(({ name, value }) => `${name} ${figure(value)}`).join(', ');

export function line(result) {
  const { what, tocsin, unit, otherName, other, ratio } = result;
  const rest = restOf(result);
  const figures = `Tocsin ${figure(tocsin)} ${unit}, ${otherName} ${figure(other)}${rest && ` (${rest})`}`;
  return `${what}: ${figures}. Ratio ${figure(ratio)}: ${verdictOf(result)}`;
}

export function table(outcomes) {
  const head = ['Work', 'Tocsin', 'Against', 'Ratio', 'Target', 'Result', 'Others'];
  const body = outcomes.flatMap((outcome) =>
    outcome.results.map((result) => [
      labelOf(outcome, result),
      `${figure(result.tocsin)} ${result.unit}`,
      `${result.otherName}: ${figure(result.other)}`,
      figure(result.ratio),
      result.goal === undefined ? outcome.target : goalOf(result),
      verdictOf(result),
      restOf(result),
    ]),
  );
  const widths = head.map((_, i) => Math.max(...[head, ...body].map((cells) => cells[i].length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`)
    .join('\n');
}

export function hardware() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB of memory`;
  return `${cpus().length} cores of ${cpus()[0].model.trim()}, ${memory}, ${type()} and Node ${process.versions.node}`;
}
