// Real Esper and Flink CEP, as commands. docs/performance.md lists their settings: change both together.
import { execFileSync } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { provideFlink } from '../../scripts/setup/flink.js';
import { findProgram } from '../../scripts/setup/programs.js';
import { Missing } from '../compare/missing.js';

const SOURCES = ['Reading', 'EsperRace', 'FlinkRace'].map((name) => `bench/engines/${name}.java`);
const JAVA = ['java', '-Xms2g', '-Xmx2g', '-XX:+UseParallelGC', '--add-opens=java.base/java.util=ALL-UNNAMED'];

export function writeEvents(path, events) {
  let lines = '';
  writeFileSync(path, '');
  for (const event of events) {
    lines += `${JSON.stringify(event)}\n`;
    if (lines.length < 2 ** 22) continue;
    appendFileSync(path, lines);
    lines = '';
  }
  appendFileSync(path, lines);
}

/** Compiles their programs into the folder. */
export async function preparePeers(folder) {
  const { ESPER_CLASSPATH } = process.env;
  if (!findProgram('javac')) throw new Missing('Java', 'apt install default-jdk-headless');
  if (!ESPER_CLASSPATH) throw new Missing('Esper', 'set ESPER_CLASSPATH to the jars of Esper 9 and of ANTLR');
  const jars = await provideFlink();
  if (!jars) throw new Missing('Flink', 'install micromamba, which then fetches it');
  const flinkPath = [folder, join(jars, '*')].join(delimiter);
  // Flink's jars bring Jackson, and the Janino and SLF4J that Esper needs.
  const esperPath = [ESPER_CLASSPATH, flinkPath].join(delimiter);
  execFileSync('javac', ['-proc:none', '-cp', esperPath, '-d', folder, ...SOURCES]);
  return {
    flink: (file) => [...JAVA, '-cp', flinkPath, 'FlinkRace', file],
    esper(epl, ...args) {
      writeFileSync(join(folder, 'patterns.epl'), epl);
      return [...JAVA, '-cp', esperPath, 'EsperRace', join(folder, 'patterns.epl'), ...args];
    },
  };
}
