import type { Rights } from '../../../kernel/interact/rights.ts';
import { FROM_ANY_TOPIC, FROM_NO_TOPIC, type Provenance } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';

/** Which rows of the inbox and the delivery log a reader may have, as lists that a query can test before it pages or counts. */
export interface Scope {
  /** Undefined for all. */
  readonly provenances: Provenance[] | undefined;
  /** The topics of the matches whose fields are shared with this reader. */
  readonly sharedOn: string[];
}

export const WHOLE_SCOPE: Scope = { provenances: undefined, sharedOn: [] };

/** Knows the few different provenances that the rows have. They are read only once someone with narrow rights asks. */
export class Scopes {
  private readonly provenances = new Set([FROM_ANY_TOPIC, FROM_NO_TOPIC]);
  private readonly sharedOn = new Set<string>();
  private loading: Promise<void> | undefined;

  constructor(private readonly store: Store) {}

  note(provenance: Provenance, sharedOn: string | null): void {
    this.provenances.add(provenance);
    if (sharedOn !== null) this.sharedOn.add(sharedOn);
  }

  async of(rights: Rights): Promise<Scope> {
    if (rights.subscribe.isAll) return WHOLE_SCOPE;
    await (this.loading ??= this.load());
    return {
      provenances: [...this.provenances].filter((each) => rights.covers(each)),
      sharedOn: [...this.sharedOn].filter((topic) => rights.mayReadTopic(topic)),
    };
  }

  private async load(): Promise<void> {
    const sql = 'SELECT provenance, sharedOn FROM alerts UNION SELECT provenance, NULL FROM deliveries';
    try {
      const rows = await this.store.select<{ provenance: Provenance; sharedOn: string | null }>(sql);
      for (const { provenance, sharedOn } of rows) this.note(provenance, sharedOn);
    } catch (error) {
      this.loading = undefined;
      throw error;
    }
  }
}
