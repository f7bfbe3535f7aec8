from itertools import count

from pitbird.demo.serving import MANIFEST, served


def test_the_demo_drifts_still_signs_in_and_is_healthy_after_a_new_baseline(pitbird):
    homes = count()

    def on_the_demo(*arguments):
        # The demo takes a code twice. With no memory of the last one, a run need not wait 30 s for the next.
        return pitbird(*arguments, "-f", MANIFEST, env={"PITBIRD_HOME": f".home{next(homes)}"})

    def check():
        finished = on_the_demo("check", "login", "--json")
        return finished.code, finished.json["results"][0]

    with served(port=0):
        assert on_the_demo("baseline").code == 0
        baselines = MANIFEST.with_name("pitbird.baselines.json")
        first = baselines.read_text()
        assert pitbird("demo", "drift", "on").code == 0

        code, row = check()
        assert (code, row["status"], row["reason"]) == (1, "degraded", "drift")
        assert (row["drift"]["severity"], row["drift"]["level"]) == (72, "critical")
        assert row["drift"]["findings"] == [
            {"type": "step_shape", "severity": 60, "message": message}
            for message in (
                "step 3: the button's name changed",
                "a page with one new required field appeared after step 3",
            )
        ]
        assert baselines.read_text() == first

        assert "saved as version 2" in on_the_demo("baseline").out
        code, row = check()
        assert (code, row["status"]) == (0, "up")
        assert row["drift"] == {"severity": 0, "level": "healthy", "findings": []}
