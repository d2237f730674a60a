/** Links from an API. `URL` would bundle a whole parser into every plugin. */

import type { Host } from "./host.ts";

function parts(url: string) {
  const [, scheme = "", authority = "", path = "", query = ""] =
    /^([a-z][a-z\d+.-]*:)?(\/\/[^/?#]*)?([^?#]*)(\?[^#]*)?/i.exec(url) ?? [];
  return { scheme, authority, path, query };
}

/** Resolves a link as RFC 3986 says, but leaves `.` and `..` for the host to remove. */
export function resolve(base: string, reference: string): string {
  const [from, link] = [parts(base), parts(reference)];
  const origin = link.scheme ? link.scheme + link.authority : from.scheme + (link.authority || from.authority);
  if (link.scheme || link.authority || link.path.startsWith("/")) return origin + link.path + link.query;
  if (!link.path) return origin + from.path + (link.query || from.query);
  return `${origin}${from.path.slice(0, Math.max(0, from.path.lastIndexOf("/")))}/${link.path}${link.query}`;
}

/** The URL to send. The host would put a link that starts with `/` under the endpoint's path. */
export function fromRoot(host: Host, url: string): string {
  if (!url.startsWith("/")) return url;
  const endpoint = host.endpoint() ?? "";
  if (url.startsWith("//")) return resolve(endpoint, url);
  const [from, link] = [parts(endpoint), parts(url)];
  if (/^\/*$/.test(from.path)) return url;
  const query = from.query && link.query ? `${from.query}&${link.query.slice(1)}` : from.query || link.query;
  return resolve(endpoint, link.path + query);
}
