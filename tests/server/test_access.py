from ipaddress import ip_network
from unittest.mock import Mock

import pytest
from aiohttp.test_utils import make_mocked_request
from yarl import URL

from flygo.protocol.errors import ApiError
from flygo.server.access import AccessPolicy

PROXY = (ip_network("192.0.2.0/24"),)


def create_request(peer="192.0.2.1", **headers):
    """Return a mock; nothing is sent."""
    transport = Mock(get_extra_info=lambda name, default=None: (peer, 1) if name == "peername" else default)
    return make_mocked_request(
        "GET", "/", {key.replace("_", "-"): value for key, value in headers.items()}, transport=transport
    )


def test_only_a_server_that_others_can_reach_is_exposed():
    assert not any(AccessPolicy(host).is_exposed for host in ("127.0.0.1", "localhost", "::1"))
    policies = (
        AccessPolicy("0.0.0.0"),
        AccessPolicy(public_url=URL("https://a.example/")),
        AccessPolicy(trusted_proxies=PROXY),
    )
    assert all(policy.is_exposed for policy in policies)


def test_a_server_off_loopback_accepts_addresses_and_refuses_foreign_names():
    AccessPolicy("0.0.0.0").check_site(create_request(Host="192.0.2.7:8765"))
    with pytest.raises(ApiError):
        AccessPolicy("0.0.0.0").check_site(create_request(Host="other.example:8765"))


def test_the_public_origin_is_accepted_whichever_host_the_proxy_sends():
    policy = AccessPolicy(public_url=URL("https://a.example/flygo/"))
    for host in ("a.example", "127.0.0.1:8765"):
        policy.check_site(create_request(Host=host, Origin="https://a.example"))
        with pytest.raises(ApiError):
            policy.check_site(create_request(Host=host, Origin="https://other.example"))


@pytest.mark.parametrize(
    ("peer", "expected_address", "is_secure"),
    [("192.0.2.1", "203.0.113.5", True), ("198.51.100.1", "198.51.100.1", False)],
)
def test_forwarded_headers_count_only_from_a_trusted_proxy(peer, expected_address, is_secure):
    policy = AccessPolicy(trusted_proxies=PROXY)
    request = create_request(peer, X_Forwarded_For="10.9.9.9, 203.0.113.5, 192.0.2.9", X_Forwarded_Proto="https")
    assert (policy.get_client_address(request), policy.is_secure(request)) == (expected_address, is_secure)


def test_only_the_listed_origins_may_embed_the_page():
    headers = AccessPolicy(embedding_origins=["https://museum.example"]).get_security_headers()
    assert headers["Content-Security-Policy"].endswith("frame-ancestors https://museum.example")
