import './sources.css';
import { Inbox, ListFilter, Pause, Play, Send, Workflow } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../broker/api/index.ts';
import { parseCondition, topicFault } from '../../broker/language/index.ts';
import { startPattern } from '../composer/actions.ts';
import { Badge, Button, SearchBox } from '../ui/controls.tsx';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { EventList } from './EventList.tsx';
import { EventPane } from './EventPane.tsx';
import { PublishDialog } from './PublishDialog.tsx';
import { TopicTree } from './TopicTree.tsx';
import { useEvents } from './use-events.ts';

/** What is still there after a visit to another view. `when` is the last thing `typed` that was a condition. */
const useChoices = create(() => ({
  filter: '#',
  typed: '',
  when: '',
  publication: { topic: 'test/hello', body: '{"value": 1}', contentType: 'application/json' },
}));

function faultOf(condition: string): string | undefined {
  try {
    if (condition.trim()) parseCondition(condition);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export function Sources(): ReactNode {
  const { filter, typed, when, publication } = useChoices();
  const [paused, setPaused] = useState(false);
  const [held, setHeld] = useState(false);
  const [publishing, setPublishing] = useState(false);
  const [chosen, setChosen] = useState<number>();
  const { events, error } = useEvents(filter, when, paused || held);
  const shown = chosen ?? events?.[0]?.sequence;
  const fault = faultOf(typed) ?? error;

  function chooseTopic(next: string): void {
    setChosen(undefined);
    useChoices.setState({
      filter: next,
      publication: topicFault(next) ? publication : { ...publication, topic: next },
    });
  }

  return (
    <>
      <TopicTree filter={filter} onChoose={chooseTopic} />
      <section className="pane grow" aria-label="Events">
        <div className="bar">
          <h1 className="clip">{filter === '#' ? 'All topics' : filter}</h1>
          <Badge tone={paused || held ? 'wait' : 'good'}>
            {paused ? 'paused' : held ? 'held under the pointer' : 'live'}
          </Badge>
          <span className="grow" />
          {filter !== '#' && (
            <Button icon={Workflow} title="Make a pattern from this topic" onClick={() => startPattern(filter, when)}>
              Make a pattern
            </Button>
          )}
          <Button icon={Send} onClick={() => setPublishing(true)}>
            Publish…
          </Button>
        </div>
        <div className="bar">
          <SearchBox
            icon={ListFilter}
            label="Filter by a condition"
            placeholder="Filter by a condition, such as value > 90"
            aria-invalid={fault !== undefined}
            value={typed}
            onText={(value) => useChoices.setState({ typed: value, when: faultOf(value) ? when : value.trim() })}
          />
          <Button icon={paused ? Play : Pause} onClick={() => setPaused(!paused)}>
            {paused ? 'Resume' : 'Pause'}
          </Button>
        </div>
        {fault && <Callout>{fault}</Callout>}
        {!events ? (
          <Pending what="the events" />
        ) : events.length ? (
          <EventList events={events} chosen={chosen} onChoose={setChosen} onHold={setHeld} />
        ) : (
          <Empty icon={Inbox} title={when ? 'No event meets this condition' : 'No events here yet'}>
            <p>They show up as they come. Publish one, or start a collector under Services.</p>
          </Empty>
        )}
      </section>
      {shown !== undefined && (
        <EventPane
          sequence={shown}
          onChoose={setChosen}
          onClose={chosen === undefined ? undefined : () => setChosen(undefined)}
        />
      )}
      {publishing && (
        <PublishDialog
          publication={publication}
          onChange={(next) => useChoices.setState({ publication: next })}
          onClose={() => setPublishing(false)}
        />
      )}
    </>
  );
}
