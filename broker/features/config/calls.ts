import { NotFoundError } from '../../../sdk/internal.ts';
import type { CallsOf } from '../../kernel/control/handlers.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { ConfigurationChange } from './api.ts';
import type { ConfigurationManager } from './manager.ts';
import type { Offerer } from './shared.ts';
import type { Stock } from './stock.ts';

export function configurationCalls(
  kernel: Kernel,
  stock: () => Stock | Promise<Stock>,
  applier: () => ConfigurationManager | undefined = () => undefined,
  offerer?: Offerer,
): CallsOf<'configuration'> {
  const { cluster } = kernel;
  const followed = (): ConfigurationManager | undefined => (applier()?.exists ? applier() : undefined);

  function manager(): ConfigurationManager {
    const configuration = followed();
    if (!configuration) throw new NotFoundError('This broker has no configuration file. Start it with --config FILE.');
    return configuration;
  }

  async function onceSpread(changes: ConfigurationChange[]): Promise<{ changes: ConfigurationChange[] }> {
    await cluster?.spread();
    return { changes };
  }

  return {
    async 'configuration.status'() {
      const status = await manager().status();
      return { ...status, error: status.error ?? (await cluster?.configurationProblems()) };
    },
    'configuration.preview': async ({ text }) => ({ changes: await manager().preview(text.trim() ? text : undefined) }),
    async 'configuration.apply'({ force }) {
      await offerer?.offerNow();
      return onceSpread(await manager().apply(force));
    },
    'configuration.rollback': async ({ version, force }) => onceSpread(await manager().rollBack(version, force)),
    'configuration.revert': async ({ name }) => onceSpread(await manager().revert(name)),
    async 'configuration.owners'(asked, caller) {
      const { listOwners } = await import('./owners.ts');
      const ownership = followed()?.ownership;
      return {
        hasFile: ownership !== undefined,
        owners: await listOwners(kernel, await stock(), ownership, asked, caller),
      };
    },
    async 'configuration.export'() {
      const { exportAll } = await import('./export.ts');
      return exportAll(kernel, await stock(), followed()?.configuration, await followed()?.secretTest());
    },
  };
}
