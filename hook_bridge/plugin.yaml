name: hermes-tray
version: "0.2.0"
kind: standalone
description: Reports token counts and timings to Hermes Tray. Records no conversation content.
license: MIT
# Where middleware is absent or isolated, pre_api_request and api_request_error stand in for it.
# Where on_human_input_* are absent, the approval hooks and tool_execution stand in for them.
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
