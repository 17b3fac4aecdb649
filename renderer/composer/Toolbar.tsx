import { BookOpen, Diff, Download, FilePlus2, History, Play, Redo2, Rewind, Undo2, Upload } from 'lucide-react';
import { Suspense, lazy, useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { messageOf, type Output } from '../../sdk/api/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { navigateLater } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { StateBadge } from '../detection/status.tsx';
import { VersionsDialog } from '../detection/VersionsDialog.tsx';
import { Badge, Button, IconButton } from '../ui/controls.tsx';
import { Callout } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { OpenMenu } from './OpenMenu.tsx';
import { exportDraft, importDraft, named, saveDraft, startPattern } from '../draft/actions.ts';
import { editTree, redo, typoOf, undo, useDraft } from '../draft/draft.ts';
import { setAttribute } from '../draft/edits.ts';
import { pickFiles } from '../files/upload.ts';
import { useSource } from '../draft/backtest-source.ts';
import { WarmUpDialog, WarmUpHint } from './WarmUp.tsx';

const ChangeDialog = lazy(() => import('./ChangeDialog.tsx'));

const pickImport = (): void => pickFiles((files) => importDraft(...files), { multiple: true });

function tellSaved({ id, state }: Output<'subscriptions.put'>): void {
  toast({ kind: 'done', title: `Saved ${id}`, text: state === 'paused' ? 'It is switched off.' : undefined });
}

function Unsaved({ id, text }: { id: string; text: string }): ReactNode {
  const xml = usePoll('subscriptions.get', { id }, 5000).data?.xml;
  return xml !== undefined && xml !== text && named(xml, id) !== text && <Badge tone="wait">not saved</Badge>;
}

export function Toolbar({ onRecipes }: { onRecipes: () => void }): ReactNode {
  const { text, root, readable, stored, past, future } = useDraft();
  const subscriptions = usePoll('subscriptions.list', {}, 3000).data ?? [];
  const [saving, setSaving] = useState(false);
  const [refusal, setRefusal] = useState<{ text: string; typo: string | undefined; message: string }>();
  const typo = useDraft(typoOf);
  const [showsVersions, setShowsVersions] = useState(false);
  const [warms, setWarms] = useState(false);
  const [previews, setPreviews] = useState(false);
  const onFile = useSource(({ file }) => file !== undefined);
  const name = root.attributes.id ?? '';
  const current = subscriptions.find(({ id }) => id === stored && id === name);

  function save(switchOn: boolean): void {
    const goOn = navigateLater();
    setSaving(true);
    setRefusal(undefined);
    saveDraft(switchOn)
      .then((saved) => saved && ((switchOn && goOn('detection', saved.id)) || tellSaved(saved)))
      .catch((error: unknown) => setRefusal({ text, typo, message: messageOf(error) }))
      .finally(() => setSaving(false));
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.defaultPrevented || document.querySelector('dialog[open]')) return;
    const action = { z: event.shiftKey ? redo : undo, y: redo, s: () => save(false), enter: () => save(true) }[
      event.key.toLowerCase()
    ];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    window.addEventListener('keydown', listener);
    return () => window.removeEventListener('keydown', listener);
  }, []);
  useCommands([
    { id: 'composer.save', title: 'Save the draft', shortcut: 'Ctrl+S', run: () => save(false) },
    { id: 'composer.run', title: 'Save and switch on', shortcut: 'Ctrl+Enter', run: () => save(true) },
    { id: 'composer.warm', title: 'Save and start from the past…', run: () => setWarms(true) },
    { id: 'composer.preview', title: 'What would this change do?', run: () => setPreviews(true) },
    { id: 'composer.undo', title: 'Undo', shortcut: 'Ctrl+Z', run: undo },
    { id: 'composer.redo', title: 'Redo', shortcut: 'Ctrl+Shift+Z', run: redo },
    { id: 'composer.recipes', title: 'Start from a recipe…', run: onRecipes },
    { id: 'composer.import', title: 'Import a subscription or a Sigma rule as the draft…', run: pickImport },
    { id: 'composer.export', title: 'Export the draft', run: exportDraft },
    ...(current ? [{ id: 'composer.versions', title: `Versions of ${name}…`, run: () => setShowsVersions(true) }] : []),
  ]);

  return (
    <>
      <div className="bar">
        <input
          className="draft-name"
          aria-label="Name of the subscription"
          placeholder="Name"
          spellCheck={false}
          disabled={!readable}
          value={name}
          onChange={({ target }) => editTree((tree) => setAttribute(tree, [], 'id', target.value), 'name')}
        />
        {current ? <StateBadge state={current.state} /> : <Badge>draft</Badge>}
        {current && <Unsaved key={name} id={name} text={text} />}
        <span className="grow" />
        <IconButton icon={Undo2} label="Undo" disabled={!past.length} onClick={undo} />
        <IconButton icon={Redo2} label="Redo" disabled={!future.length} onClick={redo} />
        <IconButton icon={History} label="Versions" disabled={!current} onClick={() => setShowsVersions(true)} />
        <IconButton icon={Upload} label="Import a subscription or a Sigma rule" onClick={pickImport} />
        <IconButton icon={Download} label="Export the draft" onClick={exportDraft} />
        <Button icon={BookOpen} data-brief title="Recipes" onClick={onRecipes}>
          Recipes
        </Button>
        <Button icon={FilePlus2} data-brief title="New" onClick={() => startPattern()}>
          New
        </Button>
        <OpenMenu ids={subscriptions.map(({ id }) => id)} />
        <IconButton icon={Diff} label="What would change?" onClick={() => setPreviews(true)} />
        <Button disabled={saving} onClick={() => save(false)}>
          Save
        </Button>
        <IconButton
          icon={Rewind}
          label="Save and start from the past…"
          disabled={saving}
          onClick={() => setWarms(true)}
        />
        <Button icon={Play} look="primary" disabled={saving} onClick={() => save(true)}>
          Save and switch on
        </Button>
      </div>
      {stored !== name && !onFile && <WarmUpHint onOpen={() => setWarms(true)} />}
      {warms && <WarmUpDialog isStored={current !== undefined} onClose={() => setWarms(false)} />}
      <Suspense>
        {previews && (
          <ChangeDialog
            id={name}
            text={text}
            onSave={() => (setPreviews(false), save(false))}
            onClose={() => setPreviews(false)}
          />
        )}
      </Suspense>
      {showsVersions && <VersionsDialog id={name} onClose={() => setShowsVersions(false)} />}
      {refusal?.text === text && refusal.typo === typo && (
        <Callout>
          <strong>Not saved:</strong> {refusal.message}
        </Callout>
      )}
    </>
  );
}
