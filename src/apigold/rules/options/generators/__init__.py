"""Rules for the options of third-party code generators: gogoproto and nanopb."""
