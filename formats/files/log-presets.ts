/** Each expression is anchored, and none can match a stretch in two ways, so no line makes one slow. */
import type { Calendar } from './calendar.ts';
import type { LogPreset } from './choices.ts';
import { MONTHS } from './date-text.ts';
import type { LineParser } from './log-pattern.ts';

const SEVERITIES = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug'];
// prettier-ignore
const FACILITIES = [
  'kern', 'user', 'mail', 'daemon', 'auth', 'syslog', 'lpr', 'news', 'uucp', 'cron', 'authpriv', 'ftp', 'ntp', 'audit',
  'alert', 'clock', 'local0', 'local1', 'local2', 'local3', 'local4', 'local5', 'local6', 'local7',
];
const YEARLESS = String.raw`(?:${MONTHS.join('|')}) {1,2}\d\d? \d\d:\d\d:\d\d(?:\.\d+)?`;
const YEARLESS_TIME = new RegExp(`^${YEARLESS}$`);
const QUOTED = String.raw`(?:[^"\\]|\\.)*`;

/**
 * As files have it: mostly without the priority, and from today's rsyslog with an ISO time. The groups are the priority,
 * time, host, app and pid. They have no names, which would double the cost of the commonest kind of log.
 */
const RFC_3164 = new RegExp(
  String.raw`^(?:<(\d{1,3})>)?(${YEARLESS}|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)?) ([\w.:-]*[\w.-]) +` +
    String.raw`(?:([^\s:[]+)(?:\[([^\s\]]*)\])?:(?: |$))?`,
);
const RFC_5424 = new RegExp(
  String.raw`^(?:<(?<code>\d{1,3})>)?1 (?<time>-|\d{4}-\S+) (?<host>\S+) (?<app>\S+) (?<pid>\S+) (?<msgid>\S+) ` +
    String.raw`(?<structured>-|(?:\[(?:[^\]"]|"${QUOTED}")*\])+)(?: \uFEFF?(?<message>.*))?$`,
  's',
);
/** RFC 5424, 6.3: the start of an element, or one of its parameters. */
const STRUCTURED = new RegExp(String.raw`\[([^\s\]=]+)| ([^\s\]="]+)="(${QUOTED})"`, 'gs');
const COMMON =
  String.raw`^(?<ip>\S+) \S+ (?<user>[^[]*) \[(?<time>\d\d?/\w+/[^\]]+)\] "(?<request>${QUOTED})" ` +
  String.raw`(?<status>\d{3}|-) (?<bytes>\d+|-)`;
const WEB = {
  common: new RegExp(`${COMMON}(?: |$)`, 's'),
  combined: new RegExp(`${COMMON} "(?<referrer>${QUOTED})" "(?<agent>${QUOTED})"`, 's'),
};

/** A dash is how these logs write that there is no value. */
const valueOf = (text: string | undefined): string => (text === undefined || text === '-' ? '' : text);

function fieldsOf(expression: RegExp, line: string): Record<string, string> | undefined {
  const groups = expression.exec(line)?.groups;
  if (!groups) return undefined;
  const fields: Record<string, string> = {};
  for (const name in groups) fields[name] = valueOf(groups[name]);
  return fields;
}

function addPriority(fields: Record<string, string>, code: string): void {
  fields.facility = FACILITIES[Number(code) >> 3] ?? '';
  fields.severity = SEVERITIES[Number(code) & 7]!;
}

const rfc3164: LineParser = (line) => {
  const found = RFC_3164.exec(line);
  if (!found) return undefined;
  const fields = {
    time: found[2]!,
    host: valueOf(found[3]),
    app: valueOf(found[4]),
    pid: valueOf(found[5]),
    message: valueOf(line.slice(found[0].length)),
  };
  if (found[1]) addPriority(fields, found[1]);
  return fields;
};

const rfc5424: LineParser = (line) => {
  const found = fieldsOf(RFC_5424, line);
  if (!found) return undefined;
  const { code, structured = '', ...fields } = found;
  if (code) addPriority(fields, code);
  let element = '';
  for (const [, id, name, value] of structured.matchAll(STRUCTURED)) {
    if (id !== undefined) element = id.replace(/@.*/s, '');
    else fields[`${element}_${name}`] = value!.replace(/\\(["\\\]])/g, '$1');
  }
  return fields;
};

function web(expression: RegExp): LineParser {
  return (line) => {
    const fields = fieldsOf(expression, line);
    if (!fields) return undefined;
    // What a scanner sends is often no request at all.
    const [, method = '', path = '', query = '', protocol = ''] =
      /^([A-Z-]+) ([^\s?]*)(?:\?(\S*))?(?: (HTTP\S*))?$/.exec(fields.request!) ?? [];
    return Object.assign(fields, { method, path, query, protocol, bytes: fields.bytes || '0' });
  };
}

export const PRESETS: Record<Exclude<LogPreset, 'json'>, LineParser> = {
  syslog: (line) => rfc3164(line) ?? rfc5424(line),
  rfc3164,
  rfc5424,
  common: web(WEB.common),
  combined: web(WEB.combined),
};

/** A time such as `Jan  5 10:00:00` as ISO 8601 with no zone, in the calendar's year. Any other stays as it is. */
export function withYear(time: string, calendar: Calendar, line: number): string {
  if (!YEARLESS_TIME.test(time)) return time;
  const [name, day, clock] = time.split(/ +/) as [string, string, string];
  const month = MONTHS.indexOf(name);
  const year = calendar.year((each) => {
    const date = new Date(Date.UTC(each, month, Number(day)));
    return date.getUTCMonth() === month ? date.getTime() : undefined;
  }, line);
  if (year === undefined) return time;
  return `${year}-${String(month + 1).padStart(2, '0')}-${day.padStart(2, '0')}T${clock}`;
}
