import pytest

TEXT, BEARER = {"text": "a room"}, {"Authorization": "Bearer s3+cret"}


@pytest.mark.parametrize("path", ["/parse", "/model/parse", "/inspect", "/status"])
def test_the_token(guarded, path):
    body = None if path == "/status" else TEXT
    assert guarded.ask(path, body, **BEARER)[0] == 200
    assert guarded.ask(f"{path}?token=s3%2Bcret", body)[0] == 200
    assert guarded.ask(path, body)[0] == 401
    for wrong in ("", "s3", "s3+crets", "%ff"):
        assert guarded.ask(f"{path}?token={wrong}", body, Authorization=f"Bearer {wrong}é")[0] == 401


def test_probes_need_no_token(guarded):
    assert {guarded.ask(path)[0] for path in ("/", "/health", "/version", "/openapi.json")} == {200}


def test_with_a_token_any_host_name_will_do(guarded):
    assert guarded.ask("/parse", TEXT, Host="nlu.example", **BEARER)[0] == 200


def test_without_a_token_other_sites_are_refused(server):
    for host in ("localhost:5005", "LOCALHOST", "127.0.0.1", "[::1]:80"):
        assert server.ask("/parse", TEXT, Host=host, Origin=f"http://{host}")[0] == 200
    for host in ("site.example", "localhost.site.example", "127.0.0.1.site.example:80", "a@localhost", "["):
        assert server.ask("/status", Host=host)[0] == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert server.ask("/parse", TEXT, Origin=origin)[0] == 403


@pytest.mark.parametrize("path", ["/parse", "/model/parse", "/inspect"])
@pytest.mark.parametrize(("size", "status"), [(2000, 200), (2001, 413), (300_000, 413)])
def test_the_size_limit_holds_for_chunks_too(guarded, path, size, status):
    body = b'{"text": "a room"}'.ljust(size)
    assert guarded.ask(path, body, **BEARER)[0] == status
    assert guarded.ask(path, (body[at : at + 700] for at in range(0, size, 700)), **BEARER)[0] == status


def test_a_declared_size_is_refused_before_the_body_is_sent(server):
    assert server.ask("/parse", b"", **{"Content-Length": str(2**20 + 1)})[0] == 413
