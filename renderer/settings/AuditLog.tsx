import { Download } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { AuditEntry } from '../../sdk/api/index.ts';
import { stringifyJson, type Data } from '../../engine/language/index.ts';
import { call, usePoll } from '../connection/calls.ts';
import { useParameter, useSearch } from '../navigation/route.ts';
import { Button, SearchBox, Section } from '../ui/controls.tsx';
import { DataView } from '../ui/DataView.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Diff } from '../ui/Diff.tsx';
import { downloadCsv } from '../ui/download.ts';
import { formatDateTime } from '../ui/format.ts';
import { Listing } from '../ui/Listing.tsx';
import { showFailure } from '../ui/toast.ts';
import { changeInWords, changesOf, saveBefore, sentenceOf, type Change } from './audit-words.ts';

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

interface Told {
  entry: AuditEntry;
  sentence: string;
  earlier?: AuditEntry;
  changes: Change[];
  summary: string;
}

function tell(entry: AuditEntry, index: number, all: AuditEntry[]): Told {
  const earlier = saveBefore(entry, all.slice(index + 1));
  const changes = changesOf(entry, earlier);
  return { entry, sentence: sentenceOf(entry), earlier, changes, summary: changes.map(changeInWords).join(' · ') };
}

const asLines = (value: Data): string =>
  typeof value === 'string' ? value : stringifyJson(value).replaceAll('},', '},\n');

function EntryDialog({ told, onClose }: { told: Told; onClose: () => void }): ReactNode {
  const { entry, sentence, earlier, changes } = told;
  return (
    <Dialog wide title={sentence} onCancel={onClose}>
      <p className="muted">
        By {entry.user}, on {formatDateTime(entry.time)}.
        {earlier && ` Compared with what ${earlier.user} saved on ${formatDateTime(earlier.time)}.`}
      </p>
      {changes.map(
        ({ name, before, after }) =>
          before !== undefined && (
            <Section key={name} title={name}>
              <Diff before={asLines(before)} after={asLines(after)} />
            </Section>
          ),
      )}
      <Section title={`The call ${entry.call}`}>
        <DataView data={entry.input} />
      </Section>
    </Dialog>
  );
}

export function AuditLog(): ReactNode {
  // Where each page that was gone back to begins.
  const [starts, setStarts] = useParameter('before');
  const pages = starts?.split('-').map(Number) ?? [];
  const setPages = (next: number[]): void => setStarts(next.join('-'));
  const [search, setSearch] = useSearch();
  const [position, setOpened] = useParameter('open');
  const { data: entries, error } = usePoll('audit.list', { before: pages.at(-1), limit: PAGE }, 3000);
  const all = useMemo(() => entries?.map(tell), [entries]);
  const opened = all?.find(({ entry }) => String(entry.position) === position);
  const found = all?.filter(({ entry, sentence, summary }) =>
    stringifyJson([entry.user, entry.address ?? '', entry.call, entry.input, sentence, summary])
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
        columns={[['Time', 215], ['User', 130], ['What was done']]}
        row={({ entry, sentence, summary }) => (
          <tr key={entry.position}>
            <td className="muted number">{formatDateTime(entry.time)}</td>
            <td className="wrap">
              {entry.user}
              <div className="muted small clip" title={entry.address}>
                {entry.address}
              </div>
            </td>
            <td className="wrap">
              <button type="button" className="link" onClick={() => setOpened(String(entry.position))}>
                {sentence}
              </button>
              <div className="muted small clip" title={summary}>
                {summary}
              </div>
            </td>
          </tr>
        )}
      />
      {opened && <EntryDialog told={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
