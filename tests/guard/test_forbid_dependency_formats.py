"""`forbid_dependency` in projects of Gradle, Maven, .NET, Dart, Swift and Elixir."""

import pytest

from tests.guard.judging import commit, misjudged
from tests.world import put


def maven(group, artifact, more=""):
    names = f"<groupId>{group}</groupId><artifactId>\n {artifact}\n</artifactId>"
    return f"<dependency>{names}{more}</dependency>"


def nuget(name, item="PackageReference"):
    return f'<ItemGroup><{item} Include="{name}" Version="1.0" /></ItemGroup>'


POM = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
<parent><groupId>com.shop</groupId></parent><name>S&oslash;ren's shop</name>
<properties><json.group>org.json</json.group></properties>
<dependencies>{maven("org.slf4j", "slf4j-api")}{maven("org.typelevel", "cats_2.13")}</dependencies>
</project>"""
API = "src/Api/Api.csproj"
FILES = {
    "maven/pom.xml": POM,
    "app/build.gradle": "repositories { maven { url 'https://a.io/*' } }\n"
    "dependencies {\n  api 'com.google.guava:guava:33'\n}\n",
    "lib/build.gradle.kts": 'dependencies {\n  api("io.ktor:ktor-io:3")\n}\n',
    "gradle/libs.versions.toml": '[libraries]\nokio = "com.squareup.okio:okio:3"\n',
    API: f"\N{BYTE ORDER MARK}<Project>\r\n{nuget('Serilog')}\r\n</Project>",
    "Directory.Packages.props": f"<Project>{nuget('xunit', 'PackageVersion')}</Project>",
    ".config/dotnet-tools.json": '{"tools": {"dotnet-ef": {"version": "9"}}}',
    "pubspec.yaml": "name: shop\ndependencies:\n  http: ^1.0.0\n",
    "ui/pubspec.yaml": "name: ui\ndependencies:\n  intl: any\n",
    "Package.swift": 'let all = [.package(url: "https://a.io/apple/swift-log.git", from: "1.0.0")]',
    "mix.exs": 'defp deps, do: [\n  {:plug, "~> 1.0"}\n]\n',
}


def before(path, mark, *texts):
    """Edits that each put one text in front of a mark."""
    return [(path, mark, f"{text}\n{mark}") for text in texts]


@pytest.fixture
def shop(world):
    commit(world, FILES)
    return world


def test_gradle(shop):
    shop.rule("it", forbid_dependency=["*"])
    stops = before(
        "app/build.gradle",
        "api '",
        'shadow "org.a:b:$version"',
        "testImplementation group: 'junit', name: 'junit', version: '4'",
        "if (ci) { implementation platform('org.a:bom:1') }",
    )
    stops += before("lib/build.gradle.kts", "api(", '"kapt"("org.a:b")')
    stops += [
        ("app/build.gradle", "dependencies.runtimeOnly 'org.a:b:1'"),
        ("gradle/libs.versions.toml", 'b = { module = "org.a:b", version.ref = "b" }'),
        ("gradle/libs.versions.toml", 'b = { group = "org.a", name = "b" }'),
    ]
    allows = before(
        "app/build.gradle",
        "api '",
        "// api 'org.a:b:1'\n/* api 'org.a:c:1'\n */",
        "api project(':lib'), project('libs:core'), files('a.jar'), libs.okio",
        "api('com.squareup.okio:okio:4') { exclude group: 'org.a', module: 'b'; because 'CVE:x' }",
    )
    allows += [
        ("app/build.gradle", "guava:33", "guava:34"),
        ("app/build.gradle", "configurations.all { resolutionStrategy.force 'org.a:b:1' }"),
        ("app/build.gradle", "jib { from { image = 'alpine:latest' } }\ndependsOn 'lib:test'"),
        ("gradle/libs.versions.toml", 'guava = "com.google.guava:guava:33"\n[versions]\nb = "1"'),
    ]
    assert misjudged(shop, stops, allows) == []


def test_maven(shop):
    shop.rule("it", forbid_dependency=["*"])
    mark = ("maven/pom.xml", "</dependencies>")
    stops = before(*mark, maven("org.a", "b"), maven("${json.group}", "json"))
    excluded = "<exclusions><exclusion><groupId>a</groupId><artifactId>b</artifactId></exclusion>"
    allows = before(
        *mark,
        f"<!-- {maven('org.a', 'b')} -->",
        maven("com.shop", "core") + maven("${project.groupId}", "web"),
        maven("org.slf4j", "slf4j-api", f"{excluded}</exclusions>"),
    )
    allows.append(("maven/pom.xml", "cats_2.13", "cats_3"))
    assert misjudged(shop, stops, allows) == []


def test_mending_a_pom_after_a_conflict_adds_nothing(shop):
    shop.rule("it", forbid_dependency=["*"])
    put(shop.project / "maven/pom.xml", POM.replace("<dependencies>", "<dependencies><<<<<<< a"))
    mend = ("maven/pom.xml", "<<<<<<< a")
    assert misjudged(shop, [(*mend, maven("org.a", "b"))], [(*mend, " ")]) == []


def test_dotnet(shop):
    shop.rule("it", forbid_dependency=["*"])
    stops = before(API, "</Project>", nuget("Dapper"), nuget("Serilog;Dapper"))
    stops += before("Directory.Packages.props", "</Project>", nuget("Dapper", "PackageVersion"))
    stops += [
        ("old/packages.config", '<packages><package id="NUnit" version="3" /></packages>'),
        "dotnet add package Dapper -v 2.1",
        f"dotnet add {API} package Dapper",
        'dotnet add "$PROJECT" package Dapper',
        "dotnet package add Dapper@2.1 --project src/Api",
        "dotnet tool install -g csharpier",
    ]
    allows = before(
        API,
        "</Project>",
        nuget("XUnit"),
        nuget("../Core/Core.csproj", "ProjectReference"),
        f"<!-- {nuget('Dapper')} -->",
        '<ItemGroup><PackageReference Update="FSharp.Core" /></ItemGroup>',
    )
    allows += before("Directory.Packages.props", "</Project>", nuget("Serilog", "PackageVersion"))
    allows += [
        ("conf/app.props", "name=shop"),
        "dotnet add src/Api package serilog --version 4 -f net9.0 --source nightly",
        f"dotnet package add Serilog --project {API}",
        "dotnet add reference Core.csproj && dotnet add Api reference Core",
        "dotnet tool install dotnet-ef && dotnet restore && dotnet sln add Api",
    ]
    assert misjudged(shop, stops, allows) == []


def test_paths_limit_dotnet_add_by_the_project_that_it_names(shop):
    shop.rule("it", forbid_dependency=["Serilog"], paths=["src/Core/**"])
    stops = [f"dotnet add src/Core{file} package Serilog" for file in ("", "/Core.csproj")]
    assert misjudged(shop, stops, ["dotnet add src/Web package Serilog"]) == []


def test_dart(shop):
    shop.rule("it", forbid_dependency=["*"])
    stops = [
        ("pubspec.yaml", "dev_dependencies:\n  lints:"),
        ("pubspec.yaml", "  dio:\n    git: {url: 'https://a.io/dio', path: dio}"),
        "dart pub add dio:^5.0.0",
        "fvm flutter pub add http dev:mockito",
        "dart pub global activate melos",
    ]
    allows = [
        ("pubspec.yaml", "  flutter_test: {sdk: flutter}\n  ui: {path: ui}"),
        ("pubspec.yaml", "dependency_overrides:\n  meta: 1.0.0\nflutter:\n  assets: [a]"),
        "flutter pub get && flutter pub add http:^2.0.0 override:meta:1.0.0",
        "flutter pub add flutter_localizations --sdk=flutter",
        """dart pub add 'core:{"path": "../core"}'""",
        "dart pub add -C ui intl && dart pub add -n dio",
        "dart pub global activate --source path .",
    ]
    assert misjudged(shop, stops, allows) == []


def test_swift(shop):
    shop.rule("it", forbid_dependency=["*"])
    mark = ("Package.swift", ".package(")
    stops = before(
        *mark,
        '.package(\n name: "A",\n url: "git@a.io:b/Alamofire.git", branch: "main"),',
        '.package(id: "mona.LinkedList", from: "1.0.0"),',
    )
    stops.append("swift package add-dependency https://a.io/b/vapor --from 4.0.0")
    allows = before(
        *mark,
        '// .package(url: "https://a.io/b/c", from: "1.0.0"),',
        '.package(path: "../Core"), .product(name: "Logging", package: "swift-log"),',
    )
    allows += [
        ("Package.swift", "apple/swift-log.git", "swiftlang/swift-log"),
        "swift package add-dependency ../Core --type path && swift package resolve",
    ]
    assert misjudged(shop, stops, allows) == []


def test_elixir(shop):
    shop.rule("it", forbid_dependency=["*"])
    mark = ("mix.exs", "{:plug")
    stops = before(
        *mark,
        '{:credo, ">= 0.0.0", only: [:dev]},',
        '{:icons,\n github: "a/icons"},',
        '{:ecto, "~> #{@ecto}"}, # The database',
        "{:ecto, @ecto_version},",
    )
    allows = before(
        *mark,
        '# {:credo, "~> 1.0"},',
        '{:core, in_umbrella: true}, {:ui, "~> 1.0", path: "../ui"},',
        '{:ok, "1.0.0"}, {:no_warn, "priv/a.plt"}, {:mod, Shop},',
        '{:web, "~> 1.0", hex: :plug},',
    )
    assert misjudged(shop, stops, allows) == []


def test_a_rule_may_name_an_artifact_its_group_or_both(shop):
    shop.rule("it", forbid_dependency=["lombok", "org.bad", "org.a:b", "org.c:*"])
    stops = ["org.projectlombok:lombok", "org.bad:x", "org.a:b", "org.c:x"]
    allows = ["org.a:lombok-mapstruct", "org.badge:x", "org.a:c"]
    edits = [[("build.gradle", f"api '{name}:1'") for name in names] for names in (stops, allows)]
    assert misjudged(shop, *edits) == []


@pytest.mark.parametrize("name", ["org.a:b:1.0", "https://a.io/b/vapor.git"])
def test_a_name_that_could_never_match_is_refused(world, name):
    refusal = world.refused("remember", "No.", "--rule", "--forbid-dependency", name)
    assert "name alone" in refusal["message"] + refusal["fix"]


def test_the_hook_and_check_name_the_package(shop):
    shop.rule("it", forbid_dependency=["*"])
    added = f"{nuget('Dapper')}</Project>"
    assert f"adds `dapper` to {API}" in shop.edit(API, "</Project>", added).reason
    assert "installs `dio`" in shop.shell("flutter pub add dio").reason
    assert "installs `vue`" in shop.shell("npm pkg set devDependencies.vue=3").reason
    commit(shop, {"gradle/libs.versions.toml": '[libraries]\na = "io.ktor:ktor-io:3"\nb = "a.b:c"'})
    [found] = [line for line in shop.run("check", "HEAD~1..").out.splitlines() if "adds" in line]
    assert "adds `a.b:c` to" in found
