import './backtest.css';
import { FileUp, FlaskConical, Footprints, History, RefreshCw, SlidersHorizontal, Square, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { BacktestResult } from '../../../broker/features/analysis/api/index.ts';
import { plural } from '../../../engine/language/index.ts';
import { useCommands } from '../../navigation/commands.ts';
import { describeDrops } from '../../detection/drops.ts';
import { Preview } from '../../ui/DataView.tsx';
import { ListChoice } from '../../ui/ListChoice.tsx';
import { chooseWithArrows } from '../../ui/arrow-keys.ts';
import { Badge, Button, IconButton } from '../../ui/controls.tsx';
import { changeQuery } from '../../navigation/route.ts';
import { formatBriefTime, formatDateTime, formatShare, withLocalTimes } from '../../ui/format.ts';
import { RangeChoice } from '../../ui/RangeChoice.tsx';
import { brokerNow } from '../../connection/connection.ts';
import { Callout, Empty, Loading, Pending } from '../../ui/states.tsx';
import { openDataFile } from '../../draft/actions.ts';
import { ChoicesDialog, Question } from '../../files/Choices.tsx';
import { pickFiles } from '../../files/upload.ts';
import { StepControls } from './StepControls.tsx';
import { Timeline } from './Timeline.tsx';
import { readAgain, tryOnHistory, useRange, useSource, type DataFile } from '../../draft/backtest-source.ts';
import type { Backtest } from './use-backtest.ts';

const LISTED_AT_FIRST = 50;

const openFile = (): void => pickFiles(([file]) => openDataFile(file));

const shareOf = ({ from, to, reached }: BacktestResult): string =>
  formatShare((Date.parse(reached) - Date.parse(from)) / (Date.parse(to) - Date.parse(from) || 1));

function SourceChoice({ file }: { file: DataFile | undefined }): ReactNode {
  const [choosing, setChoosing] = useState(false);
  const range = useRange();
  if (!file) {
    return (
      <>
        <RangeChoice
          range={range}
          usual="Newest events"
          now={brokerNow}
          onChoose={({ from, to }) => changeQuery({ from, to })}
        />
        <Button icon={FileUp} title="Open a file…" onClick={openFile}>
          Open a file…
        </Button>
      </>
    );
  }
  const { name, madeUp, choices, read } = file;
  const remarks = read?.remarks ?? [];
  return (
    <>
      <span className="source row" data-tone={madeUp ? 'operator' : 'accent'}>
        <span className="clip">{madeUp ? 'made-up events' : name}</span>
        <IconButton icon={X} label="Go back to history" onClick={tryOnHistory} />
      </span>
      <IconButton icon={FileUp} label="Open a file…" onClick={openFile} />
      {!madeUp && (
        <IconButton icon={SlidersHorizontal} label="How the file is read" onClick={() => setChoosing(true)} />
      )}
      {remarks.length > 0 && (
        <button
          type="button"
          className="badge"
          data-tone={read?.leftOut ? 'bad' : 'wait'}
          onClick={() => setChoosing(true)}
        >
          {read?.leftOut ? `${plural(read.leftOut, 'record')} left out` : plural(remarks.length, 'remark')}
        </button>
      )}
      {choosing && (
        <ChoicesDialog {...{ name, remarks, choices }} onChoose={readAgain} onClose={() => setChoosing(false)} />
      )}
    </>
  );
}

function MatchList({
  result,
  backtest: { position, goTo, fresh },
}: {
  result: BacktestResult;
  backtest: Backtest;
}): ReactNode {
  const [most, setMost] = useState(LISTED_AT_FIRST);
  const { matches, counters } = result;
  const chosen = position && 'match' in position ? position.match : undefined;
  const listed = matches.toReversed().filter(({ id }, index) => index < most || id === chosen);
  if (!matches.length)
    return <p className="found padded muted small">Nothing matches. Step through the events to see why not.</p>;
  return (
    <ul className="found" aria-label="Matches of the backtest" onKeyDown={chooseWithArrows}>
      {listed.map(({ id, time, key, cleared, preview, eventCount, step }, index) => (
        <ListChoice
          key={index}
          chosen={id === chosen}
          tabStop={id === (chosen ?? listed[0]!.id)}
          onChoose={() => fresh && goTo({ step, match: id })}
        >
          <span className="row">
            <time className="number grow" title={formatDateTime(time)}>
              {formatBriefTime(time)}
            </time>
            {cleared && <Badge>cleared</Badge>}
            {key !== null && <Badge tone="good">{key}</Badge>}
          </span>
          <span className="clip muted">
            {preview === '{}' ? plural(eventCount, 'event') : <Preview text={preview} />}
          </span>
        </ListChoice>
      ))}
      {counters.matches > listed.length && (
        <li className="padded muted">
          {most < matches.length ? (
            <Button onClick={() => setMost(Infinity)}>Show older ones</Button>
          ) : (
            `Only the newest ${matches.length} are listed.`
          )}
        </li>
      )}
    </ul>
  );
}

function Outcome({ backtest, file, sound }: Props & { file: DataFile | undefined }): ReactNode {
  const { data: result, error, fresh, step, goTo } = backtest;
  if (file?.read?.question)
    return <Question question={file.read.question} choices={file.choices} onChoose={readAgain} />;
  if (file && !file.read)
    return file.error ? <Pending what={file.name} error={file.error} /> : <Loading what={`Reading ${file.name}`} />;
  if (!sound) {
    return (
      <Empty icon={FlaskConical} title="Tried as you draw">
        <p>
          Once the pattern is complete, its matches in {file ? file.name : 'history'} show here. You can also drop a
          CSV, JSON, XML or xlsx file.
        </p>
      </Empty>
    );
  }
  if (!result) return <Pending what="the backtest" error={error} />;
  const { eventCount, firstStep, more, counters } = result;
  const notes = [
    ...result.notes.map(withLocalTimes),
    ...describeDrops(counters).map((drop) => `${drop}.`),
    ...(firstStep
      ? [`All are counted, and the last ${plural(eventCount - firstStep, 'event')} can be stepped through.`]
      : []),
  ];
  if (!eventCount && !more && !counters.matches) {
    return (
      <Empty icon={History} title="No events to try it on">
        <p>{notes.join(' ') || 'The file holds no records.'}</p>
        {file && <Button onClick={tryOnHistory}>Try it on history</Button>}
      </Empty>
    );
  }
  function pick(time: number, onMatch: boolean): void {
    const match = onMatch ? result!.matches.find((each) => !each.cleared && Date.parse(each.time) === time) : undefined;
    if (fresh) goTo(match ? { step: match.step, match: match.id } : { time });
  }
  return (
    <>
      {notes.length > 0 && <Callout tone="wait">{notes.join(' ')}</Callout>}
      <div className="outcome" aria-busy={!fresh}>
        <Timeline timeline={result.timeline} now={step.data && Date.parse(step.data.now)} onPick={pick} />
        <MatchList result={result} backtest={backtest} />
      </div>
    </>
  );
}

interface Props {
  backtest: Backtest;
  /** The draft has no errors. */
  sound: boolean;
}

export function BacktestPanel({ backtest, sound }: Props): ReactNode {
  const file = useSource((source) => source.file);
  const { position, fresh, goTo, stop, runAgain, setPlot } = backtest;
  const result = sound ? backtest.data : undefined;
  const canStep = fresh && !!result?.eventCount;
  const stepThrough = (): void => goTo({ step: result!.firstStep });
  useCommands([
    { id: 'backtest.file', title: 'Backtest on a file…', run: openFile },
    ...(file ? [{ id: 'backtest.history', title: 'Backtest on history', run: tryOnHistory }] : []),
    ...(canStep ? [{ id: 'backtest.step', title: 'Step through the backtest', run: stepThrough }] : []),
  ]);
  return (
    <section className="backtest pane" aria-label="Backtest">
      <div className="bar">
        <h2>Backtest</h2>
        {position && result ? (
          <StepControls result={result} backtest={backtest} />
        ) : (
          <>
            <SourceChoice file={file} />
            <span className="grow clip number summary" role="status">
              {result && (
                <>
                  <strong>{plural(result.counters.matches, 'match', 'matches')}</strong>{' '}
                  <span className="muted">
                    {result.more ? `in the first ${shareOf(result)}` : `in ${plural(result.eventCount, 'event')}`}
                  </span>
                </>
              )}
            </span>
            {!!result?.timeline.plottable.length && (
              <select
                aria-label="What the timeline shows"
                value={result.timeline.plot}
                onChange={({ target }) => setPlot(target.value)}
              >
                <option value="">Events</option>
                {result.timeline.plottable.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            )}
            <IconButton
              icon={stop ? Square : RefreshCw}
              label={stop ? 'Stop the backtest' : 'Run the backtest again'}
              disabled={!sound}
              onClick={stop ?? runAgain}
            />
            <Button
              id="step-through"
              title="Step through"
              icon={Footprints}
              aria-disabled={!canStep}
              onClick={() => canStep && stepThrough()}
            >
              Step through
            </Button>
          </>
        )}
      </div>
      <Outcome backtest={backtest} sound={sound} file={file} />
    </section>
  );
}
