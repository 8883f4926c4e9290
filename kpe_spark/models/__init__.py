"""The bundled models and tables, each a folder with a card."""

from pathlib import Path

BUNDLED = Path(__file__).parent
