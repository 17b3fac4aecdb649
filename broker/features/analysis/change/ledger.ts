import { LimitError, formatDuration, stringifyJson, type Notify, type TriedMatch } from '../../../../sdk/internal.ts';
import type { ChangedMatch, ChangePreview } from '../api/index.ts';

const MAX_DIFFERENCES = 100_000;
const MOST = { matches: 500, told: 200, characters: 300 };

export type Side = 'before' | 'after';

interface Brief {
  /** All that is compared. */
  line: string;
  told: string[];
}

type Place = Pick<ChangedMatch, 'subscription' | 'time' | 'key' | 'cleared'> & Record<Side, Brief[]>;

function lineOf({ fields, actions = [] }: TriedMatch, notify: Notify | undefined): string {
  const sends = notify?.sends.map(({ to, after }) => (after ? `${to} after ${formatDuration(after)}` : to)) ?? [];
  return [
    notify?.severity,
    Object.keys(fields).length && stringifyJson(fields),
    ...actions.map(({ publish, call, body }) => `${publish ? `publishes ${publish}` : `calls ${call}`} ${body}`.trim()),
    sends.length && `tells ${sends.join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** Takes the matches of both sides as they come. Those that both have cancel, so it holds only the difference. */
export class Ledger {
  private readonly places = new Map<string, Place>();
  private readonly totals = new Map<string, Record<Side, number>>();

  add(side: Side, match: TriedMatch, notify: Notify | undefined, told: () => string[]): void {
    const { subscription, time, key, cleared, topic } = match;
    const total = this.totals.get(subscription) ?? { before: 0, after: 0 };
    if (notify) total[side]++;
    this.totals.set(subscription, total);
    const name = stringifyJson([subscription, time, key, !!cleared, topic]);
    const place = this.places.get(name) ?? { subscription, time, key, cleared, before: [], after: [] };
    const [others, line] = [place[side === 'before' ? 'after' : 'before'], lineOf(match, notify)];
    const twin = others.findIndex((each) => each.line === line);
    if (twin >= 0) others.splice(twin, 1);
    else place[side].push({ line, told: told() });
    if (!place.before.length && !place.after.length) this.places.delete(name);
    else if (this.places.set(name, place).size > MAX_DIFFERENCES)
      throw new LimitError(`Over ${MAX_DIFFERENCES.toLocaleString('en')} matches differ. Take a shorter time.`);
  }

  summary(
    touched: Pick<ChangePreview['subscriptions'][number], 'id' | 'change'>[],
  ): Pick<ChangePreview, 'subscriptions' | 'matches' | 'told'> {
    const rows = new Map(
      touched.map(({ id, change }) => [
        id,
        { id, change, before: 0, after: 0, ...this.totals.get(id), gained: 0, lost: 0, altered: 0 },
      ]),
    );
    const people = new Map<string, ChangePreview['told'][number]>();
    const matches: ChangedMatch[] = [];
    function tell(way: 'gained' | 'lost', own: Brief | undefined, other: Brief | undefined): void {
      const others = new Set(other?.told);
      for (const to of own?.told.filter((each) => !others.has(each)) ?? [])
        (people.get(to) ?? people.set(to, { to, gained: 0, lost: 0 }).get(to)!)[way]++;
    }
    for (const { before, after, ...place } of this.places.values())
      for (let at = 0; at < Math.max(before.length, after.length); at++) {
        const [old, fresh] = [before[at], after[at]];
        const change = !old ? 'gained' : fresh ? 'altered' : 'lost';
        rows.get(place.subscription)![change]++;
        tell('gained', fresh, old);
        tell('lost', old, fresh);
        matches.push({
          ...place,
          change,
          before: old?.line.slice(0, MOST.characters),
          after: fresh?.line.slice(0, MOST.characters),
        });
      }
    return {
      subscriptions: [...rows.values()],
      matches: matches.sort((a, b) => Date.parse(a.time) - Date.parse(b.time)).slice(-MOST.matches),
      told: [...people.values()]
        .sort((a, b) => b.gained + b.lost - a.gained - a.lost || a.to.localeCompare(b.to))
        .slice(0, MOST.told),
    };
  }
}
