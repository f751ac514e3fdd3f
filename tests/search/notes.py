"""A folder of notes with its index."""

from byheart.model.frontmatter import render
from byheart.search.index import Index
from byheart.search.query import Query
from byheart.search.recall import search


class Notes:
    def __init__(self, root, file, name="personal", **options):
        self.root, self.file, self.name, self.options = root, file, name, options
        root.mkdir(exist_ok=True)
        self.index = self.another_index()

    def another_index(self, **options):
        return Index(self.root, self.file, brain=self.name, **self.options | options)

    def write(self, path, text, **fields):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        text = render(fields, text) if fields else text
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def fill(self, count, folder="library/bulk"):
        for n in range(count):
            self.write(f"{folder}/{n}.md", f"Filler number{n} about topic{n % 7}.")

    def ranking(self, text, model=None, excluded=(), use=None, **filters):
        self.index.refresh(excluded)
        return search([self.index], Query(text, **filters), model, use or {})

    def found(self, text, model=None, **options):
        """The names of the notes that are found, best first."""
        matches = self.ranking(text, model, **options).matches
        return [match.path.rpartition("/")[2].removesuffix(".md") for match in matches]
