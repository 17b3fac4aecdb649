/** JetStream's own copy of a stream, which keeps every message's place and time. The client library has no call for it. */
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { StreamConfig, StreamState } from '@nats-io/jetstream';
import { createInbox, type Msg } from '@nats-io/transport-node';
import { UnavailableError } from '../../../sdk/internal.ts';
import { PATIENCE, type Nats } from './nats.ts';

const CHUNK = 2 ** 17;
/** NATS answers the last chunk only when it has checked and loaded them all. */
const LOADING = 600_000;

export interface StreamSnapshot {
  config: StreamConfig;
  state: StreamState;
}

function answerOf<Answer>(message: Msg): Answer {
  const answer = message.data.length ? message.json<Answer & { error?: { description: string } }>() : undefined;
  if (answer?.error) throw new UnavailableError(`NATS refuses: ${answer.error.description}.`);
  return answer as Answer;
}

const ask = async <Answer>(
  { connection }: Nats,
  subject: string,
  data: string | Uint8Array,
  timeout = PATIENCE,
): Promise<Answer> => answerOf<Answer>(await connection.request(subject, data, { timeout }));

export async function saveStream(nats: Nats, part: string, file: string): Promise<StreamSnapshot> {
  const inbox = createInbox();
  const messages = nats.connection.subscribe(inbox);
  const watchdog = setTimeout(() => messages.unsubscribe(), PATIENCE);
  const lost = nats.lost.listen(() => messages.unsubscribe());
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const message of messages) {
      // An empty one is the end, and has a status if NATS gave up.
      if (!message.data.length && (message.headers?.code ?? 0) < 300) return;
      if (!message.data.length) break;
      yield message.data;
      message.respond();
      watchdog.refresh();
    }
    throw new UnavailableError('No backup was made, since NATS broke off. Try again.');
  }
  try {
    const request = JSON.stringify({ deliver_subject: inbox, no_consumers: true, chunk_size: CHUNK });
    const { config, state } = await ask<StreamSnapshot>(
      nats,
      `$JS.API.STREAM.SNAPSHOT.${nats.streamName(part)}`,
      request,
    );
    await pipeline(chunks(), createWriteStream(file, { mode: 0o600 }));
    return { config, state };
  } finally {
    clearTimeout(watchdog);
    lost.dispose();
    messages.unsubscribe();
  }
}

export async function loadStream(nats: Nats, snapshot: StreamSnapshot, file: string): Promise<void> {
  const subject = `$JS.API.STREAM.RESTORE.${snapshot.config.name}`;
  const { deliver_subject: inbox } = await ask<{ deliver_subject: string }>(nats, subject, JSON.stringify(snapshot));
  for await (const chunk of createReadStream(file, { highWaterMark: CHUNK })) await ask(nats, inbox, chunk as Buffer);
  await ask(nats, inbox, new Uint8Array(), LOADING);
}
