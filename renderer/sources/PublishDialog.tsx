import { Save, Send, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { change } from '../connection/calls.ts';
import { saveOrAsk, stillThere } from '../ui/conflict.ts';
import { Button, Checkbox, IconButton, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { BLANK, inputOf, namesQueue, type Publication } from './publications.ts';
import { revisionOf, storeSaved, useSaved, type SavedEvent } from './saved-events.ts';

/** `from` is the saved event that was last put in the form, or saved from it. */
export const usePublishing = create<{ open: boolean; publication: Publication; from?: SavedEvent }>(() => ({
  open: false,
  publication: BLANK,
}));

function edit(changes: Partial<Publication>): void {
  usePublishing.setState(({ publication }) => ({ open: true, publication: { ...publication, ...changes } }));
}

/** Opens the form as it was left, but for `changes`. What it did not show of an earlier event does not stay. */
export const openPublishing = (changes: Partial<Publication> = {}): void => edit({ original: undefined, ...changes });

const close = (): void => usePublishing.setState({ open: false });

async function publish(publication: Publication): Promise<void> {
  await change('events.publish', inputOf(publication));
  toast({ kind: 'done', title: `Published on ${publication.topic}` });
}

const putInForm = (from: SavedEvent): void => usePublishing.setState({ publication: from.publication, from });

function saveAs(name: string, shown: Publication): Promise<boolean | undefined> {
  // It may be sent to another broker, where that sequence number is another event's.
  const publication = { ...shown, original: shown.original && { ...shown.original, like: undefined } };
  const { from } = usePublishing.getState();
  return saveOrAsk({
    what: `the event ${name}`,
    opened: from?.name === name ? revisionOf(from) : null,
    send(ifRevision) {
      storeSaved(name, publication, ifRevision);
      usePublishing.setState({ from: { name, publication } });
      return true;
    },
    reload: () => putInForm(stillThere(useSaved.getState().saved.find((each) => each.name === name))),
  });
}

function remove(event: SavedEvent): void {
  try {
    storeSaved(event.name, undefined, revisionOf(event));
    if (usePublishing.getState().from?.name === event.name) usePublishing.setState({ from: undefined });
  } catch (error) {
    showFailure(`Cannot delete ${event.name}`)(error);
  }
}

function Saved({ publication }: { publication: Publication }): ReactNode {
  const { saved } = useSaved();
  const [name, setName] = useState('');
  function save(): void {
    saveAs(name.trim() || publication.topic, publication).then(
      (isSaved) => isSaved && setName(''),
      showFailure('It was not saved'),
    );
  }
  return (
    <section className="saved stack tight" aria-label="Saved events">
      <h3>Saved events</h3>
      <div className="row">
        <input
          className="grow"
          aria-label="Name to save it under"
          placeholder="Name"
          value={name}
          onChange={({ target }) => setName(target.value)}
          onKeyDown={(event) => event.key === 'Enter' && (event.preventDefault(), save())}
        />
        <Button icon={Save} onClick={save}>
          Save
        </Button>
      </div>
      <ul>
        {saved.map((each) => (
          <li key={each.name} className="row">
            <button type="button" className="link grow" title="Put it in the form" onClick={() => putInForm(each)}>
              {each.name}
            </button>
            <IconButton
              icon={Send}
              label={`Send ${each.name}`}
              onClick={() => void publish(each.publication).then(close, showFailure(`Cannot send ${each.name}`))}
            />
            <IconButton icon={Trash2} label={`Delete ${each.name}`} onClick={() => remove(each)} />
          </li>
        ))}
      </ul>
      {!saved.length && <p className="muted small">Save one to send it again with a click.</p>}
    </section>
  );
}

export function PublishDialog(): ReactNode {
  const { publication } = usePublishing();
  const bind = (
    name: 'topic' | 'contentType' | 'body' | 'headers',
  ): { value: string; onText: (text: string) => void } => ({
    value: publication[name],
    onText: (text) => edit({ [name]: text }),
  });
  return (
    <Dialog
      wide
      title="Publish an event"
      action="Publish"
      onSubmit={() => publish(publication).then(close)}
      onCancel={close}
    >
      <div className="publishing">
        <div className="form-grid">
          <TextField label="Topic" className="mono" required {...bind('topic')} />
          <TextField label="Content type" className="mono" {...bind('contentType')} />
          <TextField label="Body" className="mono" wide rows={7} {...bind('body')} />
          <TextField label="Headers" className="mono" placeholder='{"unit": "C"}' {...bind('headers')} />
          <TextField
            label="Priority"
            type="number"
            min={0}
            max={9}
            value={publication.priority}
            onText={(text) => edit({ priority: Number(text) })}
          />
          <Checkbox
            label="Retain it as the topic’s value"
            on={publication.retained}
            onChange={(retained) => edit({ retained })}
          />
          <Checkbox
            label="The body is base64"
            on={publication.bodyEncoding === 'base64'}
            onChange={(on) => edit({ bodyEncoding: on ? 'base64' : 'utf-8' })}
          />
          {namesQueue(publication.topic) && (
            <Checkbox
              label="Put it in the queue"
              on={publication.queued ?? true}
              onChange={(queued) => edit({ queued })}
            />
          )}
        </div>
        <Saved publication={publication} />
      </div>
    </Dialog>
  );
}
