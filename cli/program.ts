import { Argument, Command, Option } from 'commander';
import { startThreadEarly } from '../broker/kernel/store/thread.ts';
import manifest from '../package.json' with { type: 'json' };
import {
  LOG_FORMATS,
  brokerOptions,
  clusterOption,
  clusterOptions,
  dataOption,
  moveOptions,
  collect,
  connectionOptions,
  fileOptions,
  rangeOptions,
  wholeNumber,
} from './flags.ts';

export const program = new Command('tocsin');

/** A command's code loads only when it runs, so that each starts as fast as it can. */
function define(
  command: Command,
  options: Option[],
  load: () => Promise<{ run(...args: never[]): Promise<void> }>,
): void {
  for (const option of options) command.addOption(option);
  command.action(async (...args: unknown[]) => (await load()).run(...(args as never[])));
}

const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  tocsin ${line}`).join('\n')}`;

program
  .description('An event notification server. With no command, opens the desktop app.')
  .version(manifest.version)
  .helpCommand(true)
  .enablePositionalOptions()
  .exitOverride();

define(
  program.command('serve').description('run the broker with no window'),
  [
    ...brokerOptions(),
    new Option('--json', 'when ready, print one line of JSON with the ports and the token'),
    new Option('--log-format <format>', 'how the log on stderr is written (default: text)')
      .choices(LOG_FORMATS)
      .env('TOCSIN_LOG_FORMAT'),
    ...clusterOptions(),
  ],
  () => (startThreadEarly(), import('./commands/serve.ts')),
);

define(
  program
    .command('check')
    .description('check subscriptions, or a configuration')
    .argument('<file...>', 'XML or shorthand; - is stdin'),
  [],
  () => import('./commands/check.ts'),
);

define(
  program
    .command('test')
    .description('run timelines against subscriptions, with no broker')
    .argument('[path...]', 'files named *.test.yaml, or folders of them (default: this folder)'),
  [
    new Option('--junit <file>', 'also write the results there, as JUnit XML'),
    new Option('--watch', 'run them again whenever a file changes'),
    new Option('--schema', 'print the JSON Schema of such files, for an editor'),
  ],
  () => import('./commands/test.ts'),
);

define(
  program
    .command('diff')
    .description("replay a running broker's history, and show what these subscriptions would change")
    .argument('<path...>', 'files of XML or shorthand, or folders of XML')
    .addHelpText('after', examples('diff rules/ --from 30d')),
  [
    ...rangeOptions('in place of the last 7 days, the history'),
    new Option('--complete', 'these are all, so a subscription that they lack would be deleted'),
    new Option('--json', 'print one line of JSON in place of Markdown'),
    ...connectionOptions(),
  ],
  () => import('./commands/diff.ts'),
);

const fileBacktestOptions = [
  new Option('--until <time>', 'run the clock to this time (default: that of the last record)'),
  new Option('--detector <id>', 'the detector to use'),
  new Option('--filter <id>', 'the filter to use'),
  new Option(
    '--why <id>',
    'say what became of this event, or which events made this match; "all" for every one',
  ).argParser(collect),
  new Option('--with <subscription>', 'also run this one, such as one whose matches it reads').argParser(collect),
  new Option('--table <name=file>', 'a lookup table; without a name, it has that of the file').argParser(collect),
  ...fileOptions(),
];

define(
  program
    .command('backtest')
    .description("run a subscription over files or a running broker's history, and print one match per line")
    .argument('<subscription>', 'a file of XML or shorthand, or shorthand itself')
    .argument('[file...]', 'CSV, JSON, JSON lines or xlsx; - is stdin')
    .addHelpText(
      'after',
      examples(
        'backtest overheat.xml plant.csv',
        "backtest 'plant [when value > 90]' plant.csv",
        'backtest overheat.xml --from 7d',
      ),
    ),
  [
    ...rangeOptions("in place of files, the broker's history").map((option) =>
      option.conflicts(fileBacktestOptions.map((each) => each.attributeName())),
    ),
    ...fileBacktestOptions,
    ...connectionOptions(),
  ],
  () => import('./commands/backtest.ts'),
);

