/** The user's files go to the broker to be read, since the readers are there. */
import { useState, type DragEvent, type HTMLAttributes } from 'react';
import { MAX_FILE_BYTES } from '../../sdk/api/index.ts';
import { call } from '../connection/calls.ts';
import { toast } from '../ui/toast.ts';
import { base64Of } from '../ui/base64.ts';

/** Small enough that no one message holds up the broker's events. */
const PART = 384 * 1024;

/** Gives the id under which the broker holds it. */
export async function upload(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES)
    throw new Error(
      `${file.name} has more than ${MAX_FILE_BYTES / 2 ** 20} MiB, which is the limit. Take a part of it.`,
    );
  let id: string | undefined;
  for (let at = 0; id === undefined || at < file.size; at += PART) {
    const base64 = await base64Of(file.slice(at, at + PART));
    ({ id } = await call('files.upload', { id, name: file.name.slice(-255), base64 }));
  }
  return id;
}

export async function readText(file: File): Promise<string> {
  const { text, remarks } = await call('files.text', { id: await upload(file) });
  if (remarks.length) toast({ kind: 'notice', title: `Look over ${file.name}`, text: remarks.join('\n') });
  return text;
}

export function pickFiles(
  onFiles: (files: [File, ...File[]]) => void,
  options: { accept?: string; multiple?: boolean } = {},
): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', ...options });
  input.onchange = () => input.files?.length && onFiles([...input.files] as [File]);
  input.click();
}

/** Makes an element take a dropped file. While one hovers, it has `data-file-drop`. */
export function useFileDrop(onFile: (file: File) => void): HTMLAttributes<HTMLElement> & { 'data-file-drop'?: true } {
  const [hovered, setHovered] = useState<true>();
  // In the capture phase, since the canvas and the editor keep their own drags to themselves.
  const ofFiles = (then: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    then(event);
  };
  return {
    'data-file-drop': hovered,
    onDragOverCapture: ofFiles(() => setHovered(true)),
    onDragLeaveCapture: ofFiles(() => setHovered(undefined)),
    onDropCapture: ofFiles(({ dataTransfer: { files } }) => {
      setHovered(undefined);
      if (files[0]) onFile(files[0]);
    }),
  };
}
