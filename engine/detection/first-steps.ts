import { printExpression, stringifyJson, type Disposable, type TocsinEvent } from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { Leaf } from './compile.ts';
import type { Routed, Router } from './router.ts';
import type { Run } from './run.ts';
import { Bookmarks, SharedTape } from './shared-tape.ts';

export interface Target extends Routed {
  readonly run: Run;
  /** Absent for the target that only moves an event clock. */
  readonly leaf?: Leaf | undefined;
  /** Set on the one that stands for the first steps of many runs. Its `run` is then of no account. */
  readonly shared?: SharedStep | undefined;
  /** An event can go straight to the run's detection. */
  readonly isDirect: boolean;
}

/** Fewer do better with a tape each, from which what has been used up can go. */
const FEWEST_SHARING = 8;

/** A first step that many runs have in common. An event of it is tested, keyed and kept once, and wakes none of them. */
export class SharedStep {
  /** Each with its own target for this step. */
  readonly members = new Map<Run, Target>();
  readonly durable = new Set<Run>();
  readonly target: Target;
  route: Disposable | undefined;

  constructor(
    readonly tape: SharedTape,
    { run, leaf, filter, topic, condition }: Target,
  ) {
    this.target = { run, leaf, filter, topic, condition, shared: this, isDirect: false };
  }

  /** False for an event that each member must judge for itself. */
  take(event: TocsinEvent, now: number): boolean {
    const key = event.provenance === undefined ? this.target.leaf!.keyOf!(event) : undefined;
    if (key === undefined) return false;
    this.tape.append(key, event, now);
    this.tape.current = event;
    return true;
  }
}

/** Equal for two runs whose first steps are the same. Undefined for one that cannot share its own. */
function signatureOf({ detection, subscription, eventClock, splitter }: Run): string | undefined {
  if (!detection.canPutOff || eventClock || splitter || detection.owns || subscription.at === 'publisher')
    return undefined;
  const { node, most, lasts } = detection.machine!.opening!;
  const { source, extras } = detection.pattern.nodes[node] as Leaf;
  if (most !== Infinity || lasts === Infinity || extras.length) return undefined;
  const { topic, condition, by } = source;
  return stringifyJson([topic, condition && printExpression(condition), by, subscription.filter, lasts]);
}

/** Routes the first steps of runs: each by itself, or as one where enough of them are the same. */
export class FirstSteps {
  readonly shared = new Map<SharedTape, SharedStep>();
  /** By signature: the one that newcomers join, or else the runs that wait for more of their kind. */
  private readonly open = new Map<string, SharedStep>();
  private readonly alone = new Map<string, Map<Run, { target: Target; route: Disposable }>>();
  private readonly signatures = new Map<Run, string>();

  /** @param changed Told of each run that it has changed, beside the one that it was called for. */
  constructor(
    private readonly router: Router<Target>,
    private readonly caps: Caps,
    private readonly changed: (run: Run) => void,
  ) {}

  /** Gives the one of the run's targets that it now routes, if any. */
  add(run: Run, targets: readonly Target[]): Target | undefined {
    const { detection } = run;
    const signature = signatureOf(run);
    if (signature === undefined) return void detection.unshare();
    const target = targets.find(({ leaf }) => leaf?.index === detection.machine!.opening!.node)!;
    this.signatures.set(run, signature);
    // It has come back from the store with its place on a tape.
    const tape = detection.bookmarks?.tape;
    const step = tape ? (this.shared.get(tape) ?? this.found(tape, signature, target)) : this.open.get(signature);
    if (step) this.join(step, target);
    else this.addAlone(signature, target);
    return target;
  }

  remove(run: Run): void {
    const { detection } = run;
    const signature = this.signatures.get(run) ?? '';
    this.signatures.delete(run);
    const others = this.alone.get(signature);
    others?.get(run)?.route.dispose();
    if (others?.delete(run) && !others.size) this.alone.delete(signature);
    const step = detection.bookmarks && this.shared.get(detection.bookmarks.tape);
    if (step?.members.delete(run)) step.tape.readers--;
    step?.durable.delete(run);
    if (step?.members.size === 0) {
      step.route!.dispose();
      this.shared.delete(step.tape);
      if (this.open.get(signature) === step) this.open.delete(signature);
    }
    detection.unshare();
  }

  /** Its durability may have changed. */
  regrade(run: Run): void {
    const step = run.detection.bookmarks && this.shared.get(run.detection.bookmarks.tape);
    if (run.durable) step?.durable.add(run);
    else step?.durable.delete(run);
  }

  /** Drops from every tape what has waited its time. Gives when that is next worth doing. */
  expire(now: number): number {
    let next = Infinity;
    for (const tape of this.shared.keys()) {
      tape.expire(now);
      next = Math.min(next, tape.nextEnd);
    }
    return next;
  }

  isOverfull({ tape }: SharedStep): boolean {
    const { maxKeys, maxOccurrences, maxWaitingBytes } = this.caps;
    return tape.keyCount > maxKeys || tape.size > maxOccurrences || tape.bytes > maxWaitingBytes;
  }

  /** What a tape has no room for goes to its members, whose own caps then decide. So sharing never loses an event. */
  handOver(): void {
    for (const step of this.shared.values()) {
      for (; this.isOverfull(step); step.tape.dropFirst()) {
        for (const run of step.members.keys()) {
          run.detection.catchUp(step.tape.first!.key);
          this.changed(run);
        }
      }
    }
  }

  private addAlone(signature: string, target: Target): void {
    const others = this.alone.get(signature) ?? new Map<Run, { target: Target; route: Disposable }>();
    this.alone.set(signature, others.set(target.run, { target, route: this.router.enter(target) }));
    if (others.size < FEWEST_SHARING) return;
    const { revision, detection } = target.run;
    const step = this.found(new SharedTape(`${revision}`, detection.machine!.opening!.lasts), signature, target);
    this.alone.delete(signature);
    for (const [run, other] of others) {
      other.route.dispose();
      this.join(step, other.target);
      this.changed(run);
    }
  }

  private found(tape: SharedTape, signature: string, target: Target): SharedStep {
    const step = new SharedStep(tape, target);
    step.route = this.router.enter(step.target);
    this.shared.set(tape, step);
    if (!this.open.has(signature)) this.open.set(signature, step);
    return step;
  }

  private join({ tape, members }: SharedStep, target: Target): void {
    const { run, leaf } = target;
    if (!run.detection.bookmarks) run.detection.share(new Bookmarks(tape, leaf!.index, tape.count, tape.count));
    tape.readers = members.set(run, target).size;
    this.regrade(run);
  }
}
