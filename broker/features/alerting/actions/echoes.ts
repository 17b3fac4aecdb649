import { AT_ONCE } from './trails.ts';

/** A key's actions are tested once each has been followed at once by the next one's cause for so long. */
const FIRST_TEST = 10_000;
/** After a test that found no loop, the next is this many times as far off. */
const PATIENCE = 8;
/** Unlike each other, so that no source with a steady period passes for a loop in all of them. */
const PAUSES = [2000, 3500, 5000];
const MAX_CHAINS = 100_000;

interface Chain {
  /** When its last action was done. Infinity while one is under way. */
  acted: number;
  testAt: number;
  patience: number;
  /** How many pauses in a row have stopped its causes. */
  silences: number;
  pause?: { from: number; until: number } | undefined;
}

/**
 * Finds a loop that leaves no trail, such as one through MQTT 3.1.1 or a `<call>`. By its rate alone it looks like a quick
 * sensor, so an action is put off for a moment: a sensor goes on, but a loop falls silent until that action is done.
 */
export class Echoes {
  /** By lane. */
  private readonly chains = new Map<string, Chain>();

  /** Notes the cause of an action. True if that is the echo of the lane's own, and so is to be left out. */
  isEcho(lane: string, now: number): boolean {
    const chain = this.chains.get(lane);
    if (!chain) return false;
    const { pause } = chain;
    if (pause && chain.acted <= pause.from) {
      // What comes sooner may be the echo of an earlier action.
      if (now - pause.from < AT_ONCE) return false;
      const patience = chain.patience * PATIENCE;
      this.chains.set(lane, { acted: pause.until, testAt: now + patience, patience, silences: 0 });
    } else if (now - chain.acted >= AT_ONCE) this.chains.delete(lane);
    else if (pause) Object.assign(chain, { pause: undefined, silences: chain.silences + 1 });
    return this.chains.get(lane)?.silences === PAUSES.length;
  }

  /** Until when the lane's next action must wait, if it must. Otherwise it counts as under way until {@link done}. */
  begin(lane: string, now: number): number | undefined {
    const { chains } = this;
    if (!chains.has(lane) && chains.size < MAX_CHAINS)
      chains.set(lane, { acted: now, testAt: now + FIRST_TEST, patience: FIRST_TEST, silences: 0 });
    const chain = chains.get(lane);
    if (!chain) return undefined;
    const length = PAUSES[chain.silences];
    if (length && now >= chain.testAt) chain.pause ??= { from: now, until: now + length };
    if (chain.pause && now < chain.pause.until) return chain.pause.until;
    chain.acted = Infinity;
    return undefined;
  }

  /** An action that failed has no echo. */
  done(lane: string, now: number, hasWorked: boolean): void {
    const chain = this.chains.get(lane);
    if (chain && hasWorked) chain.acted = now;
    else this.chains.delete(lane);
  }

  sweep(now: number): void {
    for (const [lane, { acted, pause }] of this.chains)
      if (now - Math.max(acted, pause?.until ?? 0) >= AT_ONCE) this.chains.delete(lane);
  }

  /** After the clock was set. */
  forget(): void {
    this.chains.clear();
  }
}
