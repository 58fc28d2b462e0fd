"""Plays the events that recordings.py saved to the real bridge, each on its thread, at its time."""

import contextlib
import queue
import sys
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import hook_bridge
from tests.rigs.fake_hermes import new_process

PATIENCE_S = 30


def as_sent(value):
    if isinstance(value, list):
        return [as_sent(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"attributes"}:
        return SimpleNamespace(**as_sent(value["attributes"]))
    return {key: as_sent(item) for key, item in value.items()}


class PluginContext:
    def __init__(self):
        self.hooks, self.unloaders, self.middleware = {}, [], None

    def register_hook(self, name, callback):
        self.hooks.setdefault(name, []).append(callback)

    def register_middleware(self, _kind, callback):
        self.middleware = callback

    def register_cli_command(self, *_):
        """No recorded scenario runs a command."""

    def on_unload(self, callback):
        self.unloaders.append(callback)


class PlayedThread:
    """A request keeps its thread inside the middleware until the response's event comes."""

    def __init__(self, name, plugins):
        self._plugins, self._events, self._done = plugins, queue.SimpleQueue(), None
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def play(self, event):
        done = Future()
        self._events.put((event, done))
        done.result(PATIENCE_S)

    def _run(self):
        try:
            self._play_until("end")
            self._done.set_result(None)
        except Exception as error:  # noqa: BLE001
            self._done.set_exception(error)

    def _play_until(self, kind):
        while True:
            if self._done:
                self._done.set_result(None)
            event, self._done = self._events.get()
            if event["event"] == kind:
                return event
            self._deliver(event)

    def _deliver(self, event):
        plugin = self._plugins.get(event["process"])
        match event["event"]:
            case "load":
                self._plugins[event["process"]] = plugin = PluginContext()
                hook_bridge.register(plugin)
            case "unload":
                for callback in plugin.unloaders:
                    callback()
            case "hook":
                for callback in plugin.hooks.get(event["name"], ()):
                    assert callback(**event["payload"]) is None
            case "request" if plugin.middleware:
                self._request(plugin.middleware, event)

    def _request(self, middleware, event):
        def next_call(_request):
            return self._play_until("response")["response"]

        given = {"request": event["request"], **event["payload"]}
        if event["can_call"]:
            middleware(next_call=next_call, **given)
            return
        # A plugin host gets a placeholder, and Hermes carries on whatever the middleware raises.
        with contextlib.suppress(Exception):
            middleware(next_call=object(), **given)


def play(events, monkeypatch):
    plugins, threads = {}, {}
    new_process()
    with monkeypatch.context() as patch:
        for event in as_sent(events):
            patch.setattr(time, "time", lambda at=event["at"]: at)
            if event["event"] == "load":
                offered = SimpleNamespace(VALID_HOOKS=event["hooks"])
                patch.setitem(sys.modules, "hermes_cli.plugins", offered)
                patch.setenv("HERMES_PLUGIN_HOST_PROCESS", event["host"])
            place = (event["process"], event["thread"])
            if place not in threads:
                threads[place] = PlayedThread(event["thread"], plugins)
            threads[place].play(event)
    new_process()
    for thread in threads.values():
        thread.play({"event": "end"})
