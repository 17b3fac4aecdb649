import { resolve } from 'node:path';
import { readLooseValue, setAt } from '../broker/features/config/values.ts';
import { quote } from '../engine/language/index.ts';
import { PORT_FLAGS, type BrokerFlags, type Protocol } from './flags.ts';
import { UsageError } from './output.ts';

type Tree = Record<string, unknown>;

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
    setAt(owner === 'limits' ? target.limits : target.settings, path, readLooseValue(value!));
  }
}

export interface Chosen {
  config?: string;
  applyConfig?: boolean;
  limits: Tree;
  settings: Record<string, Tree>;
  /** The services that a flag names. The broker does not start without them. */
  required: string[];
}

/** What the port flags and `--set` ask of a broker, be it that of `serve` or of the desktop app. */
export function readBrokerFlags({ set = [], config, applyConfig, ...ports }: BrokerFlags, consoleDir: string): Chosen {
  const chosen: Chosen = { config: config && resolve(config), applyConfig, limits: {}, settings: {}, required: [] };
  for (const name of Object.keys(PORT_FLAGS) as Protocol[]) {
    const id = `protocol.${name}`;
    chosen.settings[id] = {
      ...(ports[name] !== undefined && { port: ports[name] }),
      ...(name === 'http' && { consoleDir }),
    };
    if (ports[name] !== undefined) chosen.required.push(id);
  }
  applySettings(set, chosen);
  const named = Object.keys(chosen.settings).filter((id) => set.some((argument) => argument.startsWith(`${id}.`)));
  return { ...chosen, required: [...new Set([...chosen.required, ...named])] };
}
