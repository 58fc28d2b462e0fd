"""Hand-made conversations with prompt sizes. Four bytes are one token."""

from tests.rigs.sources import NOON

SONNET = {"model": "claude-sonnet-4-6", "provider": "anthropic", "endpoint": "api.anthropic.com"}
BUILT_IN = {"terminal": 40_000}


class Conversation:
    def __init__(self, journal, session, at=NOON, tools=BUILT_IN, system=4000, **route):
        self.journal, self.session, self.at, self.route = journal, session, at, route
        self.parts, self.cached, self.step = {"system:guidance": system, "user": 400}, 0, 0
        self.offer(tools)

    def offer(self, tools):
        self.tools, self.toolset = tools, "+".join(f"{name}:{size}" for name, size in tools.items())
        self.journal.add("toolset", id=self.toolset, sizes=tools)

    def call(self, *, hit=1.0, pause_s=10, result=400, tool="terminal", **fields):
        """One call, followed by one tool's result."""
        self.at, self.step = self.at + pause_s + 5, self.step + 1
        prompt = (sum(self.parts.values()) + sum(self.tools.values())) // 4
        read = min(prompt, int(self.cached * hit))
        uncached = (
            (0, read, prompt - read)
            if self.route.get("provider") == "anthropic"
            else (prompt - read, read, 0)
        )
        sizes = {"toolset": self.toolset, "system": "s", "parts": dict(self.parts)}
        fields = {"step": self.step, "prompt": sizes, "cache_ttl": "5m", **self.route, **fields}
        self.journal.call((*uncached, 100, 0), self.at, self.session, **fields)
        self.journal.add("tool", self.at, self.session, name=tool, duration_ms=1, failed=False)
        self.cached = prompt
        for part, size in (("tool_calls", 400), (f"result:{tool}", result)):
            self.parts[part] = self.parts.get(part, 0) + size
        return self

    def calls(self, count, **options):
        for _ in range(count):
            self.call(**options)
        return self
