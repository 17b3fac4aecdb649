import { z } from 'zod';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { Finding, Vocabulary } from '../engine/contracts/index.ts';
import { ProxyChoices, type ProblemDetails, type ProxyReport } from './api/index.ts';
import type { Conversation } from './interaction.ts';

/** What a client asks for when it connects. */
export const ProxyRequest = ProxyChoices.extend({
  runtime: z.enum(['node', 'browser']),
  /** The ids of the services whose code it has. */
  has: z.array(z.string().max(256)).max(1000),
  acceptsCode: z.boolean().default(false),
  publishes: z.array(z.string()).max(100).default([]),
});
export type ProxyRequest = z.infer<typeof ProxyRequest>;

/** What a proxy is to run. */
export interface Assembly {
  /** `code` is the module that exports it, for one that the client lacks. */
  services: { id: string; settings?: unknown; code?: string }[];
  filter?: string;
  detector?: string;
  /** The topic filters on which it holds back what nobody wants. */
  filtered: string[];
  /** Those that say `at="publisher"`, and are this proxy's to run. */
  subscriptions: { id: string; xml: string }[];
  /** The broker's words, for checking a subscription before it is sent. */
  vocabulary: Vocabulary;
  maxEventBytes: number;
}

/** A want as it travels to a publisher. */
export interface ProxyWant {
  key: number;
  topic: string;
  when?: string;
  /** The id of a subscription. An event that the publisher has run through that one itself is not wanted. */
  unless?: string;
}

export interface ProxyListener {
  assembled(assembly: Assembly): void;
  /** With `reset`, those that are added are all that there are. */
  wanted(change: { reset: boolean; added: ProxyWant[]; removed: number[] }): void;
}

/** The broker's end of one client's proxy. Its methods throw a `TocsinError` to refuse. */
export interface ProxyEnd extends Disposable {
  /** Tells the listener the whole assembly and all the wants before it returns, and from then on each change. */
  ask(request: ProxyRequest): void;
  report(report: ProxyReport): void;
  /** Hands a finding to its subscription's notifiers. Gives a promise if it must reach the disk first. */
  adopt(finding: Finding): Promise<void> | undefined;
}

export interface ProxyHost {
  open(client: Pick<Conversation, 'session' | 'principal' | 'address'>, listener: ProxyListener): ProxyEnd;
}

/** The answer to a publisher's numbered items. All were taken or refused for good, up to the one at which it stopped. */
export interface Forwarded {
  refused: { n: number; problem: ProblemDetails }[];
  stopped?: { n: number; problem: ProblemDetails };
}
