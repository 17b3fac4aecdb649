import { isRecord, quote } from '../broker/language/index.ts';
import { UsageError } from './output.ts';

type Tree = Record<string, unknown>;

function readValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Applies `--set NAME=VALUE` to the limits and to the services' settings. A value is JSON if it reads as that, else text. */
export function applySettings(given: string[] = [], target: { limits: Tree; settings: Tree }): void {
  for (const argument of given) {
    const [, owner, name, value] = /^(limits|[a-z]+\.[\w-]+)\.([a-z][\w.]*)=(.*)$/is.exec(argument) ?? [];
    if (owner === undefined) {
      throw new UsageError(
        `--set ${quote(argument)} is not NAME=VALUE. Write limits.maxKeys=1000, or a service's id and its setting: protocol.http.host=::1.`,
      );
    }
    const path = owner === 'limits' ? name!.split('.') : [owner, ...name!.split('.')];
    let tree = owner === 'limits' ? target.limits : target.settings;
    for (const step of path.slice(0, -1))
      tree = (Object.hasOwn(tree, step) && isRecord(tree[step]) ? tree[step] : (tree[step] = {})) as Tree;
    tree[path.at(-1)!] = readValue(value!);
  }
}
