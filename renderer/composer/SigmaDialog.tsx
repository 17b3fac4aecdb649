import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { checkSubscription, formatProblem, listWords, plural, topicFilterFault } from '../../engine/language/index.ts';
import { Refusal, convertSigma, type Conversion, type SigmaFile } from '../../formats/sigma/index.ts';
import { useComposer } from '../draft/context.ts';
import { openDraft } from '../draft/draft.ts';
import { pickFiles } from '../files/upload.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Button, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ListChoice } from '../ui/ListChoice.tsx';
import { Callout } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';

/** They are converted again at each change of the topic. */
const MAX_BYTES = 512 * 1024;
const MAX_REFUSALS = 3;

async function read(files: File[]): Promise<SigmaFile[]> {
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
    throw new Error(`The composer takes ${MAX_BYTES / 1024} KiB of rules at most. For more, use tocsin import sigma.`);
  return Promise.all(files.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) })));
}

export default function SigmaDialog({ files, onClose }: { files: File[]; onClose: () => void }): ReactNode {
  const { vocabulary } = useComposer();
  const [rules, setRules] = useState<SigmaFile[]>();
  const [mappings, setMappings] = useState<SigmaFile[]>([]);
  const [typed, setTyped] = useState('');
  const [chosenId, setChosenId] = useState<string>();
  const fault = typed.trim() ? topicFilterFault(typed.trim()) : undefined;
  const topic = (!fault && typed.trim()) || undefined;
  const [failure, setFailure] = useState<string>();
  useEffect(() => void read(files).then(setRules, (error: Error) => setFailure(error.message)), [files]);
  const { subscriptions, refusals } = useMemo((): Omit<Conversion, 'mixedSources'> => {
    try {
      return convertSigma(rules ?? [], {
        topic,
        mappings,
        check: (xml) => checkSubscription(xml, vocabulary).problems,
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { subscriptions: [], refusals: [error] };
    }
  }, [rules, topic, mappings, vocabulary]);
  const chosen = subscriptions.find(({ id }) => id === chosenId) ?? subscriptions[0];
  const pickMapping = (): void =>
    pickFiles((picked) => void read(picked).then(setMappings, showFailure('Cannot read the mapping')), {
      multiple: true,
    });

  function open(): void {
    if (fault) throw new Error(`The topic ${fault}.`);
    openDraft(chosen!.xml);
    onClose();
  }

  return (
    <Dialog
      title="Import a Sigma rule"
      action={chosen && 'Open as the draft'}
      wide
      extra={
        <>
          <Button onClick={pickMapping}>Mapping…</Button>
          <span className="muted small">{mappings.map(({ name }) => name).join(', ')}</span>
        </>
      }
      onSubmit={() => chosen && open()}
      onCancel={onClose}
    >
      <TextField
        label="Topic of its events"
        placeholder="That of its log source, under logs/"
        value={typed}
        error={fault && `The topic ${fault}.`}
        onText={setTyped}
      />
      {failure && <Callout>{failure}</Callout>}
      {rules && !chosen && !refusals.length && <Callout>There is no rule in this file.</Callout>}
      {refusals.length > 0 && (
        <Callout>
          {refusals.slice(0, MAX_REFUSALS).map(({ problem, file }) => (
            <p key={formatProblem(problem, file)}>{formatProblem(problem, file)}</p>
          ))}
          {refusals.length > MAX_REFUSALS && <p>And {plural(refusals.length - MAX_REFUSALS, 'other')}.</p>}
        </Callout>
      )}
      {chosen && (
        <div className="chooser">
          <ul aria-label="Rules" onKeyDown={chooseWithArrows}>
            {subscriptions.map(({ id, title }) => (
              <ListChoice key={id} chosen={id === chosen.id} onChoose={() => setChosenId(id)}>
                {title}
              </ListChoice>
            ))}
          </ul>
          <div className="stack grow">
            <pre className="code grow" role="region" aria-label="As a subscription" tabIndex={0}>
              {chosen.xml}
            </pre>
            {chosen.needs.length > 0 && (
              <Callout tone="wait">
                It reads the matches of {listWords(chosen.needs, 'and')}. Import and save that too.
              </Callout>
            )}
          </div>
        </div>
      )}
    </Dialog>
  );
}
