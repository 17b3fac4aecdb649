/** The variables that stand for an export's secrets. */
import { HIDDEN_PREFIX, isRecord } from '../../../sdk/internal.ts';
import { maskSecrets } from '../../kernel/services/secrets.ts';
import type { Schema } from './form.ts';
import { Variable } from './print.ts';

/** Slack, Discord and their like put the secret in the path, as a long word. */
function isSecretUrl(text: string): boolean {
  if (!/^[a-z][\w+.-]*:\/\/\S+$/i.test(text)) return false;
  const [, authority = '', rest = ''] = /:\/\/([^/?#]*)(.*)/.exec(text)!;
  return authority.includes('@') || /[?#].|[^/]{16}/.test(rest);
}

export class Variables {
  /** What each stands for, by its name. */
  readonly meanings = new Map<string, string>();

  /** @param isFromFiles Whether a text holds a secret of the present configuration. */
  constructor(private readonly isFromFiles: (text: string) => boolean) {}

  /** The same values, with a variable in the place of each secret. `owner` is such as `hook github`. */
  replace<T>(owner: string, values: T, schema: Schema, isSecret?: (text: string) => boolean): T {
    const masked = maskSecrets(
      values,
      schema,
      (text) => this.isFromFiles(text) || isSecretUrl(text) || isSecret?.(text) === true,
    );
    const visit = (value: unknown, plain: unknown, path: string[]): unknown => {
      if (typeof value === 'string')
        return value !== plain && value.startsWith(HIDDEN_PREFIX) ? this.add(owner, path) : value;
      const inner = (item: unknown, key: string): unknown =>
        visit(item, (plain as Record<string, unknown>)[key], [...path, key]);
      if (Array.isArray(value)) return value.map((item, index) => inner(item, String(index)));
      return isRecord(value)
        ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]))
        : value;
    };
    return visit(masked, values, []) as T;
  }

  private add(owner: string, path: string[]): Variable {
    const words = [owner, ...path].join('_').replace(/(?<=[a-z])(?=[A-Z])/g, '_');
    const stem = words.toUpperCase().replace(/[^A-Z\d]+/g, '_');
    let name = stem;
    for (let count = 2; this.meanings.has(name); count++) name = `${stem}_${count}`;
    this.meanings.set(name, `${path.join('.')} of ${owner}`);
    return new Variable(name);
  }
}
