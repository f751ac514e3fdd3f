import pytest

from byheart.search.words import telling_terms, terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("call get_user_by_id first", "getUserById"),
        ("call getUserById first", "get_user_by_id"),
        ("the HTTPServer class", "http server"),
        ("see src/auth/session.py", "auth/session.py"),
        ("fails with ERR_REQUIRE_ESM", "err_require_esm"),
        ("pylint E1101", "e1101"),
        ("GitHub", "github"),
        ("the APIs", "api"),
        ("Café Müller", "cafe muller"),
        ("Cafe\u0301", "CAFÉ"),
        ("Straße in Łódź", "strasse lodz"),
        ("Развёртывание", "развертывание"),
        ("本番環境では毎週火曜日に配備します。", "配備"),
        ("本番環境では毎週火曜日に配備します。", "火曜日"),
        ("我的猫很可爱", "猫"),
        ("用Docker部署", "docker"),
        ("배포는 화요일에 합니다", "배포"),
        ("ﾃﾞﾌﾟﾛｲ", "デプロイ"),
        ("हिन्दी में लिखें", "हिन्दी"),
        ("We write C++ and C#", "c++ c#"),
        ("deployments", "deploying"),
        ("migrated", "migrations"),
        ("dependencies", "dependency"),
        ("cached", "caches"),
        ("committed", "commit"),
        ("she bought it", "buy"),
    ],
)
def test_a_text_has_every_term_of_another_spelling(text, query):
    assert telling_terms(query)
    assert set(telling_terms(query)) <= set(terms(text))


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("note", "not"), ("ガス", "カス")])
def test_different_words_stay_apart(one, other):
    assert not set(telling_terms(one)) & set(terms(other))
