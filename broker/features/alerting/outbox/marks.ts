import type { Business } from '../people/business.ts';
import { errand } from './desks.ts';
import type { OutboxDependencies } from './parts.ts';

/** A claim that no mark has followed for so long is of a match that was not sent after all. */
const CLAIM_HOLDS = 60_000;

type Mark = [business: string, mark: string, until: number];

/** The marks that one match is about to set, each with until when. */
interface Claim {
  business: string;
  alert: number;
  /** When the match came. */
  time: number;
  marks: [mark: string, until: number][];
}

type AtDesk = { outbox: { fanOut: { marks: Marks } } };

export const storeMarks = errand('marks', ({ outbox }: AtDesk, marks: Mark[]) => outbox.fanOut.marks.store(marks));

export const claimMarks = errand('claim', ({ outbox }: AtDesk, claim: Claim) => outbox.fanOut.marks.grant(claim));

/**
 * Notes until when an offer's limit holds. Any subscription may send to an offer, so a shard first claims its marks of the steward,
 * and has that store them along with the notifications. A claim is only in memory, so a crash can cost a message too many, but loses none.
 */
export class Marks {
  private readonly untold: Mark[] = [];
  /** On the steward, by business and mark. */
  private readonly claims = new Map<string, { alert: number; until: number; made: number }>();

  constructor(
    private readonly parts: Pick<OutboxDependencies, 'askSteward' | 'businesses' | 'desks' | 'now' | 'store'>,
  ) {}

  put({ name, marks }: Business, mark: string, until: number): void {
    if (!this.parts.askSteward) return marks.put(mark, until);
    marks.follow(mark, until);
    this.untold.push([name, mark, until]);
    this.parts.store.beforeCommit(this.tell);
  }

  /** For a shard. Gives those that another match was first to have. */
  async claim(claim: Claim): Promise<Set<string>> {
    return new Set(claim.marks.length ? await this.parts.desks.askSteward(claimMarks, claim) : []);
  }

  /** Gives those that it refuses. */
  grant({ business, alert, time, marks }: Claim): string[] {
    const stored = this.parts.businesses.find(business)?.marks;
    return marks.flatMap(([mark, until]) => {
      const other = this.claims.get(`${business} ${mark}`);
      if ((stored?.find(mark) ?? 0) > time || (other && other.alert !== alert && other.until > time)) return mark;
      this.claims.set(`${business} ${mark}`, { alert, until, made: this.parts.now() });
      return [];
    });
  }

  store(marks: Mark[]): void {
    for (const [name, mark, until] of marks) {
      const stored = this.parts.businesses.find(name)?.marks;
      if (stored && (stored.find(mark) !== undefined || stored.size < stored.spec.max)) stored.put(mark, until);
      if (this.claims.get(`${name} ${mark}`)?.until === until) this.claims.delete(`${name} ${mark}`);
    }
  }

  sweep(now: number): void {
    for (const [key, { made }] of this.claims) if (now - made >= CLAIM_HOLDS) this.claims.delete(key);
  }

  private readonly tell = (): void => this.parts.desks.tellSteward(storeMarks, this.untold.splice(0));
}
