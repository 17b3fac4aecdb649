import { InputError, formatTime, tryUtf8, type EventInit } from '../../../../sdk/internal.ts';
import { openLogReader, repeatReader } from '../../../../sdk/node/internal.ts';

const PRIORITY = /^<(\d{1,3})>/;
const HIGHEST_PRIORITY = 191;
const START = String.raw`^(<\d+>(?:[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\S+))`;
/** A time, and then a program's tag where the host should be. BusyBox and many devices write that. */
const NO_HOST = new RegExp(String.raw`${START} (?=[^\s:[]+(?:\[[^\s\]]*\])?:(?: |$))`);
/** RFC 3164, 4.1.3: a tag needs no colon. rsyslog forwards none after that of a message which came in the newer form. */
const BARE_TAG = new RegExp(String.raw`${START} (\S+ (?!last message repeated )[a-zA-Z][\w./-]{0,31}(?:\[\d+\])?) `);

type Names = { host: string; app: string };

/** As in an action's topic, a value stays one level: `postfix/smtpd` is `postfix%2Fsmtpd`. */
const levelOf = (text: string): string => text.replace(/[%/+#\p{Cc}]/gu, encodeURIComponent) || '-';

/** The daemons whose last message is kept, for a line that says only how often that was repeated. */
const MAX_SENDERS = 10_000;
const LONGEST_KEPT = 4096;

/**
 * Gives an event and how many times it happened, or nothing for an empty line, with which senders keep a connection alive.
 * Throws an `InputError`.
 */
export type MessageReader = (
  body: Buffer,
  address: string,
  now: number,
) => { event: EventInit; times: number } | undefined;

/** It is the reader of log files, so a message has the same fields in a backtest of the file that it was written to. */
export async function openMessageReader(zone: string): Promise<MessageReader> {
  const read = await openLogReader({ preset: 'syslog', zone });
  const senders = new Map<string, ReturnType<typeof repeatReader>>();

  function unfold(sender: string, line: string): { line: string; times: number } {
    const reader = senders.get(sender) ?? repeatReader();
    if (line.length > LONGEST_KEPT) senders.delete(sender);
    else if (senders.set(sender, reader).size > MAX_SENDERS) senders.delete(senders.keys().next().value!);
    return reader(line);
  }

  return (body, address, now) => {
    const text = (tryUtf8(body) ?? body.toString('latin1')).replace(/\0$/, '').trim();
    if (!text) return undefined;
    const [priority, code] = PRIORITY.exec(text) ?? [];
    if (Number(code) > HIGHEST_PRIORITY)
      throw new InputError(`The priority ${priority} is out of range. Syslog's go up to <${HIGHEST_PRIORITY}>.`);
    // RFC 3164, 4.3.2: a receiver fills in the header that a message lacks.
    let whole = text.replace(NO_HOST, `$1 ${address} `).replace(BARE_TAG, '$1 $2: ');
    let event = read(whole, now);
    if (!event && priority) {
      whole = `${priority}${formatTime(now)} ${address} ${text.slice(priority.length)}`;
      event = read(whole, now);
    }
    if (!event) throw new InputError('This is not syslog: it begins with no priority, such as <13>, and with no time.');
    const { line, times } = unfold(`${address} ${(event.data as Names).host}`, whole);
    if (line !== whole) event = read(line, now) ?? event;
    const data = event.data as Names;
    data.host ||= address;
    return { event: { ...event, topic: `syslog/${levelOf(data.host)}/${levelOf(data.app)}` }, times };
  };
}
