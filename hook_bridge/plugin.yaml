name: hermes-tray
version: "0.1.0"
kind: standalone
description: Reports token counts and timings to Hermes Tray. Records no conversation content.
license: MIT
provides_hooks:
  - pre_llm_call
  - on_session_end
  - on_session_finalize
  - pre_api_request
  - post_api_request
  - api_request_error
  - pre_auxiliary_call
  - post_auxiliary_call
  - post_tool_call
  - subagent_start
  - subagent_stop
provides_middleware:
  - llm_execution
