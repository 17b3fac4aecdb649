import './start.css';
import { Cable, ChartLine, Cpu, FileUp, Play, Trash2, Workflow, type LucideIcon } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { hrefOf, navigateLater } from '../navigation/route.ts';
import { startFromFile, startPattern } from '../draft/actions.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useConnection, useRole } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { BridgeDialog } from '../network/BridgeDialog.tsx';
import { showTopic } from '../sources/choices.ts';
import { Button, SimulatedBadge } from '../ui/controls.tsx';
import { showFailure } from '../ui/toast.ts';
import { ConnectClient } from './ConnectClient.tsx';
import { EXAMPLES, addExample, removeExamples, type ExampleName } from './examples.ts';

const HOST = 'collector.host';
const GAUGES = { 'host/cpu': 'CPU', 'host/memory': 'Memory', 'host/disk': 'Disk' };

function Way({
  icon: Icon,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  title: string;
  text: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card way stack" aria-label={title}>
      <div>
        <h2 className="row">
          <Icon />
          {title}
        </h2>
        <p className="muted">{text}</p>
      </div>
      {children}
    </section>
  );
}

function WatchComputer(): ReactNode {
  const [isAnalyst, isAdmin] = [useRole('analyst'), useRole('admin')];
  const isHere = useConnection(({ remote }) => (desktop ? !remote : /^(?:localhost|127\.|\[::1])/.test(location.host)));
  const state = usePoll('services.list', {}, 5000).data?.find(({ id }) => id === HOST)?.state;
  const topics = usePoll('topics.list', { topic: 'host/+', fields: true }).data;
  const percentOf = (topic: string): number | undefined => {
    const sample = topics?.find((each) => each.topic === topic)?.fields?.find(({ name }) => name === 'percent')?.sample;
    return typeof sample === 'number' ? sample : undefined;
  };
  // Below what is in use now, so that the first pattern fires as soon as it is on.
  const threshold = Math.floor((percentOf('host/memory') ?? 0) * 0.8);
  return (
    <Way
      icon={Cpu}
      title={isHere ? 'Watch this computer' : 'Watch the broker’s computer'}
      text="Its CPU, memory, disk and network are events already."
    >
      <div className="stack tight grow">
        {Object.entries(GAUGES).map(([topic, name]) => (
          <div key={topic} className="gauge small">
            <span className="muted">{name}</span>
            <meter aria-label={name} max={100} value={percentOf(topic) ?? 0} />
            <span className="number">{percentOf(topic)?.toFixed(0) ?? '–'}%</span>
          </div>
        ))}
      </div>
      <div className="row wrap">
        {state && state !== 'running' ? (
          <Button
            look="primary"
            icon={Play}
            disabled={!isAdmin}
            onClick={() => void change('services.start', { id: HOST }).catch(showFailure(`Cannot start ${HOST}`))}
          >
            Start watching
          </Button>
        ) : (
          <>
            <Button
              look="primary"
              icon={Workflow}
              disabled={!isAnalyst}
              onClick={() => startPattern('host/memory', `percent > ${threshold}`)}
            >
              Draw a pattern
            </Button>
            <Button icon={ChartLine} onClick={() => showTopic('host/cpu', 'percent')}>
              See it live
            </Button>
          </>
        )}
      </div>
    </Way>
  );
}

function OpenFile(): ReactNode {
  const isAnalyst = useRole('analyst');
  const input = useRef<HTMLInputElement>(null);
  const open = (file: File | undefined): void => (file && isAnalyst ? startFromFile(file) : undefined);
  return (
    <Way icon={FileUp} title="Open a file" text="Try a pattern on past events. Nothing is published.">
      <button
        type="button"
        className="drop-zone grow"
        disabled={!isAnalyst}
        onClick={() => input.current!.click()}
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => (event.preventDefault(), open(event.dataTransfer.files[0]))}
      >
        <strong>Choose a file, or drop one here</strong>
        <span className="muted small">{isAnalyst ? 'CSV, JSON, XML or xlsx' : 'This needs the role analyst'}</span>
      </button>
      <input
        ref={input}
        type="file"
        hidden
        aria-label="File of events"
        onChange={({ target }) => open(target.files?.[0])}
      />
    </Way>
  );
}

function Bridge(): ReactNode {
  const isAdmin = useRole('admin');
  const [open, setOpen] = useState(false);
  return (
    <div className="row bridge">
      <span className="muted grow">Already have an MQTT broker?</span>
      <Button disabled={!isAdmin} onClick={() => setOpen(true)}>
        Try its traffic…
      </Button>
      {open && <BridgeDialog onClose={() => setOpen(false)} />}
    </div>
  );
}

function Examples(): ReactNode {
  const isAdmin = useRole('admin');
  const stored = new Set(usePoll('subscriptions.list', {}, 3000).data?.map(({ id }) => id));
  function add(name: ExampleName): void {
    const goOn = navigateLater();
    addExample(name).then(() => goOn('detection', EXAMPLES[name].id), showFailure('Cannot start the example'));
  }
  return (
    <section className="stack" aria-label="Simulated examples">
      <div className="row heading">
        <h2>Or try an example</h2>
        <span className="muted grow">
          {isAdmin ? 'The events are made up, and labelled so everywhere.' : 'An admin can start these.'}
        </span>
        {isAdmin && Object.values(EXAMPLES).some(({ id }) => stored.has(id)) && (
          <Button icon={Trash2} onClick={() => void removeExamples().catch(showFailure('Cannot remove the examples'))}>
            Remove the examples
          </Button>
        )}
      </div>
      <div className="examples">
        {Object.entries(EXAMPLES).map(([name, { title, story, id }]) => (
          <div key={name} className="card way stack tight" role="group" aria-label={title}>
            <div className="row">
              <strong>{title}</strong>
              <SimulatedBadge />
            </div>
            <p className="muted grow">{story}</p>
            <div className="row">
              {stored.has(id) ? (
                <a className="button" href={hrefOf('detection', id)}>
                  <span className="dot" data-tone="good" /> Watch its pattern
                </a>
              ) : (
                <Button icon={Play} disabled={!isAdmin} onClick={() => add(name as ExampleName)}>
                  Run it
                </Button>
              )}
            </div>
          </div>
        ))}
      </div>
    </section>
  );
}

export function Start(): ReactNode {
  const isAdmin = useRole('admin');
  return (
    <div className="cards start">
      <header>
        <h1>Bring some events in</h1>
        <p className="muted">
          Then draw the pattern that you care about. Tocsin detects it, and tells the right people.
        </p>
        {isAdmin && (
          <a className="link" href={hrefOf('inputs')}>
            Have syslog, webhooks, Prometheus, OpenTelemetry, Sparkplug or Kafka?
          </a>
        )}
      </header>
      <div className="ways">
        <WatchComputer />
        <OpenFile />
        <Way icon={Cable} title="Connect a client" text="Run this in a terminal, or point a program at the same port.">
          <ConnectClient />
          <Bridge />
        </Way>
      </div>
      <Examples />
    </div>
  );
}
