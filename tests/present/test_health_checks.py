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
