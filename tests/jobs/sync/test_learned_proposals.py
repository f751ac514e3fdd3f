from tests.jobs.learn.histories import say
from tests.jobs.sync.machines import history, holding
from tests.world import git

PASSWORD = "swordfish"


def learn(machine, *messages):
    say(machine, *messages)
    return [proposal["id"] for proposal in machine.json("learn")["proposals"]]


def test_what_learn_proposes_is_sent_only_once_it_is_confirmed(pair):
    laptop, desk = pair
    kept, dropped = sorted(
        learn(
            laptop,
            f"From now on, always connect with mysql -p{PASSWORD} in this repo.",
            "From now on, never use default exports in this repo.",
        )
    )
    laptop.json("reject", dropped)
    laptop.sync()
    assert "mysql -p" not in history(laptop.remote)
    assert desk.sync()["received"] == []
    desk.note("tabs", "Use tabs.")
    desk.sync()
    laptop.sync()
    laptop.json("confirm", kept)
    laptop.sync()
    assert desk.sync()["received"] == [f"rules/{kept}.md"]
    assert "default exports" not in history(laptop.remote)
    assert PASSWORD not in history(laptop.remote)
    assert all(path.startswith(".claude/") for path in holding(laptop.home, PASSWORD))


def test_a_proposal_that_is_in_git_already_can_be_confirmed_on_either_machine(pair):
    laptop, desk = pair
    [id] = learn(laptop, "From now on, never use default exports in this repo.")
    git(laptop.brain, "add", "proposals")
    git(laptop.brain, "commit", "-qm", "A proposal")
    laptop.sync()
    desk.sync()
    desk.json("confirm", id)
    desk.sync()
    laptop.sync()
    assert [path for path in laptop.files() if id in path] == [f"rules/{id}.md"]
