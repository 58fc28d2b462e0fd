"""Where the tokens go: each prompt split into its parts."""
