"""Write a tfwasm plugin in Python: declare models, make calls, and leave the rest to the host."""

from .context import Context
from .errors import Error
from .hooks import Partial, Planned
from .host import Paging
from .http import GONE, Gone, HttpError, Response
from .plugin import DataSource, Function, Plugin, Resource
from .schema import Model, computed, field
from .union import Union

__all__ = [
    "GONE",
    "Context",
    "DataSource",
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
    "Union",
    "computed",
    "field",
]
