/**
 * Which node should hold each partition, or each shard. Every node works this out from the same stream, so they rarely try for the same
 * one. The shares differ by one at most, and no partition moves that need not.
 */
export function planPartitions(
  holders: readonly (string | undefined)[],
  nodes: readonly string[],
): (string | undefined)[] {
  const held = (node: string): number => holders.filter((holder) => holder === node).length;
  const [share, spare] = [Math.floor(holders.length / nodes.length), holders.length % nodes.length];
  const fullestFirst = nodes.toSorted((a, b) => held(b) - held(a));
  const room = new Map(fullestFirst.map((node, rank) => [node, share + (rank < spare ? 1 : 0)]));
  const give = (node: string | undefined): string | undefined => {
    if (node === undefined || !room.get(node)) return undefined;
    room.set(node, room.get(node)! - 1);
    return node;
  };
  return holders.map(give).map((kept) => kept ?? give(nodes.find((node) => room.get(node))));
}
