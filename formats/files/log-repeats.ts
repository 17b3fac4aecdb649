/** A syslog daemon writes one line in place of many that are the same. */

/** Straight after the program's name, so that no text that someone had logged can pass for it. */
const RSYSLOG = /^((?:(?!: ).){1,500}: )message repeated ([1-9]\d*) times?: \[ ?(.*)\]$/;
/** RFC 5424 has no colon after the name. There it follows the structured data. */
const NEWER = String.raw`^(?:<\d{1,3}>)?1 (?:\S+ ){5}`;
const IS_NEWER = new RegExp(NEWER);
const NEWER_RSYSLOG = new RegExp(
  String.raw`(${NEWER}(?:-|(?:\[(?:[^\]\\]|\\.)*\])+)  ?)message repeated ([1-9]\d*) times?: \[ ?(.*)\]$`,
);
/** After the time, and the host if there is one. */
const SYSKLOGD = /^((?:(?!: ).){1,500}? )(--- )?last message repeated ([1-9]\d*) times?(?: ---)?$/;
export const MAX_REPEATS = 10_000;

/** Gives what takes a log's lines in turn, and says which line each stands for, and for how many of it. */
export function repeatReader(): (line: string) => { line: string; times: number } {
  let previous = '';
  function unfold(line: string): { line: string; times: number } | undefined {
    const [, tag, count, message] = (IS_NEWER.test(line) ? NEWER_RSYSLOG : RSYSLOG).exec(line) ?? [];
    if (tag) return { line: tag + message!, times: Number(count) };
    const [, start, hasNoHost, times] = SYSKLOGD.exec(line) ?? [];
    if (!start) return undefined;
    const words = start.trim().split(/ +/);
    const [, host, rest] = new RegExp(`^(?:(\\S+) +){${words.length}}(.+)$`).exec(previous) ?? [];
    return rest && (hasNoHost || host === words.at(-1)) ? { line: start + rest, times: Number(times) } : undefined;
  }
  return (line) => {
    const read = (line.includes('message repeated ') && unfold(line)) || { line, times: 1 };
    previous = read.line;
    return read;
  };
}
