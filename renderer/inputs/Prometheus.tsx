import { useCallback, type ReactNode } from 'react';
import { useAnswer, type Ask } from '../connection/calls.ts';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Callout } from '../ui/states.tsx';
import { InputPage } from './parts.tsx';
import { ServiceForm, useEntries, useService } from './ServiceForm.tsx';

const id = 'collector.prometheus';
const SCRAPES_SEARCHED = 100;

interface Scrape {
  job: string;
  instance: string;
  error?: string;
}

export function Prometheus(): ReactNode {
  const service = useService(id);
  const { entries, remove } = useEntries<{ url: string; job: string; instance?: string }>(id, 'targets');
  const ask = useCallback<Ask<Scrape[]>>(async (api, signal) => {
    const input = { topic: 'prometheus/+/up', limit: SCRAPES_SEARCHED, bodies: 4096 };
    return (await api.call('events.list', input, signal)).events.map(({ data }) => (data ?? {}) as unknown as Scrape);
  }, []);
  const scrapes = useAnswer(ask, 2000).data ?? [];
  const failed = (entries ?? []).flatMap(({ url, job, instance }) => {
    const names = instance ? [instance] : url.trim().split(/[/?]/);
    const last = scrapes.findLast((each) => each.job === job && names.includes(each.instance));
    return last?.error ? `${last.instance} is down: ${last.error}` : [];
  });
  return (
    <InputPage
      topics={['prometheus/#']}
      source="prometheus:"
      idle={entries?.length ? undefined : 'Add a target first.'}
    >
      <ServiceForm
        {...{ id, service, list: 'targets', title: 'Scrape an exporter', action: 'Add the target' }}
        text="Each sample becomes an event with its labels. The metric up says whether the target answered."
        labels={{ url: 'Address', job: 'Job', every: 'Every', header: 'Header', metrics: 'Metrics' }}
      />
      {failed.length > 0 && <Callout>{failed.join('\n')}</Callout>}
      <Listing
        {...{ title: 'Targets', items: entries, none: 'There are none yet.' }}
        columns={[['Job', 140], ['Address'], ['', 48]]}
        row={({ url, job }, index) => (
          <tr key={index}>
            <td>{job}</td>
            <td title={url}>{url}</td>
            <td className="actions">
              <DeleteButton name={url} loses="It is no longer scraped. Its events stay." remove={() => remove(index)} />
            </td>
          </tr>
        )}
      />
    </InputPage>
  );
}
