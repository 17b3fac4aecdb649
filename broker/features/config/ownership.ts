/** Which things the files own, and which of those someone has changed in the broker since. */
import type { Configurable } from '../../kernel/control/configurable.ts';
import type { Owner } from './api.ts';
import { copyOf, liveValue, splitName, splitWish, type StepContext } from './plan.ts';
import type { Configuration } from './read.ts';
import { namesOf } from './services.ts';
import type { Choice, Stock } from './stock.ts';
import type { Applied } from './thing-plan.ts';

export class Ownership {
  constructor(
    private readonly context: StepContext,
    private readonly stock: Stock,
    private readonly applied: Applied,
    private readonly configuration: Configuration,
  ) {}

  /** By name. That includes what was deleted in the broker. */
  async overridden(): Promise<string[]> {
    const names = Object.keys(this.applied.wishes);
    const found = names.filter((name) => this.differs(name));
    for (const kind of this.stock.kinds) {
      const own = names.filter((name) => splitName(name)[0] === kind.tag);
      const ownerOf = own.length ? await this.ofThings(kind) : undefined;
      for (const name of own) if (ownerOf!(name) === 'overridden') found.push(name);
    }
    return found;
  }

  /** Tells by a thing's name. */
  async ofThings(kind: Configurable, choice?: Choice): Promise<(name: string) => Owner> {
    const { wishes, prints } = this.applied;
    const live = await this.stock.printsOf(kind, choice);
    return (name) =>
      !Object.hasOwn(wishes, name) ? 'console' : live.get(name) === prints[name] ? 'file' : 'overridden';
  }

  ofSubscription(id: string): Owner {
    return this.of([`subscription ${id}`]);
  }

  ofService(id: string): Owner {
    const active = `active ${id.split('.')[0]}`;
    return this.of([`service ${id}`, `settings ${id}`, ...(this.applied.wishes[active] === id ? [active] : [])]);
  }

  ofPlugin(name: string): Owner {
    return this.of([...this.context.libraries].flatMap(([path, own]) => (own === name ? `library ${path}` : [])));
  }

  private of(names: string[]): Owner {
    const wished = names.filter((name) => Object.hasOwn(this.applied.wishes, name));
    return !wished.length ? 'console' : wished.some((name) => this.differs(name)) ? 'overridden' : 'file';
  }

  /** For what the kernel has. */
  private differs(name: string): boolean {
    const { kernel, libraries } = this.context;
    const { wishes, prints } = this.applied;
    const [what, which] = splitName(name);
    if (what === 'service' || what === 'active') return liveValue(kernel, name) !== wishes[name];
    if (what === 'library') return name in prints && copyOf(kernel, libraries.get(which)) !== prints[name];
    if (what === 'settings') {
      const chosen = kernel.choices.settingsOf(which) ?? {};
      return namesOf(this.configuration, which).some((each) => Object.hasOwn(chosen, each));
    }
    if (what !== 'subscription') return false;
    const stored = kernel.subscriptions.find(which)?.stored;
    const [meaning, owner = stored?.owner] = splitWish(wishes[name]);
    return (
      liveValue(kernel, name) !== meaning || stored?.owner !== owner || stored?.paused !== `paused ${which}` in wishes
    );
  }
}
