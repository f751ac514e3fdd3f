"""`forbid_dependency`: install commands and manifests, in each ecosystem."""

import pytest

from byheart.guard.dependencies.ecosystems import ecosystems
from tests.guard.judging import commit, misjudged
from tests.world import git, put

FILES = {
    "package.json": '{"name": "shop", "dependencies": {"zod": "^3", "@acme/ui": "workspace:*"}}',
    "web/package.json": '{"devDependencies": {"react": "19"}}',
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["Typing_Extensions>=4"]\n',
    "requirements/dev.txt": "pytest==8  # tests\n",
    "environment.yml": "dependencies:\n- numpy=2\n- pip:\n  - rich\n",
    "setup.py": "setup(install_requires=['click'], extras_require={'cli': ['typer']})",
    "setup.cfg": "[options]\ninstall_requires =\n  attrs\n",
    "Pipfile": '[packages]\nhttpx = "*"\n',
    "Cargo.toml": '[dependencies]\nserde_json = "1"\n',
    "go.mod": "module a.io/shop\nrequire (\n\tb.io/x v1.0.0\n\tc.io/y v1.0.0 // indirect\n)\n",
    "Gemfile": "# Gems\ngem 'rails'\n",
    "composer.json": '{"require": {"php": "^8", "laravel/framework": "^11"}}',
}

STOPS = """
npm i -D --no-audit left-pad
npm install zod @types/node@22
npm i zod@npm:lodash@4
npm i github:acme/tool
npm i react
npm i lodash@~4.17
pnpm --filter web add vue
yarn workspace web add vue
bun a vue
npm pkg set dependencies.vue=^3
npm pkg set scripts.a=b 'devDependencies[@types/node]=22'
npm pkg set "peerDependencies.lodash.get=$VERSION"
npm pkg set --json dependencies='{"zod": "4", "vue": "3"}'
sudo npm i -g typescript
python3 -m pip install -U 'flask[async]>=3'
pip install -e git+https://example.com/acme/tool.git@main
pip install "flask==$VERSION"
uv add --group lint ruff
poetry add -G dev flask@^3
pdm add -dG test flask
mamba install -y -c conda-forge conda-forge::scipy=1
cargo +nightly add tokio -F full
go get -u d.io/z/v2@latest
bundle add puma --group web
gem install puma:6
php composer.phar req spatie/tags:^4
"""
ALLOWS = """
npm install
npm ci
npm install --audit false --fetch-retry-factor 2
npm i --include dev --registry https://example.com
npm i zod@4 @acme/ui
npm i ./local ../a.tgz file:../b
npm i --dry-run vue
npm uninstall zod
npx cowsay
npm pkg set dependencies.zod=^4 dependencies.db=file:../db
npm pkg set scripts.listDependencies=vue peerDependenciesMeta.vue.optional=true
npm pkg get dependencies.vue
npm pkg delete dependencies.zod
cd web && npm i react@latest zod
pnpm -F web add react
pnpm install --store-dir store
yarn workspace web add react
yarn
pip install -r requirements/dev.txt -c constraints.txt
pip install -e '.[dev]' --only-binary :all: --progress-bar off
pip install . dist/shop-1-py3-none-any.whl
pip install -U pip typing.extensions PyTest click typer attrs httpx rich
pip install $PACKAGES
uv pip install --python 3.12 -r pyproject.toml --extra dev
uv add --optional cli typing-extensions
uv sync
poetry install --with dev
pipenv install --dev --python 3.12
conda create -n shop python=3.12 numpy
conda install --file requirements.txt
cargo add serde-json --features raw_value
cargo add --path ../core
cargo install --path .
go get -u ./... b.io/x/sub@v1.2.0 c.io/y@latest go@1.24
go get d.io/z@none
go install a.io/shop/cmd/shop
bundle install --jobs 4
gem install bundler rails -v 8
composer require laravel/framework ^12 ext-json
echo npm install vue
git mv requirements/dev.txt requirements/test.txt
echo pytest > requirements-dev.txt
"""


