import {
  combine,
  firstEndingAfter,
  passes,
  shareAnEvent,
  type CompiledEvent,
  type NodeState,
  type Occurrence,
  type Reason,
  type Step,
} from '../../../sdk/index.ts';
import { correlationOf, forbids, placesBefore, type Layout, type Not } from './layout.ts';

export interface Candidate {
  /** By level. */
  readonly parts: readonly Occurrence[];
  /** Each part's position in its waiting list, by which candidates are older or newer. */
  readonly ages: readonly number[];
  readonly whole: Occurrence;
}

/** Holds one more level to one waiting occurrence. */
export interface Anchor {
  readonly level: number;
  readonly age: number;
  /** No other waiting part may begin before it. */
  readonly beginsFirst: boolean;
}

/** Finds the candidates that one new occurrence completes: depth first and oldest first, so the oldest comes first. */
export class Search {
  private readonly parts: Occurrence[] = [];
  private readonly ages: number[] = [];
  private readonly ordered: boolean;
  private anchor: Anchor | undefined;
  private found: Candidate[] = [];
  private most = 0;

  constructor(
    private readonly layout: Layout,
    private readonly state: NodeState,
    private readonly step: Step,
    private readonly fresh: Occurrence,
    private readonly freshLevel: number,
  ) {
    this.ordered = layout.node.kind === 'seq';
  }

  waitingAt(level: number): Occurrence[] {
    return this.state.waiting[this.layout.levels[level]!.position]!;
  }

  /** The oldest `most` candidates. */
  find(most: number, anchor?: Anchor): Candidate[] {
    this.found = [];
    this.most = most;
    this.anchor = anchor;
    this.extend(0);
    return this.found;
  }

  /** The one combination that the `recent` context tries, if it is a candidate. */
  findNewest(): Candidate[] {
    const { levels } = this.layout;
    const { parts } = this;
    for (let level = levels.length - 1; level >= 0; level--) {
      const list = level === this.freshLevel ? [this.fresh] : this.waitingAt(level);
      const next = this.ordered ? parts[level + 1] : undefined;
      const part = list[(next ? firstEndingAfter(list, next.beginStep - 1) : list.length) - 1];
      if (!part) return (this.reject([this.fresh], { kind: 'lacks', child: levels[level]!.position }), []);
      parts[level] = part;
    }
    if (levels.every((_, level) => this.fits(level))) this.complete();
    return this.found;
  }

  /** False when the search should stop. */
  private extend(level: number): boolean {
    if (level === this.layout.levels.length) {
      this.complete();
      return this.found.length < this.most;
    }
    const { anchor, parts } = this;
    if (level === this.freshLevel) return this.tryPart(level, this.fresh, 0);
    const list = this.waitingAt(level);
    if (level === anchor?.level) return this.tryPart(level, list[anchor.age]!, anchor.age);
    const anchored = anchor && this.waitingAt(anchor.level)[anchor.age]!;
    // In a sequence only those between the part before and the next fixed part can fit.
    const from = this.ordered && level > 0 ? firstEndingAfter(list, parts[level - 1]!.endStep) : 0;
    const limit = !this.ordered ? Infinity : (anchored && anchor.level > level ? anchored : this.fresh).beginStep;
    const closedAt = this.closedAt(level);
    for (let age = from; age < list.length && list[age]!.endStep < limit; age++) {
      const part = list[age]!;
      const lead = anchor?.beginsFirst ? part.beginStep - anchored!.beginStep || level - anchor.level : 1;
      if (!(lead > 0 ? this.tryPart(level, part, age) : this.step.spend(1))) return false;
      // The first that is forbidden was tried, so that it has its reason. All later ones are forbidden too.
      if (part.beginStep > closedAt) break;
    }
    return true;
  }

  /** The step of an event that forbids every single event after it from following the part before this level. */
  private closedAt(level: number): number {
    const { instant, notsBefore } = this.layout.levels[level]!;
    let step = Infinity;
    for (const not of instant && level > 0 ? notsBefore : []) {
      const list = this.state.waiting[not.position]!;
      const first = list[firstEndingAfter(list, this.parts[level - 1]!.endStep)];
      if (first && !correlationOf(not, first)) step = Math.min(step, first.endStep);
    }
    return step;
  }

  private tryPart(level: number, part: Occurrence, age: number): boolean {
    if (!this.step.spend(1)) return this.reject([this.fresh], { kind: 'capped', cap: 'work' });
    this.parts[level] = part;
    this.ages[level] = age;
    return !this.fits(level) || this.extend(level + 1);
  }

  /** Whether the part at this level goes with those before it. */
  private fits(level: number): boolean {
    const { parts } = this;
    const part = parts[level]!;
    const { node, levels } = this.layout;
    if (this.step.now - part.begin >= node.within) return this.reject([part, this.fresh], { kind: 'too-long' });
    if (!this.ordered) {
      for (let other = 0; other < level; other++) if (shareAnEvent(parts[other]!, part)) return false;
      return true;
    }
    const { correlation, notsBefore, node: child } = levels[level]!;
    const after = level > 0 ? parts[level - 1]!.endStep : -Infinity;
    if (part.beginStep <= after) return false;
    if (correlation) {
      const [{ event }, places] = [part.places[0]!, placesBefore(parts, level)];
      if (!correlation(event, places))
        return this.rejectThrough(level, { kind: 'correlation', node: child as CompiledEvent, event, places });
    }
    for (const not of notsBefore) {
      const by = this.findForbidding(not, level, after);
      if (by) return this.rejectThrough(level, { kind: 'forbidden', by });
    }
    return true;
  }

  private findForbidding(not: Not, level: number, after: number): Occurrence | undefined {
    const { parts, step } = this;
    const lists: (readonly Occurrence[])[] = [this.state.waiting[not.position]!];
    for (const event of not.events) if (event.keptForEveryKey) lists.push(step.forEveryKey(event));
    for (const list of lists) {
      for (let i = firstEndingAfter(list, after); i < list.length && list[i]!.endStep < parts[level]!.beginStep; i++) {
        step.spend(1);
        // A child's deadline passes before this node's own, which would have dropped the event.
        if (step.now - list[i]!.end >= this.layout.node.within) continue;
        if (forbids(not, list[i]!, () => placesBefore(parts, level))) return list[i];
      }
    }
    return undefined;
  }

  private complete(): void {
    const whole = combine(this.parts, this.step);
    const { node } = this.layout;
    if (passes(node.guard, whole)) this.found.push({ parts: [...this.parts], ages: [...this.ages], whole });
    else this.step.trace?.(node, whole, { kind: 'guard' });
  }

  private rejectThrough(level: number, reason: Reason): false {
    return this.reject(this.step.trace ? [...this.parts.slice(0, level + 1), this.fresh] : [], reason);
  }

  private reject(parts: Occurrence[], reason: Reason): false {
    this.step.trace?.(this.layout.node, combine(parts, this.step), reason);
    return false;
  }
}
