/** The examples of each protocol, with the clients that they name. */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { jsonLines } from '../cli/tocsin.ts';
import { dial } from '../stomp/client.ts';
import { needs } from '../support/needs.ts';
import { block } from './pages.ts';
import { brokerAndTerminal, example, linesOf, needsPrograms, untilPrinted } from './rig.ts';

/** Debian's, which sees Debian's stomp.py. */
const PYTHON = '/usr/bin/python3';
const RECORD = block('formats', '<START_CLASS');

export default [
  example(
    'one event over each',
    [block('admin', 'tocsin tail'), block('admin', 'mosquitto_pub')],
    async ([follow, lines], context) => {
      needsPrograms(context, 'curl', 'mosquitto_pub', 'stomp', 'nc');
      const { start, run, publish } = await brokerAndTerminal();
      const tail = start(follow);
      await untilPrinted(tail, '\n', () => publish('plant/temp'));
      await run(lines);
      const values = () => jsonLines(tail.output.stdout).flatMap(({ data }) => data.value ?? []);
      await expect.poll(values).toEqual([91, 92, 93, 94]);
    },
  ),

  example(
    'HTTP',
    [block('protocols', 'localhost:4770/events'), block('protocols', '"status": 404')],
    async ([line, problem], context) => {
      needsPrograms(context, 'curl');
      const { run, events, request } = await brokerAndTerminal();
      const { ids } = JSON.parse((await run(line)).stdout);
      expect(await events('plant/temp')).toMatchObject([{ id: ids[0] }]);
      expect(await (await request('GET', '/api/service')).json()).toEqual(JSON.parse(problem));
    },
  ),

  example(
    'MQTT',
    [block('protocols', 'mosquitto_pub'), block('protocols', 'user-property selector')],
    async ([pair, selecting], context) => {
      needsPrograms(context, 'mosquitto_pub');
      const { start, run, put, publish } = await brokerAndTerminal();
      await put('overheat', 'plant/temp [when value > 90]');
      const [subscribing, publishing] = linesOf(pair);
      const [matches, hot] = [start(subscribing), start(selecting)];
      const both = async () => (await publish('plant/temp', { value: 20 }), run(publishing));
      await untilPrinted(matches, 'matches/overheat {', both);
      await untilPrinted(hot, 'press-4', both);
      await both();
      expect(hot.output.stdout).not.toContain('20');
    },
  ),

  example('STOMP from Python', [block('protocols', 'import stomp')], async ([program], context) => {
    needs(context, spawnSync(PYTHON, ['-c', 'import stomp']).status === 0, 'python3-stomp');
    const { cwd, start, here, events } = await brokerAndTerminal();
    writeFileSync(join(cwd, 'example.py'), here(program));
    const python = start(`${PYTHON} -u example.py`);
    await expect.poll(() => python.output).toMatchObject({ stdout: expect.stringMatching(/on_message.*97\.5/s) });
    expect(await events('plant/temp')).toHaveLength(1);
  }),

  example('a durable STOMP subscription', [block('protocols', 'subscriptionName')], async ([columns]) => {
    const { broker, publish } = await brokerAndTerminal();
    const edge = columns.indexOf('SUBSCRIBE');
    const frameOf = (...range) => linesOf(columns).flatMap((line) => line.slice(...range).trim() || []);
    const frames = [frameOf(0, edge), frameOf(edge)].map((lines) => `${lines.join('\n')}\n\n\0`).join('');
    const first = await dial(broker.ports.stomp);
    first.socket.write(frames);
    await first.call('DISCONNECT');
    await first.closed;
    await publish('orders/placed', { number: 7 });
    const second = await dial(broker.ports.stomp);
    second.socket.write(frames);
    expect(await second.take(1)).toMatchObject([{ body: '{"number":7}' }]);
  }),

  example(
    'records over HTTP, TCP and UDP',
    [RECORD, block('protocols', '--data-binary')],
    async ([record, lines], context) => {
      needsPrograms(context, 'curl', 'nc');
      const { run, put, matches, events } = await brokerAndTerminal({ 'record.xml': record });
      await put('high', "Plant/BoilerCheck [when Bar > 12 AND Site = '부산']");
      await run(lines);
      await expect.poll(() => matches('high')).toHaveLength(4);
      const ways = (await events('Plant/#')).map(({ source }) => source.split(':')[0]);
      expect(ways.sort()).toEqual(['http', 'tcp', 'tcp', 'udp']);
    },
  ),

  example('a login over TCP', [block('protocols', '<login'), RECORD], async ([login, record], context) => {
    needsPrograms(context, 'nc');
    const { run, api, events } = await brokerAndTerminal({ 'stream.xml': login + record });
    const [, name, password] = /name="(.*)" password="(.*)"/.exec(login);
    await api.call('accounts.put', { name, password });
    await run('nc -N 127.0.0.1 4771 < stream.xml');
    await expect.poll(() => events('Plant/#')).toMatchObject([{ source: `tcp:${name}` }]);
  }),
];
