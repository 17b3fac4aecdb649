import { readFile, stat, statfs } from 'node:fs/promises';
import type { Data } from '../../../sdk/internal.ts';
import { usage } from './usage.ts';

/** Images that are always full. */
const IMAGE_TYPES = ['squashfs', 'iso9660', 'erofs', 'udf'];

/** From the text of /proc/mounts: the root, and each local disk. Network mounts are left out, since asking one can hang. */
export function diskMounts(table: string): { device: string; mount: string }[] {
  return table.split('\n').flatMap((line) => {
    const [device = '', escaped = '', type = ''] = line.split(' ');
    const mount = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
    const isDisk = (device.startsWith('/dev/') || type === 'zfs') && !IMAGE_TYPES.includes(type);
    return isDisk || (mount === '/' && type !== 'rootfs') ? [{ device, mount }] : [];
  });
}

async function readLinuxDisks(): Promise<Data[]> {
  const disks = new Map<string, Data>();
  for (const { device, mount } of diskMounts(await readFile('/proc/mounts', 'utf8'))) {
    if (disks.has(device)) continue;
    // One that this user may not look at is left out. So is a single file, which containers mount.
    const [space, entry] = await Promise.all([statfs(mount), stat(mount)]).catch(() => []);
    if (!space?.blocks || !entry?.isDirectory()) continue;
    const { bsize, blocks, bfree, bavail } = space;
    disks.set(device, { mount, ...usage((blocks - bfree) * bsize, bavail * bsize, blocks * bsize) });
  }
  return [...disks.values()];
}

export async function readDisks(): Promise<Data[]> {
  if (process.platform === 'linux') return readLinuxDisks();
  const { fsSize } = await import('systeminformation/fs-size');
  // Apart from the one for data, macOS's system volumes are not the user's to fill.
  return (await fsSize())
    .filter(({ size, mount }) => size > 0 && !/^\/(?:dev$|System\/Volumes\/(?!Data$))/.test(mount))
    .map(({ mount, used, available, size }) => ({ mount, ...usage(used, available, size) }));
}
