import { disposable, type ClusterAccess } from '../../sdk/internal.ts';
import type { Member } from './member.ts';
import { writeFrame } from './nats/frame.ts';
import type { Entry } from './nats/stream.ts';
import { TURN } from './records.ts';

interface Statement {
  node: string;
  /** All that it takes turns under. */
  names: string[];
  /** It has just started, and knows nothing of the others'. */
  isNew: boolean;
}

/** Which nodes take turns under which names. They say so in the stream, so that at each event all of them agree. */
export class TurnTaking {
  private readonly own = new Map<string, number>();
  private readonly byNode = new Map<string, Set<string>>();
  private readonly takers = new Map<string, string[]>();
  private isNew = true;
  private isDue = false;
  private stating = Promise.resolve();

  constructor(
    private readonly member: Member,
    private readonly signal: AbortSignal,
  ) {}

  join(name: string): ReturnType<ClusterAccess['takeTurns']> {
    const count = (by: number): void => {
      const now = (this.own.get(name) ?? 0) + by;
      if (now) this.own.set(name, now);
      else this.own.delete(name);
      this.state();
    };
    count(1);
    return {
      ...disposable(() => count(-1)),
      isMine: ({ sequence }) => {
        const takers = this.takersOf(name);
        return !takers.length || takers[sequence % takers.length] === this.member.id;
      },
    };
  }

  take({ subject, head }: Entry): void {
    for (const node of this.byNode.keys())
      if (!this.member.roster.has(node) && this.byNode.delete(node)) this.takers.clear();
    if (subject !== TURN) return;
    const { node, names, isNew } = head as unknown as Statement;
    this.byNode.set(node, new Set(names));
    this.takers.clear();
    if (isNew && node !== this.member.id && this.own.size) this.state();
  }

  /** Says where this node stands, once for all that changes while it is saying so. */
  state(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.stating = this.stating.then(async () => {
      const statement: Statement = { node: this.member.id, names: [...this.own.keys()], isNew: this.isNew };
      this.isDue = this.isNew = false;
      await this.member.stream.append(TURN, writeFrame(statement), this.signal).catch(() => undefined);
    });
  }

  private takersOf(name: string): string[] {
    if (!this.takers.has(name))
      this.takers.set(name, [...this.byNode].flatMap(([node, names]) => (names.has(name) ? node : [])).sort());
    return this.takers.get(name)!;
  }
}
