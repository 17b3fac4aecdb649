import { Save, Send, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { change } from '../connection/calls.ts';
import { Button, Checkbox, IconButton, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { BLANK, MAX_SAVED, inputOf, useSaved, type Publication } from './publications.ts';

export const usePublishing = create(() => ({ open: false, publication: BLANK }));

/** Opens the form as it was left, but for `changes`. */
export function openPublishing(changes: Partial<Publication> = {}): void {
  usePublishing.setState(({ publication }) => ({ open: true, publication: { ...publication, ...changes } }));
}

const close = (): void => usePublishing.setState({ open: false });

async function publish(publication: Publication): Promise<void> {
  await change('events.publish', inputOf(publication));
  toast({ kind: 'done', title: `Published on ${publication.topic}` });
}

function Saved({ publication }: { publication: Publication }): ReactNode {
  const { saved } = useSaved();
  const [name, setName] = useState('');
  const without = (gone: string): typeof saved => saved.filter((each) => each.name !== gone);
  function save(): void {
    const own = name.trim() || publication.topic;
    try {
      if (without(own).length >= MAX_SAVED) throw new Error(`${MAX_SAVED} can be saved. Delete one first.`);
      useSaved.setState({ saved: [{ name: own, publication }, ...without(own)] });
      setName('');
    } catch (error) {
      useSaved.setState({ saved });
      showFailure('It was not saved')(error);
    }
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
            <button
              type="button"
              className="link grow"
              title="Put it in the form"
              onClick={() => openPublishing(each.publication)}
            >
              {each.name}
            </button>
            <IconButton
              icon={Send}
              label={`Send ${each.name}`}
              onClick={() => void publish(each.publication).then(close, showFailure(`Cannot send ${each.name}`))}
            />
            <IconButton
              icon={Trash2}
              label={`Delete ${each.name}`}
              onClick={() => useSaved.setState({ saved: without(each.name) })}
            />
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
    onText: (text) => openPublishing({ [name]: text }),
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
            onText={(text) => openPublishing({ priority: Number(text) })}
          />
          <Checkbox
            label="Retain it as the topic’s value"
            on={publication.retained}
            onChange={(retained) => openPublishing({ retained })}
          />
          <Checkbox
            label="The body is base64"
            on={publication.bodyEncoding === 'base64'}
            onChange={(on) => openPublishing({ bodyEncoding: on ? 'base64' : 'utf-8' })}
          />
        </div>
        <Saved publication={publication} />
      </div>
    </Dialog>
  );
}
