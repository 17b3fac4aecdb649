/** How a node puts a question to the others. */
import type { Member } from './member.ts';
import { TIMEOUT } from './nats/nats.ts';
import { STEWARD } from './records.ts';

export async function askSteward<T>(
  member: Member,
  purpose: string,
  request: unknown,
  signal?: AbortSignal,
): Promise<T> {
  return member.switchboard.ask<T>(await member.lineTo(STEWARD), purpose, request, signal);
}

/** The answers of the other nodes. One that gives none soon is left out, so that a dying node does not blind the console. */
export function askOthers<T>(member: Member, purpose: string, request: unknown, timeout = TIMEOUT): Promise<T[]> {
  return answered(askEach<T>(member, purpose, request, timeout));
}

export function askEach<T>(member: Member, purpose: string, request: unknown, timeout = TIMEOUT): Promise<T>[] {
  const { roster, switchboard, id } = member;
  const others = roster.live.filter(({ node, state }) => node !== id && state !== 'starting');
  return others.map(({ node }) => switchboard.ask<T>(node, purpose, request, AbortSignal.timeout(timeout)));
}

export async function answered<T>(asked: Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(asked)).flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
}
