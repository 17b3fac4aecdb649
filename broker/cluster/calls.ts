/** Which node answers a control call. Most are the steward's, since only it writes to the store. */
import type { CallHandlers, Caller } from '../control/handlers.ts';
import type { Core } from '../core.ts';
import type { ApiHost, CallName, Disposable, LinkAction, LinkView, Principal, SelfService } from '../sdk/index.ts';
import { figuresOf, withFigures, withTrees, type Figures, type Question } from './detection/figures.ts';
import type { Partitions } from './detection/partitions.ts';
import type { Member } from './member.ts';
import { TIMEOUT } from './nats/nats.ts';
import type { ClusterPipeline } from './pipeline.ts';

const [CALL, PAGE, FIGURES] = ['call', 'page', 'figures'];

/** Every node reads the whole stream, and so knows these itself. */
const ANSWERED_ANYWHERE =
  /^(?:broker|sign-ins|language|sources)\.|^topics\.(?:list|tree|summary)$|^events\.publish$|^subscriptions\.(?:list|get|state|why|matches)$/;

interface Call {
  principal: Principal;
  name: CallName;
  input: unknown;
}

interface Answer {
  result: unknown;
  /** The change is in the stream up to here. */
  position: number;
}

export class Calls {
  constructor(
    private readonly member: Member,
    private readonly isSteward: boolean,
    private readonly parts: () => { pipeline: ClusterPipeline; partitions: Partitions | undefined },
  ) {}

  forward(name: CallName, input: unknown, { principal, signal }: Caller): Promise<unknown> | undefined {
    if (this.isSteward || ANSWERED_ANYWHERE.test(name)) return undefined;
    return this.askSteward<Answer>(CALL, { principal, name, input } satisfies Call, signal).then(
      async ({ result, position }) => {
        // So that the caller's next call here finds the change.
        await this.parts().pipeline.read(position);
        return result;
      },
    );
  }

  selfService(own: SelfService): SelfService {
    if (this.isSteward) return own;
    return {
      view: (token) => this.askSteward<LinkView>(PAGE, { token }),
      act: (token, action) => this.askSteward(PAGE, { token, action }),
    };
  }

  gathering(own: CallHandlers): CallHandlers {
    return {
      ...own,
      'subscriptions.list': async (input, caller) => {
        const [infos, all] = await Promise.all([own['subscriptions.list'](input, caller), this.figures({})]);
        const byId = new Map<string, Figures[]>();
        for (const figures of all) byId.set(figures.id, [...(byId.get(figures.id) ?? []), figures]);
        return infos.map((info) => withFigures(info, byId.get(info.id) ?? []));
      },
      'subscriptions.get': async (input, caller) =>
        withFigures(await own['subscriptions.get'](input, caller), await this.figures(input)),
      'subscriptions.state': async (input, caller) =>
        withTrees(await own['subscriptions.state'](input, caller), await this.figures(input), input.keys),
    };
  }

  /** Answers the other nodes until the results are disposed. */
  serve({ selfService }: Core, api: ApiHost): Disposable[] {
    const { switchboard, replica } = this.member;
    const call = async ({ principal, name, input }: Call, signal: AbortSignal): Promise<Answer> => ({
      result: await api.as(principal).call(name, input as never, signal),
      position: replica.position,
    });
    const page = ({ token, action }: { token: string; action?: LinkAction }): Promise<unknown> =>
      action ? selfService.act(token, action) : selfService.view(token);
    return [
      switchboard.answer<Question>(FIGURES, (question) => this.ownFigures(question)),
      ...(this.isSteward ? [switchboard.answer(CALL, call), switchboard.answer(PAGE, page)] : []),
    ];
  }

  /** The answers of the other nodes. One that gives none soon is left out, so that a dying node does not blind the console. */
  async askOthers<T>(purpose: string, request: unknown): Promise<T[]> {
    const { roster, switchboard, id } = this.member;
    const others = roster.live.filter(({ node, state }) => node !== id && state !== 'starting');
    const asked = others.map(({ node }) => switchboard.ask<T>(node, purpose, request, AbortSignal.timeout(TIMEOUT)));
    return (await Promise.allSettled(asked)).flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  }

  private async askSteward<T>(purpose: string, request: unknown, signal?: AbortSignal): Promise<T> {
    return this.member.switchboard.ask<T>(await this.member.steward(), purpose, request, signal);
  }

  private ownFigures(question: Question): Figures[] {
    return figuresOf(this.parts().partitions?.groups ?? [], question);
  }

  private async figures(question: Question): Promise<Figures[]> {
    return [...(await this.askOthers<Figures[]>(FIGURES, question)).flat(), ...this.ownFigures(question)];
  }
}
