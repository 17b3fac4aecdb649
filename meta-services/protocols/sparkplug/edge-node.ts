import {
  LimitError,
  elapsed,
  plural,
  provenanceOf,
  type BrokerContext,
  type Counter,
  type Data,
  type Disposable,
  type EventInit,
} from '../../../sdk/internal.ts';
import { Catalogue, type Reading } from './catalogue.ts';
import { rebirthRequest, type Payload } from './payload.ts';

/** The node's own place among its devices, in a topic too. */
export const ITSELF = '-';
/** The least time between two requests for a rebirth. */
const REBIRTH_PAUSE = 10_000;
/** How long one that was online has for its next birth, once that is due. */
const BIRTH_TIMEOUT = 60_000;
/** These steer the session, and measure nothing. */
const OF_THE_SESSION = /^(?:bdSeq$|(?:Node|Device) Control\/)/;

export interface Settings {
  rebirth: boolean;
  maxMetrics: number;
}

/** What all edge nodes share. */
export interface Host {
  readonly context: BrokerContext<Settings>;
  readonly gaps: Counter;
  readonly requests: Counter;
  /** How many all catalogues hold. */
  metrics: number;
  publish(event: EventInit): void;
  /** Stores which of a node's devices are online. */
  remember(id: string, online: string[]): void;
}

const bdSeqOf = ({ metrics }: Payload): string | undefined =>
  metrics.filter(({ name }) => name === 'bdSeq').map(({ longValue, intValue }) => String(longValue ?? intValue))[0];

/** One edge node's session: what its births have told, and whether each message since has come. */
export class EdgeNode implements Disposable {
  /** Those of which the last word was that they are online. One has no catalogue while its birth is due. */
  private readonly online = new Map<string, Catalogue | undefined>();
  /** Those whose birth is due, and that have sent nothing else either. */
  private readonly silent = new Set<string>();
  /** It was online at the last stop, and has sent nothing since. */
  private isUnheard: boolean;
  private bdSeq: string | undefined;
  private seq: number | undefined;
  private askedAt = -Infinity;
  private asking: Disposable | undefined;
  private waiting: Disposable | undefined;

  constructor(
    private readonly host: Host,
    private readonly group: string,
    private readonly node: string,
    online: string[] = [],
  ) {
    for (const device of online) this.online.set(device, undefined);
    this.isUnheard = online.length > 0;
  }

  /** Nothing would be lost if it were forgotten. */
  get isIdle(): boolean {
    return !this.online.size && elapsed(this.host.context.clock) - this.askedAt >= REBIRTH_PAUSE && !this.asking;
  }

  /** After a time in which nobody listened. It may have died in that, or given its aliases anew. */
  resume(): void {
    if (!this.host.context.settings.rebirth) return;
    this.awaitBirths();
    this.askForRebirth();
  }

  /** Gives what was wrong with single metrics. */
  take(kind: string, device: string, payload: Payload): string[] {
    if (kind === 'NDEATH') return (this.die(payload), []);
    this.isUnheard = false;
    if (kind === 'NBIRTH') this.begin(payload);
    else this.follow(payload);
    this.silent.delete(ITSELF);
    this.silent.delete(device);
    const time = Number(payload.timestamp) || undefined;
    if (kind === 'DDEATH') return (this.goOffline([device], 'death', time), []);

    const isBirth = kind.endsWith('BIRTH');
    const catalogue = (isBirth ? undefined : this.online.get(device)) ?? new Catalogue();
    const { readings, faults, isNew } = catalogue.read(payload.metrics, isBirth);
    if (isBirth) this.goOnline(device, catalogue, time);
    if (isNew) this.askForRebirth();
    for (const reading of readings) if (!OF_THE_SESSION.test(reading.name)) this.tell(device, reading, time);
    return faults;
  }

  dispose(): void {
    this.asking?.dispose();
    this.waiting?.dispose();
    this.asking = this.waiting = undefined;
  }

  private begin(birth: Payload): void {
    this.dispose();
    [this.bdSeq, this.seq] = [bdSeqOf(birth), Number(birth.seq ?? 0)];
    this.awaitBirths();
  }

