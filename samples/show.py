"""Print each document of a JSON lines result with its phrases."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as lines:
    for document in map(json.loads, lines):
        print(document.get("title") or document["text"])
        print("  ->", " | ".join(found["phrase"] for found in document["keyphrases"]))
