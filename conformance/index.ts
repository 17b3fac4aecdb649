/** `tocsin/conformance`: holds a meta-service to the contract of its kind, in a real broker. */
import assert from 'node:assert/strict';
import { readFactories } from '../broker/kernel/services/manifests.ts';
import type { Factory, ServiceKind } from '../sdk/internal.ts';
import { checkDetector, checkFilter, checkOperator } from './engine-kinds.ts';
import {
  checkAdapter,
  checkAuth,
  checkChannel,
  checkHandler,
  checkNotifier,
  checkProtocol,
  checkPublisher,
} from './outer-kinds.ts';
import { withTrial, type Trial } from './trial.ts';

const CHECKS: Record<ServiceKind, (trial: Trial) => Promise<void>> = {
  adapter: checkAdapter,
  filter: checkFilter,
  operator: checkOperator,
  detector: checkDetector,
  notifier: checkNotifier,
  channel: checkChannel,
  handler: checkHandler,
  auth: checkAuth,
  protocol: checkProtocol,
  collector: checkPublisher,
  link: checkPublisher,
};

/** Rejects with what the service does wrong. It really runs, with these settings: a channel sends to `address`, and a protocol listens. */
export async function conform(factory: Factory, settings?: unknown, address?: string): Promise<void> {
  readFactories([factory]);
  await withTrial(factory, { settings, address }, async (trial) => {
    const { clock } = trial;
    await trial.stop();
    const timers = clock.pending;
    await trial.start();
    await trial.stop();
    assert.equal(clock.pending, timers, 'A timer outlived the service. Pass it to context.own.');
    await trial.start();
    await CHECKS[factory.manifest.kind](trial);
    const { state, error } = await trial.info();
    assert.equal(state, 'running', `The service failed: ${error}`);
  });
}
