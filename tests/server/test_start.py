def test_a_token_made_before_the_first_start_opens_the_api(pitbird, make_server, tmp_path):
    token = pitbird("admin", "token", "--data", tmp_path / "server-0" / "data").out.strip()
    api = make_server().client()
    assert token.startswith("pit_live_")
    assert api.get("/api/variables", headers={"Authorization": f"Bearer {token}"}).json() == {"items": [], "next": None}
    assert api.get("/api/variables", headers={"Authorization": f"Bearer {token}0"}).status_code == 401


def test_an_acknowledged_write_outlives_a_kill(make_server):
    server = make_server()
    api = server.client()
    api.ok("POST", "/api/variables", {"id": "REGION", "value": "north", "secret": False})
    server.kill()
    server.start()
    assert [variable["id"] for variable in api.items("/api/variables")] == ["REGION"]
    assert api.ok("GET", "/api/openapi.json")["info"]["title"] == "pitbird"
    assert server.stop() == 0
