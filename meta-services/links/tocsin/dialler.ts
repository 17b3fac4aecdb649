import {
  Line,
  isRecord,
  z,
  type BrokerContext,
  type Dialling,
  type Disposable,
  type MessageFields,
} from '../../../sdk/internal.ts';
import type { Joined, Network } from './network.ts';
import { brokerUrl, type Remote } from './settings.ts';
import { Greeting, checked } from './shapes.ts';
import { openSocket } from './sockets.ts';

const GREETING_TIMEOUT = 30_000;
const MAX_LINE_LENGTH = 2 ** 20;
const Piece = z.object({ text: z.string(), more: z.boolean().optional() });

function readMessage(line: string): MessageFields {
  try {
    const message: unknown = JSON.parse(line);
    if (isRecord(message)) return message;
  } catch {
    // Said below.
  }
  throw new Error('What it sends is not the native protocol. See that the port is its native one.');
}

/** A link that this broker dials. It comes in at the other's native port, as any client does. */
export class Dialler {
  readonly url: URL;
  readonly line: Line;
  /** The id of the broker that last answered. */
  far: string | undefined;

  constructor(
    private readonly context: BrokerContext,
    private readonly network: Network,
    private readonly remote: Remote,
  ) {
    this.url = brokerUrl(remote.url);
    this.far = [...network.tallies].find(([, { address }]) => address === this.url.href)?.[0];
    this.line = new Line(context, this.url.href, (dialling) => this.dial(dialling));
  }

  private dial({ up, down }: Dialling): Disposable {
    const { network, url } = this;
    const { token, username, password } = this.remote;
    let [joined, start] = [undefined as Joined | undefined, ''];
    const send = (type: string, fields: object): void => void socket.write(`${JSON.stringify({ type, ...fields })}\n`);
    const greet = (): void => {
      // In one write: a server of another protocol hangs up at the first, and a second would fail before its answer is read.
      socket.cork();
      send('hello', { versions: [1] });
      send('authenticate', { token, username, password, client: `link/${network.name}` });
      send('link-open', network.greeting);
      socket.uncork();
    };
    const take = (message: MessageFields): void => {
      const { type, detail, status } = message;
      if (type === 'link-out' && !joined) throw new Error('It has spoken before the link was open.');
      if (type === 'link-out') return joined!.receive(checked(Piece, message));
      if (type === 'error' && status === 404) throw new Error('Its service link.tocsin is not running.');
      if (type === 'error' || type === 'link-closed') throw new Error(String(detail));
      if (type === 'dropped') throw new Error('It has dropped messages that were read too slowly.');
      if (type !== 'link-opened' || joined) return;
      const far = checked(Greeting, message);
      joined = network.join({ far, address: url.href, send: (piece) => send('link-in', piece), fail: down });
      this.far = far.broker;
      deadline.dispose();
      up();
    };
    const socket = openSocket(url, this.remote, greet, down).setEncoding('utf8');
    const deadline = this.context.clock.after(GREETING_TIMEOUT, () => down('It does not answer.'));
    socket.on('end', () => {
      if (!joined)
        down(
          'It has closed the connection unanswered. See that the port is its native one, and whether it wants tls://.',
        );
    });
    socket.on('data', (text: string) => {
      try {
        const lines = (start + text).split('\n');
        start = lines.pop()!;
        if (start.length > MAX_LINE_LENGTH) throw new Error('It sends a line with no end.');
        for (const line of lines) if (!socket.destroyed) take(readMessage(line));
      } catch (error) {
        down(error);
      }
    });
    return {
      dispose() {
        deadline.dispose();
        socket.destroy();
        joined?.leave('The connection has closed.');
      },
    };
  }
}
