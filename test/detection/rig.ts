import { checkSubscription } from '../../engine/language/index.ts';
import { Adapters } from '../../broker/kernel/publish/adapters.ts';
import { ENGINE_KINDS, ManualClock, TocsinEvent, fromRecord, toRecord, type Match } from '../../sdk/internal.ts';
import { ServiceManager } from '../../broker/kernel/services/manager.ts';
import type { Caps } from '../../engine/detection/caps.ts';
import { carryOver } from '../../engine/detection/carry-over.ts';
import { Engine } from '../../engine/detection/engine.ts';
import type { Run } from '../../engine/detection/run.ts';
import { loadSnapshot, mapEvents, mapHeadEvents, saveSnapshot } from '../../engine/detection/snapshot.ts';
import { builtIn } from '../../meta-services/index.ts';
import type { Row } from './oracle.ts';

const manifests = (await builtIn.load()).map(({ manifest }) => manifest);
const namesOf = (kind) => manifests.filter((manifest) => manifest.kind === kind).map(({ name }) => name);
export const detectors = namesOf('detector');
export const pairs = namesOf('filter').flatMap((filter) => detectors.map((detector) => ({ filter, detector })));

const manager = new ServiceManager({ clock: new ManualClock(), log: () => undefined });
await manager.addLoader(builtIn);
for (const id of manager.ids) if (ENGINE_KINDS.some((kind) => id.startsWith(`${kind}.`))) await manager.start(id);
// Nobody is notified here, so no notifier need run.
const modes = manager.vocabulary.modes.map((mode) => ({ ...mode, stopped: false }));
export const services = Object.create(manager, { vocabulary: { value: { ...manager.vocabulary, modes } } });

const adapters = new Adapters(services);
export const origin = { idPrefix: 'e', isBacktest: true, read: (event) => adapters.read(event) };
const mapSnapshot = ({ head, keys }, map) => ({
  head: mapHeadEvents(head, map),
  keys: keys.map((key) => mapEvents(key, map)),
});

const checked = new Map();

/** Undefined if it has an error. Reading a text costs more than running it, so the last few are remembered. */
export function parse(text: string) {
  if (checked.size > 10) checked.clear();
  if (!checked.has(text)) checked.set(text, checkSubscription(text, services.vocabulary).subscription);
  return checked.get(text);
}

/** One subscription on an engine of its own, pinned to a filter and a detector, with the moves that a broker makes. */
export class Rig {
  readonly matches: Match[] = [];
  readonly engine: Engine;
  run: Run;
  private sequence = 0;
  private revision = 1;

  constructor(
    private text: string,
    private pins: { filter?: string; detector: string },
    start: number,
    caps?: Partial<Caps>,
  ) {
    this.engine = new Engine({
      ...{ services, caps, storeId: 'backtest' },
      createEvent: (init, arrival) => new TocsinEvent(init, this.sequence, arrival, '', origin),
      onMatch: ({ match }) => this.matches.push(match),
      onFault(_run, error) {
        throw error;
      },
    });
    this.engine.advance(start);
    this.run = this.engine.createRun(this.prepare(), this.revision);
    this.engine.attach(this.run);
  }

  feed(row: Row, arrival = row.time) {
    const { id, topic, time } = row;
    this.engine.accept(new TocsinEvent({ id, topic, time, data: row }, ++this.sequence, arrival, 'test', origin));
    return this;
  }

  move(move?: ['swap' | 'restore', string] | null) {
    if (move) this[move[0]](move[1]);
  }

  swap(detector: string) {
    this.pins = { ...this.pins, detector };
    const { detection } = this.run;
    this.engine.guard(this.run, () => detection.swap(this.engine.machineFor(this.prepare(), detection.pattern)));
  }

  /** Goes on from a snapshot that has been through JSON. */
  restore(detector: string) {
    this.pins = { ...this.pins, detector };
    const stored = JSON.stringify(mapSnapshot(saveSnapshot(this.run), toRecord));
    this.replace(mapSnapshot(JSON.parse(stored), (record) => fromRecord(record, origin)));
  }

  /** Gives what the edit drops. */
  edit(text: string) {
    this.text = text;
    this.revision++;
    const { snapshot, drops } = carryOver(saveSnapshot(this.run), this.run.subscription, this.prepare());
    this.replace(snapshot);
    return drops;
  }

  finish(until: number) {
    this.engine.advance(until);
    this.engine.dispose();
    return this.matches;
  }

  private replace(snapshot) {
    this.engine.detach(this.run);
    this.run = this.engine.createRun(this.prepare(), this.revision);
    if (snapshot) loadSnapshot(this.run, snapshot);
    this.engine.attach(this.run);
  }

  private prepare() {
    const { filter, detector } = this.pins;
    return { ...parse(this.text), filter: filter && `filter.${filter}`, detector: `detector.${detector}` };
  }
}
