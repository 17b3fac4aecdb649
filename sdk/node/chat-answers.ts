/** Chat services that answer with a success when they have posted nothing. */

export const DISCORD_HOST = /(?:^|\.)discord(?:app)?\.com$/;

const TEAMS_FAILURE =
  /^(?:Webhook message delivery failed|Microsoft Teams endpoint returned)(?:.*?HTTP error (\d{3}))?/;
/** The errors of Slack's Web API that are not about the message, with the status that would say the same. */
const SLACK_ERRORS: [RegExp, number][] = [
  [/^(?:ratelimited|rate_limited|internal_error|fatal_error|service_unavailable|request_timeout)$/, 503],
  [/^(?:invalid_auth|not_authed|token_expired|token_revoked|account_inactive|missing_scope)$/, 401],
];

/** Without this, Discord answers before it has stored a webhook's message, and never tells of a failure to. */
export function askDiscordToConfirm(url: URL): void {
  if (!url.searchParams.has('wait')) url.search += `${url.search && '&'}wait=true`;
}

/** The status that an answer of 200 stands for, if its body tells of a failure. */
export function statusInBody(body: string, isFromSlack: boolean): number | undefined {
  const teams = TEAMS_FAILURE.exec(body);
  if (teams) return Number(teams[1] ?? 502);
  const [, error] = (isFromSlack && /^\{"ok":false,"error":"(\w+)"/.exec(body)) || [];
  return error === undefined ? undefined : (SLACK_ERRORS.find(([known]) => known.test(error))?.[1] ?? 400);
}
