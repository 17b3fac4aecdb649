import { useEffect, useMemo, type ReactNode } from 'react';
import { create } from 'zustand';
import type { Owner } from '../../broker/features/config/api.ts';
import { useBusiness } from '../business/business.tsx';
import { useRepeat, type Step } from '../connection/calls.ts';
import { Badge, type Tone } from '../ui/controls.tsx';
import './ownership.css';

const MOST_KEYS = 1000;

const LOOKS: Record<Owner, { tone: Tone; title: string }> = {
  file: { tone: 'accent', title: 'The configuration file owns this. A change here overrides the file.' },
  console: { tone: 'plain', title: 'The console owns this. The configuration file does not have it.' },
  overridden: { tone: 'wait', title: 'The configuration file has this, but it was changed here, and that holds.' },
};

/** What each badge on the screen asks about. One call for each kind answers them all. */
const asked = new Set<{ kind: string; id: string }>();
const useAskings = create(() => 0);
const useOwners = create<Record<string, Owner | undefined>>(() => ({}));

const nameOf = (business: string | undefined, kind: string, id: string): string => JSON.stringify([business, kind, id]);

/** Keeps the badges up to date. It stands once in the page. */
export function OwnerWatch(): null {
  const [askings, { business }] = [useAskings(), useBusiness()];
  const step = useMemo<Step | undefined>(() => {
    if (!askings || !asked.size) return undefined;
    return async (api, signal) => {
      const found: Record<string, Owner> = {};
      for (const kind of new Set([...asked].map((each) => each.kind))) {
        const keys = [...asked].flatMap((each) => (each.kind === kind ? each.id : []));
        // The view itself says so if its things cannot be listed.
        const answer = await api
          .call('configuration.owners', { kind, business, keys: keys.length > MOST_KEYS ? undefined : keys }, signal)
          .catch(() => undefined);
        for (const { key, owner } of answer?.hasFile ? answer.owners : []) found[nameOf(business, kind, key)] = owner;
      }
      if (!signal.aborted) useOwners.setState(found, true);
    };
  }, [askings, business]);
  useRepeat(step, 5000);
  return null;
}

/** Whether the file or the console owns a thing. A broker with no file shows none. */
export function OwnerBadge({ kind, id }: { kind: string; id: string }): ReactNode {
  const { business } = useBusiness();
  const owner = useOwners((owners) => owners[nameOf(business, kind, id)]);
  useEffect(() => {
    const asking = { kind, id };
    asked.add(asking);
    useAskings.setState((count) => count + 1);
    return () => void asked.delete(asking);
  }, [kind, id]);
  return (
    owner && (
      <Badge {...LOOKS[owner]} data-owner={owner}>
        {owner}
      </Badge>
    )
  );
}
