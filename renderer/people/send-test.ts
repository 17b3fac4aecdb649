import type { Input } from '../../sdk/api/index.ts';
import { change } from '../connection/calls.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { inBusiness } from '../business/business.tsx';

/** Sends one message now, and tells the channel's answer. */
export function sendTest(trial: Input<'templates.test'>): void {
  change('templates.test', { ...inBusiness(), ...trial }).then(({ state, attempts }) => {
    const isSent = state === 'sent' || state === 'delivered';
    toast({
      kind: isSent ? 'notice' : 'failure',
      title: isSent ? 'The test was sent' : 'The test was not sent',
      text: attempts.at(-1)?.answer,
    });
  }, showFailure('The test was not sent'));
}
