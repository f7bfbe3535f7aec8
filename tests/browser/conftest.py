from tests.flows.rig import cold_flows, flows, shop  # noqa: F401
