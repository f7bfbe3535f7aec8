"""`pitbird maintenance`"""

from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import CRON, NAMED, TIMEZONE
from pitbird.cli.remote.tables import Column
from pitbird.cli.remote.verbs import ID, NAME, Noun, resource_group

WINDOW = Noun(
    "maintenance window",
    "maintenance",
    columns=(
        ID,
        NAME,
        Column("OPEN", "active"),
        *(Column(key.upper(), f"definition.{key}", may_be_cut=True) for key in ("start", "end", "cron", "duration")),
    ),
    fields=(
        NAMED,
        Field("--start", "start", "TIME", "Such as '2030-01-31 22:00'.", displaces=("cron", "duration")),
        Field("--end", "end", "TIME", "When a single window ends."),
        CRON._replace(displaces=("start", "end")),
        Field("--duration", "duration", "DURATION", "How long a recurring window lasts."),
        TIMEZONE,
        Field("--monitor", "monitors", "ID", "Cover this monitor.", many=True, displaces=("all",)),
        Field("--tag", "tags", "TAG", "Cover monitors with this tag.", many=True, displaces=("all",)),
        Field("--all", "all", None, "Cover every monitor.", displaces=("monitors", "tags")),
    ),
)

command = resource_group(WINDOW, "Plan times in which monitors raise no alert.")
