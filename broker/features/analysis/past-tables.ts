import { Tables } from '../../../engine/detection/tables.ts';
import { expressionsOf, partsOf, type Subscription, type Table, type TocsinEvent } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { findEvent } from '../../kernel/log/scan.ts';
import { marksOfTable, tableIn } from '../../kernel/subscribe/marks.ts';

function tablesReadBy(subscription: Subscription): string[] {
  const parts = expressionsOf(subscription).flatMap(([, expressions]) => expressions.flatMap(partsOf));
  const names = parts.flatMap((part) => (part.kind === 'call' && part.name === 'lookup' ? part.args.slice(0, 1) : []));
  return names.flatMap((name) => (name.kind === 'literal' ? String(name.value) : []));
}

/** The lookup tables that some subscriptions read, as they were at some place in the log. */
export class PastTables {
  readonly tables = new Tables();
  /** The topic filters of their marks. */
  readonly filters: string[];
  readonly names: string[];

  constructor(
    private readonly kernel: Pick<Kernel, 'events' | 'tables'>,
    subscriptions: readonly Subscription[],
  ) {
    this.names = [...new Set(subscriptions.flatMap(tablesReadBy))];
    this.filters = this.names.map((name) => `${marksOfTable(name)}+`);
  }

  /** The name of the table whose change this marks. */
  changedBy({ topic }: TocsinEvent): string | undefined {
    return this.names.find((name) => topic.startsWith(marksOfTable(name)));
  }

  /** Makes them what they were just after this sequence number. */
  async moveTo(after: number, names = this.names): Promise<void> {
    for (const name of names) {
      // Taken first, since a change from now on would leave a mark that holds just this.
      let table: Table | undefined = this.kernel.tables.get(name);
      const mark = await findEvent(this.kernel.events, {
        topics: [`${marksOfTable(name)}+`],
        after,
        includesAged: true,
      });
      if (mark) table = tableIn(mark);
      if (table) this.tables.set(name, table);
      else this.tables.delete(name);
    }
  }
}
