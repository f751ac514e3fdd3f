"""How often a prompt brings the lesson that it should, and how often one that it should not.

    python benchmarks/recall_prompts.py benchmarks/data

The folder holds lessons.notes.jsonl and lessons.prompts.jsonl (`prompt`, `evidence`).
"""

import argparse
import tempfile
from pathlib import Path

from recall import read_lines

from byheart.search.prompt import relevant_lessons


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    due = brought = stray = idle = silent = 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "memory").mkdir()
        for note in read_lines(data / "lessons.notes.jsonl"):
            Path(folder, "memory", f"{note['id']}.md").write_text(note["text"], encoding="utf-8")
        for case in read_lines(data / "lessons.prompts.jsonl"):
            lessons = relevant_lessons(case["prompt"], folder, f"{folder}/.index", "personal", None)
            found, wanted = {id for id, *_ in lessons}, set(case["evidence"])
            due += len(wanted)
            brought += len(found & wanted)
            stray += len(found - wanted)
            idle += not wanted
            silent += not wanted and not found
    print(f"brought {brought} of {due} lessons that were due, and {stray} that were not")
    print(f"silent for {silent} of {idle} prompts that no lesson is about")


if __name__ == "__main__":
    main()
