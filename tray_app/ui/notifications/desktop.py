"""The desktop's own notifications, through desktop-notifier, on a thread of their own."""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property

from desktop_notifier import DEFAULT_SOUND, Button, DesktopNotifier, Icon, Urgency

from tray_app.domain.i18n import _
from tray_app.domain.resources import bundled
from tray_app.present.actions import Action
from tray_app.present.notifications import Notification

CLOSE_PATIENCE_S = 1
_log = logging.getLogger(__name__)


class Desktop:
    """Its callbacks come from any thread."""

    def __init__(
        self, act: Callable[[Action], None], refused: Callable[[Notification], None]
    ) -> None:
        self._act = act
        self._refused = refused
        # By the library's identifier: Windows reports a click on an older toast by that alone.
        self._shown: dict[str, Notification] = {}
        self._in_order = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="notifications", daemon=True).start()

    def show(self, notification: Notification) -> None:
        self._submit(self._show(notification))

    def withdraw(self, key: str) -> None:
        self._submit(self._withdraw(lambda shown: shown.key == key))

    def close(self) -> None:
        """A notification that outlived the app would open nothing."""
        wait([self._submit(self._withdraw(lambda _shown: True))], CLOSE_PATIENCE_S)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _submit(self, work: Coroutine[None, None, None]) -> Future[None]:
        async def in_order() -> None:
            async with self._in_order:
                try:
                    await work
                except Exception:  # noqa: BLE001
                    _log.exception("A notification failed")

        return asyncio.run_coroutine_threadsafe(in_order(), self._loop)

    @cached_property
    def _notifier(self) -> DesktopNotifier:
        # macOS takes the bundle's icon, and Windows none in this format.
        icon = Icon(path=bundled("assets", "icon.svg")) if sys.platform == "linux" else None
        notifier = DesktopNotifier("Hermes Tray", icon)
        notifier.on_clicked = self._clicked
        notifier.on_button_pressed = self._pressed
        return notifier

    async def _show(self, notification: Notification) -> None:
        was_sent = False
        try:
            was_sent = await self._send(notification)
        finally:
            if not was_sent:
                self._refused(notification)

    async def _send(self, notification: Notification) -> bool:
        if not await self._notifier.get_capabilities():
            return False
        # Xfce reports no click on a notification's body.
        texts = [_("Open"), *(button.text for button in notification.buttons)]
        dispatched = asyncio.Event()
        identifier = await self._notifier.send(
            notification.title,
            notification.text,
            urgency=Urgency.Critical if notification.is_urgent else Urgency.Normal,
            buttons=[Button(text, identifier=str(place)) for place, text in enumerate(texts)],
            sound=DEFAULT_SOUND if notification.is_urgent else None,
            on_dispatched=dispatched.set,
        )
        self._shown[identifier] = notification
        return dispatched.is_set()

    async def _withdraw(self, is_meant: Callable[[Notification], bool]) -> None:
        for identifier, notification in list(self._shown.items()):
            if is_meant(notification):
                del self._shown[identifier]
                with suppress(KeyError):  # It has been closed already.
                    await self._notifier.clear(identifier)

    def _clicked(self, identifier: str) -> None:
        if notification := self._shown.get(identifier):
            self._act(notification.action)

    def _pressed(self, identifier: str, place: str) -> None:
        if notification := self._shown.get(identifier):
            actions = [notification.action, *(button.action for button in notification.buttons)]
            self._act(actions[int(place)])
