import type { Match, Subscription } from '../../../../sdk/internal.ts';
import type * as Liquid from './liquid.ts';
import { matchVariables } from './words.ts';

const LONGEST = 200;
const MAX_COMPILED = 10_000;

/** Fills in the titles of `<notify>`. Liquid is large, so it is loaded when the first subscription has one. */
export class Titles {
  private liquid: typeof Liquid | undefined;
  private loading: Promise<unknown> | undefined;
  private readonly compiled = new Map<string, Liquid.CompiledTemplate>();

  get isReady(): boolean {
    return this.liquid !== undefined;
  }

  /** Resolves once the titles that have been asked for are there. */
  get ready(): Promise<unknown> {
    return Promise.resolve(this.loading).then(() => new Promise(setImmediate));
  }

  prepare(subscription: Subscription | undefined): void {
    if (subscription?.notify.some(({ title }) => title !== undefined)) void this.load();
  }

  async of(source: string | undefined, match: Match): Promise<string | undefined> {
    if (source !== undefined) await this.load();
    return this.now(source, match);
  }

  /** Undefined if there is none, it fails, or it cannot be had yet. The plain title is better than no alarm. */
  now(source: string | undefined, match: Match): string | undefined {
    const { liquid, compiled } = this;
    if (source === undefined || !liquid) return undefined;
    try {
      if (compiled.size >= MAX_COMPILED) compiled.clear();
      if (!compiled.has(source))
        compiled.set(
          source,
          new liquid.CompiledTemplate({ default: { title: source, text: '', html: '', digest: '' } }),
        );
      const title = compiled.get(source)!.render('', 'title', matchVariables({ match }), (value) => value);
      return title?.replace(/\s+/g, ' ').slice(0, LONGEST) || undefined;
    } catch {
      return undefined;
    }
  }

  private load(): Promise<unknown> {
    return (this.loading ??= import('./liquid.ts').then((liquid) => (this.liquid = liquid)));
  }
}
