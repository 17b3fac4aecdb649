/** The one check of who may make a call. Each call declares its role and its topics, and none is made without passing here. */
import {
  ForbiddenError,
  InputError,
  NotFoundError,
  ROLES,
  TextError,
  closest,
  isConditional,
  isRecord,
  parseExpression,
  quote,
  suggest,
  type CallSpec,
  type Principal,
  type z,
} from '../../../sdk/internal.ts';
import { NO_RIGHTS } from '../interact/rights.ts';
import { isVisible, refuseIfNeeded } from '../interact/subscription-rights.ts';
import type { SubscriptionManager } from '../subscribe/manager.ts';
import type { Caller } from './handlers.ts';

type Input = Record<string, unknown>;
/** Throws unless the caller may make a call in whose input `named` stands. */
type Guard = (named: never, caller: Caller, input: Input) => void | Promise<void>;
/** By what an input can name, as a call's `topics` spell it. */
export type Guards = Readonly<Record<string, Guard>>;

export const kernelGuards = (subscriptions: SubscriptionManager): Guards => ({
  subscription(id: string, { rights }) {
    subscriptions.get(id, (entry) => isVisible(entry, rights));
  },

  changedSubscription(id: string, { rights }) {
    refuseIfNeeded(
      subscriptions,
      subscriptions.get(id, (entry) => isVisible(entry, rights)),
      rights,
    );
  },

  subscriptionId(id: string, { rights }) {
    const entry = subscriptions.find(id);
    if (entry && !isVisible(entry, rights))
      throw new ForbiddenError(`The id ${quote(id)} is taken by a subscription that is not yours to see. Use another.`);
    if (entry) refuseIfNeeded(subscriptions, entry, rights);
  },

  matches(id: string, { rights }) {
    subscriptions.get(
      id,
      (entry) =>
        isVisible(entry, rights) ||
        (entry.subscription?.notify ?? []).some(({ shares, topic }) => shares && rights.mayReadTopic(topic)),
    );
  },

  expression(text: string, { rights }) {
    try {
      if (text.trim()) rights.refuseLookups(parseExpression(text));
    } catch (error) {
      // The handler says where it is wrong.
      if (!(error instanceof TextError)) throw error;
    }
  },

  /** A declared type turns a topic's events away, which changes what its readers get. */
  declaration(topic: string, { rights }) {
    if (!rights.publish.hasAllOf(topic)) throw rights.refusal('publish on', topic);
    if (!rights.subscribe.hasAllOf(topic)) throw rights.refusal('read all of', topic);
  },
});

function describeIssue(issue: z.core.$ZodIssue, { input }: CallSpec): string {
  if (issue.code !== 'unrecognized_keys' || issue.path.length)
    return `${issue.path.join('.') || 'The input'} is wrong: ${issue.message}.`;
  return `There is no parameter ${quote(issue.keys[0]!)}. ${suggest(issue.keys[0]!, Object.keys(input.shape))}`;
}

/**
 * A thing may be sent back as it was given out. Its `revision` is then no precondition, since programs that know nothing
 * of revisions send back old ones, and those of other things.
 */
function withoutRevision(input: unknown): unknown {
  if (!isRecord(input)) return input;
  const { revision: _, ...rest } = input;
  return rest;
}

/** The checked input, if there is such a call and this role may make it. */
export function admitRole(
  specs: Readonly<Record<string, CallSpec>>,
  name: string,
  input: unknown,
  { role }: Principal,
): never {
  const spec = Object.hasOwn(specs, name) ? specs[name] : undefined;
  if (!spec) {
    const likely = closest(String(name), Object.keys(specs));
    throw new NotFoundError(`There is no call ${quote(String(name))}.${likely ? ` Did you mean ${likely}?` : ''}`);
  }
  if (!ROLES.includes(spec.role) || ROLES.indexOf(role) < ROLES.indexOf(spec.role))
    throw new ForbiddenError(`This needs the role ${spec.role}, and yours is ${role}. Ask an admin.`);
  const { data, error } = spec.input.safeParse((isConditional(spec) ? withoutRevision(input) : input) ?? {});
  if (error) throw new InputError(describeIssue(error.issues[0]!, spec));
  return data as never;
}

/**
 * The caller as the call's handler may know them, if their rights allow the call. It is a promise only where the store had
 * to be asked, so that most calls run in the turn in which they were made.
 */
export function admitTopics(
  guards: readonly Guards[],
  { topics }: CallSpec,
  input: Input,
  caller: Caller,
): Caller | Promise<Caller> {
  if (topics === 'none') return { ...caller, rights: NO_RIGHTS };
  if (topics === 'readable') return caller;
  if (topics === 'all') {
    if (caller.rights.readsAll) return caller;
    throw new ForbiddenError('This touches every topic, and your account may not read them all. Ask an admin who may.');
  }
  const checks = Object.entries(topics ?? {}).map(([field, what]) => ({
    named: input[field] as never,
    all: guards.flatMap((each) => each[what] ?? []),
  }));
  if (!checks.length || checks.some(({ all }) => !all.length))
    throw new ForbiddenError('This call does not say which topics it touches, so nobody may make it.');
  const waits = checks.flatMap(({ named, all }) =>
    named === undefined ? [] : all.flatMap((guard) => guard(named, caller, input) ?? []),
  );
  return waits.length ? Promise.all(waits).then(() => caller) : caller;
}
