"""Connecting the bridge to every Hermes profile, and what is left to do for each."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.hermes import bridge, managed
from tray_app.hermes.command import HermesCommand, find_program
from tray_app.hermes.config_file import optional_section
from tray_app.hermes.homes import DEFAULT_PROFILE, Home, default_roots, homes_under, root_of
from tray_app.hermes.processes import HermesProcess, running_processes
from tray_app.service.features.connection import bridge_setup, markers
from tray_app.service.recovery import explain
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.programs import child_environment
from tray_app.system.settings_file import save_settings

UNREADABLE = "unreadable"


class Profile(NamedTuple):
    home: Home
    state: str
    stream_timing: bool
    error: str = ""

    @property
    def is_connected(self) -> bool:
        return self.state == bridge.CONNECTED


class Survey(NamedTuple):
    profiles: Sequence[Profile] = ()
    to_restart: Sequence[HermesProcess] = ()
    """Hermes loads plugins once, so these processes do not have today's bridge."""
    searched: Sequence[Path] = ()

    @property
    def is_untouched(self) -> bool:
        """No profile has the bridge: this is a first run, or the user has disconnected."""
        return all(profile.state == bridge.ABSENT for profile in self.profiles)

    @property
    def failures(self) -> list[str]:
        return [profile.error for profile in self.profiles if profile.error]


def survey(workspace: Workspace) -> Survey:
    profiles = [_profile(workspace, home) for home in workspace.homes]
    return Survey(profiles, list(started_too_early(workspace, profiles)), workspace.roots)


def started_too_early(
    workspace: Workspace, profiles: Sequence[Profile]
) -> dict[HermesProcess, Path]:
    """The processes that lack today's bridge, each with its home."""
    installed = {p.home.path: bridge.installed_at(p.home) for p in profiles if p.is_connected}
    running = _processes_of(workspace, installed)
    return {p: home for p, home in running.items() if p.started_at < installed[home] - 1}


def _processes_of(workspace: Workspace, homes: Collection[Path]) -> dict[HermesProcess, Path]:
    """The default home stands for a profile that a process does not name."""
    unset = {**workspace.environment, "HERMES_HOME": ""}
    default = next((home.path for home in homes_under(default_roots(unset))), None)
    running = {}
    for process in running_processes() if homes else ():
        home = process.named_home or default
        if home and process.named_profile == DEFAULT_PROFILE:
            home = root_of(home)
        elif home and process.named_profile:
            home = (root_of(home) / "profiles" / process.named_profile).resolve()
        if home and home in homes:
            running[process] = home
    return running


def connect(
    workspace: Workspace, stream_timing: bool | None = None, command: str | None = None
) -> Survey:
    """Every profile is tried; the survey holds the error of each that failed."""
    if stream_timing is not None and stream_timing != workspace.settings[settings.STREAM_TIMING]:
        save_settings(workspace.paths.settings, {settings.STREAM_TIMING.key: stream_timing})
    if command:
        save_settings(workspace.paths.settings, {settings.HERMES_COMMAND.key: command})

    def install(home: Home) -> None:
        try:
            bridge_setup.install(home, workspace.environment)
        finally:
            _apply_stream_timing(workspace, home)

    result = _for_each_home(workspace, install)
    markers.follow_holds(workspace)
    return result


def disconnect(workspace: Workspace) -> Survey:
    before = survey(workspace)
    result = _for_each_home(
        workspace, lambda home: bridge_setup.remove(home, workspace.environment)
    )
    had_bridge = [p.home.path for p in before.profiles if p.state != bridge.ABSENT]
    loaded = _processes_of(workspace, had_bridge)
    return result._replace(to_restart=[p for p in loaded if p not in before.to_restart])


def connected_homes(workspace: Workspace) -> list[Home]:
    return [home for home in workspace.homes if _profile(workspace, home).is_connected]


def ask_bridge(
    workspace: Workspace,
    verb: str,
    request: Mapping[str, object],
    timeout_s: float,
    home: Home | None = None,
) -> Any:
    """Runs the bridge's subcommand with a profile's model; by default the first connected one."""
    home = home or next(iter(connected_homes(workspace)), None)
    if home is None:
        raise TrayError(_("This needs an up-to-date bridge; connect first."))
    model = optional_section(home, "model")
    route = {"provider": model.get("provider"), "base_url": model.get("base_url")}
    try:
        return hermes_command(workspace).ask_bridge(home, verb, {**request, **route}, timeout_s)
    except TrayError as error:
        if not isolates_plugins(workspace, home):
            raise
        message = _(
            "AI suggestions and plan quota need the bridge's command, which Hermes leaves out "
            "under “plugins.isolation: host”. Set it to “in_process” to use them."
        )
        raise TrayError(message) from error


def isolates_plugins(workspace: Workspace, home: Home) -> bool:
    plugins = optional_section(home, "plugins") | managed.pinned_plugins(workspace.environment)
    return str(plugins.get("isolation")).lower() == "host"


def hermes_program(workspace: Workspace) -> str | None:
    named = workspace.settings[settings.HERMES_COMMAND]
    return named or find_program(workspace.roots, workspace.environment)


def hermes_command(workspace: Workspace) -> HermesCommand:
    return HermesCommand(hermes_program(workspace), child_environment(workspace.environment))


def apply_stream_timing(workspace: Workspace) -> None:
    for home in workspace.homes:
        _apply_stream_timing(workspace, home)


def _apply_stream_timing(workspace: Workspace, home: Home) -> None:
    if home.plugin.exists():
        bridge_setup.set_stream_timing(
            home, workspace.environment, workspace.settings[settings.STREAM_TIMING]
        )


def _for_each_home(workspace: Workspace, change: Callable[[Home], None]) -> Survey:
    if not workspace.homes:
        message = _("Hermes was not found in {path}; run it once, or set HERMES_HOME.")
        raise TrayError(message.format(path=workspace.roots[0]))
    errors = {}
    for home in workspace.homes:
        try:
            bridge_setup.require_safe_route(home, workspace.roots)
            change(home)
        except (TrayError, OSError) as error:
            errors[home] = explain(workspace, error)
    result = survey(workspace)
    return result._replace(
        profiles=[p._replace(error=errors.get(p.home, p.error)) for p in result.profiles]
    )


def _profile(workspace: Workspace, home: Home) -> Profile:
    state, stream_timing = UNREADABLE, False
    try:
        stream_timing = bridge.stream_timing(home)
        state = bridge.bridge_state(home, workspace.environment)
        if state == bridge.DISABLED:
            bridge_setup.require_can_enable(home, workspace.environment)
    except (TrayError, OSError) as error:
        return Profile(home, state, stream_timing, explain(workspace, error))
    return Profile(home, state, stream_timing)
