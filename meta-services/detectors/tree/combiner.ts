import {
  addWaiting,
  combine,
  firstEndingAfter,
  isUsedUp,
  readsOf,
  useUp,
  type CompiledCombining,
  type CompiledEvent,
  type NodeState,
  type Occurrence,
  type Step,
} from '../../../sdk/index.ts';
import { forbids, layOut, type Layout } from './layout.ts';
import { dropExpired, dropUnreachable, keepForbidding, nextExpiry } from './prune.ts';
import { Search, type Candidate } from './search.ts';

/** For each child, the occurrences that reach a node in one step. */
export type Arrived = (Occurrence[] | undefined)[];

/** Up to here, looking each used event up beats going through a whole list. */
const FEW_PLACES = 8;
/** With more, a second step gets the benefit of the doubt. */
const FEW_FIRSTS = 64;
const NONE: readonly Occurrence[] = [];

function oldestFirst(a: Candidate, b: Candidate): number {
  const level = a.ages.findIndex((age, index) => age !== b.ages[index]);
  return level < 0 ? 0 : a.ages[level]! - b.ages[level]!;
}

/** A `<seq>` or an `<and>`: what waits at it, and which candidates its context makes matches of. */
export class Combiner {
  private readonly layout: Layout;
  private readonly usesUp: boolean;
  private readonly takesEach: boolean;

  constructor(private readonly node: CompiledCombining) {
    const { levels, lastNots } = (this.layout = layOut(node));
    const alone = levels.length === 1 && lastNots.length > 0;
    this.usesUp = !alone && (node.context === 'chronicle' || node.context === 'cumulative');
    const { node: first, notsBefore, correlation } = levels[0]!;
    this.takesEach =
      alone && first.kind === 'event' && !notsBefore.length && !correlation && !node.guard && node.within > 0;
  }

  accept(state: NodeState, step: Step, arrived: Arrived): Occurrence[] {
    const { node, layout } = this;
    const { levels, lastNots } = layout;
    const ordered = node.kind === 'seq';
    const last = levels.length - 1;
    if (state.held?.length) this.cancelHeld(state, step, arrived);

    const matches: Occurrence[] = [];
    for (let level = ordered ? last : 0; level <= last; level++) {
      for (const fresh of arrived[levels[level]!.position] ?? NONE) this.complete(state, step, fresh, level, matches);
    }
    // Only now do they begin to wait, so that none is combined with another from the same step.
    for (let level = 0; level <= last; level++) {
      const { position, notsBefore } = levels[level]!;
      for (const not of notsBefore)
        for (const event of arrived[not.position] ?? NONE) keepForbidding(layout, state, step, level, not, event);
      if (ordered && level === last) break;
      for (const fresh of arrived[position] ?? NONE)
        if (level !== 1 || this.mayFollow(state, step, fresh)) this.wait(state, step, fresh, position);
    }
    if (lastNots.length) for (const match of matches) this.hold(state, step, match);
    dropUnreachable(layout, state, step);
    return lastNots.length ? [] : matches;
  }

  pass(state: NodeState, step: Step): Occurrence[] {
    const { held = [] } = state;
    const due = (match: Occurrence): boolean => match.begin + this.node.within <= step.now;
    const released = held.filter(due);
    if (released.length) state.held = held.filter((match) => !due(match));
    dropExpired(this.layout, state, step);
    this.schedule(state);
    dropUnreachable(this.layout, state, step);
    return released.map((match) => combine([match], step));
  }

  schedule(state: NodeState): void {
    state.deadline = nextExpiry(this.layout, state);
  }

  /** False for a second step whose condition on the first is true of none that waits. None that comes later stands before it. */
  private mayFollow({ waiting }: NodeState, step: Step, fresh: Occurrence): boolean {
    const { node, layout } = this;
    const { correlation, node: child } = layout.levels[1]!;
    const firsts = waiting[layout.levels[0]!.position]!;
    if (!correlation || node.context === 'recent' || firsts.length > FEW_FIRSTS) return true;
    if (!firsts.length || firsts[0]!.endStep >= fresh.beginStep) return true;
    const { event } = fresh.places[0]!;
    if (firsts.some((first) => first.endStep < fresh.beginStep && correlation(event, readsOf(first)))) return true;
    for (const first of step.trace ? firsts.filter(({ endStep }) => endStep < fresh.beginStep) : NONE) {
      const reason = { kind: 'correlation', node: child as CompiledEvent, event, places: readsOf(first) } as const;
      step.trace!(node, combine([first, fresh], step), reason);
    }
    return false;
  }

  private wait(state: NodeState, step: Step, fresh: Occurrence, position: number): void {
    const { node } = this;
    if (this.usesUp && isUsedUp(fresh, node.index)) return;
    const expires = fresh.begin + node.within;
    if (expires <= step.now && node.context !== 'recent') return step.trace?.(node, fresh, { kind: 'too-long' });
    // Most lists never hold more than one, and a push onto an empty one takes room for seventeen.
    if (state.waiting[position]!.length) addWaiting(state.waiting[position]!, fresh, node, step);
    else state.waiting[position] = [fresh];
    step.trace?.(node, fresh, { kind: 'waits', child: position });
    state.deadline = Math.min(state.deadline, expires);
  }

