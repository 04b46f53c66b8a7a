/** Which addresses a webhook may reach. */

import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { SetupError } from "../../core/settings.js";
import { ANY_PUBLIC_HOST, IPV4_CARRIERS, NOT_PUBLIC } from "../../tables/push.js";

const HOST_NAME = /^[a-z0-9_.-]+$/;
const NETWORK = /^([^/]+)(?:\/(\d{1,3}))?$/;
const CARRIER_PREFIXES = IPV4_CARRIERS.map((network) => network.replace(/(0:0)?\/96$/, ""));

const ANY_IPV4 = listOf(["0.0.0.0/0"]);
const PRIVATE_IPV4 = listOf(NOT_PUBLIC.filter((network) => !network.includes(":")));
const PRIVATE_IPV6 = listOf(NOT_PUBLIC.filter((network) => network.includes(":")));

/** Permits public addresses, and the hosts, addresses and networks that the operator lists. */
export class Guard {
  readonly #hosts: ReadonlySet<string>;
  readonly #networks: BlockList;
  readonly #permitsPublic: boolean;
  readonly #resolve: typeof resolveName;

  /** For `anonymous` callers, which have no credentials, it permits only what is listed. */
  constructor(allowed: readonly string[], { anonymous = false, resolve = resolveName } = {}) {
    this.#resolve = resolve;
    const items = allowed.map((item) => item.trim().toLowerCase()).filter(Boolean);
    const isName = (item: string) =>
      item === ANY_PUBLIC_HOST || (HOST_NAME.test(item) && !isIP(item));
    this.#hosts = new Set(items.filter(isName));
    this.#networks = listOf(items.filter((item) => !isName(item)));
    this.#permitsPublic = !anonymous || this.#hosts.has(ANY_PUBLIC_HOST);
  }

  /** The addresses of a URL's host that may be connected to. Rejects if it does not resolve. */
  async addresses({ hostname }: URL): Promise<string[]> {
    const host = hostname.replace(/^\[|\]$/g, "");
    // Even a lookup would carry a stranger's text to a host of their choice.
    if (!this.#permitsPublic && !this.#networks.rules.length && !this.#hosts.has(host)) return [];
    const found = isIP(host) ? [host] : await this.#resolve(host);
    return this.#hosts.has(host) ? found : found.filter((address) => this.permits(address));
  }

  /** Whether an address is public or listed. */
  permits(text: string): boolean {
    const address = isIP(text) === 4 ? `::ffff:${text}` : text;
    if (isIP(address) !== 6) return false;
    const refused = ANY_IPV4.check(address, "ipv6") ? PRIVATE_IPV4 : PRIVATE_IPV6;
    if (this.#networks.check(address, "ipv6")) return true;
    return this.#permitsPublic && !refused.check(address, "ipv6");
  }
}

async function resolveName(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** A list in IPv6 terms alone, where an IPv4 network stands for each way to spell it. */
function listOf(networks: readonly string[]): BlockList {
  const list = new BlockList();
  for (const network of networks) {
    const [, address = "", prefix] = NETWORK.exec(network) ?? [];
    const width = isIP(address) === 4 ? 32 : 128;
    const bits = Number(prefix ?? width);
    if (!isIP(address) || bits > width) {
      throw new SetupError(
        `The webhook allow-list has "${network}", which is not a host name, an address or a network.`,
      );
    }
    if (width === 128) list.addSubnet(address, bits, "ipv6");
    else for (const start of CARRIER_PREFIXES) list.addSubnet(start + address, 96 + bits, "ipv6");
  }
  return list;
}
