import sys
import tempfile
import unittest
from pathlib import Path
from types import ModuleType

from tfwasm.component.late_imports import scan


def scan_source(source):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plugin.py")
        file.write_text(source)
        list(scan(ModuleType("plugin"), str(file), authored=True))


class LateImportsTest(unittest.TestCase):
    def test_an_import_inside_a_function_is_loaded_or_fails_the_build(self):
        scan_source("def f():\n from xml.dom import pulldom\n try:\n  import absent\n except ImportError:\n  pass")
        self.assertIn("xml.dom.pulldom", sys.modules)
        with self.assertRaisesRegex(ImportError, "plugin.py imports absent, which fails"):
            scan_source("def f(wanted):\n if wanted:\n  import absent")
