# For plugin-catalog/ in NousResearch/hermes-agent. Fill in repo, sha and maintainer to submit it.
name: hermes-tray
repo: ""
sha: ""
maintainer: ""
subdir: hook_bridge
title: Hermes Tray
description: Reports token counts and timings to Hermes Tray. Records no conversation content.
version: "0.2.0"
tier: community
category: general
known_issues:
  - It ends a turn if the user presses Stop in the app or sets a hard limit there.
  - It shows nothing by itself. The Hermes Tray app, installed separately, reads what it records.
capabilities:
  provides_tools: []
  provides_hooks:
    - pre_llm_call
    - post_llm_call
    - on_session_end
    - on_session_finalize
    - post_api_request
    - pre_auxiliary_call
    - post_auxiliary_call
    - post_tool_call
    - on_human_input_request
    - on_human_input_resolved
    - subagent_start
    - subagent_stop
  provides_middleware:
    - llm_execution
  requires_env: []
