// Made-up logs of a Windows office: mostly Sysmon, with some logons and PowerShell. The mix is a guess, and no measurement.
import { seeded } from '../../conformance/seeded.ts';

const SYSMON = { Channel: 'Microsoft-Windows-Sysmon/Operational', Provider_Name: 'Microsoft-Windows-Sysmon' };
const PROGRAMS = [
  ['C:\\Windows\\System32\\svchost.exe', '-k netsvcs -p -s Schedule'],
  ['C:\\Windows\\System32\\conhost.exe', '0xffffffff -ForceV1'],
  ['C:\\Windows\\System32\\taskhostw.exe', 'Install'],
  ['C:\\Windows\\System32\\cmd.exe', '/c dir C:\\Projects'],
  ['C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe', '--type=renderer --lang=en-GB --num-raster-threads=4'],
  ['C:\\Program Files\\Microsoft Office\\root\\Office16\\EXCEL.EXE', '/dde'],
  ['C:\\Program Files\\Git\\cmd\\git.exe', 'status --porcelain'],
];
const LIBRARIES = ['kernel32', 'ntdll', 'advapi32', 'ws2_32', 'user32', 'bcrypt'];

export function madeUpLogs(count) {
  const random = seeded(1);
  const one = (choices) => choices[random(choices.length)];
  const hex = (length) => Array.from({ length }, () => random(16).toString(16).toUpperCase()).join('');
  const address = () => `10.${random(4)}.${random(256)}.${1 + random(254)}`;
  const hashes = () => `MD5=${hex(32)},SHA256=${hex(64)},IMPHASH=${hex(32)}`;
  const sysmon = (EventID, user, fields) => ({
    ...{ ...SYSMON, EventID, ProcessId: random(20_000), Image: one(PROGRAMS)[0], User: `OFFICE\\${user}` },
    ...fields,
  });
  function started(user) {
    const [[Image, words], [ParentImage, parentWords]] = [one(PROGRAMS), one(PROGRAMS)];
    return sysmon(1, user, {
      ...{ Image, ParentImage, Hashes: hashes(), IntegrityLevel: 'Medium', CurrentDirectory: `C:\\Users\\${user}\\` },
      CommandLine: `"${Image}" ${words} ${random(100_000)}`,
      ParentCommandLine: `"${ParentImage}" ${parentWords}`,
      OriginalFileName: Image.split('\\').at(-1),
      ...{ Description: 'An office program', Product: 'Office tools', Company: 'Example Ltd' },
    });
  }
  /** Each with its share of twenty. */
  const kinds = [
    [4, started],
    [
      3,
      (user) =>
        sysmon(3, user, {
          Initiated: true,
          Protocol: 'tcp',
          SourceIp: address(),
          DestinationIp: address(),
          DestinationPort: 443,
        }),
    ],
    [
      3,
      (user) =>
        sysmon(7, user, {
          ImageLoaded: `C:\\Windows\\System32\\${one(LIBRARIES)}.dll`,
          Signed: 'true',
          Hashes: hashes(),
        }),
    ],
    [2, (user) => sysmon(11, user, { TargetFilename: `C:\\Users\\${user}\\Documents\\report-${random(1000)}.xlsx` })],
    [
      3,
      (user) =>
        sysmon(13, user, {
          EventType: 'SetValue',
          TargetObject: `HKLM\\SOFTWARE\\Example\\Recent\\${hex(8)}`,
          Details: `DWORD (0x${hex(8)})`,
        }),
    ],
    [1, (user) => sysmon(22, user, { QueryName: `host-${random(500)}.example.com`, QueryResults: address() })],
    [
      3,
      (user) => ({
        Channel: 'Security',
        EventID: one([4624, 4634, 4672]),
        TargetUserName: user,
        LogonType: 3,
        IpAddress: address(),
      }),
    ],
    [
      1,
      () => ({
        Channel: 'Microsoft-Windows-PowerShell/Operational',
        EventID: 4104,
        ScriptBlockText: `Get-Date -Format o | Write-Output # ${hex(8)}`,
      }),
    ],
  ].flatMap(([share, make]) => Array(share).fill(make));
  return Array.from({ length: count }, () => ({ Computer: `pc-${random(200)}`, ...one(kinds)(`user${random(200)}`) }));
}