def test_any_new_package_is_stopped_and_an_ordinary_install_is_not(world):
    commit(world, FILES)
    world.rule("it", forbid_dependency=["*"])
    assert misjudged(world, STOPS.strip().splitlines(), ALLOWS.strip().splitlines()) == []


def test_every_install_command_of_the_table_is_stopped(world):
    world.rule("it", forbid_dependency=["*"])
    commands = [command for ecosystem in ecosystems() for command in ecosystem.installs]
    operands = "thing package a.io/thing a.thing dependencies.thing=1"
    assert misjudged(world, [f"{command} {operands}" for command in commands], []) == []


def test_a_manifest_may_change_in_any_way_but_gain_a_package(world):
    commit(world, FILES)
    world.rule("it", forbid_dependency=["*"])
    stops = [
        ("package.json", '"^3"', '"^3", "vue": "3"'),
        ("package.json", '"^3"', '"npm:lodash@4"'),
        ("api/package.json", '{"peerDependencies": {"vue": "3"}}'),
        ("app/package.json", '\N{BYTE ORDER MARK}{"dependencies": {"vue": "3"}}'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["ruff"]'),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nruff = "*"'),
        ("requirements/dev.txt", "ruff ; python_version > '3'"),
        ("Cargo.toml", "[target.'cfg(unix)'.dependencies.libc]\nversion = '1'"),
        ("go.mod", "require d.io/z v1.0.0"),
        ("Gemfile", 'gem "puma", require: false'),
        ("composer.json", '"^8"', '"^8", "a/b": "1"'),
        "sed -i s/pytest/nose/ requirements/dev.txt",
    ]
    allows = [
        ("package.json", '"^3"', '"^4", "@acme/db": "workspace:^"'),
        ("package.json", '"name"', '"scripts": {"vue": "vue"}, "name"'),
        ("pyproject.toml", "Typing_Extensions>=4", "typing-extensions>=5"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["pytest", "shop[cli]"]'),
        ("requirements/dev.txt", "# ruff\n-r base.txt\n-e .\n    --hash=sha256:a"),
        ("Cargo.toml", 'core = { path = "core" }\n[features]\nfast = []'),
        ("go.mod", "require d.io/z v1.0.0 // indirect"),
        ("Gemfile", "# gem 'puma'"),
        ("composer.json", '"^8"', '"^8", "ext-json": "*"'),
        ("docs/install.txt", "flask"),
    ]
    assert misjudged(world, stops, allows) == []


def test_names_are_compared_as_each_registry_does(world):
    names = ["PyYAML", "ruamel.yaml", "lazy_static", "@aws-sdk/*", "github.com/pkg/errors", "a-b"]
    world.rule("it", forbid_dependency=names)
    stops = ["pip install pyyaml", "uv add Ruamel_Yaml", "cargo add lazy-static@1"]
    stops += ["npm i @aws-sdk/s3@3", "go get github.com/pkg/errors/v2"]
    allows = ["pip install pyyaml-env", "npm i a_b aws-sdk", "go get github.com/pkg/errorsx"]
    assert misjudged(world, stops, allows) == []


def test_paths_limit_an_install_by_the_manifest_that_it_would_change(world):
    commit(world, FILES)
    world.rule("it", forbid_dependency=["*"], paths=["web/**"])
    assert misjudged(world, ["cd web && npm i vue"], ["npm i vue"]) == []


def test_an_edit_that_breaks_a_manifest_is_reported_and_mending_it_is_judged(world):
    commit(world, FILES)
    world.rule("it", forbid_dependency=["*"])
    assert "could not be parsed" in world.edit("package.json", '"^3"', '"^3",,').notice
    put(world.project / "package.json", '{"dependencies": {"zod": "3",, "vue": "3"}}')
    mend = ("package.json", ",,")
    assert misjudged(world, [(*mend, ', "lodash": "4",')], [(*mend, ",")]) == []


@pytest.mark.parametrize(("package", "code"), [("pytest", 0), ("nose", 1)])
def test_check_knows_what_the_other_manifests_declared(world, package, code):
    commit(world, FILES)
    world.rule("it", forbid_dependency=["*"])
    put(world.project / "requirements.txt", f"{package}\n")
    git(world.project, "add", "-A")
    assert world.run("check").code == code
