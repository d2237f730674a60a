"""The part of the SDK that runs only inside the component. `tfwasm build` starts it at `exports`."""

import sys
from types import ModuleType

# componentize-py imports these for a world with async functions, which ours is not. The real ones would put
# asyncio in every plugin, and claim that a loop is running.
if sys.platform == "wasi":
    for _part in ("", ".futures", ".streams"):
        _unused = ModuleType(f"componentize_py_async_support{_part}")
        _names = "callback ByteStreamReader ByteStreamWriter FutureReader FutureWriter StreamReader StreamWriter"
        vars(_unused).update(dict.fromkeys(_names.split()))
        sys.modules[_unused.__name__] = _unused
