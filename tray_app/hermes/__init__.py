"""Everything that knows Hermes: homes, the journal, state.db and installing the bridge."""
