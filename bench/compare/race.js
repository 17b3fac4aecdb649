// Runs a load against several brokers in turn, so that a slow moment of the machine falls on all alike.
import { median } from '../support/tocsin.js';
import { Load } from './load/load.js';
import { Missing } from './missing.js';

async function enter({ broker, settings, name = broker.name }) {
  const { port, stop } = await broker.start(settings);
  try {
    const load = await Load.open({ ...settings, port, copiesBytes: broker.copiesBytes });
    return { name, broker, load, stop, samples: [] };
  } catch (error) {
    await stop();
    throw new Error(`${name}: ${error.message}`, { cause: error });
  }
}

function phase({ name, load }, seconds) {
  return load.phase(seconds).catch((error) => {
    throw new Error(`${name}: ${error.message}`, { cause: error });
  });
}

async function warmUp(runners, seconds) {
  // A paced load takes longer to get a hot path compiled, and is light enough for all the brokers to have it at once.
  if (runners[0].load.settings.rate) await Promise.all(runners.map((runner) => phase(runner, seconds * 10)));
  else for (const runner of runners) await phase(runner, seconds * (runner.broker.warmUps ?? 2));
}

/** For each entry whose broker is installed, the medians of its repeats: { name, broker, perSecond, p50, p99 }. */
export async function race(entries, { repeats, seconds }) {
  const runners = [];
  try {
    for (const entry of entries) {
      try {
        runners.push(await enter(entry));
      } catch (error) {
        if (!(error instanceof Missing)) throw error;
        console.error(`  ${error.message}`);
      }
    }
    await warmUp(runners, seconds);
    for (let i = 0; i < repeats; i++) {
      for (const runner of runners) runner.samples.push(await phase(runner, seconds));
    }
  } finally {
    for (const { load, stop } of runners) {
      load.close();
      await stop();
    }
  }
  return runners.map(({ name, broker, samples }) => {
    const [perSecond, p50, p99] = ['perSecond', 'p50', 'p99'].map((key) => median(samples.map((each) => each[key])));
    return { name, broker, perSecond, p50, p99 };
  });
}
