/** Who is on call when, by a rota's rules. */
import { parseDuration } from '../../../../sdk/internal.ts';
import type { RotaSettings } from '../api/index.ts';
import { instantOf, parseReading, readingAt } from './zones.ts';

export interface Span {
  /** Undefined while nobody is on call. */
  recipient: string | undefined;
  from: number;
  until: number;
  override: boolean;
}

function turnAt({ members, start, every, zone }: RotaSettings, time: number): Span {
  const [first, length] = [parseReading(start)!, parseDuration(every)];
  const startOf = (turn: number): number => instantOf(first + turn * length, zone);
  if (time < startOf(0)) return { recipient: undefined, from: -Infinity, until: startOf(0), override: false };
  let turn = Math.max(0, Math.floor((readingAt(time, zone) - first) / length));
  // Around a change of the clocks, the reading may be in a neighbour's turn.
  while (startOf(turn) > time) turn--;
  while (startOf(turn + 1) <= time) turn++;
  const at = turn % members.length;
  const recipient = [...members.slice(at), ...members].find((id) => id !== null);
  return { recipient, from: startOf(turn), until: startOf(turn + 1), override: false };
}

export function spanAt(rota: RotaSettings, time: number): Span {
  let span = turnAt(rota, time);
  for (const override of rota.overrides) {
    const [from, until] = [Date.parse(override.from), Date.parse(override.until)];
    if (until <= time) span.from = Math.max(span.from, until);
    else if (from > time) span.until = Math.min(span.until, from);
    else span = { recipient: override.recipient, from, until, override: true };
  }
  return span;
}

/** Those in which somebody is on call, from the one that holds at `from`. */
export function shiftsOf(
  rota: RotaSettings,
  from: number,
  until: number,
  most: number,
): (Span & { recipient: string })[] {
  const shifts = [];
  const hasTurns = rota.members.some((id) => id !== null);
  for (let time = from; time < until && shifts.length < most;) {
    const { recipient, ...span } = spanAt(rota, time);
    if (recipient !== undefined) shifts.push({ recipient, ...span });
    const starts = rota.overrides.map((each) => Date.parse(each.from)).filter((start) => start > time);
    time = recipient !== undefined || hasTurns ? span.until : Math.min(...starts);
  }
  return shifts;
}
