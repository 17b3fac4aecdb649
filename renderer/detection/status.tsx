import type { ReactNode } from 'react';
import type { SubscriptionInfo } from '../../sdk/api/index.ts';
import { change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { confirm } from '../ui/confirm.ts';
import { Badge, Switch } from '../ui/controls.tsx';
import { showFailure } from '../ui/toast.ts';

const LOOKS = {
  running: { tone: 'good', word: 'running' },
  paused: { tone: 'plain', word: 'off' },
  suspended: { tone: 'bad', word: 'suspended' },
} as const;

export function StateBadge({ state }: Pick<SubscriptionInfo, 'state'>): ReactNode {
  return <Badge tone={LOOKS[state].tone}>{LOOKS[state].word}</Badge>;
}

/** Asks first, if anything would notice. */
async function pause(id: string): Promise<void> {
  const dependants = await dependantsOf(`subscription:${id}`);
  const text = 'It matches nothing until it is switched on again.';
  if (
    !dependants.lines.length ||
    (await confirm({ title: `Switch ${id} off?`, text, dependants, action: 'Switch off' }))
  )
    await change('subscriptions.pause', { id });
}

export function SubscriptionSwitch({ id, state }: Pick<SubscriptionInfo, 'id' | 'state'>): ReactNode {
  const isAnalyst = useRole('analyst');
  const onChange = (on: boolean): void => {
    (on ? change('subscriptions.resume', { id }) : pause(id)).catch(
      showFailure(`Cannot switch ${id} ${on ? 'on' : 'off'}`),
    );
  };
  return <Switch label={`Run ${id}`} on={state !== 'paused'} disabled={!isAnalyst} onChange={onChange} />;
}
