import { randomBytes } from 'node:crypto';
import { InputError, NAME_RULE, isName, quote, topicSetting } from '../../../sdk/internal.ts';
import { maskSecrets, restoreSecrets } from '../../kernel/services/secrets.ts';
import type { Collection, Collections } from '../../kernel/store/collection.ts';
import type { HookInfo, HookKind } from './api.ts';

const MAX_HOOKS = 1000;
const SECRETS = { properties: { secret: { secret: true } } };

export interface Hook {
  topic: string;
  kind: HookKind;
  secret: string;
}

function makeSecret(kind: HookKind): string {
  if (kind === 'stripe') throw new InputError('Stripe makes the secret. Give the one that it shows for the endpoint.');
  return kind === 'standard' ? `whsec_${randomBytes(32).toString('base64')}` : randomBytes(24).toString('hex');
}

/** Only an admin sets them, and nobody gets their secrets back. */
export class Hooks {
  private constructor(readonly stored: Collection<Hook>) {}

  static async load(collections: Collections): Promise<Hooks> {
    return new Hooks(await collections.open({ name: 'hooks', noun: 'hook', max: MAX_HOOKS }));
  }

  show(name: string): HookInfo {
    const hook = maskSecrets(this.stored.get(name), SECRETS, () => false) as Hook;
    return { name, ...hook, path: `/hooks/${encodeURIComponent(name)}` };
  }

  put(name: string, { topic, kind, secret: given }: Omit<Hook, 'secret'> & { secret?: string | undefined }): HookInfo {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    const fault = topicSetting().safeParse(topic).error?.issues[0];
    if (fault) throw new InputError(`${fault.message}.`);
    const old = this.stored.find(name);
    const known = (restoreSecrets({ secret: given }, old) as Partial<Hook>).secret ?? old?.secret;
    const secret = known ?? makeSecret(kind);
    if (kind === 'standard' && !/^(?:whsec_)?[a-z\d+/]{4,}=*$/i.test(secret))
      throw new InputError(
        'A secret of Standard Webhooks is whsec_ and then Base64. Give the one that the sender shows.',
      );
    this.stored.put(name, { topic, kind, secret });
    return { ...this.show(name), ...(known === undefined && { secret }) };
  }
}
