import type { Rights } from '../interact/rights.ts';
import type {
  Api,
  CallName,
  CheckedInput,
  Disposable,
  Output,
  Principal,
  StreamName,
  Watcher,
} from '../../../sdk/internal.ts';

export interface Caller {
  readonly principal: Principal;
  readonly rights: Rights;
  /** The client's IP address, if it came over the network. */
  readonly address?: string | undefined;
  /** Their own calls, for a handler that puts several answers together. The broker's calls to itself have none. */
  readonly api?: Api;
  readonly signal?: AbortSignal | undefined;
}

export type CallHandlers = {
  [Name in CallName]: (input: CheckedInput<Name>, caller: Caller) => Output<Name> | Promise<Output<Name>>;
};

/** Each opens a stream and gives what closes it. */
export type StreamHandlers = {
  [Name in StreamName]: (input: CheckedInput<Name>, watcher: Watcher<Output<Name>>, caller: Caller) => Disposable;
};

/** The handlers of the calls whose names begin with one of these words. */
export type CallsOf<Group extends string> = Pick<CallHandlers, Extract<CallName, `${Group}.${string}`>>;
