import type { Core } from '../core.ts';
import {
  CALLS,
  ForbiddenError,
  InputError,
  NotFoundError,
  ROLES,
  STREAMS,
  closest,
  quote,
  suggest,
  type Api,
  type ApiHost,
  type CallSpec,
  type Disposable,
  type Principal,
  type z,
} from '../sdk/index.ts';
import { brokerCalls } from './broker-calls.ts';
import { eventCalls } from './event-calls.ts';
import type { CallHandlers, Caller } from './handlers.ts';
import { serviceCalls } from './service-calls.ts';
import { streamHandlers } from './streams.ts';
import { subscriptionCalls } from './subscription-calls.ts';

function describeIssue(issue: z.core.$ZodIssue, { input }: CallSpec): string {
  if (issue.code !== 'unrecognized_keys' || issue.path.length)
    return `${issue.path.join('.') || 'The input'} is wrong: ${issue.message}.`;
  return `There is no parameter ${quote(issue.keys[0]!)}. ${suggest(issue.keys[0]!, Object.keys(input.shape))}`;
}

/** The checked input, if there is such a call and this principal may make it. */
function admit(specs: Record<string, CallSpec>, name: string, input: unknown, { role }: Principal): never {
  const spec = Object.hasOwn(specs, name) ? specs[name] : undefined;
  if (!spec) {
    const likely = closest(String(name), Object.keys(specs));
    throw new NotFoundError(`There is no call ${quote(String(name))}.${likely ? ` Did you mean ${likely}?` : ''}`);
  }
  if (ROLES.indexOf(role) < ROLES.indexOf(spec.role))
    throw new ForbiddenError(`This needs the role ${spec.role}, and yours is ${role}. Ask an admin.`);
  const { data, error } = spec.input.safeParse(input ?? {});
  if (error) throw new InputError(describeIssue(error.issues[0]!, spec));
  return data as never;
}

export function createApiHost(core: Core): ApiHost {
  const calls: CallHandlers = {
    ...brokerCalls(core),
    ...eventCalls(core),
    ...subscriptionCalls(core),
    ...serviceCalls(core),
  };
  const streams = streamHandlers(core);
  const as = (principal: Principal): Api => ({
    async call(name, input, signal) {
      const checked = admit(CALLS, name, input, principal);
      return calls[name](checked, { principal, signal });
    },
    watch: (name, input, watcher, signal) =>
      new Promise((resolve) => {
        const checked = admit(STREAMS, name, input, principal);
        signal.throwIfAborted();
        const close = (): void => {
          signal.removeEventListener('abort', close);
          stream.dispose();
        };
        const own: typeof watcher = {
          item: (item) => signal.aborted || watcher.item(item),
          end(reason) {
            close();
            watcher.end(reason);
          },
        };
        const caller: Caller = { principal, signal };
        const stream: Disposable = streams[name](checked, own, caller);
        if (signal.aborted) close();
        else signal.addEventListener('abort', close);
        resolve();
      }),
  });
  return { as };
}
