import type { Business } from '../people/business.ts';
import { errand } from './desks.ts';
import type { OutboxDependencies } from './parts.ts';

type Mark = [business: string, mark: string, until: number];

export const storeMarks = errand('marks', ({ businesses }: OutboxDependencies, marks: Mark[]) => {
  for (const [name, mark, until] of marks) {
    const stored = businesses.find(name)?.marks;
    if (stored && (stored.find(mark) !== undefined || stored.size < stored.spec.max)) stored.put(mark, until);
  }
});

/** Notes until when an offer's limit holds. Any subscription may send to an offer, so a shard has the steward store that for all. */
export class Marks {
  private readonly untold: Mark[] = [];

  constructor(private readonly parts: Pick<OutboxDependencies, 'askSteward' | 'desks' | 'store'>) {}

  put({ name, marks }: Business, mark: string, until: number): void {
    if (!this.parts.askSteward) return marks.put(mark, until);
    marks.follow(mark, until);
    this.untold.push([name, mark, until]);
    this.parts.store.beforeCommit(this.tell);
  }

  private readonly tell = (): void => this.parts.desks.tellSteward(storeMarks, this.untold.splice(0));
}
