/**
 * A run's state as plain data that names nodes by id and owes nothing to the detector that made it. It has a head,
 * and a part for each key that can be saved and loaded alone. Events are left as they are for the store to encode.
 */
import {
  Samples,
  holdsNothing,
  stringifyJson,
  type Arrival,
  type Data,
  type KeyState,
  type Occurrence,
  type Pattern,
  type Place,
  type Provenance,
  type SavedSamples,
  type SkippedEvents,
  type SubscriptionCounters,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { Leaf } from './compile.ts';
import type { Buffered } from './event-clock.ts';
import type { Heap } from '../collections/heap.ts';
import type { Key, Mark } from './keys.ts';
import { RunnableOperator } from './operator-node.ts';
import type { Run } from './run.ts';
import { Bookmarks, type SharedTape } from './shared-tape.ts';
import { viewAll, type KeyView } from './views.ts';

export const SNAPSHOT_VERSION = 1;

/** A node's id, a position in `arrivals`, and for one that aggregates do not read as it is, how they do. */
type SavedPlace = [string, number, (SavedSamples | 'superseded')?];

export interface SavedOccurrence extends Omit<Occurrence, 'places' | 'reads'> {
  places: SavedPlace[];
  reads?: SavedPlace[];
}

export interface SavedNode {
  waiting: SavedOccurrence[][];
  held?: SavedOccurrence[];
  samples?: SavedSamples;
  deadline?: number;
  memory?: Data;
}

/** What waits at some nodes, with each event once. */
export interface SavedNodes<Event = TocsinEvent> {
  events: Event[];
  /** One for each of `events`. */
  arrivals: { time: number; step: number; usedAt?: string[] }[];
  nodes: Record<string, SavedNode>;
}

export interface KeySnapshot<Event = TocsinEvent> extends SavedNodes<Event> {
  key: Key;
  cause: number;
  deadlineStep: number;
  marks?: (Mark | null)[];
  /** With a head that has a `tape`: the number of the last event that the key has taken from that. */
  seen?: number;
}

export interface SnapshotHead<Event = TocsinEvent> {
  version: typeof SNAPSHOT_VERSION;
  /** Absent while its clock has no time yet. */
  now?: number;
  step: number;
  started: boolean;
  counters: SubscriptionCounters;
  skipped?: SkippedEvents[];
  provenance?: Provenance;
  lastMatch?: number;
  /** How often each node has occurred. */
  occurrences: Record<string, number>;
  /** The forbidding events that count for every key, as the one list of their own `<event>` node. */
  everyKey: SavedNodes<Event>;
  /** Set if more waits on a shared tape, which is saved apart: for the `node` that is the first of the `root`'s `children`. */
  tape?: { name: string; from: number; counted: number; node: string; root: string; children: number };
  eventClock?: {
    base?: number;
    heardAt: number;
    unheard?: number;
    events: Event[];
    held: { leaves: string[]; cause: number; ahead: boolean }[];
  };
}

export interface Snapshot<Event = TocsinEvent> {
  head: SnapshotHead<Event>;
  /** The least recently used first. */
  keys: KeySnapshot<Event>[];
  /** The one that its head names. */
  tape?: SharedTape;
}

const finite = (number: number): number | undefined => (Number.isFinite(number) ? number : undefined);
const idOf = ({ nodes }: Pattern, index: number): string => nodes[index]!.source.id;
const indexesOf = ({ nodes }: Pattern): Map<string, number> =>
  new Map(nodes.map(({ source, index }) => [source.id, index]));

function saveNodes(pattern: Pattern, state: KeyState): SavedNodes {
  const positions = new Map<Arrival, number>();
  const savePlace = ({ node, arrival, samples, isSuperseded }: Place): SavedPlace => {
    if (!positions.has(arrival)) positions.set(arrival, positions.size);
    const place: SavedPlace = [idOf(pattern, node), positions.get(arrival)!];
    if (samples || isSuperseded) place.push(samples?.save() ?? 'superseded');
    return place;
  };
  const save = (each: Occurrence): SavedOccurrence => ({
    ...each,
    places: each.places.map(savePlace),
    reads: each.reads?.map(savePlace),
  });
  const nodes: SavedNodes['nodes'] = {};
  state.forEach((node, index) => {
    if (!node || holdsNothing(node)) return;
    const waiting = node.waiting.map((list) => list.map(save));
    nodes[idOf(pattern, index)] = {
      waiting,
      held: node.held?.map(save),
      samples: node.samples?.save(),
      deadline: finite(node.deadline),
      memory: structuredClone(node.memory),
    };
  });
  const arrivals = [...positions.keys()];
  return {
    events: arrivals.map(({ event }) => event),
    arrivals: arrivals.map(({ time, step, usedAt }) => ({
      time,
      step,
      usedAt: usedAt?.map((index) => idOf(pattern, index)),
    })),
    nodes,
  };
}

function loadNodes(pattern: Pattern, indexes: Map<string, number>, saved: SavedNodes): KeyState {
  const arrivals = saved.arrivals.map(({ time, step, usedAt }, position): Arrival => {
    return { event: saved.events[position]!, time, step, usedAt: usedAt?.map((id) => indexes.get(id)!) };
  });
  const childrenOf = (index: number): number[] => pattern.nodes[index]!.children.map((child) => child.index);
  const loadPlace = ([id, position, more]: SavedPlace): Place => {
    const [node, arrival] = [indexes.get(id)!, arrivals[position]!];
    const place = { node, event: arrival.event, arrival };
    if (more === 'superseded') return { ...place, isSuperseded: true };
    return more ? { ...place, samples: Samples.load(more, childrenOf(pattern.nodes[node]!.parent)) } : place;
  };
  const load = ({ places, reads, begin, beginStep, end, endStep }: SavedOccurrence): Occurrence => {
    return { places: places.map(loadPlace), reads: reads?.map(loadPlace), begin, beginStep, end, endStep };
  };
  const state: KeyState = [];
  for (const [id, { waiting, held, samples, deadline = Infinity, memory }] of Object.entries(saved.nodes)) {
    const node = pattern.nodes[indexes.get(id)!]!;
    const own = (state[node.index] = {
      waiting: waiting.map((list) => list.map(load)),
      held: held?.map(load),
      samples: samples && Samples.load(samples, childrenOf(node.index)),
      deadline,
      memory: structuredClone(memory),
    });
    if (node instanceof RunnableOperator) node.rule.migrate?.(own);
  }
  return state;
}

export function saveKey({ detection }: Run, { key, state, cause, deadlineStep, marks }: KeyView): KeySnapshot {
  return { key, cause, deadlineStep, marks: marks && [...marks], ...saveNodes(detection.pattern, state) };
}

export function saveHead({ detection, eventClock, counters, skipped, matches, provenance }: Run): SnapshotHead {
  const { pattern, now, started, bookmarks } = detection;
  // The views of its keys give steps to what it has yet to take from a shared tape.
  const step = detection.step + (bookmarks?.tape.size ?? 0);
  const everyKey: KeyState = [];
  for (const [index, kept] of detection.everyKey.lists) everyKey[index] = { waiting: [kept], deadline: Infinity };
  const listOf = (heap: Heap<Buffered> | undefined): (Buffered & { ahead: boolean })[] =>
    (heap?.all() ?? []).map((each) => ({ ...each, ahead: heap === eventClock!.ahead }));
  const held = [...listOf(eventClock?.buffer), ...listOf(eventClock?.ahead)].sort((a, b) => a.order - b.order);
  return {
    ...{
      version: SNAPSHOT_VERSION,
      now: finite(now),
      step,
      started,
      counters: { ...counters },
      skipped: skipped.list(),
      provenance,
      lastMatch: matches.lastMatch,
    },
    occurrences: Object.fromEntries(detection.occurrences.map((count, index) => [idOf(pattern, index), count])),
    everyKey: saveNodes(pattern, everyKey),
    eventClock: eventClock && {
      base: finite(eventClock.base),
      heardAt: eventClock.heardAt,
      unheard: eventClock.unheard,
      events: held.map(({ event }) => event),
      held: held.map(({ leaves, cause, ahead }) => ({ leaves: leaves.map(({ source }) => source.id), cause, ahead })),
    },
  };
}

export function saveSnapshot(run: Run): Snapshot {
  return { head: saveHead(run), keys: Array.from(viewAll(run.detection), (view) => saveKey(run, view)) };
}

/** A key goes back on the tape if playing its one event gives just what was saved. */
function retape({ detection: { holdings, pattern } }: Run, saved: KeySnapshot): boolean {
  const { key, events, arrivals, marks, cause } = saved;
  if (!holdings.tape || events.length !== 1 || marks) return false;
  const token = { ...arrivals[0]!, event: events[0]!, cause };
  const { state, deadlineStep } = holdings.picture(key, [token]);
  const played = saveNodes(pattern, holdings.machine!.save(state));
  const print = ({ arrivals, nodes }: SavedNodes): string => stringifyJson([arrivals, nodes]);
  return deadlineStep === saved.deadlineStep && print(played) === print(saved) && holdings.retape(key, token);
}

/** Gives a new run the state of one with the same pattern. */
export function loadSnapshot(run: Run, { head, keys, tape }: Snapshot): void {
  const { detection, eventClock, counters, skipped, matches } = run;
  if (head.provenance) run.absorb(head.provenance);
  const { pattern, holdings } = detection;
  const indexes = indexesOf(pattern);
  detection.now = head.now ?? -Infinity;
  detection.started = head.started;
  matches.lastMatch = head.lastMatch;
  Object.assign(counters, head.counters);
  skipped.load(head.skipped ?? []);
  for (const [id, count] of Object.entries(head.occurrences)) detection.occurrences[indexes.get(id)!] = count;
  loadNodes(pattern, indexes, head.everyKey).forEach((node, index) => {
    // A large state is loaded in parts, each with the head.
    if (!detection.everyKey.lists.has(index))
      for (const occurrence of node!.waiting[0]!) detection.everyKey.keep(pattern.nodes[index]!, occurrence);
  });
  if (head.tape) detection.share(new Bookmarks(tape!, indexes.get(head.tape.node)!, head.tape.from, head.tape.counted));
  for (const saved of keys) {
    if (saved.seen !== undefined) detection.bookmarks!.seen.set(saved.key, saved.seen);
    if (retape(run, saved)) continue;
    const entry = Object.assign(holdings.entryFor(saved.key), {
      cause: saved.cause,
      deadlineStep: saved.deadlineStep,
      marks: saved.marks && [...saved.marks],
    });
    holdings.rewrite(entry, (state) => Object.assign(state, loadNodes(pattern, indexes, saved)));
  }
  detection.step = head.step;
  if (!eventClock || !head.eventClock) return;
  const { base = -Infinity, heardAt, unheard = 0, events, held } = head.eventClock;
  Object.assign(eventClock, { base, heardAt, unheard });
  for (const [position, { leaves, cause, ahead }] of held.entries()) {
    const offer = {
      event: events[position]!,
      cause,
      // An edit may have changed their order.
      leaves: leaves.map((id) => pattern.nodes[indexes.get(id)!] as Leaf).sort((a, b) => a.index - b.index),
    };
    eventClock.hold(offer, ahead ? eventClock.ahead : eventClock.buffer);
  }
}

/** The same part of a snapshot, with its events in another form. */
export function mapEvents<Part extends { events: unknown[] }, To>(
  part: Part,
  map: (event: Part['events'][number]) => To,
): Omit<Part, 'events'> & { events: To[] } {
  return { ...part, events: part.events.map(map) };
}

export function mapHeadEvents<From, To>(head: SnapshotHead<From>, map: (event: From) => To): SnapshotHead<To> {
  return {
    ...head,
    everyKey: mapEvents(head.everyKey, map),
    eventClock: head.eventClock && mapEvents(head.eventClock, map),
  };
}
