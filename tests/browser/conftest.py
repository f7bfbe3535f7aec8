from tests.flows.rig import cold_flows, flows, shop, warm_flows  # noqa: F401
