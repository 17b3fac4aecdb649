import { toText, type TocsinEvent } from '../../../sdk/internal.ts';
import type { Connection } from '../../../sdk/node/internal.ts';
import { remembering, spellTopic } from './destination.ts';
import { headerLine, type Version } from './frame.ts';
import { Head } from './head.ts';
import { RESERVED } from './send.ts';

const NONE = new Uint8Array(0);

/** The lines that end a MESSAGE's head. They are mostly those of the event before, and are then not encoded again. */
class Ending {
  private last = {
    priority: -1,
    timestamp: 0 as number | undefined,
    qos: 0,
    contentType: '' as string | undefined,
    expires: 0,
    length: 0,
  };
  private bytes: Uint8Array = NONE;

  constructor(private readonly head: Head) {}

  of({ time, priority, expires, qos, headers, contentType, body: { length } }: TocsinEvent): Uint8Array {
    const { head, last } = this;
    const timestamp = (headers.timestamp ?? null) === null ? Math.floor(time) : undefined;
    const isSame =
      last.timestamp === timestamp &&
      last.length === length &&
      last.priority === priority &&
      last.qos === qos &&
      last.contentType === contentType &&
      last.expires === expires;
    if (isSame) return this.bytes;
    this.last = { priority, timestamp, qos, contentType, expires, length };
    head.text('priority:').number(priority);
    if (timestamp !== undefined) head.text('timestamp:').number(timestamp);
    if (qos > 0) head.text('persistent:true\n');
    if (contentType) head.text('content-type:').value(contentType);
    head.text('expires:').number(expires === Infinity ? 0 : Math.ceil(expires));
    return (this.bytes = head.text('content-length:').number(length).text('\n').take());
  }
}

/**
 * Writes MESSAGE frames for all the subscriptions of one version and format. An event reaches its receivers one after
 * another, so remembering the last one's headers is enough to encode them once for all.
 */
export class MessageWriter {
  readonly destinationLine = remembering((topic) => headerLine('destination', spellTopic(topic), this.version));
  /** A frame's head has three parts: what is the receiver's own, what is the event's own, and the ending. */
  private readonly receiverHead: Head;
  private readonly eventHead: Head;
  private readonly endings: Ending;
  private lastOpening = '';
  private last: TocsinEvent | undefined;
  private own: Uint8Array = NONE;
  private shared: Uint8Array = NONE;
  private ending: Uint8Array = NONE;
  private body: Uint8Array = NONE;

  constructor(
    private readonly version: Version,
    private readonly convert?: (event: TocsinEvent) => TocsinEvent,
  ) {
    this.receiverHead = new Head(version);
    this.eventHead = new Head(version);
    this.endings = new Ending(new Head(version));
  }

  /** `opening` is the command and the subscription's headers; `lines` are those of this delivery alone. */
  write(connection: Connection, opening: string, lines: string, event: TocsinEvent): void {
    if (event !== this.last) this.encode(event);
    if (lines || opening !== this.lastOpening) {
      this.own = this.receiverHead.text(opening).text(lines).take();
      this.lastOpening = lines ? '' : opening;
    }
    const { own, shared, ending, body } = this;
    let at = connection.reserve(own.length + shared.length + ending.length + body.length + 1);
    const { buffer } = connection;
    buffer.set(own, at);
    buffer.set(shared, (at += own.length));
    buffer.set(ending, (at += shared.length));
    buffer.set(body, (at += ending.length));
    buffer[at + body.length] = 0;
  }

  private encode(original: TocsinEvent): void {
    const { eventHead } = this;
    const event = this.convert?.(original) ?? original;
    const { id, headers, body } = event;
    eventHead.text('message-id:').value(id);
    for (const name in headers) {
      const value = headers[name] ?? null;
      if (name && value !== null && !RESERVED.has(name)) eventHead.line(name, toText(value));
    }
    this.shared = eventHead.take();
    this.ending = this.endings.of(event);
    this.body = body;
    this.last = original;
  }
}
