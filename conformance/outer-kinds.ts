/** The kinds that face the world outside. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Fit, InputError, TocsinEvent, UnreadableContent, messageOf, printXml, type Element } from '../sdk/internal.ts';
import { sampleOf } from './engine-kinds.ts';
import { seeded } from './seeded.ts';
import type { Trial } from './trial.ts';

const MEDIA_TYPES = ['', 'text/plain', 'application/json', 'application/xml'];
const PIECES = ['{', '}', '"a"', ':', ' ', '1', '<a>', '</a>', '=', '&', '\n', '\0', 'é'].map((piece) =>
  Buffer.from(piece),
);

function junk(random: (bound: number) => number): Buffer {
  return Buffer.concat(
    Array.from({ length: random(12) }, () => PIECES[random(PIECES.length + 1)] ?? Buffer.of(random(256))),
  );
}

export function checkAdapter(trial: Trial): Promise<void> {
  const adapter = trial.instance('adapter');
  const random = seeded(1);
  for (let i = 0; i < 2000; i++) {
    const contentType = MEDIA_TYPES[random(MEDIA_TYPES.length)]!;
    const payload = { topic: 't', body: junk(random), contentType };
    assert.ok(
      (Object.values(Fit) as number[]).includes(adapter.fit(payload, contentType)),
      'fit must give one of Fit.',
    );
    try {
      assert.equal(adapter.read(payload, contentType).field('no such field'), null, 'A missing field must be null.');
      adapter.unpack?.(payload, contentType);
    } catch (error) {
      if (!(error instanceof InputError))
        throw new Error(`A wrong body needs an InputError: ${payload.body.toString('hex')}`, { cause: error });
    }
  }
  return Promise.resolve();
}

async function notifyWith(trial: Trial, attributes: Element['attributes'], children: Element[]): Promise<void> {
  const event = { tag: 'event', attributes: { topic: 'A' }, children: [] };
  const text = printXml({
    tag: 'subscription',
    attributes: {},
    children: [event, { tag: 'notify', attributes, children }],
  });
  await trial.api.call('subscriptions.put', { id: 's', text });
  for (let n = 0; n < 3; n++) await trial.publish('A', { n });
  await trial.api.call('subscriptions.delete', { id: 's' });
}

export function checkNotifier(trial: Trial): Promise<void> {
  const { name, tags = [] } = trial.factory.manifest;
  return notifyWith(trial, { mode: name }, tags.map(sampleOf));
}

export async function checkChannel(trial: Trial): Promise<void> {
  const channel = trial.instance('channel');
  const spell = (written: string): string => channel.address?.(written) ?? written;
  const random = seeded(1);
  for (const written of [trial.address ?? '', ...Array.from({ length: 500 }, () => junk(random).toString())]) {
    let spelt: string;
    try {
      spelt = spell(written);
    } catch (error) {
      if (error instanceof InputError) continue;
      throw new Error(`A wrong address needs an InputError: ${JSON.stringify(written)}`, { cause: error });
    }
    assert.equal(spell(spelt), spelt, 'An address that it has spelt must stay as it is.');
  }
  assert.ok(!channel.address || trial.address, 'It has addresses, so give conform one to send to.');
  const to = spell(trial.address ?? trial.factory.manifest.name);
  const value = 'A trial: <&> "é" 삼';
  // With no match, as a reply or a test has none.
  const message = {
    id: 'trial',
    to,
    trusted: true,
    title: value,
    text: channel.escape?.(value, to) ?? value,
    priority: 4,
  };
  let answer;
  try {
    answer = await channel.send(message, new AbortController().signal);
  } catch (error) {
    throw new Error(`The channel failed to send: ${messageOf(error)}`, { cause: error });
  }
  assert.equal(typeof answer?.text, 'string', 'send must give what the far side answered, as { text }.');
}

export async function checkHandler(trial: Trial): Promise<void> {
  const handler = trial.instance('handler');
  const random = seeded(1);
  const origin = { idPrefix: '', read: () => new UnreadableContent('It is junk.') };
  for (let sequence = 1; sequence <= 200; sequence++) {
    const event = new TocsinEvent({ topic: 't', body: junk(random) }, sequence, trial.clock.now(), 'trial', origin);
    try {
      const handled = await handler.handle(event, { reply: () => undefined, signal: new AbortController().signal });
      assert.ok(
        (handled ?? event) instanceof TocsinEvent,
        'handle must give nothing, null, or an event from event.with.',
      );
    } catch (error) {
      if (!(error instanceof InputError))
        throw new Error(`A wrong message needs an InputError: ${messageOf(error)}`, { cause: error });
    }
  }
}

export async function checkAuth(trial: Trial): Promise<void> {
  const auth = trial.instance('auth');
  for (const text of ['', 'nobody-at-all', '__proto__', 'constructor']) {
    const answers = [auth.account(text), auth.ownerOf(text), await auth.checkPassword(text, text)];
    assert.deepEqual(
      answers,
      [undefined, undefined, false],
      `It knows ${JSON.stringify(text)}, which nobody has given it.`,
    );
  }
}

/** Resolves with whether anything listened there. */
async function visit(port: number, bytes: Buffer): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  const open = await once(socket, 'connect').then(
    () => true,
    () => false,
  );
  if (open) await new Promise((sent) => socket.on('error', sent).write(bytes, sent));
  socket.destroy();
  return open;
}

export async function checkProtocol(trial: Trial): Promise<void> {
  const ports = Object.values(trial.instance('protocol').ports);
  const random = seeded(1);
  const listening: number[] = [];
  for (const port of ports) {
    assert.ok(Number.isInteger(port) && port > 0, 'It must report the port that it got, not the 0 that it asked for.');
    if (await visit(port, junk(random))) listening.push(port);
  }
  for (const port of listening)
    for (let i = 0; i < 20; i++) assert.ok(await visit(port, junk(random)), 'It stopped listening.');
  await trial.stop();
  for (const port of listening)
    assert.equal(await visit(port, junk(random)), false, `Port ${port} outlived the service.`);
  await trial.start();
}

export async function checkPublisher(trial: Trial): Promise<void> {
  const newest = async (): Promise<number> => (await trial.api.call('events.list', { limit: 1 })).newest;
  trial.clock.advance(10_000);
  await trial.stop();
  const last = await newest();
  trial.clock.advance(10_000);
  assert.equal(await newest(), last, 'It went on publishing after it was stopped.');
  await trial.start();
}
