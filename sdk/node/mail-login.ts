/** A mailer's login by a token from Microsoft or Google, which it shows to the server as XOAUTH2. */
import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { InputError } from '../api/index.ts';
import { checkedText, requireSettings, secretSetting } from '../settings.ts';
import { describeAnswer, readUrl, type HttpClient } from './http-client.ts';

const GOOGLE_TOKENS = 'https://oauth2.googleapis.com/token';
const MICROSOFT_SCOPE = 'https://outlook.office365.com/.default';

const KeyFile = z.object({ client_email: z.string(), private_key: z.string() });
/** RFC 6749, 5.1 and 5.2. */
const TokenAnswer = z.object({ access_token: z.string(), error_description: z.string() }).partial();

function readKeyFile(text: string): { serviceClient: string; privateKey: string } {
  try {
    const { client_email, private_key } = KeyFile.parse(JSON.parse(text.trim()));
    createPrivateKey(private_key);
    return { serviceClient: client_email, privateKey: private_key };
  } catch {
    // The cause could quote the key.
    throw new InputError("Give the whole text of the service account's JSON key file.");
  }
}

export const OAuthSettings = z.strictObject({
  provider: z
    .enum(['none', 'microsoft', 'google'])
    .default('none')
    .describe('Who gives the token that takes the place of a password'),
  tenant: z.string().optional().describe("For microsoft: the directory's id or domain"),
  clientId: z.string().optional().describe("The registered application's id"),
  clientSecret: secretSetting('Its secret'),
  refreshToken: secretSetting("For google: what the mailbox's owner has granted that application"),
  serviceAccountKey: secretSetting(
    "For google, in place of those three: the text of a service account's JSON key file",
    checkedText(readKeyFile),
  ),
  tokenUrl: checkedText(readUrl)
    .optional()
    .describe("Where tokens are asked for, if not at the provider's usual address"),
  scope: z.string().optional().describe("What a token is asked for, if not the provider's usual mail service"),
});
type OAuthSettings = z.infer<typeof OAuthSettings>;

/** The one grant that Nodemailer lacks: RFC 6749, 4.4. */
async function askMicrosoft(http: HttpClient, oauth: OAuthSettings): Promise<string> {
  const { tenant = '', clientId = '', clientSecret = '', scope, tokenUrl } = oauth;
  const form = { grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret };
  const answer = await http.request({
    url: tokenUrl ?? `https://login.microsoftonline.com/${encodeURIComponent(tenant)}/oauth2/v2.0/token`,
    ...{ trusted: true, method: 'POST', headers: { 'content-type': 'application/x-www-form-urlencoded' } },
    body: new URLSearchParams({ ...form, scope: scope || MICROSOFT_SCOPE }).toString(),
  });
  let said: z.infer<typeof TokenAnswer> = {};
  try {
    said = TokenAnswer.parse(JSON.parse(answer.body.toString()));
  } catch {
    // Such as a proxy's page, whose start is then shown.
  }
  if (said.access_token) return said.access_token;
  throw new Error(`Microsoft gives no token: ${said.error_description ?? describeAnswer(answer)}`);
}

/** Nodemailer's `auth`. It asks for a token with each new connection, so none is kept until it is stale. */
export function tokenLogin(oauth: OAuthSettings, user: string, http: HttpClient, requestTimeout: number): object {
  const { provider, tenant, clientId, clientSecret, refreshToken, serviceAccountKey, tokenUrl, scope } = oauth;
  const login = { type: 'OAuth2', user };
  const client = { 'oauth.clientId': clientId, 'oauth.clientSecret': clientSecret };
  if (provider === 'microsoft') {
    requireSettings('The login at Microsoft', { 'oauth.tenant': tenant || tokenUrl, ...client });
    const provisionCallback = (_user: string, _renew: boolean, done: (error: unknown, token?: string) => void): void =>
      void askMicrosoft(http, oauth).then((token) => done(null, token), done);
    return { ...login, provisionCallback };
  }
  const google = { ...login, accessUrl: tokenUrl ?? GOOGLE_TOKENS, scope, requestTimeout };
  if (serviceAccountKey) return { ...google, ...readKeyFile(serviceAccountKey) };
  requireSettings('The login at Google', { ...client, 'oauth.refreshToken': refreshToken });
  return { ...google, clientId, clientSecret, refreshToken };
}
