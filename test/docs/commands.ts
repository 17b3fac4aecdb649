/** The examples of the command `tocsin`. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { jsonLines } from '../cli/tocsin.ts';
import { testBroker } from '../support/broker.ts';
import { startNats } from '../support/cluster.ts';
import { block } from './pages.ts';
import { brokerAndTerminal, example, linesOf, replacing, terminal, untilPrinted } from './rig.ts';

const OVERHEAT = '<subscription id="overheat"><event topic="plant" when="value > 90"/></subscription>';
const PLANT = 'time,value\n2026-01-05 10:00,95\n2026-01-05 10:01,15\n';

/** All that the last command of a transcript prints. */
async function expectTranscript(shell, transcript) {
  const [, command, printed] = /^[^]*^\$ (.*)\n([^]*)/m.exec(transcript);
  expect((await shell.start(`${command} 2>&1`).ended).stdout).toBe(printed);
}

export default [
  example('test', [block('tests', 'name: a short spike'), block('tests', '$ tocsin test')], ([tests, transcript]) =>
    expectTranscript(terminal({ 'overheat.test.yaml': tests }), transcript),
  ),

  example('check', [block('analyst', 'tocsin check')], ([transcript]) => {
    const door = '<subscription>\n  <sequence><event topic="a"/><event topic="b"/></sequence>\n</subscription>';
    return expectTranscript(terminal({ 'overheat.xml': OVERHEAT, 'door.xml': door }), transcript);
  }),

  example(
    'import sigma',
    [block('sigma', 'logsource:'), block('sigma', '$ tocsin import')],
    async ([rule, transcript]) => {
      const shell = terminal({ 'shell.yml': rule });
      for (const step of transcript.split(/^(?=\$ )/m)) await expectTranscript(shell, step);
    },
  ),

  example('backtest', [block('analyst', 'tocsin backtest')], async ([lines]) => {
    const shell = terminal({ 'overheat.xml': OVERHEAT, 'plant.csv': PLANT, 'break-in.xml': '<event topic="auth"/>' });
    mkdirSync(join(shell.cwd, 'logs'));
    writeFileSync(join(shell.cwd, 'logs/auth.gz'), gzipSync('{"time": "2026-01-05T10:00:00Z"}\n'));
    const matches = jsonLines((await shell.run(lines)).stdout);
    expect(matches.map(({ events }) => events.map(({ topic }) => topic))).toEqual([
      ['plant'],
      ['plant', 'plant'],
      ['auth'],
    ]);
  }),

  example('backtest --why', [block('language', '--why all')], ([transcript]) => {
    const [, file, content] = /^\$ cat (\S+)\n([^$]*)/.exec(transcript);
    return expectTranscript(terminal({ [file]: content }), transcript);
  }),

  example('backtest --pattern', [block('formats', '--pattern')], async ([line]) => {
    const log = '2026-01-05 10:00:00 INFO took 20\n2026-01-05 10:00:01 WARN took 250\n';
    const { stdout } = await terminal({ 'app.log': log }).run(line);
    expect(jsonLines(stdout)).toMatchObject([{ events: [{ data: { level: 'WARN' } }] }]);
  }),

  example('a bad record', [block('formats', '"yesterday"')], async ([message]) => {
    const rows = `time,value\n${'2026-01-05 10:00,1\n'.repeat(210)}yesterday,1\n`;
    const { stderr } = await terminal({ 'plant.csv': rows }).start('tocsin backtest other plant.csv').ended;
    expect(stderr).toContain(message);
  }),

  example('publish', [block('command-line', 'tocsin publish')], async ([lines]) => {
    const { start, events } = await brokerAndTerminal({ 'readings.csv': PLANT, 'app.jsonl': '{"ms": 20}\n' });
    // Its last line follows a file for ever.
    const { output } = start(lines);
    const topics = async () => ({ ...output, topics: (await events('#')).map(({ topic }) => topic).sort() });
    await expect.poll(topics).toMatchObject({ topics: ['app', 'host/system', ...Array(3).fill('plant/temp')] });
  }),

  example('tail', [block('command-line', 'tocsin tail --subscription')], async ([lines]) => {
    const { start, put, publish } = await brokerAndTerminal();
    await put('overheat', OVERHEAT);
    const tails = linesOf(lines).map(start);
    const both = async () => (await publish('plant', { value: 95 }), publish('door/open'));
    const printed = ['"door/open"', '"plant"', '"overheat"', '"door/open"'];
    for (const [index, tail] of tails.entries()) await untilPrinted(tail, printed[index], both);
    expect(await tails.at(-1).ended).toMatchObject({ status: 0 });
  }),

  example(
    '--from',
    [block('command-line', '--from 2h'), block('command-line', "tocsin backtest 'plant")],
    async ([tails, backtest]) => {
      const { start, publish, clock } = await brokerAndTerminal();
      await publish('plant', { value: 95 });
      clock.jump(90 * 60_000);
      const [live, ...ending] = [...linesOf(tails), backtest].map(start);
      for (const { ended } of ending)
        expect(await ended).toMatchObject({ status: 0, stdout: expect.stringContaining('"value":95') });
      await expect.poll(() => live.output.stdout).toContain('"value":95');
    },
  ),

  example(
    'serve --log-format',
    [block('admin', '--log-format'), block('admin', '"level"')],
    async ([command, line]) => {
      const server = terminal().start(command);
      await expect.poll(() => server.output.stderr).toContain('is running');
      const { stderr } = await server.stop();
      expect(jsonLines(stderr).at(-1)).toEqual({ ...JSON.parse(line), time: expect.any(String) });
    },
  ),

  example(
    'move, and serve --cluster',
    [block('admin', 'tocsin move'), block('admin', 'tocsin serve --cluster')],
    async ([move, serve], context) => {
      const [{ address }, single] = [await startNats(context), await testBroker()];
      await single.put('overheat', OVERHEAT);
      await single.broker.stop();
      const shell = terminal();
      const moved = await shell.run(replacing(move, { '/var/lib/tocsin': single.dataDir, 'nats://10.0.0.1': address }));
      expect(moved.stderr).toContain('Moved 1 subscription');
      const node = shell.start(replacing(serve, { 'nats://10.0.0.1,nats://10.0.0.2,nats://10.0.0.3': address }));
      await expect.poll(() => node.output).toMatchObject({ stdout: expect.stringContaining(single.token) });
      await node.stop();
    },
  ),

  // Its second line needs a registry. test/conformance.test.ts builds and tests a package of each kind.
  example('new-service', [block('plug-ins', 'tocsin new-service')], async ([lines]) => {
    const { stdout } = await terminal().run(replacing(lines, { 'npm install && npm test': 'cat package.json' }));
    expect(stdout).toMatch(/"test": /);
  }),
];
