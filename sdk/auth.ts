import type { Account, AccountInfo } from './api/index.ts';
import type { Signal } from '../engine/contracts/disposable.ts';

/** What a client shows. A browser can be made to send anything but a token, so HTTP gives only that. */
export interface Credentials {
  token?: string | undefined;
  /** From a protocol whose clients need no account until one exists. The password may also be a token. */
  login?: { username?: string | undefined; password?: string | undefined };
  /** From the client's transport: the account that its verified certificate names. */
  certifiedName?: string | undefined;
}

/** Knows who may come in. The broker does the enforcing, alike for every protocol. */
export interface Auth {
  readonly isEmpty: boolean;
  /** Emitted with an account's name when it changes. `revoked` when a way into it has ended. */
  readonly changed: Signal<{ name: string; revoked: boolean }>;
  account(name: string): Account | undefined;
  /** The name of the account that has this token. */
  ownerOf(token: string): string | undefined;
  checkPassword(name: string, password: string): Promise<boolean>;
  /** For one whose accounts are its own to change. */
  readonly admin?: {
    list(): AccountInfo[];
    put(change: Partial<Account> & { name: string; password?: string }): Promise<AccountInfo>;
    delete(name: string): void;
    createToken(name: string, label: string): { id: string; token: string };
    deleteToken(name: string, id: string): void;
  };
}
