/** What the broker notes in the event log, so that a replay of any part of it gives just what happened. */
import type { Engine } from '../../../engine/detection/engine.ts';
import type { Replay } from '../../../engine/detection/replay.ts';
import { reviveSnapshot, reviveTape, withoutTape } from '../../../engine/detection/snapshot-records.ts';
import type { HeadRecord, KeyRecord, TapeRecord } from '../../../engine/detection/snapshot-records.ts';
import type { Snapshot } from '../../../engine/detection/snapshot.ts';
import { parseJson, type EventOrigin, type Table, type TocsinEvent } from '../../../sdk/internal.ts';
import { MARKS } from '../blocks/retention.ts';
import type { Position } from '../log/event-log.ts';
import type { StoredSubscription } from './keeper.ts';

const MAX_STORED_DEPTH = 1000;

/** Each is a topic, but for its last level. */
export const BROKER_MARKS = `${MARKS}broker/`;
export const marksOfRun = (id: string): string => `${MARKS}run/${encodeURIComponent(id)}/`;
export const marksOfTable = (name: string): string => `${MARKS}table/${encodeURIComponent(name)}/`;

/** The engine's time was `stood`. Then nothing was heard until `until`, or the clock was set by `step`. */
export type BrokerNote = { stood: number } & ({ until: number; isStart: boolean } | { step: number });

/** A run's mark has its snapshot as its body, if that can be had. */
export type RunNote = {
  stored: { [Name in keyof StoredSubscription]: StoredSubscription[Name] };
  state: 'running' | 'paused' | 'suspended';
  isDurable: boolean;
  /** It was changed from outside. Otherwise a replay that comes from an earlier mark has just this state. */
  isBreak: boolean;
};

export interface RewindPoint extends Position, RunNote {
  snapshot(): Snapshot | undefined;
}

const listIn = ({ body }: TocsinEvent): unknown[] =>
  body.length ? (parseJson(new TextDecoder().decode(body), MAX_STORED_DEPTH) as unknown[]) : [];

export function pointOf(mark: TocsinEvent, origin: EventOrigin): RewindPoint {
  return {
    ...(mark.native as RunNote),
    ...{ sequence: mark.sequence, time: mark.arrival },
    snapshot() {
      const [head, ...rest] = listIn(mark) as [HeadRecord?, ...(KeyRecord | TapeRecord)[]];
      const [keys, stretches] = [rest.filter((each) => 'key' in each), rest.filter((each) => 'tokens' in each)];
      const tape = head?.tape && reviveTape(head.tape.name, stretches, origin);
      return head && withoutTape(reviveSnapshot(head, keys, origin, tape));
    },
  };
}

/** A table's mark has the table as it was until then, if there was one. */
export const tableIn = (mark: TocsinEvent): Table | undefined => listIn(mark)[0] as Table | undefined;

/** Does to an engine that is replaying what the broker did to its own. */
export function applyBrokerMark(mark: TocsinEvent, replay: Replay, engine: Engine): void {
  const note = mark.native as BrokerNote;
  replay.settle(note.stood);
  if ('step' in note) engine.shift(note.step);
  else engine.resume(note.until);
}
