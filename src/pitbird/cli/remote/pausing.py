"""`monitors pause` and `resume`, for one monitor or for many."""

import click

from pitbird.cli.remote.ids import Id, route_to
from pitbird.cli.remote.verbs import Noun, answer, verb, warn_of_manifests
from pitbird.client.connection import connect
from pitbird.errors import InputError
from pitbird.units import counted

_MOST_AT_ONCE = 1000
_CHECK = "`pitbird monitors list --status paused`"


def pausing(noun: Noun, name: str, help: str, done: str) -> click.Command:
    @verb(
        name,
        help,
        click.Argument(["ids"], type=Id(noun.section), nargs=-1, metavar="[ID]..."),
        click.Option(["--tag", "tags"], multiple=True, help="All with this tag; repeat it for any of several."),
    )
    def command(as_json: bool, ids: tuple[str, ...], tags: tuple[str, ...]) -> int:
        if not (ids or tags) or not all(map(str.strip, tags)):
            raise InputError(f"Name the monitors to {name}, by their ids or with --tag.")
        with connect() as server:
            if len(ids) == 1 and not tags:
                item = server.post(noun.route(ids[0], name), check=_CHECK)
                warn_of_manifests([item], "this monitor")
                return answer(as_json, item, f"{done} {item['id']}.")
            chosen = {one: server.get(noun.route(one)) for one in ids}
            for tag in tags:
                if not (tagged := list(server.items(route_to(noun.section), tag=tag, limit=_MOST_AT_ONCE))):
                    raise InputError(f"No monitor has the tag {tag!r}. Nothing was changed.", code="not_found")
                chosen |= {item["id"]: item for item in tagged}
            wanted, changed = list(chosen), []
            for start in range(0, len(wanted), _MOST_AT_ONCE):
                body = {"action": name, "ids": wanted[start : start + _MOST_AT_ONCE]}
                changed += server.post(route_to("monitors/bulk"), body, check=_CHECK)["changed"]
        warn_of_manifests([chosen[one] for one in changed], "some of these")
        rest = f" {len(chosen) - len(changed):,} needed no change." if len(changed) < len(chosen) else ""
        return answer(as_json, {"changed": changed}, f"{done} {counted(len(changed), 'monitor')}.{rest}")

    return command
