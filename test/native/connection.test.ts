import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TocsinError } from '../../sdk/internal.ts';
import { MessageReader } from '../../meta-services/protocols/native/reader.ts';
import { nativeBroker, refusal } from './client.ts';

describe.each(['tcp', 'ws'])('over %s', (way) => {
  test('garbage closes its own connection and no other', async () => {
    const { open, signIn, service } = await nativeBroker();
    const other = await signIn(way);
    for (const [bytes, status, words] of [
      ['{"type":', 400, 'The JSON cannot be read'],
      ['[1]', 400, 'no JSON object'],
      [Buffer.from([0xff, 0xfe]), 400, 'not UTF-8'],
      ['['.repeat(1000), 400, 'Nested more than'],
      [' '.repeat(70_000), 413, 'more than 65536 bytes'],
    ]) {
      const client = await open(way);
      client.raw(bytes);
      expect(await client.next()).toEqual(refusal(status, words));
      await client.closed;
    }
    expect(await other.ask('publish', { topic: 'a', text: 'x'.repeat(70_000) })).toEqual({ type: 'ok' });
    expect((await service('protocol.native')).counters).toContainEqual(
      expect.objectContaining({ name: 'garbage', value: 5 }),
    );
  });

  test('a client that stops reading slows nobody, reads on from disk, and is told of a gap past the bound', async () => {
    const { signIn, api } = await nativeBroker({
      settings: { 'protocol.native': { maxBacklogMessages: 5 } },
      limits: { maxSpillBytes: 2_050_000 },
    });
    const [slow, quick] = [await signIn(way), await signIn(way)];
    for (const client of [slow, quick]) await client.call('subscribe', { name: 's', topic: 'a' });
    slow.socket.pause();
    const text = 'x'.repeat(100_000);
    const dropped = async () => (await api.call('clients.list', {})).map((client) => client.dropped);
    let sent = 0;
    const publish = async () => {
      await quick.call('publish', { topic: 'a', text, eventId: String(++sent) });
      expect((await quick.next()).eventId).toBe(String(sent));
    };
    while ((await dropped())[0] < 20 && sent < 1000) await publish();
    expect(await api.call('queues.list', {})).toMatchObject([{ kind: 'native-backlog', size: 25, dropped: 20 }]);
    const answer = slow.ask('describe');
    slow.socket.resume();
    expect((await answer).type).toBe('described');
    const before = Array.from({ length: sent - 20 }, (_, i) => String(i + 1));
    await publish();
    await expect
      .poll(() => slow.messages.map(({ eventId, count }) => eventId ?? count))
      .toEqual([...before, 20, String(sent)]);
    expect(await dropped()).toEqual([20, 0]);
  });

  test('a client that asks for much and reads late gets every answer', async () => {
    const client = await (await nativeBroker()).signIn(way);
    client.socket.pause();
    for (let id = 0; id < 3000; id++) client.send('describe', { id });
    client.socket.resume();
    await expect.poll(() => client.messages.length).toBe(3000);
    expect(client.messages.map(({ id }) => id)).toEqual([...Array(3000).keys()]);
  });
});

test('a line that is too long is refused before its end has come', async () => {
  const { signIn, api } = await nativeBroker({ limits: { maxEventBytes: 1000 } });
  const client = await signIn();
  client.socket.write('x'.repeat(70_000));
  expect(await client.next()).toEqual(refusal(413, 'more than 67536 bytes'));
  expect((await api.call('rejections.list', {})).rejections).toMatchObject([
    { reason: expect.stringContaining('67536') },
  ]);
});

test('a client that does not sign in is closed', async () => {
  const { open, signIn, clock } = await nativeBroker();
  const [idle, known] = [await open(), await signIn()];
  await idle.call('hello');
  await clock.advance(30_000);
  expect(await idle.next()).toEqual(refusal(401, 'within 30 seconds'));
  expect((await known.ask('describe')).type).toBe('described');
});

test('whatever fields a message has, it is answered and the service runs on', async () => {
  const { signIn, service, put } = await nativeBroker();
  await put('a', '<subscription id="a"><event topic="a"/><notify mode="pull"/></subscription>');
  const client = await signIn();
  const sound = {
    publish: [{ topic: 'a' }, 'topic data text base64 contentType headers eventId time expires priority retained'],
    advertise: [{ topic: 'b' }, 'topic fields'],
    subscribe: [{ name: 'a', topic: '#' }, 'name topic when last subscription after'],
    unsubscribe: [{ name: 'a' }, 'name'],
    pull: [{ subscription: 'a' }, 'subscription max lease'],
    acknowledge: [{ subscription: 'a', ids: [] }, 'subscription ids'],
  };
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string(), fc.bigInt(), fc.integer(), fc.boolean());
  const request = fc
    .constantFrom(...Object.entries(sound))
    .chain(([type, [fields, names]]) =>
      fc
        .dictionary(fc.constantFrom(...names.split(' ')), value, { maxKeys: 2 })
        .map((odd) => [type, { ...fields, ...odd }]),
    );
  await fc.assert(
    fc.asyncProperty(fc.array(request, { maxLength: 8 }), async (requests) => {
      for (const [type, fields] of requests) expect((await client.ask(type, fields)).status ?? 0).toBeLessThan(500);
    }),
  );
  expect((await service('protocol.native')).state).toBe('running');
});

describe('the reader', () => {
  function readAll(bytes, cuts, maxBytes) {
    const reader = new MessageReader(false);
    const ends = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
    const read = [];
    try {
      for (let i = 1; i < ends.length; i++) {
        reader.push(bytes.subarray(ends[i - 1], ends[i]));
        for (let next; (next = reader.next(maxBytes));) read.push(next.message);
      }
    } catch (error) {
      if (!(error instanceof TocsinError)) throw error;
      read.push(error.message);
    }
    return read;
  }
  const cuts = fc.array(fc.nat());
  const messages = fc.array(fc.record({ type: fc.string({ unit: 'grapheme' }), n: fc.array(fc.integer()) }), {
    minLength: 1,
  });
  const linesOf = (all, end) => Buffer.from(all.map((each) => JSON.stringify(each) + end).join(''));

  test('gives the same messages however the bytes are cut', () => {
    fc.assert(
      fc.property(messages, cuts, fc.constantFrom('\n', '\r\n', '\n\n'), (all, at, end) => {
        expect(readAll(linesOf(all, end), at, 10_000)).toEqual(all);
      }),
    );
  });

  test('reads or refuses damaged bytes, the same however they are cut', () => {
    fc.assert(
      fc.property(messages, fc.array(fc.tuple(fc.nat(), fc.nat(255))), cuts, (all, damage, at) => {
        const bytes = linesOf(all, '\n');
        for (const [place, byte] of damage) bytes[place % bytes.length] = byte;
        expect(readAll(bytes, at, 120)).toEqual(readAll(bytes, [], 120));
      }),
    );
  });
});
