import { toText, type TocsinEvent } from '../../../broker/sdk/index.ts';
import type { Connection } from '../../../broker/sdk/node/index.ts';
import { remembering, spellTopic } from './destination.ts';
import { escapeValue, headerLine, type Version } from './frame.ts';
import { RESERVED } from './send.ts';

const SCRATCH_BYTES = 4096;

/**
 * Writes MESSAGE frames for all the subscriptions of one version and format. An event reaches its receivers one after
 * another, so remembering the last one's headers is enough to encode them once for all.
 */
export class MessageWriter {
  readonly destinationLine = remembering((topic) => headerLine('destination', spellTopic(topic), this.version));
  private readonly scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  private last: TocsinEvent | undefined;
  private shared: Uint8Array = this.scratch;
  private body: Uint8Array = this.scratch;

  constructor(
    private readonly version: Version,
    private readonly convert?: (event: TocsinEvent) => TocsinEvent,
  ) {}

  /** `opening` is the command and the subscription's headers; `lines` are those of this delivery alone. */
  write(connection: Connection, opening: Uint8Array, lines: string, event: TocsinEvent): void {
    if (event !== this.last) this.encode(event);
    const { shared, body } = this;
    const linesLength = lines ? Buffer.byteLength(lines) : 0;
    let at = connection.reserve(opening.length + linesLength + shared.length + body.length + 1);
    const { buffer } = connection;
    buffer.set(opening, at);
    at += opening.length;
    if (lines) at += buffer.write(lines, at);
    buffer.set(shared, at);
    at += shared.length;
    buffer.set(body, at);
    buffer[at + body.length] = 0;
  }

  private encode(original: TocsinEvent): void {
    const { version, scratch } = this;
    const { id, time, priority, expires, qos, headers, contentType, body } = this.convert?.(original) ?? original;
    let text = `message-id:${escapeValue(id, version)}\npriority:${priority}\n`;
    for (const name in headers) {
      const value = headers[name] ?? null;
      if (name && value !== null && !RESERVED.has(name)) text += headerLine(name, toText(value), version);
    }
    if ((headers.timestamp ?? null) === null) text += `timestamp:${Math.floor(time)}\n`;
    if (qos > 0) text += 'persistent:true\n';
    if (contentType) text += `content-type:${escapeValue(contentType, version)}\n`;
    text += `expires:${expires === Infinity ? 0 : Math.ceil(expires)}\ncontent-length:${body.length}\n\n`;
    // No character takes more than three bytes for each of its code units.
    this.shared =
      3 * text.length > SCRATCH_BYTES ? Buffer.from(text) : new Uint8Array(scratch.buffer, 0, scratch.write(text));
    this.body = body;
    this.last = original;
  }
}
