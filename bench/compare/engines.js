// The rows that compare the engine with Esper and Flink CEP, and with itself under more patterns.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkSame, digestOf } from '../engines/digest.js';
import { preparePeers, writeEvents } from '../engines/peers.js';
import { WORKLOADS } from '../engines/workloads.js';
import { timed } from '../support/timed.js';
import { inScratchFolder, median } from '../support/tocsin.js';

const FILE_EVENTS = 5_000_000;
const PARSED_EVENTS = 3_000_000;
const MAX_REPEATS = 3;

/** Runs each side in turn, again and again. Gives the median of a side's figure, and a side's last result. */
async function inTurns(sides, repeats) {
  const rounds = [];
  while (rounds.length < Math.min(repeats, MAX_REPEATS)) {
    const round = {};
    for (const [name, run] of Object.entries(sides)) round[name] = await run();
    rounds.push(round);
  }
  return { last: rounds.at(-1), figure: (name, key) => median(rounds.map((round) => round[name][key])) };
}

function atLeast(goal, what, unit, tocsin, otherName, other) {
  return { what, unit, tocsin, otherName, other, goal, ratio: tocsin / other, met: tocsin / other >= goal };
}

async function fromFile(folder, repeats) {
  const peers = await preparePeers(folder);
  const { subscriptions, epl, events } = WORKLOADS.three();
  const [file, output] = [join(folder, 'events.jsonl'), join(folder, 'output')];
  writeEvents(file, events(FILE_EVENTS));
  const [first, ...others] = subscriptions.map((text, number) => {
    writeFileSync(join(folder, `${number}.xml`), text);
    return join(folder, `${number}.xml`);
  });
  const backtest = ['dist/cli.cjs', 'backtest', first, file, ...others.flatMap((path) => ['--with', path])];
  const side = (command, lineOf) => async () => {
    const { seconds, cpu, lines } = await timed(command, output);
    return { perSecond: FILE_EVENTS / seconds, perCpuSecond: FILE_EVENTS / cpu, ...digestOf(lines.map(lineOf)) };
  };
  const asPeersWrite = ({ subscription, key }) => `${subscription} ${key}`;
  const sides = {
    Tocsin: side([process.execPath, ...backtest], (line) => asPeersWrite(JSON.parse(line))),
    Esper: side(peers.esper(epl, file), String),
    Flink: side(peers.flink(file), String),
  };
  const { last, figure } = await inTurns(sides, repeats);
  checkSame(last);
  const against = (name, goal, key, what) =>
    atLeast(goal, what, 'lines/s', figure('Tocsin', key), name, figure(name, key));
  return [
    against('Esper', 2, 'perSecond', 'against Esper'),
    against('Flink', 3, 'perSecond', 'against Flink'),
    against('Esper', 1, 'perCpuSecond', 'by processor time, against Esper'),
    against('Flink', 1, 'perCpuSecond', 'by processor time, against Flink'),
  ];
}

/** In a process of its own, as Esper is. */
const detecting = (folder, work, count, checked = count) => {
  const command = [process.execPath, 'scripts/bench.js', 'detect', work, `${count}`, `${checked}`];
  return async () => JSON.parse((await timed(command, join(folder, 'output'))).lines[0]);
};

/** `goals.few` is the part of its rate with ten patterns. Esper may get only the first `esperEvents`, where it is slow. */
async function parsed(folder, repeats, name, goals, esperEvents = PARSED_EVENTS) {
  const peers = await preparePeers(folder);
  const { epl, events } = WORKLOADS[name](1000);
  const file = join(folder, 'events.jsonl');
  writeEvents(file, events(esperEvents));
  const sides = {
    Tocsin: detecting(folder, name, PARSED_EVENTS, esperEvents),
    async Esper() {
      const { lines } = await timed(peers.esper(epl, file, 'parsed'), join(folder, 'output'));
      return { perSecond: Number(lines.pop()), ...digestOf(lines) };
    },
    ...(goals.few && { 'Tocsin with 10': detecting(folder, `${name}:10`, PARSED_EVENTS) }),
  };
  const { last, figure } = await inTurns(sides, repeats);
  checkSame({ Tocsin: last.Tocsin, Esper: last.Esper });
  const against = (other, goal, what) =>
    atLeast(goal, what, 'events/s', figure('Tocsin', 'perSecond'), other, figure(other, 'perSecond'));
  const results = [against('Esper', goals.esper, 'against Esper')];
  return goals.few ? [...results, against('Tocsin with 10', goals.few, 'against 10')] : results;
}

async function texts(folder, repeats) {
  const sides = { many: detecting(folder, 'texts:3000', 600_000), few: detecting(folder, 'texts:30', 600_000) };
  const { figure } = await inTurns(sides, repeats);
  return [atLeast(0.2, 'Rate', 'events/s', figure('many', 'perSecond'), 'Tocsin with 30', figure('few', 'perSecond'))];
}

const row = (id, work, target, run, ...args) => ({
  ...{ id, work, target },
  run: ({ repeats }) => inScratchFolder((folder) => run(folder, repeats, ...args)),
});
const [LEVEL, MANY] = ['Level with Esper', '3 times Esper, and half of the rate with 10'];

export const rows = [
  row('file', 'Three patterns over 5 million lines', '2 times Esper and 3 times Flink', fromFile),
  row('parsed', 'Three patterns in process', LEVEL, parsed, 'three', { esper: 1 }),
  row('constants', '1,000 patterns with other constants', MANY, parsed, 'constants', { esper: 3, few: 0.5 }),
  row('common', '1,000 patterns with one first step', MANY, parsed, 'common', { esper: 3, few: 0.5 }, 8000),
  row('average', 'A sliding average by key', LEVEL, parsed, 'average', { esper: 1 }),
  row('run', 'A run by key', LEVEL, parsed, 'run', { esper: 1 }),
  row('texts', '3,000 rules of text conditions', 'A fifth of the rate with 30', texts),
];