  private follow({ seq }: Payload): void {
    const isGap = this.seq !== undefined && seq !== undefined && Number(seq) !== (this.seq + 1) % 256;
    if (isGap) this.host.gaps.add();
    if (isGap || !this.online.get(ITSELF)) this.askForRebirth();
    if (seq !== undefined) this.seq = Number(seq);
  }

  private die(death: Payload): void {
    // A broker that starts again publishes the wills of all whom its stop cut off, and most of those are about to be back.
    if (this.isUnheard) return this.waiting ? undefined : this.awaitBirths();
    const bdSeq = bdSeqOf(death);
    // The will of an earlier connection can come after the birth of this one.
    if (bdSeq !== undefined && this.bdSeq !== undefined && bdSeq !== this.bdSeq) return;
    this.dispose();
    this.bdSeq = this.seq = undefined;
    // Its own time is that of the connection's start, when the will was made.
    this.goOffline([...new Set([ITSELF, ...this.online.keys()])], 'death');
  }

  private awaitBirths(): void {
    for (const device of this.online.keys()) {
      this.keep(device, undefined);
      this.silent.add(device);
    }
    if (!this.silent.size) return;
    this.waiting = this.host.context.clock.after(BIRTH_TIMEOUT, () => this.goOffline([...this.silent], 'no birth'));
  }

  private askForRebirth(): void {
    const { host } = this;
    const { clock, settings } = host.context;
    if (!settings.rebirth || this.asking) return;
    const ask = (): void => {
      [this.asking, this.askedAt] = [undefined, elapsed(clock)];
      host.requests.add();
      host.publish({ topic: `spBv1.0/${this.group}/NCMD/${this.node}`, body: rebirthRequest(clock.now()), qos: 0 });
    };
    const wait = this.askedAt + REBIRTH_PAUSE - elapsed(clock);
    if (wait > 0) this.asking = clock.after(wait, ask);
    else ask();
  }

  private keep(device: string, catalogue: Catalogue | undefined): void {
    // Each counts for one itself, so that devices with no metrics are bounded too.
    const weigh = (each: Catalogue | undefined): number => (each ? each.size + 1 : 0);
    const { host } = this;
    const { maxMetrics } = host.context.settings;
    const total = host.metrics + weigh(catalogue) - weigh(this.online.get(device));
    if (catalogue && total > maxMetrics)
      throw new LimitError(`More than ${plural(maxMetrics, 'metric')} would be known. Raise maxMetrics.`);
    host.metrics = total;
    this.online.set(device, catalogue);
  }

  private goOnline(device: string, catalogue: Catalogue, time: number | undefined): void {
    const wasOnline = this.online.has(device);
    this.keep(device, catalogue);
    if (!wasOnline) this.host.remember(`${this.group}/${this.node}`, [...this.online.keys()]);
    this.publish('sparkplug', device, '', { online: true }, time);
  }

  private goOffline(devices: string[], cause: string, time?: number): void {
    for (const device of devices) {
      this.keep(device, undefined);
      this.online.delete(device);
      this.silent.delete(device);
      this.publish('sparkplug', device, '', { online: false, cause }, time);
    }
    if (devices.length) this.host.remember(`${this.group}/${this.node}`, [...this.online.keys()]);
  }

  /** An old value that was held back must not raise or end an alarm now, so it has a topic of its own. */
  private tell(device: string, { name, time, isHistorical, fields }: Reading, sent: number | undefined): void {
    const levels = `/${name.replace(/[%+#\p{Cc}]/gu, encodeURIComponent)}`;
    this.publish(
      isHistorical ? 'sparkplug-history' : 'sparkplug',
      device,
      levels,
      { ...fields, metric: name },
      time ?? sent,
    );
  }

  private publish(
    root: string,
    device: string,
    rest: string,
    fields: Record<string, Data>,
    time: number | undefined,
  ): void {
    const { group, node } = this;
    const isItself = device === ITSELF;
    this.host.publish({
      topic: `${root}/${group}/${node}/${device}${rest}`,
      data: { ...fields, group, node, ...(!isItself && { device }) },
      time,
      provenance: provenanceOf([`spBv1.0/${group}/+/${node}${isItself ? '' : `/${device}`}`]),
    });
  }
}
