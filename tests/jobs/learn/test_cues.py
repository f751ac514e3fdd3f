"""The table of cues explains itself truly."""

import re

from byheart.jobs.learn.cue_tables import FORMS, SIGNS


def test_each_cue_matches_its_example():
    assert [cue.example for cue in FORMS + SIGNS if not re.search(cue.pattern, cue.example)] == []
