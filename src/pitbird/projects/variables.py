"""A project's variables."""

from pitbird.projects.kinds import Kind
from pitbird.schema.variables import Variable

VARIABLE = Kind("variable", "variables", Variable)
