import './sources.css';
import type { ReactNode } from 'react';
import { useChoices } from './choices.ts';
import { Events } from './Events.tsx';
import { TopicTree } from './TopicTree.tsx';

export function Sources(): ReactNode {
  const { topic, source, when, from, to } = useChoices();
  return (
    <>
      <TopicTree />
      <Events key={JSON.stringify([topic, source])} choice={{ topic, source, when, from, to }} />
    </>
  );
}
