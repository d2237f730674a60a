"""Write a tfwasm plugin in Python: declare models, make calls, and leave the rest to the host."""

from .capabilities import Action, DataSource, Ephemeral, Function, Resource, Session
from .context import Context
from .errors import Error
from .hooks import Partial, Planned
from .host import Paging
from .http import GONE, Gone, HttpError, Response
from .plugin import Plugin
from .schema import Model, computed, field
from .union import Union

__all__ = [
    "GONE",
    "Action",
    "Context",
    "DataSource",
    "Ephemeral",
    "Error",
    "Function",
    "Gone",
    "HttpError",
    "Model",
    "Paging",
    "Partial",
    "Planned",
    "Plugin",
    "Resource",
    "Response",
    "Session",
    "Union",
    "computed",
    "field",
]
