name: hermes-tray-streams
version: "0.2.0"
kind: standalone
description: Times streams for Hermes Tray on older releases, by wrapping four private methods.
license: MIT
provides_hooks:
  - pre_llm_call
  - post_api_request
