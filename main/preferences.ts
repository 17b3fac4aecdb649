import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { z } from 'zod';

const Place = z.object({
  bounds: z.object({ x: z.int(), y: z.int(), width: z.int(), height: z.int() }),
  maximized: z.boolean(),
  /** The address's fragment, which names the view. */
  route: z.string(),
});
export type Place = z.infer<typeof Place>;

/** Nothing here is worth refusing to start over, so whatever cannot be read has its default. */
const Values = z.object({
  windows: z.array(Place).max(20).catch([]),
  keepRunning: z.boolean().catch(true),
  toldOfTray: z.boolean().catch(false),
  /** The token is sealed by the system's key store, and left out where there is none. */
  remote: z.object({ origin: z.string(), sealedToken: z.string().optional() }).optional().catch(undefined),
});
type Values = z.infer<typeof Values>;

/** What the desktop app remembers from one start to the next. */
export class Preferences {
  values: Readonly<Values>;

  constructor(private readonly file: string) {
    try {
      this.values = Values.parse(JSON.parse(readFileSync(file, 'utf8')));
    } catch {
      this.values = Values.parse({});
    }
  }

  set(changes: Partial<Values>): void {
    this.values = { ...this.values, ...changes };
    try {
      writeFileSync(`${this.file}.new`, JSON.stringify(this.values), { mode: 0o600 });
      renameSync(`${this.file}.new`, this.file);
    } catch (error) {
      console.error(`The app's preferences were not saved: ${(error as Error).message}`);
    }
  }
}
