/** `tocsin/sdk/node`: the part of the SDK that needs Node. A name here stays from one release to the next. */
export { Connection, serveTransports, transportSettings, type Peer } from './internal.ts';
export { HttpClient, MailSettings, openMailer, phoneReader } from './internal.ts';
export { Timetable, cronSetting } from './internal.ts';
