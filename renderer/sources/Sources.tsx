import './sources.css';
import type { ReactNode } from 'react';
import { useChoice } from './choices.ts';
import { Events } from './Events.tsx';
import { TopicTree } from './TopicTree.tsx';

export function Sources(): ReactNode {
  const choice = useChoice();
  return (
    <>
      <TopicTree />
      <Events key={JSON.stringify([choice.topic, choice.source])} choice={choice} />
    </>
  );
}
