import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AuditEntry } from '../../sdk/api/index.ts';
import { stringifyJson } from '../../engine/language/index.ts';
import { call, usePoll } from '../connection/calls.ts';
import { Button, SearchBox } from '../ui/controls.tsx';
import { DataView, Preview } from '../ui/DataView.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { downloadCsv } from '../ui/download.ts';
import { formatDateTime } from '../ui/format.ts';
import { Listing } from '../ui/Listing.tsx';
import { showFailure } from '../ui/toast.ts';

const PAGE = 200;
const MOST_EXPORTED = 100_000;

async function exportAll(): Promise<void> {
  const entries: AuditEntry[] = [];
  for (let count = -1; entries.length > count && entries.length < MOST_EXPORTED;) {
    count = entries.length;
    entries.push(...(await call('audit.list', { before: entries.at(-1)?.position, limit: 1000 })));
  }
  const rows = entries.map(({ time, user, call, input, address = '' }) => [
    time,
    user,
    call,
    stringifyJson(input),
    address,
  ]);
  await downloadCsv('audit-log.csv', [['time', 'user', 'call', 'input', 'address'], ...rows]);
}

export function AuditLog(): ReactNode {
  /** Where each page that was gone back to begins. */
  const [pages, setPages] = useState<number[]>([]);
  const [search, setSearch] = useState('');
  const [opened, setOpened] = useState<AuditEntry>();
  const { data: entries, error } = usePoll('audit.list', { before: pages.at(-1), limit: PAGE }, 3000);
  const found = entries?.filter((entry) =>
    stringifyJson([entry.user, entry.address ?? '', entry.call, entry.input])
      .toLowerCase()
      .includes(search.trim().toLowerCase()),
  );
  const actions = (
    <>
      <SearchBox label="Search this page" value={search} onText={setSearch} />
      <Button disabled={!pages.length} onClick={() => setPages(pages.slice(0, -1))}>
        Newer
      </Button>
      <Button disabled={entries?.length !== PAGE} onClick={() => setPages([...pages, entries!.at(-1)!.position])}>
        Older
      </Button>
      <Button icon={Download} onClick={() => void exportAll().catch(showFailure('Cannot export the audit log'))}>
        Export
      </Button>
    </>
  );
  return (
    <>
      <Listing
        title="Audit log"
        note="who changed what, for a year"
        className="tall"
        {...{ actions, error }}
        items={found}
        none={search ? 'No entry on this page has that in it.' : 'Nothing has been changed yet.'}
        columns={[['Time', 170], ['User', 150], ['From', 140], ['Call', 200], ['Input']]}
        row={(entry) => (
          <tr key={entry.position}>
            <td className="muted number">{formatDateTime(entry.time)}</td>
            <td>{entry.user}</td>
            <td className="muted mono">{entry.address}</td>
            <td>
              <button type="button" className="link" onClick={() => setOpened(entry)}>
                {entry.call}
              </button>
            </td>
            <td>
              <Preview text={stringifyJson(entry.input).slice(0, 200)} />
            </td>
          </tr>
        )}
      />
      {opened && (
        <Dialog wide title={`${opened.call}, by ${opened.user}`} onCancel={() => setOpened(undefined)}>
          <DataView data={opened.input} />
        </Dialog>
      )}
    </>
  );
}
