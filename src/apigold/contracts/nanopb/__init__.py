"""What the C code that nanopb generates can hold, modelled on the generator of nanopb 0.4.9."""
