import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { migrate } from '../../broker/kernel/store/format.ts';
import { FEATURES } from '../../broker/start.ts';
import { folderWith } from './tocsin.ts';

export function changeDatabase(data, change) {
  const database = new DatabaseSync(join(data, 'tocsin.db'));
  change(database);
  database.close();
}

/** A data folder with a token and an empty store, in which these statements have run. */
export function stoppedFolder(sql = '') {
  const data = folderWith({ token: 'secret\n' });
  changeDatabase(data, (database) => {
    database.exec('PRAGMA journal_mode = WAL');
    migrate(database, 0, schemasOf(FEATURES));
    database.exec(`${sql};`);
  });
  return data;
}

export const rewrite = (file, change) => writeFileSync(file, change(readFileSync(file)));
/** The second page is the first table's. */
export const spoilPages = (file) => rewrite(file, (bytes) => bytes.fill(7, 4096, 8192));
