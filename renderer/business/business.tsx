import { useState, type ReactNode } from 'react';
import type { CallName, Input, Output } from '../../sdk/api/index.ts';
import { usePoll } from '../connection/calls.ts';
import { changeQuery, currentQuery, useParameter, useSearch } from '../navigation/route.ts';
import { Button, SearchBox } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';

/** Whose people the views show. Undefined for the account's own; only an admin has others to choose from. */
export const useBusiness = (): { business?: string } => ({ business: useParameter('business')[0] });

export const inBusiness = (): { business?: string } => ({ business: currentQuery().business });

export function BusinessPicker(): ReactNode {
  const { business } = useBusiness();
  const businesses = usePoll('businesses.list', {}, 10_000).data ?? [];
  if (businesses.length < 2) return <span className="muted small">{businesses[0]?.title}</span>;
  return (
    <select
      aria-label="Business"
      value={business ?? businesses[0]!.name}
      onChange={({ target }) => changeQuery({ business: target.value, open: undefined })}
    >
      {businesses.map(({ name, title }) => (
        <option key={name} value={name}>
          {title || name}
        </option>
      ))}
    </select>
  );
}

type ListName = { [Name in CallName]: Output<Name> extends { items: unknown[] } ? Name : never }[CallName];

interface Paged<Name extends ListName> {
  items?: Output<Name>['items'];
  error?: string;
  search: string;
  /** How many there are, if the broker says. */
  note?: string;
  /** The search box, and the buttons that turn the pages. */
  controls: ReactNode;
}

/** One page of one of the business's lists. Another search or filter goes back to the first page. */
export function usePaged<Name extends ListName>(name: Name, filter: Partial<Input<Name>> = {}): Paged<Name> {
  const [search, setSearch] = useSearch();
  const asked = JSON.stringify([search, filter]);
  const [turned, setTurned] = useState({ asked, cursors: [] as string[] });
  const cursors = turned.asked === asked ? turned.cursors : [];
  const input = { ...useBusiness(), ...filter, search: search.slice(0, 200), after: cursors.at(-1) };
  const { data, error } = usePoll(name, input as Input<Name>, 2000);
  const { items, next, total } = data ?? {};
  const controls = (
    <>
      <SearchBox label="Search" value={search} onText={setSearch} />
      {(cursors.length > 0 || next !== undefined) && (
        <>
          <Button disabled={!cursors.length} onClick={() => setTurned({ asked, cursors: cursors.slice(0, -1) })}>
            Previous
          </Button>
          <Button disabled={next === undefined} onClick={() => setTurned({ asked, cursors: [...cursors, next!] })}>
            Next
          </Button>
        </>
      )}
    </>
  );
  return { items, error, search, note: total ? formatCount(total) : undefined, controls };
}
