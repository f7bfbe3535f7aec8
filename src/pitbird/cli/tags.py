"""`pitbird tags`"""

from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import NAMED
from pitbird.cli.remote.tables import Column
from pitbird.cli.remote.verbs import ID, NAME, Noun, resource_group

TAG = Noun(
    "tag",
    "tags",
    columns=(ID, NAME, Column("COLOR", "color"), Column("USED BY", "used_by", may_be_cut=True)),
    fields=(NAMED, Field("--color", "color", "HEX", "Such as '#2563eb'.")),
)

command = resource_group(TAG, "Manage tags.")
