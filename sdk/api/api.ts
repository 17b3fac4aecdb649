import type { TocsinError } from '../../engine/contracts/errors.ts';
import type { Principal } from './account-shapes.ts';
import type { CallSpec } from './call-spec.ts';
import type { CallName, Input, Output, StreamName } from './calls.ts';

export interface Watcher<Item> {
  item(item: Item): void;
  /** The stream ended from the other side, for this reason. Not called after an abort. */
  end(reason: TocsinError): void;
}

/** The broker's control calls, for one caller. It is the same in the broker's process and at the far end of a wire. */
export interface Api {
  /** Rejects with a `TocsinError`. */
  call<Name extends CallName>(name: Name, input: Input<Name>, signal?: AbortSignal): Promise<Output<Name>>;
  /** Resolves once the stream is open, which may be after its first items. It runs until `signal` aborts. */
  watch<Name extends StreamName>(
    name: Name,
    input: Input<Name>,
    watcher: Watcher<Output<Name>>,
    signal: AbortSignal,
  ): Promise<void>;
}

export interface ApiHost {
  /** By name: the kernel's calls, and those of its features. */
  readonly calls: Readonly<Record<string, CallSpec>>;
  /** `address` is the client's, for the audit log and the limit on wrong passwords. */
  as(principal: Principal, address?: string): Api;
}
