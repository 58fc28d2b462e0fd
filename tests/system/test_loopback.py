import errno
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tray_app.system.loopback import Listener, ask


class MacSocket(socket.socket):
    def sendto(self, data, address):
        if len(data) > 9216:
            raise OSError(errno.EMSGSIZE, "Message too long")
        return super().sendto(data, address)


def activities(sessions):
    doing = ["tool", 1798900000.123456, 1798900001.123456, "browser_navigate", 81.123456789]
    return {f"20270102_120000_{number:06x}": doing for number in range(sessions)}


@pytest.mark.parametrize(
    "answer",
    [{}, activities(100), activities(1000), "x" * 8189, "x" * 8190, "x" * 8191],
    ids=["empty", "100 sessions", "1000 sessions", "under a part", "one part", "over a part"],
)
def test_an_answer_arrives_whole_where_datagrams_are_small(answer, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", MacSocket)
    with closing(Listener()) as listener, ThreadPoolExecutor() as pool:
        listener.publish(tmp_path / "endpoint")
        heard = pool.submit(ask, tmp_path / "endpoint", "activity", 5)
        (question,) = listener.receive(5)
        listener.reply(question.sender, answer)
        assert heard.result() == answer
