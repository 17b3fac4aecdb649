import { InputError, every, quote, type Clock, type Disposable } from '../../../sdk/internal.ts';
import { VERSIONS, type Frame, type Version } from './frame.ts';

const MAX_NAME_LENGTH = 256;
/** How many intervals in a row a client may be silent for. */
const MAX_MISSED = 2;

/** What a CONNECT frame asks for. */
export interface Greeting {
  readonly version: Version;
  readonly clientId: string | undefined;
  readonly login: { username: string | undefined; password: string | undefined };
  /** In milliseconds, each 0 for never: how often we send a heart-beat, and how often the client does. */
  readonly beats: readonly [number, number];
}

export function readGreeting({ command, headers }: Frame, minHeartBeat: number): Greeting {
  if (command !== 'CONNECT' && command !== 'STOMP')
    throw new InputError(`The first frame is ${quote(command)}. Begin with CONNECT.`);
  const accepted = headers.get('accept-version') ?? '1.0';
  const version = VERSIONS.find((known) => accepted.split(',').some((each) => each.trim() === known));
  if (!version) throw new InputError(`accept-version is ${quote(accepted)}. The versions here are 1.0, 1.1 and 1.2.`);

  const asked = headers.get('heart-beat') ?? '0,0';
  const [, sends, wants] = /^(\d{1,10}) *, *(\d{1,10})$/.exec(asked) ?? [];
  if (sends === undefined)
    throw new InputError(
      `The heart-beat header is ${quote(asked)}. Give two numbers of milliseconds, such as 10000,10000.`,
    );
  const agree = (interval: number): number => (interval && version !== '1.0' ? Math.max(interval, minHeartBeat) : 0);

  const name = (header: string): string | undefined => {
    const text = headers.get(header);
    if (!text || text.length <= MAX_NAME_LENGTH) return text || undefined;
    throw new InputError(`The ${header} header is longer than ${MAX_NAME_LENGTH} characters. Shorten it.`);
  };
  return {
    version,
    clientId: name('client-id'),
    login: { username: name('login'), password: headers.get('passcode') || undefined },
    beats: [agree(Number(wants)), agree(Number(sends))],
  };
}

export interface Heart {
  beat(): void;
  /** Whether the client has given a sign of life since this was last asked. */
  wasHeard(): boolean;
  stopped(error: Error): void;
}

export function startHeartBeats(clock: Clock, [ours, theirs]: Greeting['beats'], heart: Heart): Disposable[] {
  let missed = 0;
  const listen = (): void => {
    missed = heart.wasHeard() ? 0 : missed + 1;
    if (missed === MAX_MISSED)
      heart.stopped(
        new InputError(
          `Nothing came for ${MAX_MISSED * theirs} ms, though a heart-beat was promised every ${theirs} ms.`,
        ),
      );
  };
  // A little early, since timers run late and some clients allow no margin.
  return [
    ...(ours ? [every(clock, 0.9 * ours, () => heart.beat())] : []),
    ...(theirs ? [every(clock, theirs, listen)] : []),
  ];
}
