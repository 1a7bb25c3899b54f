"""Which addresses a link may lead to. Anyone can type a link, and the bot sits inside a team's network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")

# Ranges that some or all versions of Python take to be global.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # Protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2002::/16"),  # 6to4, which can wrap any IPv4 address
    ip_network("3fff::/20"),  # Documentation
)


def is_public(address: str) -> bool:
    """Whether a resolved address belongs to the open internet. Whatever is not an address does not."""
    try:
        ip = _unwrap(ip_address(address))
    except ValueError:
        return False
    if ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def is_listed(host: str, port: int, entries: Iterable[str]) -> bool:
    """Whether an entry names this host: as `host`, as `host:port`, or as `*.domain` for its subdomains."""
    host = host.lower().rstrip(".")
    in_url = f"[{host}]" if ":" in host else host
    spellings = {host, in_url, f"{in_url}:{port}"}
    tidied = (entry.strip().lower().rstrip(".") for entry in entries)
    return any(
        entry in spellings or (entry.startswith("*.") and host.endswith(entry[1:])) for entry in tidied
    )


def _unwrap(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for. On an IPv6-only network, most sites are behind NAT64."""
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped or ip in _NAT64):
        return IPv4Address(ip.packed[-4:])
    return ip
