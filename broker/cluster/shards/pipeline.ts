import type { PipelineParts } from '../../kernel/pipeline/pipeline.ts';
import type { NodePipeline } from '../pipeline.ts';
import type { Place } from '../records.ts';
import { StreamPipeline, type Ways } from '../stream-pipeline.ts';

/** A shard has receivers and a feed of its own. Its time, and what it knows of topics, are its node's. */
export class ShardPipeline extends StreamPipeline {
  /** When what is being handed on was detected. */
  outputAt: number | undefined;

  constructor(
    parts: PipelineParts,
    ways: Ways,
    private readonly node: NodePipeline,
    name: string,
    from: Place,
  ) {
    super({ ...parts, traffic: node.traffic }, ways, name, from);
    this.open();
  }

  override now(): number {
    return this.node.now();
  }

  override detectedAt(): number {
    return this.outputAt ?? this.now();
  }

  override withRetained(topics: readonly string[], use: () => void): void {
    this.node.withRetained(topics, use);
  }

  override withLastValues(topic: string, use: () => void): void {
    this.node.withLastValues(topic, use);
  }
}
