"""`pitbird tests`"""

from pitbird.cli.remote.fields import CHECK
from pitbird.cli.remote.verbs import BY_TAG, ID, LAST_RUN, NAME, TAGS, Noun, resource_group
from pitbird.cli.remote.waiting import running

TEST = Noun("test", "tests", columns=(ID, NAME, TAGS, *LAST_RUN), filters=(BY_TAG,), fields=CHECK)

command = resource_group(TEST, "Manage and run tests: checks without a schedule.", running(TEST))
