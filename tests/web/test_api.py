import subprocess
import sys

import httpx
import pytest

from resight.web import inputs


@pytest.fixture
def client(served):
    with httpx.Client(base_url=served, headers={"Authorization": "Bearer secret"}, trust_env=False) as opened:
        yield opened


def test_only_the_tokens_holder_on_the_apps_own_pages_is_answered(client):
    assert client.get("/api/cameras").json() == ["hall", "yard"]
    for path in ("/", "/api/tracklets", "/api/tracklets/1/film.jpg", "/openapi.json", "/?token=wrong"):
        assert client.get(path, headers={"Authorization": ""}).status_code == 401
    assert client.get("/", headers={"Host": "other.example"}).status_code == 403
    foreign = {"Origin": "http://other.example"}
    assert client.post("/api/erasures", json={"tracklets": [1]}, headers=foreign).status_code == 403
    assert client.get("/static/%2e%2e/server.py").status_code == 404
    assert len(client.get("/api/tracklets").json()) == 8


def test_the_api_gives_what_the_cli_gives(client, cli, site, crops):
    assert client.get("/api/tracklets/1/search").json() == cli("search", site, 1, "--json").json
    photo = crops / "hall" / "t2" / "1.png"
    found = client.post("/api/search?camera=yard", content=photo.read_bytes()).json()
    assert found == cli("search", site, photo, "--camera", "yard", "--json").json
    assert client.get("/api/people").json() == cli("people", site, "--json").json


def test_review_undo_and_erase_are_audited(client):
    review = client.post("/api/reviews", json={"query": 1, "candidate": 5, "same": False}).json()
    assert 5 not in [hit["id"] for hit in client.get("/api/tracklets/1/search").json()["results"]]
    client.delete(f"/api/reviews/{review['id']}")
    assert [t["id"] for t in client.post("/api/erasures/preview", json={"tracklets": [1]}).json()["staying"]] == [5]
    client.post("/api/erasures", json={"tracklets": [1]})
    assert client.get("/api/tracklets/1/film.jpg").status_code == 400
    assert [event["action"] for event in client.get("/api/audit").json()] == ["reject", "search", "undo", "forget"]


def test_mistakes_get_a_message(client, monkeypatch):
    assert "no camera 'x'" in client.get("/api/tracklets?camera=x").json()["detail"]
    assert "no tracklet 99" in client.get("/tracklets/99").text
    assert client.get(f"/api/tracklets/{10**30}/search").status_code == 422
    assert "not a JPEG" in client.post("/api/search", content=b"text").json()["detail"]
    monkeypatch.setattr(inputs, "MAX_UPLOAD", 10)
    assert client.post("/api/search", content=iter([b"x" * 11])).status_code == 413


def test_serve_prints_a_link_that_works(site):
    command = [sys.executable, "-m", "resight", "serve", site, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().split()[1]
            assert link.startswith("http://127.0.0.1:") and httpx.get(link, trust_env=False).status_code == 200
        finally:
            server.terminate()