define(
  program
    .command('import')
    .description('write a subscription for each Sigma rule, and list those that cannot be carried over exactly')
    .addArgument(new Argument('<format>', 'what the rules are written in').choices(['sigma']))
    .argument('<path...>', 'files of rules, or folders of .yml and .yaml files')
    .addHelpText('after', examples('import sigma rules/windows --out subscriptions --topic winlog')),
  [
    new Option('--out <dir>', 'the folder to write them to').makeOptionMandatory(),
    new Option('--topic <topic>', "the topic of the rules' events (default: one for each log source, under logs/)"),
    new Option('--mapping <file>', 'your names for fields and log sources, or a pySigma pipeline').argParser(collect),
    new Option('--license <name>', 'the licence of the rules that name none'),
    new Option('--replace', 'overwrite files in the folder that differ'),
  ],
  () => import('./commands/import.ts'),
);

define(
  program
    .command('publish')
    .description('send an event, or the records of files, to a running broker')
    .usage('[options] <topic> [body]\n       tocsin publish [options] <file...>')
    .argument('[what...]', 'a topic and a body (default: stdin), or files; - is records from stdin')
    .addHelpText('after', examples(`publish plant/temp '{"value": 97.5}'`, 'publish --topic plant/temp readings.csv')),
  [
    new Option('--type <type>', "one event's content type (default: by its look)"),
    ...fileOptions(),
    ...connectionOptions(),
  ],
  () => import('./commands/publish.ts'),
);

define(
  program
    .command('tail')
    .description("follow a topic's events, or the matches of a pattern")
    .argument('[what]', 'a topic filter (default: #), or a pattern')
    .addHelpText(
      'after',
      examples(
        "tail 'plant/#' --when 'value > 90'",
        "tail 'plant/#' --from 2h",
        "tail 'door/open; door/open'",
        'tail --subscription overheat',
      ),
    ),
  [
    new Option('--when <condition>', "only the topic's events that meet it"),
    ...rangeOptions("first print the topic's history"),
    new Option('--subscription <id>', 'follow a stored subscription').conflicts('pattern'),
    new Option('--pattern <pattern>', 'follow a file of XML or shorthand, or shorthand itself'),
    new Option('--count <number>', 'stop after this many').argParser(wholeNumber(1)),
    ...connectionOptions(),
  ],
  () => import('./commands/tail.ts'),
);

define(
  program
    .command('export')
    .description('write all that people have set up in a running broker as a configuration, with no secrets')
    .argument('<dir>', 'the folder to write'),
  [
    new Option('--force', 'replace the files that differ, and remove those of things that are gone'),
    ...connectionOptions(),
  ],
  () => import('./commands/export.ts'),
);

define(
  program
    .command('backup')
    .description('copy the database, the token and the plug-ins into one file, even while the broker runs')
    .argument('<file>', 'a new file, such as tocsin.tar.gz'),
  [dataOption(), clusterOption('back up the cluster on this NATS instead')],
  () => import('./commands/backup.ts'),
);

define(
  program
    .command('restore')
    .description('restore a backup into a new or empty data folder')
    .argument('<file>', 'one that backup made'),
  [dataOption(), clusterOption("restore a cluster's backup into this NATS instead")],
  () => import('./commands/restore.ts'),
);

define(
  program.command('doctor').description('check what serve needs with these flags, and the broker if it runs'),
  [
    ...brokerOptions(),
    clusterOption('check this NATS'),
    new Option(
      '--nats-monitor <url>',
      'where its servers tell their settings, such as http://10.0.0.1:8222; several with commas',
    ),
    new Option('--json', 'print the findings as one line of JSON'),
  ],
  () => import('./commands/doctor.ts'),
);

define(
  program
    .command('move')
    .description("found a cluster on a stopped broker's data")
    .addHelpText('after', examples('move --cluster nats://127.0.0.1:4222')),
  moveOptions(),
  () => import('./commands/move.ts'),
);

define(
  program
    .command('new-service')
    .description('write a typed package with one working meta-service and its test')
    .argument('<kind>', 'such as operator, notifier or collector')
    .argument('[name]', "the service's name (default: my-KIND)"),
  [new Option('--dir <dir>', 'the folder to make (default: the name)')],
  () => import('./commands/new-service.ts'),
);

// Last, so that no command inherits it: a stray word is a misspelt command, which the action names.
define(program.allowExcessArguments(), brokerOptions(), () => import('./commands/open.ts'));

// In `tocsin --data DIR serve`, the flag would otherwise be lost without a word.
program.hook('preSubcommand', (_, command) => {
  for (const [name, value] of Object.entries(program.opts())) command.setOptionValueWithSource(name, value, 'cli');
});
