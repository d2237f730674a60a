/** The engine has no WebCrypto, though jco's `node:crypto` sends authors to it. */

const ADVICE =
  "A plugin has no crypto.subtle, nor the keys, signatures and ciphers of node:crypto, so packages that need them, such " +
  "as jose, cannot sign. The host can: declare `hmac`, or have users set `private_key` in `auth.oauth2`. In the " +
  "plugin, use createHash and createHmac from node:crypto, or a package in pure JavaScript, such as @noble/curves.";

/** How the engine reports the use of a WebCrypto method on undefined, directly or through `node:crypto`. */
const ON_UNDEFINED = /'(\w+Key|sign|verify|digest|deriveBits|encrypt|decrypt)' of undefined$|^not an object$/;

let wasSought = false;

/** Gives nothing, so that a package with another way takes it. */
export function subtle(): undefined {
  wasSought = true;
}

/** What to say in place of an error that comes of the lack. */
export function signingAdvice(error: Error): string | undefined {
  const isDueToIt = wasSought && error.name === "TypeError" && ON_UNDEFINED.test(error.message);
  return isDueToIt || error.message.includes("`crypto.subtle") ? ADVICE : undefined;
}
