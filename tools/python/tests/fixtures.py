"""What the tests share. .ci/check_wheel runs them in a folder that has testdata/ and docs/."""

import logging
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Unpack

import inlet

CONVNET = "testdata/convnet.pbtxt"

# It ends only if x is 0.
ENDLESS_LOOP = """
    input %x: float32[]
    %zero = const float32[] {0.0}
    %last = while(%x) condition(%a) {
      %more = lt(%zero, %a)
      yield %more
    } body(%b) {
      %root = sqrt(%b)
      yield %root
    }
    output "last" %last
"""

logging.getLogger("inlet").addHandler(logging.NullHandler())


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, text: str) -> Path:
        """A file with these lines of the text form."""
        path = self.folder / f"{len(list(self.folder.iterdir()))}.inlet"
        path.write_text("inlet 2 core\n" + text)
        return path

    def parse(self, text: str, **options: Unpack[inlet.LoadOptions]) -> inlet.Model:
        return inlet.load(self.write(text), **options)

    def command(self, *words: str | Path) -> str:
        return subprocess.run(["inlet", *words], check=True, capture_output=True, text=True).stdout

    def output_of(self, program: str, *arguments: str | Path) -> str:
        """Runs a program that must end cleanly, in a process of its own."""
        words = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
        ended = subprocess.run(words, capture_output=True, text=True, timeout=120)
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        return ended.stdout.strip()
