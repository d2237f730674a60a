import importlib
import sys
import tempfile
import unittest
from pathlib import Path
from types import ModuleType

from tfwasm.component.late_imports import scan, scan_function


def scan_source(source):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plugin.py")
        file.write_text(source)
        list(scan(ModuleType("plugin"), str(file)))


class LateImportsTest(unittest.TestCase):
    def test_what_a_packages_function_imports_is_loaded_if_it_can_be(self):
        def function():
            from wsgiref import headers

            import absent

            return lambda: (importlib.import_module("colorsys"), absent, headers.Headers, tempfile.mkstemp)

        list(scan_function(function))
        self.assertLessEqual({"wsgiref.headers", "colorsys"}, sys.modules.keys())
        self.assertIn(tempfile.mkstemp, scan_function(function))

    def test_an_import_inside_a_function_is_loaded_or_fails_the_build(self):
        scan_source("def f():\n from xml.dom import pulldom\n try:\n  import absent\n except ImportError:\n  pass")
        self.assertIn("xml.dom.pulldom", sys.modules)
        with self.assertRaisesRegex(ImportError, "absent") as raised:
            scan_source("def f(wanted):\n if wanted:\n  import absent")
        self.assertRegex(raised.exception.__notes__[0], "plugin.py imports absent")
