import { isDeepStrictEqual } from 'node:util';
import type { Kernel } from '../kernel.ts';
import { InputError, messageOf, z, type Precondition, type SettingsInfo } from '../../../sdk/internal.ts';
import { maskSecrets, restoreSecrets } from '../services/secrets.ts';
import { LIMITS, type Values } from '../services/setting-sources.ts';
import { Turns } from '../services/turns.ts';
import { refuseIfStale, revisionOf } from '../store/revision.ts';
import type { CallsOf } from './handlers.ts';

type Parts = Pick<Kernel, 'choices' | 'configuration' | 'log' | 'services' | 'settings'>;

export function settingsCalls({ services, settings, choices, configuration, log }: Parts): CallsOf<'settings'> {
  const turns = new Turns();
  const resolve = (id: string): string => (id === LIMITS ? id : services.resolve(id));
  const hide = (text: string): string => configuration?.hide(text) ?? text;

  function describe(id: string): SettingsInfo {
    const schema = z.toJSONSchema(settings.schemaOf(id), { io: 'input', unrepresentable: 'any' });
    const values = maskSecrets(settings.valuesOf(id), schema, (text) => hide(text) !== text) as Values;
    return {
      schema,
      values,
      pinned: Object.keys(settings.flagsOf(id)),
      changed: Object.keys(choices.settingsOf(id) ?? {}),
      inFile: configuration?.namesOf(id) ?? [],
      // A secret that is retyped here changes it. The file's secrets stay out, so that no guess can be tested against it.
      revision: revisionOf([values, choices.settingsOf(id)]),
    };
  }

  /** Only what differs from the file is kept, so that the file goes on ruling the rest. */
  function choose(id: string, given: Values): Values {
    const [flags, current] = [settings.flagsOf(id), settings.valuesOf(id)];
    const values = restoreSecrets(given, current) as Values;
    const pinned = Object.keys(flags).find((name) => name in values && !isDeepStrictEqual(values[name], flags[name]));
    if (pinned) throw new InputError(`${pinned} is set by a command-line flag. Start the broker without that flag.`);
    const base = settings.valuesOf(id, {});
    const { error } = settings.schemaOf(id).safeParse({ ...base, ...values });
    const [issue] = error?.issues ?? [];
    if (issue) throw new InputError(hide(`${issue.path.join('.') || 'A setting'} is wrong: ${issue.message}`));
    return Object.fromEntries(Object.entries(values).filter(([name, value]) => !isDeepStrictEqual(value, base[name])));
  }

  async function put(id: string, given: Values, ifRevision: Precondition | undefined): Promise<SettingsInfo> {
    refuseIfStale('configuration of', id, ifRevision, () => describe(id).revision);
    const old = choices.settingsOf(id);
    choices.setSettings(id, choose(id, given));
    if (id === LIMITS || services.describe(id).state !== 'running') return describe(id);
    const running = [id, ...services.dependants(id)];
    try {
      await services.restart(id);
    } catch (error) {
      choices.setSettings(id, old);
      for (const each of running) await services.start(each).catch((cause: unknown) => log.error(messageOf(cause)));
      throw error;
    }
    return describe(id);
  }

  return {
    'settings.get': ({ id }) => describe(resolve(id)),
    'settings.put': ({ id, values, ifRevision }) => turns.take(() => put(resolve(id), values, ifRevision)),
  };
}
