import type { CallHandlers, Caller } from '../kernel/control/handlers.ts';
import type { Disposable, Metric, Principal, SubscriptionInfo } from '../../sdk/internal.ts';
import { answered, askEach, askOthers } from './asking.ts';
import { figuresOf, withFigures, type Figures, type Question } from './detection/figures.ts';
import { countAtRisk, type Part } from './history/spans.ts';
import type { Member } from './member.ts';
import { addUp, isKept, nodeMetrics, sharedMetrics } from './metrics.ts';
import { Reporter, type NodeParts, type Report } from './reporter.ts';
import { sum } from './sum.ts';

const [FIGURES, REPORT, TALLY] = ['figures', 'report', 'tally'];

/** A node's share of the metrics. */
interface Tally {
  figures: Figures[];
  partitions: number;
  history?: Part | undefined;
  /** Of what it keeps. */
  metrics: Metric[];
}

function withAllFigures(infos: SubscriptionInfo[], all: Figures[]): SubscriptionInfo[] {
  const byId = new Map<string, Figures[]>();
  for (const figures of all) byId.set(figures.id, [...(byId.get(figures.id) ?? []), figures]);
  return infos.map((info) => withFigures(info, byId.get(info.id) ?? []));
}

/** What all the nodes have counted, put together at the one that asks. */
export class Survey {
  /** Once it serves. Until then this node has counted nothing. */
  private node: (NodeParts & { reporter: Reporter }) | undefined;

  /** `own` are the handlers that know of this node alone. */
  constructor(
    private readonly member: Member,
    private readonly own: () => CallHandlers,
  ) {}

  /** Answers the other nodes until the results are disposed. */
  serve(parts: NodeParts, callerOf: (principal: Principal) => Caller): Disposable[] {
    const { switchboard } = this.member;
    const reporter = new Reporter(this.member, parts);
    this.node = { ...parts, reporter };
    return [
      reporter,
      switchboard.answer<Question>(FIGURES, (question) => this.ownFigures(question)),
      switchboard.answer(REPORT, () => reporter.report()),
      switchboard.answer<Principal>(TALLY, (principal) => this.tally(callerOf(principal))),
    ];
  }

  async figures(question: Question): Promise<Figures[]> {
    return [...(await askOthers<Figures[]>(this.member, FIGURES, question)).flat(), ...this.ownFigures(question)];
  }

  async subscriptions(caller: Caller): Promise<SubscriptionInfo[]> {
    return withAllFigures(await this.own()['subscriptions.list']({}, caller), await this.figures({}));
  }

  async reports(): Promise<Report[]> {
    const [own, asked] = [this.node ? [this.node.reporter.report()] : [], performance.now()];
    const timed = async (report: Promise<Report>): Promise<Report> => ({
      ...(await report),
      delay: performance.now() - asked,
    });
    return [...own, ...(await answered(askEach<Report>(this.member, REPORT, null).map(timed)))];
  }

  async metrics(caller: Caller): Promise<Metric[]> {
    const { member, node } = this;
    const own = this.own();
    const [mine, others] = await Promise.all([this.tally(caller), askOthers<Tally>(member, TALLY, caller.principal)]);
    const tallies = [mine, ...others];
    const infos = withAllFigures(
      await own['subscriptions.list']({}, caller),
      tallies.flatMap(({ figures }) => figures),
    );
    const held = sum(tallies.map(({ partitions }) => partitions));
    const shared = sharedMetrics(infos, held === member.roster.partitions);
    const isOwn = (metric: Metric): boolean => !isKept(metric) && !shared.some(({ name }) => name === metric.name);
    return [
      ...(await own['broker.metrics']({}, caller)).filter(isOwn),
      ...shared,
      ...addUp(tallies.flatMap(({ metrics }) => metrics)),
      ...(node && caller.rights.readsAll
        ? nodeMetrics(member, node.reporter.report(), countAtRisk(tallies, member))
        : []),
    ];
  }

  private async tally(caller: Caller): Promise<Tally> {
    return {
      figures: this.ownFigures({}),
      partitions: sum((this.node?.groups() ?? []).map(({ holdings }) => holdings.length)),
      history: this.node?.history.part(),
      metrics: [
        ...(await this.own()['broker.metrics']({}, caller)).filter(isKept),
        ...(this.node?.shards.serving.flatMap((shard) => shard.metrics(caller)) ?? []),
      ],
    };
  }

  private ownFigures(question: Question): Figures[] {
    return figuresOf(this.node?.groups() ?? [], question);
  }
}
