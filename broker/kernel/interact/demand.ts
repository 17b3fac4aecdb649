import type { Pipeline } from '../pipeline/pipeline.ts';
import { Signal, type Demand, type Disposable, type Want } from '../../../sdk/internal.ts';

/** The targets of the pipeline's two routers, as wants. */
export class BrokerDemand implements Demand {
  private readonly changed = new Signal<[Want, 'added' | 'removed']>();
  /** Made when first asked for, so that a broker with no proxy and no link pays nothing. */
  private readonly wants = new WeakMap<object, Want>();

  constructor(private readonly pipeline: Pick<Pipeline, 'receivers' | 'engine'>) {
    const { receivers, engine } = pipeline;
    receivers.changed.listen(([target, change]) => this.tell(target, change));
    engine.router.changed.listen(([target, change]) => this.tell(target, change));
    engine.regraded.listen((run) => {
      for (const target of engine.targetsOf(run)) {
        if ((this.wants.get(target)?.durable ?? run.durable) === run.durable) continue;
        this.tell(target, 'removed');
        this.tell(target, 'added');
      }
    });
  }

  current(): Want[] {
    const { receivers, engine } = this.pipeline;
    return [...receivers.targets, ...engine.router.targets].map((target) => this.wantOf(target));
  }

  follow(listener: (want: Want, change: 'added' | 'removed') => void): Disposable {
    return this.changed.listen((told) => listener(...told));
  }

  private tell(target: Target, change: 'added' | 'removed'): void {
    if (this.changed.size) this.changed.emit([this.wantOf(target), change]);
    if (change === 'removed') this.wants.delete(target);
  }

  private wantOf(target: Target): Want {
    const { topic, condition, session, run, durable = run?.durable ?? false } = target;
    const want = this.wants.get(target) ?? { topic, condition, durable, session, subscription: run?.subscription.id };
    this.wants.set(target, want);
    return want;
  }
}

interface Target extends Partial<Want> {
  readonly topic: string;
  readonly run?: { readonly durable: boolean; readonly subscription: { readonly id: string } };
}
