import { z, type Manifest, type Signal } from '../../../sdk/internal.ts';
import { BrokerLimits } from './limits.ts';

/** The id under which the broker's limits are treated as one more service's settings. */
export const LIMITS = 'limits';

export type Values = Record<string, unknown>;

/** What a configuration says of settings and limits. */
export interface FileSettings {
  limits(overrides: unknown): unknown;
  settings(id: string, manifest: Manifest, overrides: unknown): unknown;
  /** The names that it sets. */
  namesOf(id: string): string[];
  /** Takes its secrets out of a text. */
  hide(text: string): string;
  /** On a cluster's steward: the text that the other nodes take their settings from, and when that may have changed. */
  readonly inForce?: SettingsText | undefined;
  readonly changed?: Signal;
  /** On any other node: takes the steward's. */
  follow?(text: SettingsText): void;
}

/** With its variables as they were written, since each node fills in its own. */
export interface SettingsText {
  file: string;
  text: string;
}

interface Parts {
  services: { manifest(id: string): Manifest };
  configuration: FileSettings | undefined;
  choices: { settingsOf(id: string): Values | undefined };
  flags: Values;
}

/** Where settings come from. Name by name, a flag wins over the console, and the console over the configuration file. */
export class SettingSources {
  constructor(private readonly parts: Parts) {}

  schemaOf(id: string): z.ZodType {
    return id === LIMITS ? BrokerLimits : (this.parts.services.manifest(id).settings ?? z.strictObject({}));
  }

  flagsOf(id: string): Values {
    return (this.parts.flags[id] ?? {}) as Values;
  }

  /** Before the schema has checked them or filled in defaults. */
  valuesOf(id: string, chosen = this.parts.choices.settingsOf(id)): Values {
    const overrides = { ...chosen, ...this.flagsOf(id) };
    const { configuration, services } = this.parts;
    if (!configuration) return overrides;
    return (
      id === LIMITS ? configuration.limits(overrides) : configuration.settings(id, services.manifest(id), overrides)
    ) as Values;
  }
}
