// Reads the cluster's stream from outside, to learn in what order and at what times the events came, and who holds what.
import { PLACEMENTS } from '../../broker/cluster/detection/placement.ts';
import { Blobs } from '../../broker/cluster/nats/blobs.ts';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { STREAM, Stream } from '../../broker/cluster/nats/stream.ts';
import { Parcels } from '../../broker/cluster/nats/parcels.ts';
import { isPartition, placeAfter } from '../../broker/cluster/records.ts';
import { Unpacker } from '../../broker/cluster/unpacker.ts';
import { sharedAbort } from '../../broker/cluster/until.ts';
import { changesIn } from '../../broker/cluster/store/batches.ts';

const quiet = { info() {}, warn() {}, error() {} };

export async function startWitness(address) {
  const nats = await Nats.connect(address, 'witness', quiet);
  const ending = sharedAbort();
  const unpacker = new Unpacker({ idPrefix: '' }, new Parcels(nats, '*'), ending.signal);
  const witness = {
    /** In order: { time, events } and { time, subscription }. */
    steps: [],
    /** By the subject of a lease: its holder's name, and whether that has caught up with the time of its claim. */
    leases: new Map(),
    place: { position: 0, time: 0, sequence: 0 },
    /** The longest that the stream has stood still, in milliseconds, since this was last set to 0. */
    longestGap: 0,
    error: undefined,
    leader: async () => (await nats.manager.streams.info(nats.streamName(STREAM))).cluster,
    nats,
    stop: () => (ending.abort(), nats.close()),
  };
  const names = new Map();
  const revisions = new Map();

  async function take(entry) {
    const { subject, head, position } = entry;
    const place = placeAfter(witness.place, entry);
    const { time } = place;
    const unpacked = await unpacker.open(entry, place, ({ parcels }) => parcels);
    if (witness.place.time) witness.longestGap = Math.max(witness.longestGap, time - witness.place.time);
    witness.place = place;
    if (head.name) names.set(head.node, head.name);
    // What has a letter was detected or ordered, which a single broker does for itself.
    const published = unpacked.events.filter((_event, row) => !unpacked.letters[row]);
    const events = published.map(({ id, topic, body, time }) => ({ id, topic, body, time }));
    if (events.length) witness.steps.push({ time, events });
    for (const [id, { stored }] of changesIn(entry, PLACEMENTS)) {
      if (revisions.get(id) !== stored.revision) witness.steps.push({ time, subscription: stored });
      revisions.set(id, stored.revision);
    }
    if (head.holder === undefined) return;
    const old = witness.leases.get(subject);
    const lease =
      old?.holder === head.holder ? old : { holder: head.holder, name: names.get(head.holder), claimed: position };
    lease.isWorking = isPartition(subject) ? head.through > lease.claimed : head.serves === true;
    witness.leases.set(subject, lease);
  }

  const { stamp } = JSON.parse(await nats.descriptionOf(STREAM));
  (async () => {
    for await (const entry of new Stream(nats, new Blobs(nats), stamp).read(0, ending.signal)) await take(entry);
  })().catch((error) => (witness.error = error));
  return witness;
}
