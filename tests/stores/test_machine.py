import json
from itertools import count

from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

import byheart
from byheart.core.results import as_json
from tests.stores.machine import STARTING_FILES, Refused, Writes
from tests.world import contents, put


class FolderDriver:
    def __init__(self, world, folder):
        self.world, self.folder = world, folder
        self.brain = byheart.open(folder)
        for path, data in STARTING_FILES.items():
            self.edit_by_hand(path, data)

    def _run(self, *arguments):
        ran = self.world.run("--json", "--brain", self.folder, *arguments)
        assert ran.code in (0, 2), ran
        if ran.code:
            raise Refused(json.loads(ran.out)["error"]["code"])
        return json.loads(ran.out)

    def write(self, verb, subject, **options):
        return self._run(verb, subject, *(f"--{k}={v}" for k, v in options.items()))["op"]

    def item(self, id):
        return as_json(self.brain.get(id))

    def operations(self):
        return [entry["op"] for entry in self._run("log", "-n", 10_000)["operations"]]

    def files(self):
        return contents(self.folder)

    def edit_by_hand(self, path, data):
        if data is None:
            (self.folder / path).unlink()
        else:
            put(self.folder / path, data)


def test_a_folder_agrees_with_the_model_and_can_undo_everything(world):
    folders = (world.home / f"brain-{number}" for number in count())

    def machine():
        driver = FolderDriver(world, next(folders))
        driver.operations()  # Makes the brain, so that its own files are there from the start.
        return Writes(driver)

    run_state_machine_as_test(machine, settings=settings(max_examples=12, stateful_step_count=20))
