import ipaddr from "ipaddr.js";

/** `private` addresses are for the policy to allow. `blocked` ones are refused whatever it says. */
export type AddressClass = "public" | "private" | "blocked";

const BLOCKED_RANGES = new Set(["unspecified", "broadcast", "multicast", "linkLocal", "teredo", "discard"]);

/** Cloud metadata services outside the link-local range: Alibaba, Azure, Oracle, AWS and Google. */
const METADATA = new Set(["100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"]);

/** The address that a packet ends up at: several IPv6 ranges only wrap an IPv4 address. */
function unwrap(text: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address;
  const bytes = address.toByteArray();
  const range = address.range();
  if (range === "6to4") return new ipaddr.IPv4(bytes.slice(2, 6));
  const compatible = range === "unicast" && bytes.slice(0, 12).every((byte) => byte === 0);
  return compatible || range === "rfc6052" || range === "rfc6145" ? new ipaddr.IPv4(bytes.slice(12)) : address;
}

export function classify(text: string): AddressClass {
  const address = unwrap(text);
  const range = address.range();
  if (BLOCKED_RANGES.has(range) || METADATA.has(address.toString())) return "blocked";
  return range === "unicast" ? "public" : "private";
}

/** Whether it is a loopback address or one of these. */
export function isAmong(text: string, machineAddresses: readonly string[]): boolean {
  const address = unwrap(text);
  return address.range() === "loopback" || machineAddresses.some((own) => `${unwrap(own)}` === `${address}`);
}

/** The address that a URL's host spells, if it is not a name. */
export function literalAddress(host: string): string | undefined {
  if (host.startsWith("[")) return host.slice(1, -1);
  return /^\d+\.\d+\.\d+\.\d+$/.test(host) ? host : undefined;
}

export function inRange(text: string, cidr: string): boolean {
  if (!ipaddr.isValidCIDR(cidr)) return false;
  const [address, range] = [ipaddr.process(text), ipaddr.parseCIDR(cidr)];
  return address.kind() === range[0].kind() && address.match(range);
}
