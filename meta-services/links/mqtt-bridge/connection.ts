/** One MQTT connection: in the newest version that the other broker speaks. */
import { ReasonCodes, connect, type IClientOptions, type IConnackPacket, type MqttClient } from 'mqtt';
import { messageOf, socketFault, type Disposable, type Refusal } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import { readUrl, type Remote } from './settings.ts';
import { UNWILLING, tooLargeMender } from './too-large.ts';

const SESSION_SECONDS = 86_400;
/** A refusal of the protocol's version, in MQTT 3.1.1 and in MQTT 5. */
const OLD_BROKER: unknown[] = [1, 0x84];
const HANG_UPS: unknown[] = ['ECONNRESET', 'EPIPE'];
/** The reasons for refusing a message that may pass: an error with no name, and a full quota. */
const PASSING = [0x80, 0x97];
/** The reasons for a DISCONNECT that a message may have caused. */
const OVER_A_MESSAGE = [0x80, 0x81, 0x82, 0x83, 0x87, 0x90, 0x95, 0x99, 0x9a, 0x9b];

/** The clients whose broker means that a message is too large when it is unwilling. */
const limited = new WeakSet<MqttClient>();

export interface Listener {
  /** Called for each client before it has connected. */
  opened(client: MqttClient): void;
  connected(client: MqttClient, connack: IConnackPacket): void;
  /** `mayBeMessage` if the other broker ended it, perhaps over something that it was sent. */
  ended(reason: string, mayBeMessage: boolean): void;
}

/** Undefined if it is the connection that has failed, and not the message. */
export function refusalOf(client: MqttClient, error: unknown, topic: string): Refusal | undefined {
  const { code } = error as { code?: unknown };
  // The library itself holds a message to the limits in the CONNACK.
  const [, how, words] = /^Publish (error|refused): (.*)/.exec(messageOf(error)) ?? [];
  if (!how) return undefined;
  const reason = `It refuses an event on ${topic}: ${code === UNWILLING && limited.has(client) ? 'It is too large' : words}.`;
  return PASSING.includes(Number(code)) ? { passing: reason } : reason;
}

export function openConnection(remote: Remote, clientId: string, listener: Listener): Disposable {
  const { username, password, persistent } = remote;
  const url = readUrl(remote.url);
  const tls = readClientTls(remote, url.hostname);
  const options: IClientOptions = {
    ...{ username, password, clientId, ...tls, wsOptions: tls, clean: !persistent },
    ...{ reconnectPeriod: 0, resubscribe: false, connectTimeout: 10_000, keepalive: 30 },
    properties: { sessionExpiryInterval: persistent ? SESSION_SECONDS : 0, receiveMaximum: 1000 },
  };
  const kind = url.protocol.startsWith('ws') ? 'WebSocket' : 'MQTT';
  const unanswered = `It closes the connection unanswered. See that this is its ${kind} port.`;
  let current: MqttClient | undefined;

  function attempt(protocolVersion: 4 | 5): void {
    const client = (current = connect(url.href, { ...options, protocolVersion }));
    client.stream.prependListener(
      'data',
      tooLargeMender(() => limited.add(client)),
    );
    let isConnected = false;
    const end = (reason: string, hungUp: boolean, isOld = hungUp): void => {
      if (current !== client) return;
      if (isConnected || protocolVersion === 4 || !isOld) return listener.ended(reason, hungUp);
      // RabbitMQ before 3.13 closes on MQTT 5 without a word. So does a proxy whose broker is away, which is why the
      // next connection begins with 5 again.
      attempt(4);
      client.end(true);
    };
    const closed = (): void => end(isConnected ? 'The connection has closed.' : unanswered, true);
    client.on('close', closed);
    client.on('disconnect', ({ reasonCode = 0, properties }) => {
      const words = properties?.reasonString ?? (ReasonCodes as Record<number, string>)[reasonCode];
      end(`The other broker has disconnected: ${words || 'It gave no reason.'}`, OVER_A_MESSAGE.includes(reasonCode));
    });
    client.on('error', (error) => {
      const { code } = error as { code?: unknown };
      if (HANG_UPS.includes(code)) closed();
      else end(socketFault(error), false, OLD_BROKER.includes(code));
    });
    // The library passes on only the errors that have a code, and a refused WebSocket's has none.
    client.stream.on('error', (error: Error) => {
      if (!isConnected && !('code' in error)) end(socketFault(error), false);
    });
    client.on('connect', (connack) => {
      isConnected = true;
      listener.connected(client, connack);
    });
    listener.opened(client);
  }

  attempt(5);
  return {
    dispose() {
      const client = current;
      current = undefined;
      // By force, which drops the acknowledgements that are being held back.
      client?.end(true);
    },
  };
}
