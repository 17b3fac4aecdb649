import { call } from '../connection/calls.ts';

/** Whether the broker is past its first run. If it cannot say, Alarms shows why. */
export const hasStarted = (): Promise<boolean> =>
  call('subscriptions.list', {}).then(
    ({ length }) => length > 0,
    () => true,
  );
