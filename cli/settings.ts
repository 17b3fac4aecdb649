import { isRecord, quote } from '../broker/language/index.ts';
import { PORTS, type BrokerFlags, type Protocol } from './flags.ts';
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
function applySettings(given: string[], target: { limits: Tree; settings: Tree }): void {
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
      tree = Object.hasOwn(tree, step) && isRecord(tree[step]) ? tree[step] : (tree[step] = {});
    tree[path.at(-1)!] = readValue(value!);
  }
}

export interface Chosen {
  limits: Tree;
  settings: Record<string, Tree>;
  /** The services that a flag names. The broker does not start without them. */
  required: string[];
}

/** What the port flags and `--set` ask of a broker, be it that of `serve` or of the desktop app. */
export function readBrokerFlags({ set = [], ...ports }: BrokerFlags, consoleDir: string): Chosen {
  const chosen: Chosen = { limits: {}, settings: {}, required: [] };
  for (const name of Object.keys(PORTS) as Protocol[]) {
    const id = `protocol.${name}`;
    chosen.settings[id] = { port: ports[name] ?? PORTS[name].usual, ...(name === 'http' && { consoleDir }) };
    if (ports[name] !== undefined) chosen.required.push(id);
  }
  applySettings(set, chosen);
  const named = Object.keys(chosen.settings).filter((id) => set.some((argument) => argument.startsWith(`${id}.`)));
  return { ...chosen, required: [...new Set([...chosen.required, ...named])] };
}
