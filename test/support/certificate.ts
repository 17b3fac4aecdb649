import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { temporaryFolder } from './folder.ts';
import { findProgram, needs } from './needs.ts';

const run = promisify(execFile);

/** A listener's `tls` setting, with a new certificate for 127.0.0.1. */
export async function certificate(context) {
  needs(context, findProgram('openssl'), 'openssl');
  const folder = temporaryFolder();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost';
  await run('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key]);
  return { port: 0, cert, key };
}

/** A new authority, and what has it sign a client's certificate for a name. All are paths. */
export async function authority(context) {
  const ca = await certificate(context);
  async function issue(name) {
    const folder = temporaryFolder();
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2';
    const signed = ['-subj', `/CN=${name}`, '-CA', ca.cert, '-CAkey', ca.key];
    await run('openssl', [...request.split(' '), ...signed, '-out', cert, '-keyout', key]);
    return { cert, key };
  }
  return { ca: ca.cert, issue };
}
