"""Run by Hermes' own Python: one session for each plan, in one process to spare the start-ups."""

import json
import sys
import threading
from pathlib import Path

from hermes_cli.plugins import discover_plugins
from run_agent import AIAgent

discover_plugins()
for name, plan in json.loads(Path(sys.argv[2]).read_text("utf-8")).items():
    agent = AIAgent(
        base_url=sys.argv[1],
        api_key="mock-key",
        provider="custom",
        model=plan.get("model", "mock-model"),
        session_id=name,
        platform="cli",
        enabled_toolsets=plan.get("toolsets", ["file"]),
        ephemeral_system_prompt=plan.get("system"),
        quiet_mode=True,
        tool_delay=0,
    )
    agent._memory_nudge_interval = plan.get("review_every", 0)
    agent.run_conversation(f"task {name}.")
    for thread in threading.enumerate():
        if "review" in thread.name:
            thread.join(30)
