const NOT_TLS = /wrong version number|packet length too long/;
const NOT_TRUSTED = /self.signed certificate|unable to (?:verify the first|get local issuer) certificate/;
const NOT_LET_IN = /alert (certificate required|unknown ca|bad certificate|certificate (?:expired|revoked|unknown))/;
const NOT_UPGRADED = /^Unexpected server response: (\d+)/;

/** Why a connection failed, with what to do where the libraries' own words do not say. */
export function socketFault({ message, code }: Error & { code?: unknown }): string {
  if (NOT_TLS.test(message)) return 'That port does not speak TLS. Give its TLS port, or an address without TLS.';
  const [distrust] = NOT_TRUSTED.exec(message) ?? [];
  if (distrust) return `Its certificate is not trusted (${distrust}). Give the one that signed it as "ca".`;
  const [, alert] = NOT_LET_IN.exec(message) ?? [];
  if (alert) return `It wants a client certificate that it trusts (${alert}). Give one as "cert", with its "key".`;
  const [, status] = NOT_UPGRADED.exec(message) ?? [];
  if (status) return `It answers with HTTP status ${status}, and opens no WebSocket. See that the path is right.`;
  // The error of a name with several addresses has no message.
  return message || String(code);
}
