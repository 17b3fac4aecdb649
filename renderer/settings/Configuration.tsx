import { FileCog } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConfigurationChange } from '../../broker/features/config/api.ts';
import { listWords, plural } from '../../engine/language/index.ts';
import { ConflictError } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { Card, Listing } from '../ui/Listing.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, Facts } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';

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
  const text = 'Its services and subscriptions are put back. That holds until the file next changes.';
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

export function Configuration(): ReactNode {
  const { data: status, error } = usePoll('configuration.status', {}, 2000);
  if (!status && error?.includes('no configuration file'))
    return (
      <Empty icon={FileCog} title="This broker follows no configuration file">
        <p>
          What you set under <a href={hrefOf('services')}>Services</a> and here is kept in its data folder. To manage it
          from a file as well, start it, or any node of its cluster, with <code>--config FILE</code>.
        </p>
      </Empty>
    );
  if (!status) return <Pending what="the configuration" error={error} />;
  return (
    <>
      <Card title="Configuration file" note="The broker follows it, and never writes it.">
        <div className="padded stack">
          {status.error && <Callout>It was not applied. {status.error}</Callout>}
          <Facts
            facts={[
              ['File', <code>{status.file}</code>],
              ['Changed in the console', listWords(status.overridden, 'and') || 'nothing'],
            ]}
          />
        </div>
      </Card>
      <Waiting />
      <Listing
        title="Versions"
        className="tall"
        items={status.history}
        none="None has been applied yet."
        columns={[['Version', 80], ['Applied', 170], ['Changes'], ['', 110]]}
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
