const NOT_TLS = /wrong version number|packet length too long/;
const NOT_TRUSTED = /self.signed certificate|unable to (?:verify the first|get local issuer) certificate/;

/** Why a connection failed, with what to do where OpenSSL's own words do not say. */
export function socketFault({ message, code }: Error & { code?: unknown }): string {
  if (NOT_TLS.test(message)) return 'That port does not speak TLS. Give its TLS port, or an address without TLS.';
  const [distrust] = NOT_TRUSTED.exec(message) ?? [];
  if (distrust) return `Its certificate is not trusted (${distrust}). Give the one that signed it as "ca".`;
  // The error of a name with several addresses has no message.
  return message || String(code);
}
