from tests.promises.surface import recorded, surface


def test_the_public_surface_is_the_recorded_one(world):
    now = surface(world)
    assert sorted(recorded() - now) == [], "Programs rely on these. Put them back."
    assert sorted(now - recorded()) == [], "If they are meant: python -m tests.promises.surface"
