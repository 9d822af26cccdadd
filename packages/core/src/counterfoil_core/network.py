"""What the packages that speak HTTP share."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Whether a URL's host, in lower case and without brackets, is this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
