/** What a backtest says of actions, none of which it does. */
import type { Run } from '../../../engine/detection/run.ts';
import type { Match, Notify, TriedMatch } from '../../../sdk/internal.ts';
import { fillAction } from './action-text.ts';

export function withActions(match: Match, notify: Notify): TriedMatch {
  if (!notify.actions.length) return match;
  const actions = notify.actions
    .filter(({ on }) => on === (match.cleared ? 'cleared' : 'match'))
    .map((action) => fillAction(action, notify, match))
    .map((each) => ({
      ...(each.kind === 'publish' ? { publish: each.topic } : { call: each.endpoint }),
      body: each.body,
      ...(each.fault && { error: each.fault }),
    }));
  return { ...match, actions };
}

/** Without `cleared="true"` no match tells of an end, so one is shown only for what is done then. */
export function showEnds(run: Run, show: (match: TriedMatch) => void): void {
  run.matches.onEnded = (match, notify) => notify.cleared || show(withActions(match, notify));
}
