"""On-demand certificates from a real Caddy and its internal CA."""

import ssl

import httpx
import pytest

from tests.services.programs import Program, program_path
from tests.statuspages.rig import DOMAIN, Served
from tests.support.server import LOOPBACK


class Caddy(Program):
    """On loopback only, with no admin endpoint, and with all of its state in its own folder."""

    def __init__(self, folder, upstream):
        super().__init__(folder)
        (self.folder / "Caddyfile").write_text(f"""{{
            admin off
            skip_install_trust
            persist_config off
            local_certs
            ocsp_stapling off
            auto_https disable_redirects
            default_bind 127.0.0.1
            https_port {self.port}
            storage file_system {self.folder}/storage
            servers {{
                protocols h1 h2
                strict_sni_host on
            }}
            on_demand_tls {{
                ask {upstream}/api/status-domains/ask
            }}
        }}
        https:// {{
            tls {{
                on_demand
            }}
            reverse_proxy {upstream}
        }}""")

    def command(self):
        homes = (f"XDG_{name}_HOME={self.folder}" for name in ("DATA", "CONFIG"))
        return ["env", *homes, program_path("caddy"), "run", "--config", "Caddyfile"]

    def get(self, host, path="/", **headers):
        """Verifies the certificate for `host` against Caddy's own root."""
        trust = ssl.create_default_context(cafile=self.folder / "storage/pki/authorities/local/root.crt")
        with httpx.Client(verify=trust, trust_env=False, timeout=60) as client:
            url = f"https://127.0.0.1:{self.port}{path}"
            return client.get(url, headers={"Host": host} | headers, extensions={"sni_hostname": host})


def test_caddy_gets_a_certificate_only_for_a_verified_domain_of_a_public_page(make_server, nameserver, tmp_path):
    server = make_server(*LOOPBACK, "--domain-resolver", nameserver.address)
    page = Served(server, server.client(), name="Shop status")
    page.claim(nameserver)
    with Caddy(tmp_path / "caddy", server.url) as caddy, page.visitor:
        with pytest.raises(httpx.ConnectError, match="TLSV1_ALERT"):
            caddy.get(DOMAIN)
        assert page.verify().is_success
        page.change(public=False)
        with pytest.raises(httpx.ConnectError, match="TLSV1_ALERT"):
            caddy.get(DOMAIN)
        page.change(public=True)
        assert "<title>Shop status</title>" in caddy.get(DOMAIN).text
        assert caddy.get(DOMAIN, "/api/openapi.json").status_code == 404
        assert caddy.get(DOMAIN, "/api/openapi.json", Host="other.shop.test").status_code == 421
        with pytest.raises(httpx.ConnectError, match="TLSV1_ALERT"):
            caddy.get("other.shop.test")
