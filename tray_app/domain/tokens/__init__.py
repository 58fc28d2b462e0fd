"""Where the tokens go: attribution, replay and the detectors of waste."""
