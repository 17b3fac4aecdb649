/** The note beside a node's copy of the store, which says whose copy it is and where it stands. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConflictError } from '../../../sdk/internal.ts';
import { CLUSTER_FORMAT, eraOf, type Charter, type Place } from '../records.ts';

const MARK = 'mark.json';

export interface Standing {
  /** That of the steward's last entry. */
  position: number;
  delivered: Place;
}

export interface Mark {
  /** The cluster's id. */
  cluster: string;
  stamp: string;
  /** Absent in the first format, whose copy has what is now in shards. */
  format?: number;
  /** Written last when a copy is closed, and removed first when it is opened. */
  closed?: Standing | undefined;
}

export function readMark(folder: string): Mark | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, MARK), 'utf8')) as Mark;
  } catch {
    return undefined;
  }
}

export function writeMark(folder: string, charter: Charter, closed?: Standing): void {
  const [cluster, stamp] = [charter.id, eraOf(charter)];
  writeFileSync(join(folder, MARK), JSON.stringify({ cluster, stamp, format: CLUSTER_FORMAT, closed } satisfies Mark), {
    flush: true,
  });
}

/** Such a copy may be all that is left of a cluster, so only an admin may give it up. */
export const strayCopy = (folder: string, problem: string): ConflictError =>
  new ConflictError(
    `${problem}. Give NATS its data back, or mend the address; or found the cluster again on this node's copy, ` +
      `with tocsin move --data ${folder} --cluster URL; or delete that folder to go on without it.`,
  );