  private hold(state: NodeState, step: Step, match: Occurrence): void {
    const until = match.begin + this.node.within;
    if (state.held?.length) addWaiting(state.held, match, this.node, step);
    else state.held = [match];
    step.deadlineSet();
    step.trace?.(this.node, match, { kind: 'held', until });
    state.deadline = Math.min(state.deadline, until);
  }

  private cancelHeld(state: NodeState, step: Step, arrived: Arrived): void {
    for (const not of this.layout.lastNots) {
      for (const by of arrived[not.position] ?? NONE) {
        state.held = state.held!.filter((match) => {
          const cancelled = forbids(not, by, () => readsOf(match));
          if (cancelled) step.trace?.(this.node, match, { kind: 'forbidden', by });
          return !cancelled;
        });
      }
    }
  }

  /** Adds to `matches` those that one new occurrence makes. */
  private complete(state: NodeState, step: Step, fresh: Occurrence, level: number, matches: Occurrence[]): void {
    const { node, layout } = this;
    if (this.usesUp && isUsedUp(fresh, node.index)) return step.trace?.(node, fresh, { kind: 'used-up' });
    for (let other = 0; other < layout.levels.length; other++) {
      const child = layout.levels[other]!.position;
      if (other !== level && !state.waiting[child]!.length)
        return node.kind === 'seq' ? step.trace?.(node, fresh, { kind: 'lacks', child }) : undefined;
    }
    // Before a last <not>, one event is a candidate by itself, and there is nothing to search.
    if (this.takesEach && step.spend(1)) return void matches.push(fresh);
    for (const match of this.choose(new Search(layout, state, step, fresh, level), step, level)) {
      matches.push(match);
      if (this.usesUp) this.useUp(state, step, match);
    }
  }

  private choose(search: Search, step: Step, freshLevel: number): Occurrence[] {
    const wholes = (candidates: Candidate[]): Occurrence[] => candidates.map(({ whole }) => whole);
    switch (this.layout.levels.length === 1 ? 'chronicle' : this.node.context) {
      case 'chronicle':
        return wholes(search.find(1));
      case 'unrestricted':
        return wholes(search.find(Infinity));
      case 'recent':
        return wholes(search.findNewest());
      case 'continuous':
        return wholes(this.oneForEachWaiting(search, freshLevel));
      case 'cumulative': {
        const parts = this.partsOfAllCandidates(search, freshLevel);
        return parts.length ? [combine(parts, step)] : [];
      }
    }
  }

  private otherLevels(freshLevel: number): number[] {
    return [...this.layout.levels.keys()].filter((level) => level !== freshLevel);
  }

  private oneForEachWaiting(search: Search, freshLevel: number): Candidate[] {
    const candidates: Candidate[] = [];
    // In a sequence it is always the first child's part that begins first.
    const levels = this.node.kind === 'seq' ? [0] : this.otherLevels(freshLevel);
    const remaining = levels.map((level) =>
      search.waitingAt(level).filter((_, age) => {
        const found = search.find(1, { level, age, beginsFirst: true });
        candidates.push(...found);
        return !found.length;
      }),
    );
    for (const [index, level] of levels.entries()) search.waitingAt(level).splice(0, Infinity, ...remaining[index]!);
    return candidates.sort(oldestFirst);
  }

  /** One candidate for each waiting occurrence shows that it belongs, which spares going through them all. */
  private partsOfAllCandidates(search: Search, freshLevel: number): Occurrence[] {
    const parts = new Set<Occurrence>();
    for (const level of this.otherLevels(freshLevel)) {
      for (const [age, waiting] of search.waitingAt(level).entries()) {
        if (parts.has(waiting)) continue;
        for (const part of search.find(1, { level, age, beginsFirst: false })[0]?.parts ?? []) parts.add(part);
      }
      if (!parts.size) break;
    }
    return [...parts];
  }

  private useUp(state: NodeState, step: Step, match: Occurrence): void {
    const { node } = this;
    useUp(match, node.index);
    for (const { position, node: child } of this.layout.levels) {
      const list = state.waiting[position]!;
      if (!list.length) continue;
      if (child.kind === 'event' && match.places.length <= FEW_PLACES && !step.trace) {
        for (const { arrival } of match.places) {
          const age = firstEndingAfter(list, arrival.step - 1);
          if (list[age]?.endStep === arrival.step) void (age === 0 ? list.shift() : list.splice(age, 1));
        }
      } else {
        state.waiting[position] = list.filter((waiting) => {
          const used = isUsedUp(waiting, node.index);
          if (used) step.trace?.(node, waiting, { kind: 'used-up', by: match });
          return !used;
        });
      }
    }
  }
}
