"""No credential or never-store phrase in a transcript reaches a file that byheart writes."""

from tests.history.talk import Talk, holders
from tests.world import git

SHAPES = [
    "mysql -p{}",
    "mysql -u root -p{} shop",
    "curl -u admin:{} https://example.com",
    "docker login --password {}",
    "docker login --password={}",
    "curl -H 'Authorization: Basic {}' https://example.com",
    "curl -H 'Authorization: Bearer {}' https://example.com",
    "sshpass -p {} ssh host",
    "redis-cli -a {} ping",
    "DB_PASS={} make",
    "PGPASSWORD={} psql",
    "aws configure set aws_secret_access_key {}",
    "psql postgres://app:{}@db/app",
    "mysql -u root \\\n  -p{} shop",
    "docker login \\\n  --password \\\n  {}",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
]


def plant(world, session, text_for):
    """Write a conversation that has a text in each of its parts."""
    talk = Talk(world, session, branch=text_for("branch"))
    talk.owner(text_for("title")).owner(f"From now on, always run `{text_for('rule')}` first.")
    talk.agent(f"I ran {text_for('prose')}")
    talk.ran(text_for("command"), f"error: {text_for('error')}", 1)
    talk.ran(f"echo {'x' * 250}; {text_for('cut')}")
    talk.call("TodoWrite", todos=[{"content": text_for("todo"), "status": "pending"}])
    talk.call("TaskCreate", subject=text_for("task"))
    talk.call("Write", file_path=f"{world.project}/{text_for('path')}", content="")


def read_in_every_way(world):
    world.rule("no-echo", "Never echo.", forbid_command=["echo"], project="global")
    world.json("history", "add")
    world.json("learn", "--all")
    return world.run("replay", "--limit", "100").out + world.start().context


def test_no_credential_reaches_any_file(world):
    secrets = []
    for number, shape in enumerate(SHAPES):
        for tail in ("7vzk2wmjr9tplq", "vzkwmjrtplq"):

            def text_for(part, number=number, shape=shape, tail=tail):
                secrets.append(f"qx{chr(97 + number)}{part}{tail}")
                return shape.format(secrets[-1])

            plant(world, f"talk-{number}-{len(tail)}", text_for)
    printed = read_in_every_way(world)
    assert holders(world, "always run `mysql -p[redacted]")
    assert [secret for secret in secrets if holders(world, secret[:-8])] == []
    assert [secret for secret in secrets if secret in printed] == []


def test_no_never_store_phrase_reaches_any_file(world):
    phrase = "Quixotic Zebras"
    world.json("remember", "Name no client.", "--rule", "--global", "--never-store", phrase)
    plant(world, "one", lambda part: f"bill {phrase} today")
    Talk(world, "two", cwd=world.clone("quixotic-zebras")).owner("Always use tabs, not spaces.")
    read_in_every_way(world)
    assert holders(world, "[redacted]")
    assert holders(world, "quixot") == []


def test_forgetting_leaves_nothing_of_what_learn_has_read_either(world):
    plant(world, "one", lambda part: "always tune the xylophone")
    world.json("history", "add")
    world.json("learn", "--dry-run")
    world.json("learn", "--shortlist")
    world.hook("UserPromptSubmit", session="one", prompt="From now on, always tune the xylophone.")
    world.json("history", "forget", "one")
    assert holders(world, "xylophon") == []
    assert world.json("learn")["messages"] == 0
    assert holders(world, "xylophon") == []


def test_a_home_that_is_a_repository_does_not_take_in_history(world):
    Talk(world).owner("Buy a xylophone.")
    world.json("history", "add")
    git(world.home, "init", "-q")
    git(world.home, "add", ".local", ".cache")
    assert holders(world, "xylophone")
    assert b"byheart/history/" not in (world.home / ".git/index").read_bytes()
