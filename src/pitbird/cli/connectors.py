"""`pitbird connectors`"""

from pitbird.cli.exits import Exit
from pitbird.cli.output import print_json, say
from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import NAMED
from pitbird.cli.remote.tables import Column, one_line
from pitbird.cli.remote.verbs import ID, NAME, Noun, resource_group, verb
from pitbird.client.connection import connect

CONNECTOR = Noun(
    "connector",
    "sre/connectors",
    columns=(ID, NAME, Column("QUERIES", "queries", may_be_cut=True)),
    fields=(NAMED, Field("--prometheus", "prometheus.url", "URL", "The Prometheus server to ask.")),
)


@verb("test", "Ask all of its queries now. Exits 1 if one gives no data.", CONNECTOR.id)
def _test(as_json: bool, id: str) -> int:
    with connect() as server:
        trial = server.post(CONNECTOR.route(id, "test"), check="`pitbird connectors test`")
    print_json(trial) if as_json else say("\n".join(map(one_line, trial["message"].splitlines())))
    return Exit.OK if trial["works"] else Exit.BAD


command = resource_group(CONNECTOR, "Manage and test the Prometheus servers that investigations ask.", _test)
