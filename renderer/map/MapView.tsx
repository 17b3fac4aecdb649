import './map.css';
import { SearchX, Spline, X } from 'lucide-react';
import { useRef, type KeyboardEvent, type ReactNode } from 'react';
import { BusinessPicker, useBusiness } from '../business/business.tsx';
import { usePoll } from '../connection/calls.ts';
import { manyOf } from '../dependants/dependants.ts';
import { changeQuery, navigate, useParameter, useSearch } from '../navigation/route.ts';
import { Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { MapCanvas } from './MapCanvas.tsx';
import { ChosenPane, ListPane } from './panes.tsx';

const closeList = (): void => changeQuery({ search: undefined, kind: undefined });
const showWhole = (): void => navigate('map', {});

export default function MapView(): ReactNode {
  const [node] = useParameter('node');
  const [kind] = useParameter('kind');
  const [search, setSearch] = useSearch();
  const { data: map, error } = usePoll('map.get', { ...useBusiness(), node, kind, search: search.slice(0, 200) }, 2000);
  const frame = useRef<HTMLDivElement>(null);
  const isListing = Boolean(kind ?? search.trim());

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Escape' && isListing) closeList();
    else if (key === 'Escape' && node) showWhole();
  }
  /** A link or a button here often goes with what it changes, and the keyboard must not lose its place. */
  function keepFocus(): void {
    if (document.activeElement?.closest('.graph-pane, .graph-whole, .graph-node[data-faint]')) frame.current!.focus();
  }

  return (
    <div className="pane grow" onKeyDown={onKeyDown} onClick={keepFocus}>
      <div className="bar">
        <h1>Map</h1>
        <span className="muted small grow clip">Choose a node to see what depends on it.</span>
        {node && (
          <span className="graph-whole">
            <Button onClick={showWhole}>Show the whole</Button>
          </span>
        )}
        <BusinessPicker />
        <SearchBox label="Find on the map" value={search} onText={setSearch} />
      </div>
      <div ref={frame} className="graph" tabIndex={-1}>
        {!map ? (
          <Pending what="the map" error={error} />
        ) : map.nodes.length ? (
          <MapCanvas nodes={map.nodes} edges={map.edges} chosen={map.chosen?.id} />
        ) : node ? (
          <Empty icon={SearchX} title={`The ${node.replace(':', ' ')} is not on the map`}>
            <p>It has gone, or is not yours to see.</p>
          </Empty>
        ) : (
          <Empty icon={Spline} title="Nothing is on the map yet">
            <p>Publish an event or save a subscription, and it shows here.</p>
          </Empty>
        )}
        {map && isListing ? (
          <ListPane title={kind ? `The ${manyOf(kind)}` : 'Found'} map={map}>
            <IconButton icon={X} label="Close the list" onClick={closeList} />
          </ListPane>
        ) : map?.chosen ? (
          <ChosenPane map={map} chosen={map.chosen} />
        ) : (
          map?.listed[0]?.faults[0] && <ListPane title="At fault" map={map} />
        )}
      </div>
    </div>
  );
}
