import { Download, FileCog } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConfigurationChange } from '../../broker/features/config/api.ts';
import { plural } from '../../engine/language/index.ts';
import { ConflictError } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { Card, Listing } from '../ui/Listing.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, Facts } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { exportConfiguration } from './export-configuration.ts';

type Applying = (force: boolean) => Promise<{ changes: ConfigurationChange[] }>;

/** A conflict is put to the admin, who may let the file win. */
async function apply(applying: Applying): Promise<void> {
  const done = await applying(false).catch(async (error: unknown) => {
    if (!(error instanceof ConflictError) || !/use force/.test(error.message)) throw error;
    const text = error.message.replace(/ Make the two agree.*/, '');
    return (await confirm({ title: 'Let the file win?', text, action: 'Let the file win' })) && applying(true);
  });
  if (done) toast({ kind: 'done', title: `Applied ${plural(done.changes.length, 'change')}` });
}

async function rollBack(version: number): Promise<void> {
  const text = 'All that it had is put back. That holds until the file next changes.';
  if (await confirm({ title: `Go back to version ${version}?`, text, action: 'Roll back' }))
    await apply((force) => change('configuration.rollback', { version, force }));
}

function Waiting(): ReactNode {
  const { data, error } = usePoll('configuration.preview', {}, 3000);
  const applyFile = (): void =>
    void apply((force) => change('configuration.apply', { force })).catch(showFailure('The file was not applied'));
  return (
    <Listing
      title="What applying the file would change"
      actions={
        <Button look="primary" disabled={!data?.changes.length} onClick={applyFile}>
          Apply
        </Button>
      }
      items={data?.changes}
      error={error}
      none="Nothing. The file as it is now has been applied."
      columns={[['Change'], ['Also changed here', 160]]}
      row={({ name, text, conflict }) => (
        <tr key={name}>
          <td title={text}>{text}</td>
          <td>{conflict && <Badge tone="wait">conflict</Badge>}</td>
        </tr>
      )}
    />
  );
}

async function revert(name: string): Promise<void> {
  const text = 'It becomes as the file has it, and what was changed here is lost.';
  if (await confirm({ title: `Revert ${name}?`, text, action: 'Revert' }))
    await change('configuration.revert', { name });
}

const MOST_LISTED = 200;

function Overridden({ names }: { names: string[] }): ReactNode {
  return (
    <Listing
      title="Overridden in the console"
      note={names.length > MOST_LISTED ? `the first ${MOST_LISTED} of ${names.length}` : undefined}
      items={names.slice(0, MOST_LISTED)}
      none="Nothing. All that the file has is as the file says."
      columns={[['What'], ['', 110]]}
      row={(name) => (
        <tr key={name}>
          <td title={name}>{name}</td>
          <td className="actions">
            <Button
              aria-label={`Revert ${name}`}
              onClick={() => void revert(name).catch(showFailure(`Cannot revert ${name}`))}
            >
              Revert
            </Button>
          </td>
        </tr>
      )}
    />
  );
}

const exportButton = (
  <Button
    icon={Download}
    title="All that people have set up, as files with no secrets"
    onClick={() => void exportConfiguration().catch(showFailure('Nothing was exported'))}
  >
    Export
  </Button>
);

export function Configuration(): ReactNode {
  const { data: status, error } = usePoll('configuration.status', {}, 2000);
  if (!status && error?.includes('no configuration file'))
    return (
      <Empty icon={FileCog} title="This broker follows no configuration file">
        <p>
          What you set under <a href={hrefOf('services')}>Services</a> and here is kept in its data folder. To manage it
          from a file as well, start it, or any node of its cluster, with <code>--config FILE</code>. To begin one,
          export what is set up now.
        </p>
        {exportButton}
      </Empty>
    );
  if (!status) return <Pending what="the configuration" error={error} />;
  return (
    <>
      <Card title="Configuration file" note="The broker follows it, and never writes it." actions={exportButton}>
        <div className="padded stack">
          {status.error && <Callout>It was not applied. {status.error}</Callout>}
          <Facts facts={[['File', <code>{status.file}</code>]]} />
        </div>
      </Card>
      <Overridden names={status.overridden} />
      <Waiting />
      <Listing
        title="Versions"
        className="tall"
        items={status.history}
        none="None has been applied yet."
        columns={[['Version', 80], ['Applied', 215], ['Changes'], ['', 110]]}
        row={({ version, time, changes }, index) => (
          <tr key={version}>
            <td className="number">{version}</td>
            <td className="muted number">{formatDateTime(time)}</td>
            <td className="wrap">{changes.join('; ') || <span className="muted">None</span>}</td>
            <td className="actions">
              {index === 0 ? (
                <Badge tone="good">in force</Badge>
              ) : (
                <Button
                  aria-label={`Roll back to version ${version}`}
                  onClick={() => void rollBack(version).catch(showFailure('Cannot roll back'))}
                >
                  Roll back
                </Button>
              )}
            </td>
          </tr>
        )}
      />
    </>
  );
}
