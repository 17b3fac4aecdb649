import type { Collection } from '../../../kernel/store/collection.ts';
import type { RotaSettings } from '../api/index.ts';
import { spanAt, type Span } from './shifts.ts';

export interface Rota extends RotaSettings {
  name: string;
  /** A link to its feed works while this stays the same. */
  linkKey: number;
}

/** A business's rotas. */
export class Rotas {
  private readonly present = new WeakMap<Rota, Span>();

  constructor(readonly stored: Collection<Rota>) {}

  /** Undefined if nobody is, or if the name is no rota's. */
  onCall(name: string, now: number): string | undefined {
    const rota = this.stored.find(name);
    if (!rota) return undefined;
    let span = this.present.get(rota);
    if (!span || now < span.from || now >= span.until) this.present.set(rota, (span = spanAt(rota, now)));
    return span.recipient;
  }

  /** All who have a turn or an override. */
  peopleOf(name: string): string[] {
    const { members = [], overrides = [] } = this.stored.find(name) ?? {};
    return [...members.filter((id) => id !== null), ...overrides.map(({ recipient }) => recipient)];
  }

  /** Their place stays, empty, since closing it would move everyone else's turns. */
  forget(id: string): void {
    for (const rota of [...this.stored.values()].filter(({ name }) => this.peopleOf(name).includes(id)))
      this.stored.put(rota.name, {
        ...rota,
        members: rota.members.map((member) => (member === id ? null : member)),
        overrides: rota.overrides.filter(({ recipient }) => recipient !== id),
      });
  }
}
