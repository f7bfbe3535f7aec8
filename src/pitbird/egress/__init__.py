"""Every outgoing connection: the address policy, name lookups, certificates and the HTTP engine."""
