import './network.css';
import { Cable, Link2, Network as Nodes } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { useRates } from '../services/rates.ts';
import { useParameter } from '../navigation/route.ts';
import { Button } from '../ui/controls.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { BridgeDialog } from './BridgeDialog.tsx';
import { LinkDetail, ProxyDetail } from './details.tsx';
import { LinkDialog } from './LinkDialog.tsx';
import { NetworkMap } from './NetworkMap.tsx';
import { placeOfLink, placeOfProxy, savingOf } from './places.ts';

export function Network(): ReactNode {
  const isAdmin = useRole('admin');
  const { data: proxies, error, time = 0 } = usePoll('proxies.list', {});
  const { data: links, time: linkTime = 0 } = usePoll('links.list', {});
  const [openedId, setOpenedId] = useParameter('open');
  const [adding, setAdding] = useState<'link' | 'bridge'>();
  const [left, right] = useMemo(
    () => [proxies?.map(placeOfProxy) ?? [], links?.map(placeOfLink) ?? []],
    [proxies, links],
  );
  const counts = useMemo(() => new Map([...left, ...right].map(({ id, carried }) => [id, carried])), [left, right]);
  const rates = useRates(counts, Math.max(time, linkTime));
  if (!proxies || !links) return <Pending what="the proxies and links" error={error} />;
  const [proxy, link] = [
    proxies[left.findIndex(({ id }) => id === openedId)],
    links[right.findIndex(({ id }) => id === openedId)],
  ];
  const saving = savingOf([...left, ...right]);
  return (
    <>
      <div className="pane grow">
        <div className="bar">
          <h1>Proxies and links</h1>
          <span className="muted small grow clip">{saving && `In all, ${saving}.`}</span>
          {isAdmin && (
            <>
              <Button icon={Link2} onClick={() => setAdding('link')}>
                Link a Tocsin…
              </Button>
              <Button icon={Cable} onClick={() => setAdding('bridge')}>
                Bridge an MQTT broker…
              </Button>
            </>
          )}
        </div>
        {left.length || right.length ? (
          <NetworkMap {...{ left, right, rates, openedId }} onOpen={setOpenedId} />
        ) : (
          <Empty icon={Nodes} title="No proxy or link is connected">
            <p>Programs that use the client library show here with what runs on their side, and so do other brokers.</p>
          </Empty>
        )}
      </div>
      {(proxy ?? link) && (
        <DetailPane title={(proxy ?? link)!.name} onClose={() => setOpenedId(undefined)}>
          {proxy ? <ProxyDetail proxy={proxy} /> : <LinkDetail link={link!} />}
        </DetailPane>
      )}
      {adding === 'link' && <LinkDialog onClose={() => setAdding(undefined)} />}
      {adding === 'bridge' && <BridgeDialog onClose={() => setAdding(undefined)} />}
    </>
  );
}
