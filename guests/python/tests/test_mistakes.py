import sys
import tempfile
import unittest
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from tfwasm.component.mistakes import describe

NATIVE = ".cpython-39-elsewhere.so"


def mistake(files):
    with tempfile.TemporaryDirectory() as folder, patch.object(sys, "path", [folder]), patch.dict(sys.modules):
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        try:
            import_module("subject")
        except ImportError as failure:
            return describe(failure)


class MistakesTest(unittest.TestCase):
    def test_each_failed_import_has_its_own_remedy(self):
        pydantic = {f"pydantic_core/_core{NATIVE}": "", "pydantic_core/_core/__init__.pyi": ""}
        for source, files, message in [
            ("import absent", {}, "^there is no module absent. Add its package"),
            ("import winreg.absent", {}, "^a plugin's standard library lacks winreg"),
            ("import fast", {f"fast{NATIVE}": ""}, "^fast is native code"),
            ("from pydantic_core._core import a", pydantic, "^pydantic 2 is native code.*`pydantic<2`$"),
            ("from both import typo", {f"both{NATIVE}": "", "both.py": ""}, "^ImportError: cannot import name 'typo'"),
        ]:
            with self.subTest(source):
                self.assertRegex(mistake({"subject.py": source, **files}), message)
