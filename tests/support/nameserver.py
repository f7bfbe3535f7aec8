"""A real DNS server on loopback."""

import socket
import threading

import dns.message
import dns.rcode
import dns.rdatatype
import dns.resolver
import dns.rrset
import pytest


class Nameserver:
    """`records` maps (name, type) to a list of answers. Names that start with `hang` get no reply."""

    def __init__(self):
        self.records, self.rcode = {}, None
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(0.05)
        self.port = self.socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while not self._closed.is_set():
            try:
                wire, client = self.socket.recvfrom(4096)
            except TimeoutError:
                continue
            query = dns.message.from_wire(wire)
            if not query.question[0].name.to_text().startswith("hang"):
                self.socket.sendto(self._reply(query).to_wire(max_size=4096), client)

    def _reply(self, query):
        question, reply = query.question[0], dns.message.make_response(query)
        name, kind = question.name.to_text(omit_final_dot=True), dns.rdatatype.to_text(question.rdtype)
        if self.rcode:
            reply.set_rcode(self.rcode)
        elif (name, kind) in self.records:
            reply.answer.append(dns.rrset.from_text_list(question.name, 1, "IN", kind, self.records[name, kind]))
        elif all(name != known for known, _ in self.records):
            reply.set_rcode(dns.rcode.NXDOMAIN)
        return reply

    def lookup(self, host):
        """Blocks and fails as the system's resolver would with this server."""
        try:
            answer = dns.resolver.resolve_at("127.0.0.1", host + ".", port=self.port, lifetime=5)
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known") from None
        except (dns.resolver.LifetimeTimeout, dns.resolver.NoNameservers):
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution") from None
        return [record.address for record in answer]

    def close(self):
        self._closed.set()
        self._thread.join()
        self.socket.close()


@pytest.fixture
def nameserver():
    server = Nameserver()
    yield server
    server.close()
