from tray_app.present.health.checks import checks
from tray_app.service.features import health


def test_health_names_the_models_whose_prompts_have_an_unknown_shape(tray, monkeypatch):
    def warnings():
        workspace = tray.workspace()
        found = checks(health.check_health(workspace), workspace.today)
        return [check for check in found if check.id == "prompt_shape"]

    assert warnings() == []
    monkeypatch.setattr(health, "unknown_prompt_shapes", lambda _workspace: ["one", "two"])
    (warning,) = warnings()
    assert (warning.tone, "one, two" in warning.text) == ("warning", True)


def test_health_gives_each_model_s_correction_as_a_percentage(tray):
    journal = tray.journal()
    for n in range(20):
        sizes = {"toolset": "t", "parts": {"user": 4000}}
        journal.call((1500, 0, 0, 1, 0), session=f"s{n}", prompt=sizes)
    tray.run("doctor")
    workspace = tray.workspace()
    measured = health.check_health(workspace)
    (fit,) = measured.calibrations
    found = checks(measured._replace(calibrations=[fit._replace(factor=1.25)]), workspace.today)
    (split,) = (check for check in found if check.id == "calibration")
    assert split.text.endswith("corrected for each model: house +25%.")
