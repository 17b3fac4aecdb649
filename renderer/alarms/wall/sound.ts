import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Severity } from '../../../engine/language/index.ts';

/** In hertz. The worse the alarm, the more notes it has. A lost connection falls. */
const TUNES: Record<Severity | 'lost', number[]> = {
  critical: [988, 740, 988, 740, 988, 740],
  major: [880, 660, 880],
  minor: [660, 880],
  info: [660],
  lost: [440, 330, 220],
};
/** In seconds. */
const NOTE = 0.22;

export const useSound = create(persist(() => ({ on: false }), { name: 'tocsin.sound' }));

/** A browser keeps a page silent until it has been clicked, which a board that was reloaded has not. */
export const useSilenced = create(() => false);

let context: AudioContext | undefined;
let busyUntil = 0;

export function wakeSound(): AudioContext {
  const audio = (context ??= new AudioContext());
  const note = (): void => useSilenced.setState(audio.state !== 'running');
  audio.onstatechange = note;
  audio.resume().catch(note);
  note();
  return audio;
}

export function ring(tune: keyof typeof TUNES): void {
  if (!useSound.getState().on) return;
  const audio = wakeSound();
  // In a flood, one tune may wait for another, and no more.
  if (busyUntil > audio.currentTime + NOTE * TUNES.critical.length) return;
  for (const frequency of TUNES[tune]) {
    const at = Math.max(busyUntil, audio.currentTime);
    const [voice, volume] = [new OscillatorNode(audio, { type: 'triangle', frequency }), new GainNode(audio)];
    volume.gain
      .setValueAtTime(0, at)
      .linearRampToValueAtTime(0.6, at + 0.01)
      .linearRampToValueAtTime(0, at + NOTE);
    voice.connect(volume).connect(audio.destination);
    voice.start(at);
    voice.stop((busyUntil = at + NOTE));
  }
}
